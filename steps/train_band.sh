# shellcheck shell=bash
# usage: train_band DATA LEXICON OUT MAX_FREQUENCY [options of `voxgauge train mono`]
# Stores features in OUT/features, and trains monophones on them in OUT/mono.
train_band() {
  batch features compute "$1" "$3/features" --max-frequency "$4"
  batch train mono "$1" "$2" "$3/mono" --features "$3/features" "${@:5}"
}
