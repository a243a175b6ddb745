# The LTCR paper's starting point, and the optimizer that goes with it.
paper = dict(
    model=dict(
        data_preprocessor=dict(mean=(127.5, 127.5, 127.5), std=(127.5, 127.5, 127.5)),
        backbone=dict(drop_path_rate=0.3, weights='pretrained/vit_small_cfs_lup.pth'),
    ),
    optimizer=dict(_delete_=True, type='SGD', lr=3.5e-4, momentum=0.9, weight_decay=5e-4),
)
