_base_ = './r50.py'

model = dict(
    backbone=dict(
        _delete_=True,
        type='ReIDViT',
        arch='small',
        img_size=(256, 128),
        drop_path_rate=0.1,
        weights='hf-hub:timm/vit_small_patch16_224.dino',
    ),
    neck=dict(pooling='avg'),  # The class token needs none.
)
