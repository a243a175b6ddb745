# Table 2: LTCR without regularisation or the correction.
_base_ = './vit_market1501_no_regularisation.py'

default_hooks = dict(recluster=dict(labeler=dict(correct=False)))
