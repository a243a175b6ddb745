train_dataloader = dict(
    dataset=dict(type='CredibleSampleDataset', dataset=dict(type='Market1501', split='train')),
    sampler=dict(type='PKSampler', identities=32, instances=8, iterations=200),
    batch_sampler=dict(type='LocalBatchSampler'),
    batch_size=None,  # The sampler holds the batch, and shares it out among the processes.
)
val_dataloader = dict(
    dataset=dict(type='Market1501', split='test'),
    sampler=dict(type='DefaultSampler', shuffle=False),
    batch_size=64,
)
test_dataloader = val_dataloader
val_evaluator = dict(type='ReIDMetric')
test_evaluator = val_evaluator
val_cfg = dict()
test_cfg = dict()
