# Cluster Contrast: LTCR's three switches off, and a bank that follows each sample in turn.
_base_ = '../ltcr/vit_market1501.py'

contrast = dict(beta=1, regularise=False, weighted_centroids=False, update='each')
model = dict(head=dict(losses=dict(contrast=contrast)))
default_hooks = dict(recluster=dict(labeler=dict(correct=False, silhouette_ks=(30,))))
