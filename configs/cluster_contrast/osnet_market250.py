# Cluster Contrast. It keeps LTCR's beta, so that both have one effective learning rate.
_base_ = '../ltcr/osnet_market250.py'

contrast = dict(regularise=False, weighted_centroids=False, update='each')
model = dict(head=dict(losses=dict(contrast=contrast)))
default_hooks = dict(recluster=dict(labeler=dict(correct=False, silhouette_ks=(30,))))
