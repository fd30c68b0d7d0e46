#!/usr/bin/env bash
# Build the bundled English model from LibriSpeech, AN4 and speechocean762's training speakers.
#
# usage: run.sh --corpus DIR [--cmudict FILE] [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local]
#
# --corpus holds the folders librispeech, an4 and speechocean762. --cmudict is a copy of cmudict.dict; without
# it, the copy of CMUdict inside the bundled model is used.
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
source "$root/steps/train_band.sh"
source "$root/steps/evaluate_phones.sh"
source "$root/steps/evaluate_scores.sh"
cmudict=english options=(cmudict)
parse_options "$@"
data=$work/data exp=$work/exp ocean=$work/data/speechocean762

if stage 0 "Import the corpora, and put their training speakers in other rooms"; then
  need_corpus "a folder that holds librispeech, an4 and speechocean762"
  import_corpora librispeech an4 speechocean762
  batch data augment "$data/librispeech" "$data/an4/train" "$ocean/train" --out "$data/train"
fi

if stage 1 "Train monophones on the wide band and on the telephone band"; then
  train_band "$data/train/data" "$cmudict" "$exp/wide" 7600 --language en --gaussians-per-state 16
  train_band "$data/train/data" "$exp/wide/mono" "$exp/narrow" 3700 --gaussians-per-state 16
  voxgauge train join "$exp/wide/mono" "$exp/narrow/mono" "$exp/mono"
fi

if stage 2 "Fit the scorers; the native speakers count as correct"; then
  batch train scorer "$data/train/data" "$exp/mono" "$work/final" --ratings "$ocean/train_ratings.tsv"
fi

if stage 3 "Test on speakers that it has not heard"; then
  evaluate_scores "$ocean/test" "$work/final" "$ocean/test_ratings.tsv" "$exp" --baseline "$ocean/train_ratings.tsv"
  evaluate_phones "$ocean/test" "$work/final" "$exp" bigram
  write_results english "speechocean762: agreement with the experts" "$exp/agreement.md" \
    "speechocean762: phone error rate" "$exp/bigram.md"
fi
