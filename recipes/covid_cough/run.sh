#!/usr/bin/env bash
# Screen coughs for COVID-19 with each set and fusion, by source, beside the channel alone.
#
# usage: run.sh --corpus DIR [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
parse_options "$@"
need_corpus "the COVID-19 cough folder, with labels.tsv"
labels=$corpus/labels.tsv exp=$work/exp
# The corpus names no speakers, so each recording has to be taken for another person's.
study=(--one-per-person --set "modulation,lp,cough,mfcc")

if stage 0 "Cross-validate each set and each kind of fusion"; then
  batch screen evaluate "$labels" "${study[@]}" --compare --by source --out "$exp/sets.md" --out "$exp/sets.html"
fi

if stage 1 "Test each source on a model of the other, and train on both"; then
  batch screen evaluate "$labels" "${study[@]}" --across source --out "$exp/across.md"
  batch screen train "$labels" "${study[@]}" --out "$work/final"
  write_results covid_cough "Cross-validation" "$exp/sets.md" "Across sources" "$exp/across.md"
fi
