# OSNet x0.25 as its author trained it on MSMT17, for 256 x 128 input resized bilinearly.
_base_ = './r50.py'

model = dict(
    backbone=dict(_delete_=True, type='OSNet', width=0.25, weights='hf-hub:osnet_x0_25'),
    neck=dict(pooling='avg', projection=512),
)
