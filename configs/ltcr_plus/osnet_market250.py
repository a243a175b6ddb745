_base_ = './r18_market250.py'

images = dict(size=(256, 128), resize='bilinear')
train_dataloader = dict(dataset=dict(dataset=images), sampler=dict(iterations=50))
val_dataloader = dict(dataset=images)
test_dataloader = val_dataloader
model = dict(
    data_preprocessor=dict(
        augments=[dict(type='BatchFlip'), dict(type='BatchCrop', padding=10), dict(type='BatchErase')],
        map_augments=[dict(type='BatchStripe')],
    ),
    backbone=dict(_delete_=True, type='OSNet', width=0.25, weights='hf-hub:osnet_x0_25'),
    neck=dict(pooling='gem', projection=512),
    head=dict(losses=dict(contrast=dict(temperature=0.13), proxy=dict(temperature=0.13), tri=dict(type='BatchHardTripletLoss',normalize=True,loss_weight=1))),
)
default_hooks = dict(calibration=dict(type='CalibrationHook'), recluster=dict(clothes_prior=dict(start=0.3, end=0.1)))
