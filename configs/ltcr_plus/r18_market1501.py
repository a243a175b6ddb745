# All of Market-1501 at half size, within an hour on two cores.
_base_ = './r18_market250.py'

train_dataloader = dict(
    dataset=dict(dataset=dict(identity_range=None)), sampler=dict(iterations=300)
)
param_scheduler = _base_.param_scheduler
param_scheduler[1].update(begin=7, end=15)
train_cfg = dict(max_epochs=15, val_interval=15)
