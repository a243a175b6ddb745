#!/usr/bin/env bash
# Usage: tools/slurm_train.sh PARTITION JOB_NAME CONFIG [options of tools/train.py]
# GPUS (8), GPUS_PER_NODE (up to 8), CPUS_PER_TASK (5) and SRUN_ARGS shape the job.
set -euo pipefail
config=${3:?give PARTITION, JOB_NAME and CONFIG}
tasks=${GPUS:-8}
per_node=${GPUS_PER_NODE:-$((tasks < 8 ? tasks : 8))}
# shellcheck disable=SC2086  # SRUN_ARGS holds several words.
exec srun --partition "$1" --job-name "$2" --ntasks "$tasks" --ntasks-per-node "$per_node" \
  --gres "gpu:$per_node" --cpus-per-task "${CPUS_PER_TASK:-5}" --kill-on-bad-exit=1 ${SRUN_ARGS:-} \
  "${PYTHON:-python}" -u -m mmreid_ltcr train "$config" --launcher slurm "${@:4}"
