# The default weights were trained on MSMT17's labels, test set included. For a score that
# counts, give --weights that never saw it.
_base_ = './osnet_market1501.py'

dataset = dict(type='MSMT17')
train_dataloader = dict(dataset=dict(dataset=dataset), sampler=dict(iterations=400))
val_dataloader = dict(dataset=dataset)
test_dataloader = dict(dataset=dataset)
