_base_ = './adam_50e.py'

param_scheduler = dict(step_size=8)
train_cfg = dict(max_epochs=10)
