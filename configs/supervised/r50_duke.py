_base_ = './r50_market1501.py'

dataset = dict(type='DukeMTMC')
train_dataloader = dict(dataset=dataset, sampler=dict(iterations=250))
val_dataloader = dict(dataset=dataset)
test_dataloader = dict(dataset=dataset)
model = dict(head=dict(losses=dict(identity=dict(num_classes=702))))
