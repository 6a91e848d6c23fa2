#!/usr/bin/env bash
# Usage: seeds.sh SIMULATOR COUNT [BATCH]
# Runs the simulator's first COUNT seeds on all cores.
set -euo pipefail
simulator=$1 count=$2
if [[ ! $count =~ ^[1-9][0-9]*$ ]]; then
  echo "seeds.sh: the count of seeds must be a whole number from 1, and is '$count'" >&2
  exit 2
fi

# Small enough that the cores finish together, and that a batch which crashed is quick to replay.
batch=${3:-1000}

# shellcheck disable=SC2016 # The inner shell expands these.
for ((first = 0; first < count; first += batch)); do
  echo "$first $((count - first < batch ? count - first : batch))"
done | xargs -L 1 -P "$(nproc)" sh -c \
  '"$0" "$@" || { echo "FAILED: $0 $*"; exit 1; }' "$simulator"
echo "all $count seeds passed"
