"""Track given boxes with BoxMOT's or Ultralytics' BoT-SORT and a Re-ID model.

Run it in that tracker's own environment. It writes OUT.txt, the tracks as MOT text, and OUT.npy,
the tracker's embeddings of the boxes in every tenth frame.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

#: From a BGR frame and (N, 6) corners, scores and classes: the tracked rows, or the embeddings.
Step = Callable[[np.ndarray, np.ndarray], np.ndarray]


def boxmot(model: str) -> tuple[Step, Step]:
    from boxmot import BotSort
    from boxmot.reid.core.runtime import ReID

    tracker, encoder = BotSort(reid_weights=model, use_cmc=False), ReID(model)
    return lambda f, d: np.asarray(tracker.update(d, f)), lambda f, d: encoder(f, boxes=d[:, :4])


def ultralytics(model: str) -> tuple[Step, Step]:
    from ultralytics.engine.results import Boxes
    from ultralytics.trackers import BOTSORT
    from ultralytics.utils import ROOT, YAML, IterableSimpleNamespace

    settings = YAML.load(ROOT / 'cfg/trackers/botsort.yaml')
    settings |= {'with_reid': model != 'none', 'model': model, 'gmc_method': None}
    tracker = BOTSORT(IterableSimpleNamespace(**settings))
    return (
        lambda f, d: tracker.update(Boxes(d, f.shape[:2]), f),
        lambda f, d: np.array(
            tracker.encoder(f, Boxes(d, f.shape[:2]).xywh) if tracker.encoder else d
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('tracker', choices=('boxmot', 'ultralytics'))
    for name in ('model', 'video', 'boxes', 'out'):
        parser.add_argument(name)
    args = parser.parse_args()
    track, embed = (boxmot if args.tracker == 'boxmot' else ultralytics)(args.model)
    boxes, video = np.loadtxt(args.boxes, np.float32, delimiter=','), cv2.VideoCapture(args.video)
    lines, embeddings = [], []
    for number in range(1, int(boxes[:, 0].max()) + 1):
        frame, own = video.read()[1], boxes[boxes[:, 0] == number]
        found = np.hstack([own[:, 2:4], own[:, 2:4] + own[:, 4:6], own[:, 6:7], 0 * own[:, :1]])
        for left, top, right, bottom, person, *_ in track(frame, found):
            place = ','.join(f'{value:.1f}' for value in (left, top, right - left, bottom - top))
            lines.append(f'{number},{int(person)},{place},1,-1,-1,-1\n')
        if number % 10 == 0 and len(own):
            embeddings.append(embed(frame, found))
    Path(f'{args.out}.txt').write_text(''.join(lines))
    np.save(f'{args.out}.npy', np.concatenate(embeddings))


if __name__ == '__main__':
    main()
