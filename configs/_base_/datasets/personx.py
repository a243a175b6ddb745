_base_ = './market1501.py'

dataset = dict(type='PersonX')
train_dataloader = dict(dataset=dict(dataset=dataset))
val_dataloader = dict(dataset=dataset)
test_dataloader = dict(dataset=dataset)
