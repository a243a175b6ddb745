# LTCR as the paper has it, from a model that knows people, at a size that fits two cores.
_base_ = [
    '../_base_/datasets/market250.py',
    '../_base_/models/osnet.py',
    '../_base_/schedules/adam_10e.py',
    '../_base_/ltcr_runtime.py',
]

images = dict(size=(256, 128), resize='bilinear')
train_dataloader = dict(dataset=dict(dataset=images), sampler=dict(iterations=50))
val_dataloader = dict(dataset=images)
test_dataloader = val_dataloader
model = dict(head=dict(losses=dict(contrast=dict(type='LooseTightContrastiveLoss', beta=4))))
optim_wrapper = dict(optimizer=dict(lr=1e-3))
