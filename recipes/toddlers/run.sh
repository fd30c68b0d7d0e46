#!/usr/bin/env bash
# Screen children's vocalisations by wavelet, modulation and voice measures, pooled by participant.
#
# usage: run.sh --corpus TABLE [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
#
# TABLE has the columns file, speaker and label, with a row for each vocalisation. With the folder of speechocean762
# in its place, children under 10 are told from adults.
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
parse_options "$@"
[[ -e $corpus ]] || fail "--corpus must be a table, or the speechocean762 folder." "See $0 --help."
table=$corpus few=$corpus exp=$work/exp sets=(--set "wavelet,modulation,voice")
[[ -f $corpus ]] || table=$work/data/all.tsv few=$work/data/few.tsv

if stage 0 "Cross-validate the three sets together"; then
  [[ -f $corpus ]] || import_corpus children_and_adults "$corpus" "$work/data"
  batch screen evaluate "$table" "${sets[@]}" --out "$exp/figures.md" --out "$exp/report.html"
fi

if stage 1 "Train on everyone"; then
  batch screen train "$table" "${sets[@]}" --out "$work/final"
fi

if stage 2 "Compare each set and each kind of fusion"; then
  batch screen evaluate "$few" "${sets[@]}" --compare --out "$exp/sets.md"
fi

if stage 3 "Test the bispectrum and MFCCs in noise, after training on clean sound"; then
  study=("$few" --set "bispectrum,mfcc" --each)
  batch screen evaluate "${study[@]}" --out "$exp/noise/clean/sets.tsv"
  for noise in white_10 white_0 car_0 babble_10; do
    voxgauge recipe python "$root/local/add_noise.py" "$few" "$noise" "$work/data/$noise"
    batch screen evaluate "${study[@]}" --changed "$work/data/$noise" --out "$exp/noise/$noise/sets.tsv"
  done
  voxgauge recipe python "$root/local/side_by_side.py" "$exp/noise" "$exp/noise.md"
  write_results toddlers "By participant" "$exp/figures.md" "Each set and fusion" "$exp/sets.md" \
    "UAR in noise, by its kind and SNR in dB" "$exp/noise.md"
fi
