# For 128 x 64 input and batches of 64.
_base_ = './r50.py'

model = dict(
    data_preprocessor=dict(
        augments=[
            dict(type='BatchFlip'),
            dict(type='BatchCrop', padding=5),
            dict(type='BatchErase'),
        ]
    ),
    backbone=dict(depth=18, last_stride=2, weights='hf-hub:timm/resnet18.tv_in1k'),
    bn_group_size=16,
)
