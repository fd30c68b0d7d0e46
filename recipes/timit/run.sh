#!/usr/bin/env bash
# Measure a model's word and phone boundaries against TIMIT's. Nothing is trained on TIMIT.
#
# usage: run.sh --corpus DIR [--model MODEL] [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
model=english options=(model)
parse_options "$@"

if stage 0 "Import the corpus"; then
  need_corpus "the TIMIT folder, or its TEST part"
  import_corpus timit "$corpus" "$work/data"
fi

if stage 1 "Align"; then
  voxgauge train join "$model" "$model" "$work/final" # a copy of the model that these figures describe
  batch align "$work/data/all" --model "$work/final" --out "$work/exp/alignment.tsv" --out "$work/exp/textgrids/"
fi

if stage 2 "Compare with the marked boundaries"; then
  voxgauge evaluate boundaries "$work/exp/alignment.tsv" "$work/data/reference.tsv" --out "$work/exp/boundaries.md"
  write_results timit "Boundaries" "$work/exp/boundaries.md"
fi
