_base_ = './default_runtime.py'

default_hooks = dict(
    recluster=dict(type='ReclusterHook', labeler=dict(type='LooseTightLabeler', eps='auto')),
    correction=dict(type='CorrectionMatrixHook'),
    memory=dict(type='MemoryUpdateHook'),
)
