#!/usr/bin/env bash
# Installs the example package beside t4se, and runs its study to a verified bundle.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
example=$(dirname "$0")/../examples/clone-detection

uv pip install --quiet --target "$scratch/site" "$example"
export PYTHONPATH="$scratch/site${PYTHONPATH:+:$PYTHONPATH}" SE_HOME="$scratch/store"
se eval run "$example/study.toml" --jobs 1 --out "$scratch/bundle"
se eval verify "$scratch/bundle"
se data build stdlib-clones --out "$scratch/data"
se model predict shared-tokens --data "$scratch/data" --out "$scratch/shared.jsonl"
se eval score "$scratch/shared.jsonl" --task clone-detection --references "$scratch/data"
