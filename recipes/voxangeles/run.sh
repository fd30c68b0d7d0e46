#!/usr/bin/env bash
# Compare onsets with VoxAngeles's marks: tune on half the languages, and report the other half.
#
# usage: run.sh --corpus DIR [--model MODEL] [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
model=onsets options=(model)
parse_options "$@"
data=$work/data exp=$work/exp

# usage: measure NAME CONDITION [options of chronset]
measure() {
  batch onsets mark "$data/$2/audio" --out "$exp/$1.tsv" "${@:3}"
  [[ $2 == noise_only* ]] || voxgauge evaluate onsets "$exp/$1.tsv" "$data/$2/marks.tsv" \
    --speaker-column language --out "$exp/$1.figures.tsv" --out "$exp/$1.md"
}

if stage 0 "Split by language, and copy the test half under other conditions"; then
  need_corpus "the folder that holds the recordings and onsets.tsv"
  import_corpus voxangeles "$corpus" "$data"
fi

if stage 1 "Tune both methods on the tuning half"; then
  batch onsets tune "$data/tuning.tsv" --model "$model" --speaker-column language --out "$work/final"
  batch onsets tune "$data/tuning.tsv" --model "$model" --method chronset --speaker-column language \
    --out "$exp/chronset"
fi

if stage 2 "Mark the test half with each method"; then
  measure default clean --model "$model" --out "$work/review.html"
  measure default_tuned clean --model "$work/final"
  measure chronset_spanish clean --model "$model" --thresholds spanish
  measure chronset_english clean --model "$model" --thresholds english
  measure chronset_tuned clean --model "$exp/chronset"
  voxgauge evaluate onsets "$exp/default.tsv" "$data/clean/marks.tsv" --plot "$work/errors.png" >/dev/null
fi

if stage 3 "Mark it under the other conditions"; then
  for folder in "$data"/*/; do
    condition=$(basename "$folder")
    [[ $condition == clean ]] || measure "$condition" "$condition" --model "$model"
  done
fi

if stage 4 "Write the results"; then
  voxgauge recipe python "$root/local/voxangeles_results.py" "$data" "$exp"
  write_results voxangeles Methods "$exp/methods.md" "The default, under other conditions" "$exp/conditions.md" \
    "Trials with no speech" "$exp/silent.md" "The default, in full" "$exp/default.md"
fi
