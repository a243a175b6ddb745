# Tables 1-2: every clustered sample trains.
_base_ = '../r50_duke_to_market1501.py'

# The weighted pass ranks by IDC, so it goes too.
labeler = dict(weighted=False, credibility=dict(idc_top=None, kcp_threshold=None))
default_hooks = dict(recluster=dict(labeler=labeler))
