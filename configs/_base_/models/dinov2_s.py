_base_ = './r50.py'

# The data sets need the same size: its patches are 14 pixels wide.
model = dict(
    backbone=dict(
        _delete_=True,
        type='TimmBackbone',
        model_name='vit_small_patch14_dinov2',
        img_size=(252, 126),
        drop_path_rate=0.1,
        weights='hf-hub:timm/vit_small_patch14_dinov2.lvd142m',
    ),
    neck=dict(pooling='avg'),  # The class token needs none.
)
