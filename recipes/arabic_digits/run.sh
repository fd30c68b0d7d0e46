#!/usr/bin/env bash
# Recognise the ten Arabic digits of unseen speakers, as the Quechua paper does its numbers.
#
# usage: run.sh --corpus DIR [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
parse_options "$@"
data=$work/data exp=$work/exp

if stage 0 "Import the corpus"; then
  need_corpus "the Arabic Speech Commands Dataset"
  import_corpus arabic_digits "$corpus" "$data"
fi

if stage 1 "Train on the training and validation speakers"; then
  batch words train "$data/train" "$data/val" "$work/final"
fi

if stage 2 "Test each method on the test speakers"; then
  batch words evaluate "$data/train" "$data/val" --test "$data/test" --out "$exp/unseen.md" --plot "$exp/unseen.png"
  write_results arabic_digits "Unseen speakers" "$exp/unseen.md"
fi

if stage 3 "Learn a filterbank from the training speakers, and test its cepstra in place of MFCCs"; then
  batch train filterbank "$data/train" "$data/val" --out "$exp/filterbank" --plot "$exp/filters.png"
  batch words evaluate "$data/train" "$data/val" --test "$data/test" --filterbank "$exp/filterbank" --out "$exp/learned.md"
  write_results arabic_digits "Unseen speakers" "$exp/unseen.md" "With a learned filterbank" "$exp/learned.md"
fi
