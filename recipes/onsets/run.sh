#!/usr/bin/env bash
# Build the bundled onset detector from LibriSpeech, AN4, speechocean762's training speakers and Arabic digits.
#
# usage: run.sh --corpus DIR [--steps N] [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
#
# --corpus holds the folders librispeech, an4, speechocean762 and arabic_digits.
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
steps=30000 options=(steps)
parse_options "$@"
data=$work/data

if stage 0 "Import the corpora"; then
  need_corpus "a folder that holds librispeech, an4, speechocean762 and arabic_digits"
  import_corpora librispeech an4 speechocean762 arabic_digits
fi

if stage 1 "Align, refine the onsets, and train on made-up trials"; then
  batch train onsets "$data/librispeech" "$data/an4/train" "$data/speechocean762/train" \
    "$data"/arabic_digits/{train,val,test} --lexicon "$data/arabic_digits/lexicon.txt" \
    --steps "$steps" --out "$work/final"
fi

if stage 2 "Write the results"; then
  sed -n 's/^  "\([a-z]*\)": \([0-9]*\),\{0,1\}$/- \1: \2/p' "$work/final/model.json" >"$work/training.md"
  write_results onsets "What it learned from; the voxangeles recipe tests it" "$work/training.md"
fi
