# For ViTs that have not been trained on people. The paper's SGD destroys DINO's features.
_base_ = './sgd_50e.py'

optim_wrapper = dict(
    optimizer=dict(_delete_=True, type='AdamW', lr=5e-5, weight_decay=0.05, fused=True)
)
