# The ViT recipe at half size, for two cores.
_base_ = [
    '../_base_/datasets/market250.py',
    '../_base_/models/vit_s.py',
    '../_base_/schedules/adamw_50e.py',
    '../_base_/ltcr_runtime.py',
]

augments = [dict(type='BatchFlip'), dict(type='BatchCrop', padding=5), dict(type='BatchErase')]
model = dict(
    data_preprocessor=dict(augments=augments),
    backbone=dict(img_size=(128, 64)),
    head=dict(losses=dict(contrast=dict(type='LooseTightContrastiveLoss', beta=4))),
)
train_dataloader = dict(sampler=dict(iterations=50))
param_scheduler = dict(step_size=8)
train_cfg = dict(max_epochs=10)
