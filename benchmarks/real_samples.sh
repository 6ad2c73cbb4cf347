#!/usr/bin/env bash
# Small pre-trained models on the real samples in ../shared: the results in docs/real-samples.md.
# Usage: real_samples.sh WORK_FOLDER. It downloads 1.1 GB of models, and a rerun goes on.
set -euo pipefail
samples=$(cd "$(dirname "$0")/../../shared/datasets/data" && pwd)
mkdir -p "$1" && cd "$1"

build() { [ -d "$1" ] || se data "${@:2}" --out "$1"; }
build csn-java-sample build csn-java --from "$samples/csn_java"
build funcom-sample build funcom --from "$samples/funcom/funcom_tokenized"
build bfp-small-valid-and-test build bfp-small --from "$samples/bfp/small"
build bfp-small-resplit split bfp-small-valid-and-test --by row
build devign-test build devign --from "$samples/devign"
build devign-test-resplit split devign-test
build vulrepair-no-context build vulrepair --from "$samples/vulrepair/paper2" --variant no_ctx

t5=(--model google-t5/t5-small --set training.learning_rate=5e-4)
se eval performance --task vulnerability-repair --data vulrepair-no-context "${t5[@]}" \
  --set training.max_steps=200 --set training.target_length=48 --set test_limit=200 --out repair
se eval performance --task bug-fixing --data bfp-small-resplit "${t5[@]}" \
  --set training.max_steps=150 --set training.source_length=160 \
  --set training.target_length=160 --set test_limit=100 --out fixing
se eval performance --task bug-detection --data devign-test-resplit \
  --model FacebookAI/roberta-base --set training.learning_rate=2e-5 \
  --set training.max_steps=50 --out detection
se eval generalization --task summarization --data csn-java-sample --data funcom-sample \
  --model google-t5/t5-small --model distilbert/distilgpt2 --model FacebookAI/roberta-base \
  --set training.max_steps=10 --set test_limit=20 --out summarization
