# Both papers: LTCR, started from SMCC's source model. Run it with `mmreid-ltcr smcc`.
_base_ = './r50_market1501.py'

stages = dict(
    spgan=dict(config='{{fileDirname}}/../smcc/spgan/duke_to_market1501.py'),
    source=dict(config='{{fileDirname}}/../supervised/r50_duke.py'),
)
model = dict(neck=dict(pooling='avg'))  # As the source model has it.
