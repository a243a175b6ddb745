# The paper's starting point, optimizer and radii. Give the file with --weights.
_base_ = './vit_msmt17.py'

model = dict(
    data_preprocessor=dict(mean=(127.5, 127.5, 127.5), std=(127.5, 127.5, 127.5)),
    backbone=dict(drop_path_rate=0.3, weights='pretrained/vit_small_cfs_lup.pth'),
)
optim_wrapper = dict(
    optimizer=dict(_delete_=True, type='SGD', lr=3.5e-4, momentum=0.9, weight_decay=5e-4)
)
default_hooks = dict(recluster=dict(labeler=dict(eps=0.7, tight_eps=0.55)))
