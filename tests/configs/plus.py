_base_ = './ltcr.py'

model = dict(
    data_preprocessor=dict(augments=[dict(type='BatchColour'), dict(type='BatchErase')]),
    head=dict(losses=dict(proxy=dict(type='CameraProxyLoss'))),
    flip_average=True,
    neck=dict(whiten=True),
)
cameras = dict(standardise=True, drop_one_camera_clusters=True)
default_hooks = dict(recluster=dict(labeler=dict(cameras=cameras), clothes_prior=dict(), scenes=8))
param_scheduler = [
    dict(type='LinearLR', start_factor=0.1, end=1, convert_to_iter_based=True),
    dict(type='CosineAnnealingLR', begin=1, end=3, eta_min_ratio=0.02, convert_to_iter_based=True),
]
