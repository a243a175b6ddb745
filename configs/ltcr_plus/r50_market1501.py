_base_ = ['../ltcr/r50_market1501.py', '../_base_/ltcr_plus_parts.py']

model = _base_.plus.model
default_hooks = dict(recluster=_base_.plus.recluster)
