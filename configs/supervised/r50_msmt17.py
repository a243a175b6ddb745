_base_ = './r50_market1501.py'

dataset = dict(type='MSMT17')
train_dataloader = dict(dataset=dataset, sampler=dict(iterations=500))
val_dataloader = dict(dataset=dataset)
test_dataloader = dict(dataset=dataset)
model = dict(head=dict(losses=dict(identity=dict(num_classes=1041))))
