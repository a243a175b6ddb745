# The first 250 identities of Market-1501 at half size: a real run that fits two cores.
_base_ = './market1501.py'

train_dataloader = dict(
    dataset=dict(dataset=dict(size=(128, 64), identity_range=(0, 250))),
    sampler=dict(identities=16, instances=4, iterations=100),
)
val_dataloader = dict(dataset=dict(size=(128, 64)))
test_dataloader = val_dataloader
