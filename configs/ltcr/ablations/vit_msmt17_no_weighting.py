# Table 2: LTCR without weighted centroids.
_base_ = '../vit_msmt17_luperson.py'

model = dict(head=dict(losses=dict(contrast=dict(weighted_centroids=False))))
