# Tables 1-2: the KCP test alone.
_base_ = '../r50_market1501_to_duke.py'

default_hooks = dict(recluster=dict(labeler=dict(credibility=dict(idc_top=None))))
