_base_ = [
    '../_base_/datasets/market250.py',
    '../_base_/models/r18.py',
    '../_base_/schedules/adam_10e.py',
    '../_base_/ltcr_runtime.py',
]

model = dict(
    bn_group_size=8, head=dict(losses=dict(contrast=dict(type='LooseTightContrastiveLoss', beta=4)))
)
