"""A training step in float32: our OSNet beside torchreid's, and Winograd's gain."""

import time
from typing import Any

import numpy as np
import torch
from common import describe_machine, in_new_process, peer

from mmreid_ltcr.hardware import keep_freed_memory
from mmreid_ltcr.models import ReIDModel

OSNET = {'type': 'mmreid_ltcr.OSNet', 'width': 0.25, 'weights': None}
RESNET = {'type': 'mmreid_ltcr.ReIDResNet', 'depth': 18, 'last_stride': 2, 'weights': None}
CASES: dict[str, dict[str, Any]] = {
    "torchreid's OSNet x0.25": {},
    'our OSNet x0.25': {
        'backbone': OSNET,
        'neck': {'type': 'mmreid_ltcr.BNNeck', 'projection': 512},
    },
    'ResNet-18': {'backbone': RESNET, 'winograd': False},
    'ResNet-18 with Winograd': {'backbone': RESNET},
}


def step_time(name: str) -> float:
    """The median of a few steps on 64 images, with Adam."""
    if CASES[name]:
        keep_freed_memory()  # As `mmreid-ltcr train` does.
        model = ReIDModel(precision='float32', **CASES[name])
    else:
        model = peer('torchreid.reid.models.osnet').osnet_x0_25(250, pretrained=False)
    images = torch.randn(64, 3, *(256, 128) if 'OSNet' in name else (128, 64))
    optimizer, times = torch.optim.Adam(model.parameters(), fused=bool(CASES[name])), []
    for _ in range(7):
        start = time.perf_counter()
        model(images)[:, 0].sum().backward()
        optimizer.step()
        optimizer.zero_grad()
        times.append(time.perf_counter() - start)
    return float(np.median(times[2:]))


def main() -> None:
    print(describe_machine())
    names = list(CASES)
    for slow, fast in (names[:2], names[2:]):
        before, after = (in_new_process(step_time, name) for name in (slow, fast))
        print(f'{slow}: {before:.3f} s; {fast}: {after:.3f} s, {before / after:.2f}x')


if __name__ == '__main__':
    main()
