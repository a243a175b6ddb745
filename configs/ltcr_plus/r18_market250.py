_base_ = ['../ltcr/r18_market250.py', '../_base_/ltcr_plus_parts.py']

model = dict(bn_group_size=32, **_base_.plus.model)
default_hooks = dict(recluster=_base_.plus.recluster)
default_hooks['recluster']['labeler'].update(k1=20, silhouette_ks=(20, 40, 60))
train_dataloader = dict(dataset=dict(use_times=False))

optim_wrapper = dict(optimizer=dict(lr=5e-4))
param_scheduler = [
    dict(type='LinearLR', start_factor=0.1, end=0.5, convert_to_iter_based=True),
    dict(type='CosineAnnealingLR', begin=5, end=10, eta_min_ratio=0.02, convert_to_iter_based=True),
]
