# `mmreid-ltcr train --images` from ImageNet on a GPU. It fits the schedule to the set's size.
_base_ = './own_images_cpu.py'

train_dataloader = dict(
    dataset=dict(dataset=dict(size=(256, 128))),
    sampler=dict(identities=32, instances=8, iterations=400),
)
model = dict(
    data_preprocessor=dict(
        augments=[
            dict(type='BatchFlip'),
            dict(type='BatchCrop', padding=10),
            dict(type='BatchErase'),
        ]
    ),
    backbone=dict(depth=50, last_stride=1, weights='hf-hub:timm/resnet50.tv_in1k'),
)
optim_wrapper = dict(optimizer=dict(lr=3.5e-4))
param_scheduler = _base_.param_scheduler
param_scheduler[1].update(begin=20, end=50)
train_cfg = dict(max_epochs=50)
