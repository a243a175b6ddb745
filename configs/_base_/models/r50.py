model = dict(
    type='ReIDModel',
    data_preprocessor=dict(
        augments=[
            dict(type='BatchFlip'),
            dict(type='BatchCrop', padding=10),
            dict(type='BatchErase'),
        ]
    ),
    backbone=dict(
        type='ReIDResNet', depth=50, last_stride=1, weights='hf-hub:timm/resnet50.tv_in1k'
    ),
    neck=dict(type='BNNeck', pooling='gem'),
    head=dict(type='ReIDHead'),
    bn_group_size=32,
)
