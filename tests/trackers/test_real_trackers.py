"""BoxMOT and Ultralytics install packages by themselves, so each gets its own environment."""

import os
import sys

import numpy as np
import pytest

from mmreid_ltcr import ReIDInferencer
from mmreid_ltcr.apis import export_onnx
from mmreid_ltcr.datasets.demo_video import draw_site
from mmreid_ltcr.video.boxes import read_mot
from mmreid_ltcr.video.footage import Video
from tests.helpers import agreement, run


def environment(folder, tracker):
    """A Python with ``tracker``. BoxMOT does not support this project's version."""
    python = (
        os.environ.get('BOXMOT_PYTHON', 'python3.11') if tracker == 'boxmot' else sys.executable
    )
    run(python, '-m', 'venv', folder, check=True)
    pip = folder / 'bin/python', '-m', 'pip'
    run(*pip, 'install', tracker, 'lapx', 'onnx', 'onnxruntime', check=True, timeout=1800)
    run(*pip, 'install', '--force-reinstall', '--no-deps', 'opencv-python-headless<5', check=True)
    return pip[0]


@pytest.mark.slow
@pytest.mark.parametrize('tracker', ['boxmot', 'ultralytics'])
def test_the_tracker_loads_the_export_and_tracks(trained, tmp_path, tracker):
    draw_site(tmp_path, 8, 1)
    video, truth = tmp_path / 'camera1.mp4', tmp_path / 'camera1_truth.txt'
    export_onnx(trained, model := tmp_path / 'model.onnx', consumer=tracker)
    python = environment(tmp_path / 'env', tracker)
    private = {'YOLO_CONFIG_DIR': str(tmp_path), 'YOLO_OFFLINE': 'True'}
    done = run(
        python,
        'tools/benchmarks/in_tracker.py',
        tracker,
        model,
        video,
        truth,
        tmp_path / 'out',
        env=private,
    )
    assert done.returncode == 0, done.stderr

    boxes, found, ours = read_mot(truth), read_mot(tmp_path / 'out.txt'), ReIDInferencer(trained)
    corners = np.hstack([boxes.places[:, :2], boxes.places[:, :2] + boxes.places[:, 2:]])
    frames = [(n, frame.pixels()) for n, frame in enumerate(Video(video), 1) if n % 10 == 0]
    expected = np.vstack(
        [ours.embed(pixels, boxes=corners[boxes.frames == n]) for n, pixels in frames]
    )
    assert (np.load(tmp_path / 'out.npy') * expected).sum(axis=1).mean() > 0.97
    apart = abs(found.rows[:, None, [0, 2, 3]] - boxes.rows[:, [0, 2, 3]]) @ (1000, 1, 1)
    assert agreement(found.tracks, boxes.tracks[apart.argmin(axis=1)]) > 0.9
