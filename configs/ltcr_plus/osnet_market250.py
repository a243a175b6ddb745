# Market-250 from a model that knows people.
_base_ = './r18_market250.py'

images = dict(size=(256, 128), resize='bilinear')
train_dataloader = dict(dataset=dict(dataset=images), sampler=dict(iterations=60))
val_dataloader = dict(dataset=images)
test_dataloader = val_dataloader

augments = [dict(type='BatchFlip'), dict(type='BatchCrop', padding=10), dict(type='BatchErase')]
losses = dict(
    contrast=dict(temperature=0.13),
    proxy=dict(temperature=0.13),
    triplet=dict(type='BatchHardTripletLoss', normalize=True),
)
model = dict(
    data_preprocessor=dict(augments=augments),
    backbone=dict(_delete_=True, type='OSNet', width=0.25, weights='hf-hub:osnet_x0_25'),
    neck=dict(projection=512),
    head=dict(losses=losses),
)
default_hooks = dict(
    calibration=dict(type='CalibrationHook'),
    recluster=dict(clothes_prior=dict(start=0.3, end=0.1), scenes=2, **_base_.plus.matching),
)

optim_wrapper = dict(optimizer=dict(lr=2e-3))
param_scheduler = _base_.param_scheduler
param_scheduler[1].update(begin=4, end=10)
