# The source model trains on the untranslated images.
_base_ = '../r50_market1501_to_duke.py'

stages = dict(spgan=None)
