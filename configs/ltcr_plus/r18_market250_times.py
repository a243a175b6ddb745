_base_ = './r18_market250.py'

train_dataloader = dict(dataset=dict(use_times=True))
