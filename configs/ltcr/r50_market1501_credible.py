# Both papers: LTCR's clusters and loss, on SMCC's credible samples only.
_base_ = './r50_market1501.py'

default_hooks = dict(recluster=dict(labeler=dict(credibility=dict(idc_top=8, kcp_threshold=0.7))))
