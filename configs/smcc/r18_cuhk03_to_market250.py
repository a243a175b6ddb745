# SMCC on two cores. Adam makes up for the short schedule.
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
    head=dict(losses=dict(triplet=dict(type='BatchHardTripletLoss', margin=0.5))),
)
labeler = dict(type='StableMedianLabeler', min_samples=4)
default_hooks = dict(recluster=dict(type='ReclusterHook', labeler=labeler))
optim_wrapper = dict(optimizer=dict(lr=1e-4))
