_base_ = [
    '../_base_/datasets/demo.py',
    '../_base_/models/tiny.py',
    '../_base_/schedules/adam_10e.py',
    '../_base_/default_runtime.py',
]

source = dict(type='DemoPeople', identities=40, seed=1, size=(64, 32))
train_dataloader = dict(dataset=dict(_delete_=True, **source))
val_dataloader = dict(dataset=source)
test_dataloader = dict(dataset=source)
losses = dict(
    identity=dict(type='IdentityLoss', in_channels=128, num_classes=40),
    triplet=dict(type='BatchHardTripletLoss', margin=0.3, before_neck=True),
)
model = dict(head=dict(losses=losses))
default_hooks = dict(logger=dict(interval=40))
train_cfg = dict(max_epochs=3)
