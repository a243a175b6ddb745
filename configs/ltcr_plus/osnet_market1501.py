# All of Market-1501, within an hour on two cores.
_base_ = './osnet_market250.py'

train_dataloader = dict(
    dataset=dict(dataset=dict(identity_range=None)), sampler=dict(iterations=200)
)
model = dict(flip_average=True)
param_scheduler = _base_.param_scheduler
param_scheduler[1].update(begin=6, end=16)
train_cfg = dict(max_epochs=16, val_interval=16)
