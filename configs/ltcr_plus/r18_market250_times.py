_base_ = './r18_market250.py'

default_hooks = dict(recluster=_base_.plus.matching)
train_dataloader = dict(dataset=dict(use_times=True))
