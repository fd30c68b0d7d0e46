#!/usr/bin/env bash
# Train on speechocean762 alone, and compare phone scores with the experts' on its test speakers.
#
# usage: run.sh --corpus DIR [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local]
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
source "$root/steps/train_band.sh"
source "$root/steps/evaluate_phones.sh"
source "$root/steps/evaluate_scores.sh"
parse_options "$@"
data=$work/data exp=$work/exp

if stage 0 "Import the corpus"; then
  need_corpus "the top folder of speechocean762"
  import_corpus speechocean762 "$corpus" "$data"
fi

if stage 1 "Compute features, and train monophones"; then
  train_band "$data/train" english "$exp" 7600 --gaussians-per-state 16
fi

if stage 2 "Fit the scorer to the training speakers' ratings"; then
  batch train scorer "$data/train" "$exp/mono" "$work/final" --ratings "$data/train_ratings.tsv"
fi

if stage 3 "Score the test speakers"; then
  evaluate_scores "$data/test" "$work/final" "$data/test_ratings.tsv" "$exp" --baseline "$data/train_ratings.tsv"
fi

if stage 4 "Recognise their phones"; then
  evaluate_phones "$data/test" "$work/final" "$exp" zerogram
  evaluate_phones "$data/test" "$work/final" "$exp" bigram
fi

if stage 5 "Write the results"; then
  write_results speechocean762 "Agreement with the experts" "$exp/agreement.md" \
    "Phone error rate, zerogram" "$exp/zerogram.md" "Phone error rate, bigram" "$exp/bigram.md"
fi
