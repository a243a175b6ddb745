# The paper's starting point, optimizer and radii. Give the file with --weights.
_base_ = ['./vit_duke.py', '../_base_/luperson_parts.py']

model = _base_.paper.model
optim_wrapper = dict(optimizer=_base_.paper.optimizer)
default_hooks = dict(recluster=dict(labeler=dict(eps=0.7, tight_eps=0.55)))
