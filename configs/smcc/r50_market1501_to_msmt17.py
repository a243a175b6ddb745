# Not in the paper: its recipe on a larger target.
_base_ = './r50_duke_to_market1501.py'

stages = dict(
    spgan=dict(config='{{fileDirname}}/spgan/market1501_to_msmt17.py'),
    source=dict(config='{{fileDirname}}/../supervised/r50_market1501.py'),
)
dataset = dict(type='MSMT17')
train_dataloader = dict(dataset=dict(dataset=dataset), sampler=dict(iterations=5200))
val_dataloader = dict(dataset=dataset)
test_dataloader = dict(dataset=dataset)
