_base_ = '../ltcr/r18_market250.py'

losses = dict(contrast=dict(beta=1), proxy=dict(type='CameraProxyLoss'))
model = dict(bn_group_size=32, flip_average=True, neck=dict(whiten=True), head=dict(losses=losses))
cameras = dict(standardise=True, aware_jaccard=True, drop_one_camera_clusters=True)
labeler = dict(k1=20, silhouette_ks=(20, 40, 60), cameras=cameras)
default_hooks = dict(
    recluster=dict(labeler=labeler, clothes_prior=dict(start=0.8, end=0.3), scenes=8)
)

optim_wrapper = dict(optimizer=dict(lr=5e-4))
param_scheduler = [
    dict(type='LinearLR', start_factor=0.1, end=0.5, convert_to_iter_based=True),
    dict(type='CosineAnnealingLR', begin=5, end=10, eta_min_ratio=0.02, convert_to_iter_based=True),
]
