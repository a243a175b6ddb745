# HDBSCAN without its weighted second pass.
_base_ = '../r50_duke_to_market1501.py'

default_hooks = dict(recluster=dict(labeler=dict(weighted=False)))
