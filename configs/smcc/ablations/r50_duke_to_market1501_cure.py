# Tables 3-4: CURE in HDBSCAN's place.
_base_ = '../r50_duke_to_market1501.py'

default_hooks = dict(recluster=dict(labeler=dict(algorithm='cure')))
