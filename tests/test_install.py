"""The package as pip installs it, run from outside the checkout."""

import json
import re
import shutil
import sys

import pytest

from tests.helpers import ROOT, run

MAIN_JOB = [
    'train',
    'demo/ltcr.py',
    '--work-dir',
    'run',
    '--cfg-options',
    'train_cfg.max_epochs=1',
    'train_dataloader.sampler.iterations=2',
]


def checked(*command, **options):
    done = run(*command, **{'timeout': 1800, **options})
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A repository of the package's files, so that building leaves the checkout alone."""
    copy = tmp_path / 'source'
    for name in ('mmreid_ltcr', 'configs', 'requirements', 'tools'):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns('__pycache__'))
    for name in ('setup.cfg', 'setup.py', 'model-index.yml', 'pyproject.toml', 'README.md'):
        shutil.copy(ROOT / name, copy)
    author = ['-c', 'user.name=test', '-c', 'user.email=test@localhost']
    for words in (['init'], ['add', '.'], [*author, 'commit', '-m.']):
        checked('git', *words, cwd=copy)
    return copy


def test_the_wheel_holds_the_configs(source, tmp_path):
    checked(
        sys.executable,
        '-m',
        'pip',
        'install',
        '--no-deps',
        '--no-build-isolation',
        '--target',
        tmp_path / 'site',
        source,
    )
    script = "from mmreid_ltcr.apis import *; print(load_config('ltcr/vit_msmt17.py').filename)"
    found = checked(
        sys.executable, '-c', script, cwd=tmp_path, env={'PYTHONPATH': str(tmp_path / 'site')}
    )
    assert found.startswith(str(tmp_path / 'site'))
    for name in ('tools/train.py', 'tools/test.py', 'model-index.yml', 'configs/metafile.yml'):
        assert (tmp_path / 'site/mmreid_ltcr/.mim' / name).is_file()  # Where mim looks.


def test_without_libgl_the_command_says_what_to_install(tmp_path):
    (tmp_path / 'cv2.py').write_text(
        "raise ImportError('libGL.so.1: cannot open shared object file')"
    )
    done = run(sys.executable, '-m', 'mmreid_ltcr', *MAIN_JOB, cwd=tmp_path)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert 'opencv-python-headless' in line


@pytest.mark.slow
@pytest.mark.parametrize('route', ['wheel', 'git', 'existing OpenMMLab'])
def test_a_fresh_environment_runs_the_main_job(source, tmp_path, route):
    checked(sys.executable, '-m', 'venv', tmp_path / 'venv')
    pip = tmp_path / 'venv/bin/pip'
    if route == 'wheel':
        checked(pip, 'wheel', '--no-deps', '--wheel-dir', tmp_path, source)
        checked(pip, 'install', *tmp_path.glob('*.whl'))
    elif route == 'git':
        checked(pip, 'install', f'git+{source.as_uri()}')
    else:
        checked(pip, 'install', 'onedl-mmengine', 'onedl-mmpretrain')
        checked(pip, 'install', '--no-deps', 'mmcv-lite')
        checked(pip, 'install', '--no-deps', source)
        checked(pip, 'install', '-r', source / 'requirements/runtime.txt')
        assert not re.search('^(mmengine|mmpretrain) ', checked(pip, 'list'), re.MULTILINE)
    checked(pip, 'uninstall', '--yes', 'opencv-python')
    checked(pip, 'install', '--force-reinstall', '--no-deps', 'opencv-python-headless')
    checked(tmp_path / 'venv/bin/mmreid-ltcr', *MAIN_JOB, cwd=tmp_path)
    assert json.loads((tmp_path / 'run/metrics.json').read_text())['mAP'] > 0
    if route == 'wheel':
        checked(pip, 'install', 'openmim')
        checked(pip, 'install', '--upgrade', 'filelock', 'setuptools>=77,<80')  # It lowers both.
        mim, config = tmp_path / 'venv/bin/mim', source / 'configs/demo/ltcr.py'
        checked(mim, 'train', 'mmreid_ltcr', config, '--seed', '1', *MAIN_JOB[2:], cwd=tmp_path)
        tested = checked(mim, 'test', 'mmreid_ltcr', config, '--checkpoint', 'run', cwd=tmp_path)
        assert 'mAP' in tested
    shutil.rmtree(tmp_path / 'venv')  # Several GB.
