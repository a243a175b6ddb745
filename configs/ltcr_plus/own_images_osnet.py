# `mmreid-ltcr train --images` from an OSNet. It fits the schedule to the set's size.
_base_ = ['./osnet_market250_times.py', '../_base_/own_images_parts.py']

images = dict(size=(256, 128), resize='bilinear', **_base_.own.images)
train_dataloader = dict(dataset=dict(dataset=images), sampler=dict(iterations=200))
model = dict(flip_average=False)  # It would halve the deployed model's speed.
passes = 0.5  # Over the images, in each epoch.
images_for_ten_passes = 2900  # At the full rate. Fewer images, or more passes, lower it.
default_hooks = _base_.own.hooks
param_scheduler = _base_.param_scheduler
param_scheduler[1].update(begin=8, end=20)
train_cfg = dict(max_epochs=20)
val_dataloader = val_evaluator = val_cfg = None
test_dataloader = test_evaluator = test_cfg = None
