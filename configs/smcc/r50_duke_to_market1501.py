# The adaptation, and the stages that `mmreid-ltcr smcc` runs before it.
_base_ = [
    '../_base_/datasets/market1501.py',
    '../_base_/models/r50.py',
    '../_base_/default_runtime.py',
]

stages = dict(
    spgan=dict(config='{{fileDirname}}/spgan/duke_to_market1501.py'),
    source=dict(config='{{fileDirname}}/../supervised/r50_duke.py'),
)
model = dict(
    neck=dict(pooling='avg'),
    head=dict(losses=dict(triplet=dict(type='BatchHardTripletLoss', margin=0.5))),
)
default_hooks = dict(recluster=dict(type='ReclusterHook', labeler=dict(type='StableMedianLabeler')))

# An epoch is one of the paper's rounds: 80 passes over 8 samples of about 750 clusters.
train_dataloader = dict(
    sampler=dict(identities=32, instances=4, iterations=3750, across_cameras=False)
)
optim_wrapper = dict(optimizer=dict(type='SGD', lr=6e-5, momentum=0.9))
train_cfg = dict(by_epoch=True, max_epochs=30, val_interval=5)
