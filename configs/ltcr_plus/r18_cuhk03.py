# Market-250's recipe and budget on a second set.
_base_ = './r18_market250.py'

dataset = dict(type='CUHK03', boxes='labeled')
train_dataloader = dict(dataset=dict(dataset=dict(identity_range=None, **dataset)))
val_dataloader = dict(dataset=dataset)
test_dataloader = dict(dataset=dataset)
