_base_ = [
    '../_base_/datasets/msmt17.py',
    '../_base_/models/r50.py',
    '../_base_/schedules/adam_50e.py',
    '../_base_/ltcr_runtime.py',
]

model = dict(head=dict(losses=dict(contrast=dict(type='LooseTightContrastiveLoss', beta=4))))
train_dataloader = dict(sampler=dict(identities=16, instances=16, iterations=400))
