# Cross-entropy and batch-hard triplet on true identities.
_base_ = [
    '../_base_/datasets/market1501.py',
    '../_base_/models/r50.py',
    '../_base_/schedules/adam_50e.py',
    '../_base_/default_runtime.py',
]

losses = dict(
    identity=dict(type='IdentityLoss', in_channels=2048, num_classes=751),
    triplet=dict(type='BatchHardTripletLoss', margin=0.3, before_neck=True),
)
model = dict(neck=dict(pooling='avg'), head=dict(losses=losses))
train_dataloader = dict(
    dataset=dict(_delete_=True, type='Market1501', split='train'),
    sampler=dict(identities=16, instances=4, iterations=200),
)
param_scheduler = [
    dict(type='LinearLR', start_factor=0.1, end=10),
    dict(type='MultiStepLR', milestones=[40, 70], gamma=0.1),
]
train_cfg = dict(max_epochs=80)
