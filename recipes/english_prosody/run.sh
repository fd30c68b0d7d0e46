#!/usr/bin/env bash
# Build the bundled English prosody model from LibriSpeech and speechocean762's training speakers.
#
# usage: run.sh --corpus DIR [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
#
# --corpus holds the folders librispeech and speechocean762. --timit WORK, the timit recipe's, adds a test.
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
source "$root/steps/detect_boundaries.sh"
timit="" options=(timit)
parse_options "$@"
data=$work/data exp=$work/exp
train=("$data/librispeech" "$data/speechocean762/train")

if stage 0 "Import the corpora"; then
  need_corpus "a folder that holds librispeech and speechocean762"
  import_corpora librispeech speechocean762
fi

if stage 1 "Align the words"; then
  batch align "${train[@]}" --out "$exp/words.tsv"
fi

if stage 2 "Train the detector and the phrase HMMs"; then
  batch train boundaries "${train[@]}" --intervals "$exp/words.tsv" --start-from none --out "$work/final"
fi

if stage 3 "Test on TIMIT's marked words"; then
  echo "Not tested: pass --timit." >"$exp/figures.md"
  if [[ -n $timit ]]; then
    detect_boundaries "$timit/data/all" "$work/final" "$exp/timit" first
    evaluate_boundaries "$exp/timit" "$timit/data/reference.tsv" "$timit/data/all" "$work/boundaries.png"
    cp "$exp/timit/figures.md" "$exp/figures.md"
  fi
  write_results english_prosody "Word boundaries in TIMIT" "$exp/figures.md"
fi
