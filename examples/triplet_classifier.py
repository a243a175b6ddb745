# mmpretrain's ImageClassifier with our head, triplet loss, sampler and metric.
default_scope = 'mmpretrain'
custom_imports = dict(imports=['mmreid_ltcr.registry'])

model = dict(
    type='ImageClassifier',
    data_preprocessor=dict(mean=[127.5] * 3, std=[127.5] * 3, to_rgb=True),
    backbone=dict(type='ResNet', depth=18, base_channels=16, stem_channels=16),
    neck=dict(type='GlobalAveragePooling'),
    head=dict(
        type='mmreid_ltcr.ReIDHead',
        losses=dict(triplet=dict(type='mmreid_ltcr.BatchHardTripletLoss', margin=None)),
    ),
)

pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='Resize', scale=(32, 64)),
    dict(type='PackInputs', algorithm_keys=('camera_id', 'is_query')),
]
train_dataloader = dict(
    dataset=dict(type='mmreid_ltcr.DemoPeople', split='train', pipeline=pipeline),
    sampler=dict(type='mmreid_ltcr.PKSampler', identities=8, instances=4),
    batch_size=32,
)
val_dataloader = dict(
    dataset=dict(type='mmreid_ltcr.DemoPeople', split='test', pipeline=pipeline),
    sampler=dict(type='DefaultSampler', shuffle=False),
    batch_size=64,
)
val_evaluator = dict(type='mmreid_ltcr.ReIDMetric')
val_cfg = dict()

optim_wrapper = dict(optimizer=dict(type='Adam', lr=1e-3))
train_cfg = dict(by_epoch=True, max_epochs=5)
randomness = dict(seed=0)
# Optional: with it, ReIDInferencer opens the checkpoints.
default_hooks = dict(checkpoint=dict(type='mmreid_ltcr.ReIDCheckpointHook', interval=1))
