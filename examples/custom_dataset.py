# Pseudo-labels around mmpretrain's CustomDataset, under DefaultSampler and persistent workers.
# Give --data-root a folder of crops.
_base_ = './triplet_classifier.py'

plain = _base_.pipeline
augmented = [*plain[:2], dict(type='RandomFlip', prob=0.5), plain[2]]
train_dataloader = dict(
    _delete_=True,
    dataset=dict(
        type='mmreid_ltcr.CredibleSampleDataset',
        dataset=dict(
            type='CustomDataset', data_root='data/crops', with_label=False, pipeline=augmented
        ),
    ),
    sampler=dict(type='DefaultSampler', shuffle=True),
    batch_size=32,
    drop_last=True,
    num_workers=1,
    persistent_workers=True,
)
val_dataloader = val_evaluator = val_cfg = None

losses = dict(triplet=None, contrast=dict(type='mmreid_ltcr.LooseTightContrastiveLoss'))
model = dict(head=dict(losses=losses))
custom_hooks = [
    dict(type='mmreid_ltcr.ReclusterHook', pipeline=plain),
    dict(type='mmreid_ltcr.CorrectionMatrixHook'),
    dict(type='mmreid_ltcr.MemoryUpdateHook'),
]
