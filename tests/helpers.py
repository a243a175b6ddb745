"""Data and runs that many tests share."""

import os
import subprocess
import sys
import uuid
from pathlib import Path

import numpy as np
import torch

from mmreid_ltcr.apis import load_config

ROOT = Path(__file__).parents[1]
TINY = ROOT / 'tests' / 'configs'


def blobs(seed, clusters=8, size=12, noise=0.7, dim=16, copies=0):
    """Shuffled Gaussian clusters of uneven sizes, and their true labels."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(clusters, size=clusters * size)
    features = rng.normal(size=(clusters, dim))[truth] + noise * rng.normal(size=(len(truth), dim))
    repeated = np.concatenate([np.arange(len(truth)), rng.integers(8, size=copies)])
    order = rng.permutation(repeated)
    return features[order].astype(np.float32), truth[order]


def dense(graph):
    """A sparse graph of distances, with 1 for the pairs that it does not store."""
    pairs, result = graph.tocoo(), np.ones(graph.shape)
    result[pairs.row, pairs.col] = pairs.data
    return result


def tiny(name, data_root, work_dir, **options):
    """A config from ``tests/configs``. Write ``a__b=1`` for the option ``a.b=1``."""
    options = {key.replace('__', '.'): value for key, value in options.items()}
    # mmengine shares a logger and a message hub among runs of one name and second.
    options['experiment_name'] = uuid.uuid4().hex
    return load_config(TINY / f'{name}.py', data_root=data_root, work_dir=work_dir, options=options)


def weights(checkpoint):
    return torch.load(checkpoint, weights_only=True)['state_dict']


def assert_same_weights(one, other, tolerance=0):
    torch.testing.assert_close(weights(one), weights(other), rtol=tolerance, atol=tolerance)


def run(*command, **options):
    """Run a script of the checkout, or Python, to its end."""
    environment = os.environ | {'PYTHON': sys.executable, 'OMP_NUM_THREADS': '1'}
    environment |= options.pop('env', {})
    options = {'cwd': ROOT, 'timeout': 300, **options}
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=environment, **options
    )
