#!/usr/bin/env bash
# Train and cross-validate a classifier of sentence modality, on a table of your own recordings.
#
# usage: run.sh --corpus TABLE [--label-column NAME] [--group-column NAME]
#          [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
#
# TABLE has a file column, the labels (default: modality) and the groups that folds must not share (default: speaker).
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
source "$root/steps/cross_validate_modality.sh"
label_column=modality group_column=speaker options=(label_column group_column)
parse_options "$@"

if stage 0 "Make the folds"; then
  [[ -f $corpus ]] || fail "--corpus must be a table." "See $0 --help."
  voxgauge recipe python "$root/local/label_folds.py" "$corpus" "$work/data" "$label_column" "$group_column"
fi

if stage 1 "Cross-validate"; then
  cross_validate_modality "$work/data" group "$work/exp"
fi

if stage 2 "Train on everything, and write the results"; then
  batch train modality "$work/data/all.tsv" --out "$work/final"
  write_results modality "Held apart by $group_column" "$work/exp/figures.md"
fi
