# Table 2: LTCR without the correction.
_base_ = '../vit_market1501_luperson.py'

default_hooks = dict(recluster=dict(labeler=dict(correct=False)))
