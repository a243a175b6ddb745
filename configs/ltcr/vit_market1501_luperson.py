# The paper's starting point and radii. Give the file with --weights.
_base_ = './vit_market1501.py'

model = dict(
    data_preprocessor=dict(mean=(127.5, 127.5, 127.5), std=(127.5, 127.5, 127.5)),
    backbone=dict(weights='pretrained/vit_small_cfs_lup.pth'),
)
default_hooks = dict(recluster=dict(labeler=dict(eps=0.6, tight_eps=0.45)))
