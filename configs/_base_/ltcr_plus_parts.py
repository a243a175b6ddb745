# What ltcr_plus adds to a full-size LTCR recipe. The proxies weigh half of beta.
plus = dict(
    model=dict(
        flip_average=True,
        neck=dict(whiten=True),
        head=dict(losses=dict(proxy=dict(type='CameraProxyLoss', loss_weight=2))),
    ),
    recluster=dict(
        labeler=dict(
            cameras=dict(standardise=True, aware_jaccard=True, drop_one_camera_clusters=True)
        ),
        clothes_prior=dict(),
        scenes=8,
    ),
)
