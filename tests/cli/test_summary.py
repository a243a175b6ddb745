import json
from pathlib import Path

from tests.helpers import TINY, command


def test_runs_that_differ_only_in_their_seed_share_a_row(data_root, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runs = {'run_1': (1, 1, 10), 'run_2': (2, 1, 14), 'longer': (1, 2, 30)}
    for name, (seed, epochs, score) in runs.items():
        options = '--seed', seed, '--cfg-options', f'train_cfg.max_epochs={epochs}'
        places = '--data-root', data_root, '--work-dir', name
        assert command('train', TINY / 'ltcr.py', *places, *options) == 0
        scores = json.loads(Path(name, 'metrics.json').read_text())
        Path(name, 'metrics.json').write_text(json.dumps(scores | {'mAP': score, 'rank1': 50}))
    capsys.readouterr()
    assert command('summary', *runs, tmp_path / 'run_1') == 0
    assert capsys.readouterr().out.splitlines()[2:] == [
        '| `run_1`, `run_2` | 1, 2 | 12.0 (10.0 to 14.0) | 50.0 (50.0 to 50.0) |',
        '| `longer` | 1 | 30.0 | 50.0 |',
    ]
    assert command('summary', 'run_1', '.') == 1
    assert 'no metrics.json' in capsys.readouterr().err
