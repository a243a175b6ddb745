# All of Market-1501 at half size, within an hour on a CPU.
_base_ = './r18_market250.py'

train_dataloader = dict(
    dataset=dict(dataset=dict(identity_range=None)), sampler=dict(iterations=240)
)
