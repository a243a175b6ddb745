# All of Market-1501, within an hour on two cores.
_base_ = './osnet_market250.py'

train_dataloader = dict(
    dataset=dict(dataset=dict(identity_range=None)), sampler=dict(iterations=170)
)
param_scheduler = _base_.param_scheduler
param_scheduler[1].update(begin=5, end=12)
train_cfg = dict(max_epochs=12, val_interval=12)
