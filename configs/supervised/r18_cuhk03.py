# A labelled run that fits two cores.
_base_ = './r50_market1501.py'

dataset = dict(type='CUHK03', boxes='labeled', size=(128, 64))
train_dataloader = dict(dataset=dataset, sampler=dict(iterations=100))
val_dataloader = dict(dataset=dataset)
test_dataloader = dict(dataset=dataset)
model = dict(
    data_preprocessor=dict(augments=[dict(type='BatchFlip'), dict(type='BatchCrop', padding=5)]),
    backbone=dict(depth=18, last_stride=2, weights='hf-hub:timm/resnet18.tv_in1k'),
    head=dict(losses=dict(identity=dict(in_channels=512, num_classes=767))),
)
param_scheduler = [dict(type='MultiStepLR', milestones=[6], gamma=0.1)]
train_cfg = dict(max_epochs=8)
