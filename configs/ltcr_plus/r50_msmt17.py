_base_ = '../ltcr/r50_msmt17.py'

proxy = dict(type='CameraProxyLoss', loss_weight=2)  # Half of beta.
model = dict(flip_average=True, head=dict(losses=dict(proxy=proxy)))
cameras = dict(standardise=True, aware_jaccard=True, drop_one_camera_clusters=True)
default_hooks = dict(recluster=dict(labeler=dict(cameras=cameras), clothes_prior=dict(), scenes=8))
