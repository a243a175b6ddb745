# Tables 1-2: the IDC test alone.
_base_ = '../r50_duke_to_market1501.py'

default_hooks = dict(recluster=dict(labeler=dict(credibility=dict(kcp_threshold=None))))
