_base_ = '../ltcr/r18_market250.py'

losses = dict(contrast=dict(beta=1), proxy=dict(type='CameraProxyLoss'))
model = dict(flip_average=True, head=dict(losses=losses))
cameras = dict(standardise=True, drop_one_camera_clusters=True)
labeler = dict(k1=20, silhouette_ks=(20, 40, 60), cameras=cameras)
default_hooks = dict(recluster=dict(labeler=labeler))

# The same 1,000 steps, with twice as many rounds of clustering.
train_dataloader = dict(sampler=dict(iterations=50))
train_cfg = dict(max_epochs=20, val_interval=20)
optim_wrapper = dict(optimizer=dict(lr=5e-4))
param_scheduler = [
    dict(type='LinearLR', start_factor=0.1, end=1, convert_to_iter_based=True),
    dict(
        type='CosineAnnealingLR', begin=10, end=20, eta_min_ratio=0.02, convert_to_iter_based=True
    ),
]
