#!/usr/bin/env bash
# Every step on four minutes of synthetic speech, to check an install or to start a recipe from.
#
# usage: run.sh [--corpus INPUT] [--lexicon FILE] [--language CODE] [--work DIR] [--stage N] [--stop-stage N] [--nj N]
#               [--cmd local|slurm]
#
# --corpus is any input that names its speakers, and --lexicon a lexicon of its language. Both have defaults.
# --language, such as pl, names the rules for reading digits.
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
source "$root/steps/train_band.sh"
source "$root/steps/evaluate_phones.sh"
corpus=$recipe_dir/corpus/sentences.tsv lexicon=english language="" options=(lexicon language)
parse_options "$@"

if stage 0 "Check the corpus, and split it by speaker"; then
  batch data fix "$corpus" --out "$work/data/all"
  voxgauge data split "$work/data/all" --out "$work/data" --test-share 0.3
fi

if stage 1 "Compute features, and train monophones"; then
  train_band "$work/data/train" "$lexicon" "$work/exp" 7600 --gaussians-per-state 2 --iterations 16 \
    ${language:+--language "$language"}
fi

if stage 2 "Fit the scorer to made-up errors"; then
  batch train scorer "$work/data/train" "$work/exp/mono" "$work/final"
fi

if stage 3 "Align, score and recognise the held-out speakers"; then
  batch align "$work/data/test" --model "$work/final" --out "$work/exp/textgrids/"
  batch score "$work/data/test" --model "$work/final" --out "$work/exp/scores.tsv" --out "$work/report.html"
  evaluate_phones "$work/data/test" "$work/final" "$work/exp" bigram
fi

if stage 4 "Write the results"; then
  write_results tiny "Phone error rate" "$work/exp/bigram.md"
fi
