# The source model trains on the untranslated images.
_base_ = '../r50_duke_to_market1501.py'

stages = dict(spgan=None)
