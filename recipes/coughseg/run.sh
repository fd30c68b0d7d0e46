#!/usr/bin/env bash
# Build the bundled cough detector, and test it on clips that it has not heard.
#
# usage: run.sh --corpus DIR [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
parse_options "$@"
need_corpus "the Cough Sound Segmentation Dataset, with clips.tsv and events.tsv"

if stage 0 "Split the clips"; then
  import_corpus coughseg "$corpus" "$work/data"
fi

if stage 1 "Train"; then
  batch coughs train "$work/data/train" "$corpus/events.tsv" --out "$work/final"
fi

if stage 2 "Test"; then
  batch coughs evaluate "$work/data/test" "$corpus/events.tsv" --model "$work/final" --out "$work/exp/figures.md"
  write_results coughseg "Held-out clips" "$work/exp/figures.md"
fi
