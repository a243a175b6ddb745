# What `mmreid-ltcr train --images` starts from on a CPU. It fits the schedule to the set's size.
_base_ = './r18_market250.py'

images = dict(_delete_=True, type='ImageCollection', source='data/crops', size=(128, 64))
train_dataloader = dict(dataset=dict(dataset=images), sampler=dict(iterations=200))
model = dict(flip_average=False)  # It would halve the deployed model's speed.
# Camera-aware Jaccard would join strangers on a site where people pass only one camera.
labeler = dict(cameras=dict(aware_jaccard=False))
default_hooks = dict(logger=dict(interval=25), recluster=dict(labeler=labeler))
train_cfg = dict(max_epochs=20)
val_dataloader = val_evaluator = val_cfg = None
test_dataloader = test_evaluator = test_cfg = None
