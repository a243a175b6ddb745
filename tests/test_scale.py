"""Peak memory, in a process of its own. A dense matrix would exceed every bound several times."""

import sys

import pytest

from tests.helpers import run

pytestmark = pytest.mark.skipif(sys.platform != 'linux', reason='reads /proc')

SCRIPT = """
import numpy as np
from common import gaussian_people, measure
from mmreid_ltcr.clustering import LooseTightLabeler
from mmreid_ltcr.evaluation import evaluate_retrieval, label_quality

def label(features, people):
    assert label_quality(LooseTightLabeler()(features).labels, people)['fmi'] > 0.9

def rerank(features, people):
    columns = features, people, np.arange(len(people)) % 15
    sides = (side for column in columns for side in np.split(column, [len(people) // 8]))
    assert evaluate_retrieval(*sides, rerank=True)['mAP'] > 90

{work}(*gaussian_people(1000, {dim}))
data = gaussian_people({count}, {dim})
print(measure(lambda: {work}(*data), repeat=False).gigabytes)
"""


@pytest.mark.parametrize(
    ('work', 'count', 'dim', 'gigabytes'),
    [
        ('label', 20_000, 192, 0.5),
        ('rerank', 20_000, 192, 0.5),
        pytest.param('label', 400_000, 384, 4, marks=pytest.mark.slow),
        pytest.param('rerank', 93_820, 384, 2, marks=pytest.mark.slow),
    ],
)
def test_memory_stays_linear(work, count, dim, gigabytes):
    script = SCRIPT.format(work=work, count=count, dim=dim)
    done = run(sys.executable, '-c', script, env={'PYTHONPATH': 'tools/benchmarks'}, timeout=1800)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout) < gigabytes
