# Tables 1-2: the KCP test alone.
_base_ = '../r50_market1501_to_duke.py'

# The weighted pass ranks by IDC, so it goes too.
labeler = dict(weighted=False, credibility=dict(idc_top=None))
default_hooks = dict(recluster=dict(labeler=labeler))
