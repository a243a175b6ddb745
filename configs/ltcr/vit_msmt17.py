_base_ = [
    '../_base_/datasets/msmt17.py',
    '../_base_/models/vit_s.py',
    '../_base_/schedules/adamw_50e.py',
    '../_base_/ltcr_runtime.py',
]

model = dict(head=dict(losses=dict(contrast=dict(type='LooseTightContrastiveLoss', beta=4))))
