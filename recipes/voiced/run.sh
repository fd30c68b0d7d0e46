#!/usr/bin/env bash
# Screen sustained vowels for voice disorders, and measure what the McAdams transform does.
#
# usage: run.sh --corpus DIR [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
parse_options "$@"
need_corpus "the VOICED folder, with speakers.tsv"
labels=$corpus/speakers.tsv exp=$work/exp changed=$work/data/mcadams
study=(--labels "$labels" --one-per-person --positive pathological)

if stage 0 "Cross-validate the voice measures beside the baselines, and train on everyone"; then
  batch screen evaluate "$labels" "${study[@]}" --set voice --out "$exp/voice.md" --out "$exp/voice.html"
  batch screen train "$labels" "${study[@]}" --set voice --out "$work/final"
fi

if stage 1 "Compare the sets and the kinds of fusion, and check that shuffled labels give chance"; then
  batch measure "$labels" --set voice,modulation,lp,mfcc,channel --out "$exp/measures.tsv"
  batch screen evaluate "$exp/measures.tsv" "${study[@]}" --compare --out "$exp/sets.md"
  batch screen evaluate "$exp/measures.tsv" "${study[@]}" --set voice --shuffle --out "$exp/shuffled.md"
fi

if stage 2 "Screen and identify the speakers after the McAdams transform"; then
  batch mcadams "$labels" --out "$changed"
  batch screen evaluate "$labels" "${study[@]}" --set voice --changed "$changed/data" --out "$exp/unaware.md"
  batch screen evaluate "$changed/data" "${study[@]}" --set voice --out "$exp/aware.md"
  voxgauge recipe python "$root/local/identify_speakers.py" "$labels" "$exp/speakers.md"
  write_results voiced "Voice measures" "$exp/voice.md" "Every set and fusion" "$exp/sets.md" \
    "Shuffled labels" "$exp/shuffled.md" "McAdams: trained on the originals" "$exp/unaware.md" \
    "McAdams: trained on transformed speech" "$exp/aware.md" "McAdams: who spoke" "$exp/speakers.md"
fi
