# A narrow SPGAN that fits two cores.
_base_ = './duke_to_market1501.py'

size = (128, 64)
model = dict(size=size, width=16, blocks=3, skip=True)
train_dataloader = dict(
    dataset=dict(
        source=dict(type='CUHK03', boxes='labeled', size=size),
        target=dict(type='Market1501', identity_range=(0, 250), size=size),
    ),
    sampler=dict(pairs=2, iterations=400),
)
param_scheduler = dict(type='LinearLR', start_factor=1, end_factor=0.1, begin=2, end=6)
train_cfg = dict(max_epochs=6)
