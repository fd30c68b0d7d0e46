#!/usr/bin/env bash
# Ask each set of measures why an infant cries, and show what a leak between folds would add.
#
# usage: run.sh --corpus DIR [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
parse_options "$@"
need_corpus "the Donate-a-cry folder, with labels.tsv"
labels=$corpus/labels.tsv exp=$work/exp segments=$work/data/segments

# usage: every_set NAME TABLE [options of `voxgauge screen evaluate`]
# Writes the figures of each set, and of the mixtures on both kinds of cepstra, to $exp/NAME.tsv.
every_set() {
  local out=$exp/$1 study=("${@:2}" --label-column reason)
  batch screen evaluate "${study[@]}" --set cry,bispectrum,wavelet,modulation,voice,mfcc --each --out "$out/sets.tsv"
  batch screen evaluate "${study[@]}" --set frames --out "$out/mfcc.tsv"
  batch screen evaluate "${study[@]}" --set frames --filterbank "$exp/filterbank" --out "$out/learned.tsv"
}

if stage 0 "Learn a filterbank from the cries, which needs no labels"; then
  batch train filterbank "$labels" --out "$exp/filterbank" --plot "$exp/filters.png"
fi

if stage 1 "Cross-validate by infant, and train on everything"; then
  every_set recordings "$labels"
  batch screen train "$labels" --label-column reason --set cry --out "$work/final"
fi

if stage 2 "Cut segments, and split them by infant and at random"; then
  import_corpus cry_segments "$labels" "$segments"
  every_set by_infant "$segments/by_infant.tsv"
  every_set at_random "$segments/at_random.tsv" --one-per-person
  voxgauge recipe python "$root/local/side_by_side.py" "$exp" "$exp/uar.md"
  write_results donateacry "UAR" "$exp/uar.md"
fi
