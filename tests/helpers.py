"""Data and runs that many tests share."""

import os
import re
import subprocess
import sys
import uuid
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from sklearn.metrics import adjusted_rand_score

from mmreid_ltcr.apis import load_config
from mmreid_ltcr.cli import main
from mmreid_ltcr.models import OSNet
from mmreid_ltcr.tables import format_table

LOOPBACK = {'GLOO_SOCKET_IFNAME': 'lo'} if sys.platform == 'linux' else {}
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


def command(*arguments):
    """Run ``mmreid-ltcr`` in this process, and return its exit code."""
    return main(list(map(str, arguments)))


def weights(checkpoint):
    return torch.load(checkpoint, weights_only=True)['state_dict']


def assert_same_weights(one, other, tolerance=0):
    torch.testing.assert_close(weights(one), weights(other), rtol=tolerance, atol=tolerance)


def run(*command, **options):
    """Run a script of the checkout, or Python, to its end."""
    environment = os.environ | {'PYTHON': sys.executable, 'OMP_NUM_THREADS': '1'}
    environment |= {'CUDA_VISIBLE_DEVICES': '', **options.pop('env', {})}
    options = {'cwd': ROOT, 'timeout': 300, **options}
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=environment, **options
    )


def jittered(folder, out, frames):
    """Each image of ``folder`` as that many video frames: shifted, and in changing light."""
    rng = np.random.default_rng(0)
    out.mkdir()
    for file in sorted(folder.iterdir()):
        pixels = np.pad(np.asarray(Image.open(file)), ((3, 3), (3, 3), (0, 0)), 'edge')
        for frame, (top, left) in enumerate(rng.integers(7, size=(frames, 2))):
            shifted = pixels[top : top + 128, left : left + 64] * rng.uniform(0.9, 1.1)
            Image.fromarray(shifted.clip(0, 255).astype(np.uint8)).save(
                out / f'{file.stem}_{frame:02d}.jpg'
            )
    return out


def labelled_table(file, *folders):
    """A CSV file of drawn people's folders, in which the folder ``query`` holds the queries."""
    rows = [
        (image, *image.name.split('_')[:2], int(folder.name == 'query'))
        for folder in folders
        for image in sorted(folder.iterdir())
    ]
    file.write_text(format_table(('path', 'person', 'camera', 'query'), rows))
    return file


def shaken(model):
    """``model`` in evaluation, with norms that are not the identity, so that a mix-up shows."""
    for name, tensor in model.state_dict().items():
        if tensor.ndim == 1 and tensor.is_floating_point():
            scales = name.endswith(('weight', 'running_var'))
            tensor.uniform_(*(0.8, 1.2) if scales else (-0.1, 0.1))
    return model.eval()


def torchreid_file(file, width=0.25, fitted_to=()):
    """Save a random OSNet under torchreid's names. Returns its backbone and its ``fc``.

    Its embeddings are all but equal, unless its norms are ``fitted_to`` some image files.
    """
    backbone = shaken(OSNet(width, None))
    fc = shaken(
        torch.nn.Sequential(torch.nn.Linear(int(512 * width), 512), torch.nn.BatchNorm1d(512))
    )
    if fitted_to:
        pixels = np.stack([Image.open(image).resize((128, 256)) for image in fitted_to])
        inputs = (torch.tensor(pixels).permute(0, 3, 1, 2) - 115.0) / 58
        net = torch.nn.Sequential(
            backbone.net, torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten(), fc
        )
        for layer in net.modules():
            layer.momentum = 1  # The norms take this one batch's statistics.
        net.train()(inputs)
        net.eval()
    state = {f'fc.{name}': tensor for name, tensor in fc.state_dict().items()}
    for name, tensor in backbone.net.state_dict().items():
        name = re.sub(r'^pool(\d)', r'conv\1.2', name).replace('streams.0.0', 'conv2a')
        state[re.sub(r'streams\.(\d)', lambda m: f'conv2{"abcd"[int(m[1])]}', name)] = tensor
    torch.save({'state_dict': {f'module.{name}': tensor for name, tensor in state.items()}}, file)
    return backbone, fc


def separate_people(sizes, cosine=0.8, dim=128, seed=0):
    """Unit rows of people with those ``sizes``: one's own have a cosine of ``cosine``."""
    rng = np.random.default_rng(seed)
    people = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centres, noise = (rng.normal(size=(count, dim)) for count in (len(sizes), len(people)))
    rows = cosine**0.5 * centres[people] + (1 - cosine) ** 0.5 * noise
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32), people


def agreement(labels, people):
    """The adjusted Rand index, with each outlier a cluster of its own."""
    return adjusted_rand_score(people, np.where(labels < 0, -1 - np.arange(len(labels)), labels))
