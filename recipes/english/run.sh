#!/usr/bin/env bash
# Build the bundled English model from LibriSpeech, AN4 and speechocean762's training speakers.
#
# usage: run.sh --corpus DIR [--cmudict FILE] [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
#
# --corpus holds the folders librispeech, an4 and speechocean762, and for more tests timit_sample and fsdd.
# --cmudict is a copy of cmudict.dict; without it, the copy of CMUdict inside the bundled model is used.
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
source "$root/steps/train_band.sh"
source "$root/steps/evaluate_known_errors.sh"
source "$root/steps/evaluate_phones.sh"
source "$root/steps/evaluate_scores.sh"
cmudict=english options=(cmudict)
parse_options "$@"
data=$work/data exp=$work/exp ocean=$work/data/speechocean762 train=$work/data/train/data
rated=(--ratings "$ocean/train_ratings.tsv")

if stage 0 "Import the corpora, and decode their training speakers once"; then
  need_corpus "a folder that holds librispeech, an4 and speechocean762"
  import_corpora librispeech an4 speechocean762
  batch data augment "$data/librispeech" "$data/an4/train" "$ocean/train" --clean-share 1 --out "$data/train"
fi

if stage 1 "Train monophones, for their alignments and as english-gmm"; then
  train_band "$train" "$cmudict" "$exp" 7600 --language en --gaussians-per-state 8
  train_band "$train" "$cmudict" "$exp/telephone" 3700 --language en --gaussians-per-state 8
  voxgauge train join "$exp/mono" "$exp/telephone/mono" "$exp/gmm"
fi

if stage 2 "Train the network, and two more that have each heard half the speakers"; then
  for fold in 1 2; do
    batch train neural "$train" "$exp/mono" "$exp/half$fold" "${rated[@]}" --hold-out "$fold/2" --steps 3000
  done
  batch train neural "$train" "$exp/mono" "$exp/neural" "${rated[@]}" --steps 8000 --width 256
fi

if stage 3 "Fit the scorer on speakers that the network has not heard; the native ones count as correct"; then
  batch train scorer "$train" "$exp/neural" "$work/final" "${rated[@]}" --held-out "$exp/half1" --held-out "$exp/half2"
fi

if stage 4 "Test on speakers that it has not heard"; then
  evaluate_scores "$ocean/test" "$work/final" "$ocean/test_ratings.tsv" "$exp" --baseline "$ocean/train_ratings.tsv"
  evaluate_phones "$ocean/test" "$work/final" "$exp" bigram
  tables=("speechocean762: agreement with the experts" "$exp/agreement.md")
  tables+=("speechocean762: phone error rate" "$exp/bigram.md")
  evaluate_known_errors "$corpus" "$data" "$work/final" "$exp"
  write_results english "${tables[@]}"
fi
