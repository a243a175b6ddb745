# LTCR on drawn people. It needs no download and no GPU.
_base_ = [
    '../_base_/datasets/demo.py',
    '../_base_/models/tiny.py',
    '../_base_/schedules/adam_10e.py',
    '../_base_/ltcr_runtime.py',
]

model = dict(head=dict(losses=dict(contrast=dict(type='LooseTightContrastiveLoss', beta=4))))
optim_wrapper = dict(optimizer=dict(lr=1e-3))
default_hooks = dict(
    logger=dict(interval=40),
    sheets=dict(type='ClusterSheetHook'),
    checkpoint=dict(max_keep_ckpts=-1),
    final_metrics=dict(compare_with_start=True),
)
