_base_ = './ltcr.py'

source = dict(type='DemoPeople', identities=6, shots=6, cameras=2, seed=1, size=(32, 32))
train_dataloader = dict(dataset=dict(_delete_=True, **source))
losses = dict(
    contrast=None,
    identity=dict(type='IdentityLoss', in_channels=32, num_classes=6),
    triplet=dict(type='BatchHardTripletLoss', before_neck=True),
)
model = dict(head=dict(losses=losses))
default_hooks = dict(recluster=None, correction=None, memory=None)
train_cfg = dict(max_epochs=2)
