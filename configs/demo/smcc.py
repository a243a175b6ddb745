# SMCC from one drawn domain to another: `mmreid-ltcr smcc configs/demo/smcc.py`.
_base_ = [
    '../_base_/datasets/demo.py',
    '../_base_/models/tiny.py',
    '../_base_/schedules/adam_10e.py',
    '../_base_/default_runtime.py',
]

stages = dict(
    spgan=dict(config='{{fileDirname}}/smcc_spgan.py'),
    source=dict(config='{{fileDirname}}/smcc_source.py'),
)
model = dict(head=dict(losses=dict(triplet=dict(type='BatchHardTripletLoss', margin=0.5))))
default_hooks = dict(
    recluster=dict(type='ReclusterHook', labeler=dict(type='StableMedianLabeler', min_samples=4)),
    logger=dict(interval=40),
    checkpoint=dict(max_keep_ckpts=-1),
    final_metrics=dict(compare_with_start=True),
)
