"""The package's own rules: imports point one way, and the docs name things that exist."""

import ast
import re

import pytest
import yaml

from tests.helpers import ROOT

LAYERS = [
    {'errors', 'progress'},
    {'hardware'},
    {'compat'},
    {'registry'},
    {'samples', 'identification'},
    {'clustering', 'storage'},
    {'labelling', 'tables', 'weights'},
    {'video'},
    {'models', 'datasets', 'evaluation'},
    {'visualization'},
    {'engine'},
    {'apis'},
    {'cli'},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


@pytest.mark.parametrize(
    'package', sorted(name for name in LEVEL if (ROOT / 'mmreid_ltcr' / name).is_dir())
)
def test_imports_point_down(package):
    for file in (ROOT / 'mmreid_ltcr' / package).rglob('*.py'):
        depth = len(file.relative_to(ROOT / 'mmreid_ltcr').parts)
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level == depth and node.module:
                assert LEVEL[node.module.split('.')[0]] < LEVEL[package], f'{file}: {node.module}'


@pytest.mark.parametrize(
    'page', [ROOT / 'README.md', *sorted(ROOT.glob('docs/*.md'))], ids=lambda page: page.name
)
def test_links_and_paths_in_the_docs_exist(page):
    text = page.read_text()
    targets = [page.parent / link for link in re.findall(r'\]\(([^)#]+)', text)]
    targets += [ROOT / path for path in re.findall(r'\b(?:configs|tools)/[\w/]+\.(?:py|sh)', text)]
    assert [target for target in targets if not target.exists()] == []


def test_the_model_index_has_real_configs_and_the_manuals_scores():
    manual = ''.join(page.read_text() for page in ROOT.glob('docs/*.md'))
    for model in yaml.safe_load((ROOT / 'configs/metafile.yml').read_text())['Models']:
        assert (ROOT / model['Config']).is_file()
        assert all(f'| {score} ' in manual for score in model['Results'][0]['Metrics'].values())
