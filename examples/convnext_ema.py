# mmpretrain's ConvNeXt in our model, with EMAHook and gradient accumulation.
default_scope = 'mmpretrain'
custom_imports = dict(imports=['mmreid_ltcr.registry'])

model = dict(
    type='mmreid_ltcr.ReIDModel',
    data_preprocessor=dict(augments=[dict(type='mmreid_ltcr.BatchFlip')]),
    backbone=dict(type='ConvNeXt', arch='atto', drop_path_rate=0.1),
    neck=dict(type='mmreid_ltcr.BNNeck', in_channels=320),
    head=dict(losses=dict(contrast=dict(type='mmreid_ltcr.LooseTightContrastiveLoss'))),
)
train_dataloader = dict(
    dataset=dict(
        type='mmreid_ltcr.CredibleSampleDataset',
        dataset=dict(type='mmreid_ltcr.DemoPeople', size=(64, 32)),
    ),
    sampler=dict(type='mmreid_ltcr.PKSampler', identities=8, instances=4),
    batch_size=32,
)
optim_wrapper = dict(optimizer=dict(type='AdamW', lr=3e-4), accumulative_counts=2)
train_cfg = dict(by_epoch=True, max_epochs=5)
randomness = dict(seed=0)

default_hooks = dict(checkpoint=dict(type='mmreid_ltcr.ReIDCheckpointHook', interval=1))
custom_hooks = [
    dict(type='mmreid_ltcr.ReclusterHook'),
    dict(type='mmreid_ltcr.CorrectionMatrixHook'),
    dict(type='mmreid_ltcr.MemoryUpdateHook'),
    dict(type='EMAHook', momentum=0.05),
]
