# Table 2: LTCR without regularisation or weighted centroids.
_base_ = './vit_msmt17_no_regularisation.py'

model = dict(head=dict(losses=dict(contrast=dict(weighted_centroids=False))))
