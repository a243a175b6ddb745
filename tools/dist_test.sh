#!/usr/bin/env bash
# Usage: tools/dist_test.sh CONFIG CHECKPOINT PROCESSES [options of tools/test.py]
set -euo pipefail
exec "$(dirname "$0")/launch.sh" "${3:?give CONFIG, CHECKPOINT and PROCESSES}" test "$1" "$2" "${@:4}"
