_base_ = './ltcr.py'

stages = dict(
    spgan=dict(config='{{fileDirname}}/spgan.py'), source=dict(config='{{fileDirname}}/source.py')
)
losses = dict(contrast=None, triplet=dict(type='BatchHardTripletLoss', margin=0.5))
model = dict(head=dict(losses=losses))
labeler = dict(
    _delete_=True,
    type='StableMedianLabeler',
    k1=8,
    k2=3,
    min_samples=3,
    min_cluster_size=4,
    credibility=dict(idc_top=4, kcp_k=6, kcp_threshold=0.5),
)
default_hooks = dict(recluster=dict(labeler=labeler), correction=None, memory=None)
