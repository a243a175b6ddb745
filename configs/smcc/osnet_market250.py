# SMCC's adaptation alone, from a model that knows people: a low rate, and several passes a round.
_base_ = [
    '../_base_/datasets/market250.py',
    '../_base_/models/osnet.py',
    '../_base_/default_runtime.py',
]

images = dict(size=(256, 128), resize='bilinear')
train_dataloader = dict(dataset=dict(dataset=images), sampler=dict(across_cameras=False))
val_dataloader = dict(dataset=images)
test_dataloader = val_dataloader
model = dict(head=dict(losses=dict(triplet=dict(type='BatchHardTripletLoss', margin=0.5))))
labeler = dict(type='StableMedianLabeler', min_samples=4)
default_hooks = dict(recluster=dict(type='ReclusterHook', labeler=labeler))
optim_wrapper = dict(optimizer=dict(type='Adam', lr=2e-4, fused=True))
train_cfg = dict(by_epoch=True, max_epochs=5, val_interval=5)
