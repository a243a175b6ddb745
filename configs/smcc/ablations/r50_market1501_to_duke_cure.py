# Tables 3-4: CURE in HDBSCAN's place.
_base_ = '../r50_market1501_to_duke.py'

default_hooks = dict(recluster=dict(labeler=dict(algorithm='cure')))
