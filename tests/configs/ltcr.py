_base_ = '../../configs/demo/ltcr.py'

dataset = dict(identities=13, shots=9, cameras=3, size=(32, 16))
train_dataloader = dict(
    dataset=dict(dataset=dataset), sampler=dict(identities=4, instances=4, iterations=3)
)
val_dataloader = dict(dataset=dataset)
test_dataloader = dict(dataset=dataset)
model = dict(
    backbone=dict(channels=(8, 8, 16, 32), layers=(1, 1, 1, 1), drop_path_rate=0.2),
    bn_group_size=8,
    precision='float32',
)
_base_.default_hooks.pop('sheets')
default_hooks = dict(
    recluster=dict(labeler=dict(k1=8, k2=3, silhouette_ks=(8, 16))),
    final_metrics=dict(compare_with_start=False),
)
train_cfg = dict(max_epochs=3)
