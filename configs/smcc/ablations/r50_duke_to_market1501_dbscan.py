# Tables 3-4: DBSCAN in HDBSCAN's place.
_base_ = '../r50_duke_to_market1501.py'

default_hooks = dict(recluster=dict(labeler=dict(algorithm='dbscan', min_samples=4)))
