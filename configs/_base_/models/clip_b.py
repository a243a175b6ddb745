_base_ = './r50.py'

model = dict(
    data_preprocessor=dict(mean=(122.7709, 116.746, 104.0937), std=(68.5005, 66.6322, 70.3232)),
    backbone=dict(
        _delete_=True,
        type='TimmBackbone',
        model_name='vit_base_patch16_clip_quickgelu_224',
        img_size=(256, 128),
        drop_path_rate=0.1,
        weights='hf-hub:timm/vit_base_patch16_clip_224.openai',
    ),
    neck=dict(pooling='avg'),  # The class token needs none.
)
