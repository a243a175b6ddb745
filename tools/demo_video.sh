#!/usr/bin/env bash
# From drawn multi-camera video to identities and a tracker's model. Further arguments go to train.
set -euo pipefail
python=${PYTHON:-python3}
mkdir -p work_dirs
cd "$(mktemp -d work_dirs/demo_video_XXXX)"
"$python" -c 'import pathlib, mmreid_ltcr.datasets.demo_video as v; v.draw_site(pathlib.Path())'
set -x
"$python" -m mmreid_ltcr extract videos.csv --out site
"$python" -m mmreid_ltcr train --images site/crops.csv --work-dir run --quick "$@"
"$python" -m mmreid_ltcr cluster run --images site/crops.csv --out people
"$python" -m mmreid_ltcr export run --for boxmot --out model.onnx
set +x
echo "40 people were drawn. The results are in $PWD"
