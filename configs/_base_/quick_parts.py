# What `train --images --quick` changes. The trunk runs once, and only the last stage trains.
quick = dict(
    passes=1,
    model=dict(
        frozen_trunk=True,
        flip_average=False,
        data_preprocessor=dict(map_augments=[dict(type='BatchStripe')]),
    ),
    default_hooks=dict(
        trunk=dict(type='TrunkCacheHook'),
        recluster=dict(clothes_prior=dict(epochs=4)),
        checkpoint=dict(interval=-1),
    ),
    param_scheduler=[
        dict(type='LinearLR', start_factor=0.1, end=0.2, convert_to_iter_based=True),
        dict(
            type='CosineAnnealingLR', begin=2, end=4, eta_min_ratio=0.02, convert_to_iter_based=True
        ),
    ],
    train_cfg=dict(max_epochs=4),
)
