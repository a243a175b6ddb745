import json
import os
import re
import shutil

import numpy as np
import pytest
from mmengine.visualization import Visualizer

from mmreid_ltcr.apis import train
from mmreid_ltcr.evaluation.changes import splits
from tests.helpers import command, run, tiny

NASTY = '"><img src=x onerror=document.title=1>&amp;'


@pytest.fixture
def work_dir(trained, tmp_path):
    """A run whose images have names that try to be HTML."""
    copy = shutil.copytree(trained, tmp_path / 'run')
    listed = copy / 'records' / 'images.json'
    paths = enumerate(json.loads(listed.read_text()))
    listed.write_text(
        json.dumps([str(shutil.copy(p, tmp_path / f'{NASTY}{n}.jpg')) for n, p in paths])
    )
    return copy


def test_splits_worked_on_paper():
    found = splits(np.array([0, 0, 0, 0, 0, 1, 1, 1]), np.array([4, 4, 2, 2, 2, 3, 3, -1]), least=2)
    assert {label: [p.tolist() for p in pieces] for label, pieces in found.items()} == {
        0: [[2, 3, 4], [0, 1]]
    }


def test_the_page_is_self_contained_and_can_leave_the_pictures_out(work_dir):
    for options in ([], ['--no-pictures']):  # The second replaces the first.
        assert command('report', work_dir, *options) == 0
        page = (work_dir / 'report.html').read_text()
        assert re.findall('<h2>(.*?)</h2>', page) == [
            'By epoch',
            'Clusters',
            'Split',
            'Merged',
            'Rankings',
        ]
        assert set(re.findall('src="(.{11})', page)) == {'data:image/'}
        assert ('image/jpeg' in page) == (not options)
        assert all(f'alt="{title}' in page for title in ('Loss', 'Mean silhouette', 'mAP'))
        assert '<img src=x' not in page


def test_a_run_whose_images_are_gone_still_gets_a_page(work_dir):
    for file in work_dir.parent.glob('*.jpg'):
        file.unlink()
    assert command('report', work_dir) == 0
    assert 'unreadable' in (work_dir / 'report.html').read_text()


@pytest.mark.skipif(not shutil.which('chromium'), reason='needs chromium on the PATH')
def test_a_browser_shows_every_picture_and_names_stay_text(work_dir, tmp_path):
    assert command('report', work_dir) == 0
    probe = """<script>onload = () => document.body.replaceChildren(JSON.stringify({
        title: document.title, broken: [...document.images].filter(i => !i.naturalWidth).length,
        images: document.images.length, overflow: document.body.scrollWidth > innerWidth,
        names: [...document.images].filter(i => /^">.img.*&amp;/.test(i.alt)).length
    }))</script>"""
    (page := tmp_path / 'probed.html').write_text((work_dir / 'report.html').read_text() + probe)
    flags = '--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking'
    flags += ' --disable-component-update --disable-sync --dump-dom'
    flags += ' --no-sandbox' * (hasattr(os, 'geteuid') and os.geteuid() == 0)
    done = run('chromium', *flags.split(), f'--user-data-dir={tmp_path}/profile', page.as_uri())
    seen = json.loads(re.search('<body>(.*?)</body>', done.stdout)[1])
    assert (seen['title'], seen['broken'], seen['overflow']) == ('run', 0, False)
    assert seen['images'] > seen['names'] > 50


def test_curves_and_sheets_go_through_the_visualizer(data_root, tmp_path):
    hook = {'type': 'ClusterSheetHook', 'clusters': 2}
    runner = train(
        tiny('ltcr', data_root, tmp_path, default_hooks__sheets=hook, train_cfg__max_epochs=1)
    )
    assert isinstance(runner.visualizer, Visualizer)
    assert len(list(tmp_path.glob('*/vis_data/vis_image/clusters_1.png'))) == 1
    assert 'labels/silhouette' in next(tmp_path.glob('*/vis_data/scalars.json')).read_text()
