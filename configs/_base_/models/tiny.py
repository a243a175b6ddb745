# A narrow ResNet from random weights, for 64 x 32 input. It needs no download.
_base_ = './r18.py'

model = dict(
    data_preprocessor=dict(
        augments=[
            dict(type='BatchFlip'),
            dict(type='BatchCrop', padding=3),
            dict(type='BatchErase'),
        ]
    ),
    backbone=dict(last_stride=1, channels=(64, 48, 96, 128), weights=None),
)
