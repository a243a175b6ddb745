import json
from itertools import combinations

import numpy as np
import pytest

from mmreid_ltcr import InputError, ReIDInferencer
from mmreid_ltcr.evaluation import match_threshold
from tests.helpers import command


@pytest.mark.parametrize('count', [299, 1000, 5000])
def test_a_threshold_keeps_its_rate_nineteen_times_in_twenty(count):
    """The strangers' scores are uniform, so a threshold t has the true rate 1 - t."""
    rng, same = np.random.default_rng(0), np.arange(count + 1) == 0
    rates = [1 - match_threshold(rng.random(count + 1), same, 0.01).value for _ in range(400)]
    assert np.mean(np.array(rates) > 0.01) < 0.08
    assert np.mean(rates) > 0.003


def test_too_few_or_repeated_pairs_are_refused_with_the_number_needed():
    for strangers in (np.linspace(0, 1, 100), np.full(1000, 0.3)):
        with pytest.raises(InputError, match='at least 299 pairs'):
            match_threshold([0.9, *strangers], [1] + [0] * len(strangers), 0.01)


def test_a_pairs_file_keeps_its_rate_and_counts_a_pair_once(trained, people, tmp_path, capsys):
    paths = sorted(people.glob('bounding_box_test/*'))
    vectors, pairs = ReIDInferencer(trained).embed(paths), list(combinations(range(78), 2))
    rows = [f'{paths[i]};{paths[j]};{"TRUE" if i // 6 == j // 6 else "no"}' for i, j in pairs]
    (file := tmp_path / 'pairs.csv').write_text('\n'.join(['First;Second;Same', *rows]))
    assert command('threshold', trained, '--pairs', file, '--false-match-rate', 0.2) == 0
    found = json.loads(capsys.readouterr().out)
    strangers = np.array([vectors[i] @ vectors[j] for i, j in pairs if i // 6 != j // 6])
    assert 0 < found['false_match_rate'] < 0.2
    assert np.mean(strangers > found['threshold']) == pytest.approx(
        found['false_match_rate'], abs=0.001
    )

    file.write_text('\n'.join(['First;Second;Same', rows[0], *[rows[-50]] * 1000]))
    assert command('threshold', trained, '--pairs', file) == 1
    assert 'at least 299' in capsys.readouterr().err
