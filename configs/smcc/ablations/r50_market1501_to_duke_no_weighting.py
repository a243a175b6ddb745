# HDBSCAN without its weighted second pass.
_base_ = '../r50_market1501_to_duke.py'

default_hooks = dict(recluster=dict(labeler=dict(weighted=False)))
