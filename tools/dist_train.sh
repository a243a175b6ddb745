#!/usr/bin/env bash
# Usage: tools/dist_train.sh CONFIG PROCESSES [options of tools/train.py]
# On several nodes, also set NNODES, NODE_RANK, MASTER_ADDR and PORT on each.
set -euo pipefail
exec "$(dirname "$0")/launch.sh" "${2:?give CONFIG and PROCESSES}" train "$1" "${@:3}"
