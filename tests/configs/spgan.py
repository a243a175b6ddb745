_base_ = '../../configs/demo/smcc_spgan.py'

size = (32, 32)
model = dict(size=size, width=2, history=5, precision='float32')
train_dataloader = dict(
    dataset=dict(
        source=dict(identities=6, shots=6, cameras=2, size=size),
        target=dict(identities=13, shots=9, cameras=3, size=size),
    ),
    sampler=dict(pairs=2, iterations=2),
)
train_cfg = dict(max_epochs=3)
