"""Data sets, the pseudo-label wrapper and the P x K sampler."""

from .base import ReIDDataset
from .benchmarks import CUHK03, MSMT17, Benchmark, DukeMTMC, Market1501, PersonX, VeRi776
from .collection import ImageCollection
from .credible import CredibleSampleDataset
from .demo import DemoPeople
from .samplers import LocalBatchSampler, PKSampler
from .unpaired import PairSampler, UnpairedDataset

__all__ = [
    'CUHK03',
    'MSMT17',
    'Benchmark',
    'CredibleSampleDataset',
    'DemoPeople',
    'DukeMTMC',
    'ImageCollection',
    'LocalBatchSampler',
    'Market1501',
    'PKSampler',
    'PairSampler',
    'PersonX',
    'ReIDDataset',
    'UnpairedDataset',
    'VeRi776',
]
