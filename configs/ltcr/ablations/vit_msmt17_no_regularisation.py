# Table 2: LTCR without regularisation.
_base_ = '../vit_msmt17_luperson.py'

model = dict(head=dict(losses=dict(contrast=dict(regularise=False))))
