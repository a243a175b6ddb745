# Table 2: LTCR without regularisation.
_base_ = '../vit_market1501_luperson.py'

model = dict(head=dict(losses=dict(contrast=dict(regularise=False))))
