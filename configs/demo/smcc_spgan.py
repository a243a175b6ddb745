_base_ = '../smcc/spgan/duke_to_market1501.py'

size = (64, 32)
model = dict(size=size, width=8, blocks=1, skip=True)
train_dataloader = dict(
    dataset=dict(
        source=dict(type='DemoPeople', identities=40, seed=1, size=size),
        target=dict(type='DemoPeople', size=size),
    ),
    sampler=dict(pairs=4, iterations=100),
)
optim_wrapper = dict(optimizer=dict(lr=1e-3))
train_cfg = dict(max_epochs=5)
