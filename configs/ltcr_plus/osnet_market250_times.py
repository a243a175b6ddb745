_base_ = './osnet_market250.py'

train_dataloader = dict(dataset=dict(use_times=True))
