_base_ = [
    '../_base_/datasets/market1501.py',
    '../_base_/models/dinov2_s.py',
    '../_base_/schedules/adamw_50e.py',
    '../_base_/ltcr_runtime.py',
    '../_base_/ltcr_plus_parts.py',
]

model = _base_.plus.model
model['head']['losses']['contrast'].update(type='LooseTightContrastiveLoss')
default_hooks = dict(recluster=_base_.plus.recluster)

images = dict(size=(252, 126))
train_dataloader = dict(dataset=dict(dataset=images))
val_dataloader = dict(dataset=images)
test_dataloader = val_dataloader
