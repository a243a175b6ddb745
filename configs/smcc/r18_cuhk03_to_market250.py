# SMCC on two cores. Adam and the soft margin make up for the short schedule.
_base_ = [
    '../_base_/datasets/market250.py',
    '../_base_/models/r18.py',
    '../_base_/schedules/adam_10e.py',
    '../_base_/default_runtime.py',
]

stages = dict(
    spgan=dict(config='{{fileDirname}}/spgan/cuhk03_to_market250.py'),
    source=dict(config='{{fileDirname}}/../supervised/r18_cuhk03.py'),
)
model = dict(
    neck=dict(pooling='avg'),
    head=dict(losses=dict(triplet=dict(type='BatchHardTripletLoss', margin=None))),
)
# Weak features give small clusters, so the neighbourhoods are smaller than at full size.
labeler = dict(type='StableMedianLabeler', min_samples=4, k1=20, credibility=dict(kcp_k=10))
default_hooks = dict(recluster=dict(type='ReclusterHook', labeler=labeler))
optim_wrapper = dict(optimizer=dict(lr=1e-4))
param_scheduler = dict(step_size=12)
train_cfg = dict(max_epochs=15, val_interval=15)
