import pytest
import torch
from hypothesis import settings
from mmengine.registry import DefaultScope

from mmreid_ltcr.apis import train
from mmreid_ltcr.compat import set_default_device
from tests.helpers import tiny

set_default_device('cpu')  # Only there do runs repeat bit for bit. test_gpu.py switches back.

settings.register_profile('quick', max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile('quick')


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch, request):
    monkeypatch.setenv('XDG_CACHE_HOME', str(tmp_path / 'user_cache'))
    if 'slow' not in request.keywords:
        monkeypatch.setattr('huggingface_hub.constants.HF_HUB_OFFLINE', True)
    torch.manual_seed(0)  # A test draws the same numbers, whichever ran before it.
    with DefaultScope.overwrite_default_scope('mmreid_ltcr'):
        yield


@pytest.fixture(scope='session')
def data_root(tmp_path_factory):
    """Where the tiny configs draw their people."""
    return tmp_path_factory.mktemp('data')


@pytest.fixture(scope='session')
def trained(data_root, tmp_path_factory):
    """The work dir of a finished three-epoch LTCR run. Do not change it."""
    work_dir = tmp_path_factory.mktemp('trained')
    train(tiny('ltcr', data_root, work_dir))
    return work_dir


@pytest.fixture(scope='session')
def people(trained, data_root):
    """The folder of the people that ``trained`` saw, in Market-1501's layout."""
    return next(data_root.glob('demo_13x9_*'))
