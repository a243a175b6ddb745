# Tables 1-2: the KCP test alone.
_base_ = '../r50_duke_to_market1501.py'

default_hooks = dict(recluster=dict(labeler=dict(credibility=dict(idc_top=None))))
