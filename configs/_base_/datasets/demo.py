_base_ = './market1501.py'

dataset = dict(type='DemoPeople', size=(64, 32))
train_dataloader = dict(
    dataset=dict(dataset=dataset), sampler=dict(identities=16, instances=4, iterations=40)
)
val_dataloader = dict(dataset=dataset)
test_dataloader = dict(dataset=dataset)
