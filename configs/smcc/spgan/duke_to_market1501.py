_base_ = '../../_base_/default_runtime.py'

model = dict(type='SPGAN', augments=[dict(type='BatchFlip')])
train_dataloader = dict(
    dataset=dict(
        type='UnpairedDataset', source=dict(type='DukeMTMC'), target=dict(type='Market1501')
    ),
    sampler=dict(type='PairSampler', pairs=8),
    batch_sampler=dict(type='LocalBatchSampler'),
    batch_size=None,
)
optim_wrapper = dict(optimizer=dict(type='Adam', lr=2e-4, betas=(0.5, 0.999), fused=True))
train_cfg = dict(by_epoch=True, max_epochs=20)
