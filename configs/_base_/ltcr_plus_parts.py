# What ltcr_plus adds to an LTCR recipe.
plus = dict(
    model=dict(
        flip_average=True,
        neck=dict(whiten=True),
        head=dict(losses=dict(contrast=dict(beta=1), proxy=dict(type='CameraProxyLoss'))),
    ),
    recluster=dict(
        labeler=dict(
            cameras=dict(standardise=True, aware_jaccard=True, drop_one_camera_clusters=True)
        ),
        clothes_prior=dict(start=0.8, end=0.3),
        scenes=8,
    ),
    # In the labeler's place: for any number of images a person, and for tracks and times.
    matching=dict(
        labeler=dict(_delete_=True, type='MatchingLabeler'),
        stages=dict(
            cut=dict(type='CutTracks'),
            same_moment=dict(type='SameMoment'),
            continuity=dict(type='Continuity'),
            travel=dict(type='TravelTimes'),
            fragments=dict(type='DropFragments'),
            one_camera=dict(type='DropOneCameraClusters'),
        ),
    ),
)
