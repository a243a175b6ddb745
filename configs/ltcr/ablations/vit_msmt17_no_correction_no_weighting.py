# Table 2: LTCR without the correction or weighted centroids.
_base_ = './vit_msmt17_no_correction.py'

model = dict(head=dict(losses=dict(contrast=dict(weighted_centroids=False))))
