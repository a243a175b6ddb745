# Trains on the labels of ward_labeler.py, which must be importable: set PYTHONPATH=examples.
_base_ = './convnext_ema.py'

custom_imports = dict(imports=['ward_labeler'])
custom_hooks = [
    dict(type='mmreid_ltcr.ReclusterHook', labeler=dict(type='WardLabeler', clusters=80)),
    dict(type='mmreid_ltcr.MemoryUpdateHook'),
]
