# Table 2: LTCR without the correction.
_base_ = '../vit_msmt17_luperson.py'

default_hooks = dict(recluster=dict(labeler=dict(correct=False)))
