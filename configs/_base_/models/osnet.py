_base_ = './r50.py'

model = dict(
    backbone=dict(_delete_=True, type='OSNet', width=0.25, weights='hf-hub:osnet_x0_25'),
    neck=dict(pooling='avg', projection=512),
    bn_group_size=64,
)
