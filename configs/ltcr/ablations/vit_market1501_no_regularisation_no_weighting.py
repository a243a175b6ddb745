# Table 2: LTCR without regularisation or weighted centroids.
_base_ = './vit_market1501_no_regularisation.py'

model = dict(head=dict(losses=dict(contrast=dict(weighted_centroids=False))))
