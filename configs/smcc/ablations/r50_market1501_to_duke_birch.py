# Tables 3-4: BIRCH in HDBSCAN's place.
_base_ = '../r50_market1501_to_duke.py'

default_hooks = dict(recluster=dict(labeler=dict(algorithm='birch')))
