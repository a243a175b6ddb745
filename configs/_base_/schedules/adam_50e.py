_base_ = './sgd_50e.py'

optim_wrapper = dict(
    optimizer=dict(_delete_=True, type='Adam', lr=3.5e-4, weight_decay=5e-4, fused=True)
)
