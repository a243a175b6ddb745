#!/usr/bin/env bash
# Runs any mmreid-ltcr subcommand under torchrun.
# Usage: tools/launch.sh PROCESSES SUBCOMMAND [arguments]
set -euo pipefail
processes=${1:?give PROCESSES and a subcommand}

# PYTHON if set, else an active environment's, else that of `make install`.
own="$(dirname "$0")/../.venv/bin/python"
if [[ -z ${PYTHON:-} ]] && ! command -v mmreid-ltcr >/dev/null && [[ -x $own ]]; then PYTHON=$own; fi

if ((${NNODES:-1} > 1)); then
  meeting=(--nnodes "$NNODES" --node-rank "$NODE_RANK"
           --master-addr "$MASTER_ADDR" --master-port "${PORT:-29500}")
else
  meeting=(--rdzv-backend c10d --rdzv-endpoint "127.0.0.1:${PORT:-0}" --local-addr 127.0.0.1)
fi
# torchrun would leave each process one thread.
cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-$((cores > processes ? cores / processes : 1))}
export MKL_NUM_THREADS=${MKL_NUM_THREADS:-$OMP_NUM_THREADS}
exec "${PYTHON:-python}" -m torch.distributed.run "${meeting[@]}" --nproc-per-node "$processes" \
  --module mmreid_ltcr "${@:2}"
