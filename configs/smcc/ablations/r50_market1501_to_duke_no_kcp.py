# Tables 1-2: the IDC test alone.
_base_ = '../r50_market1501_to_duke.py'

default_hooks = dict(recluster=dict(labeler=dict(credibility=dict(kcp_threshold=None))))
