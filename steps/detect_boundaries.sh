# shellcheck shell=bash
# usage: detect_boundaries DATA MODEL OUT STRESS
# Writes each method's candidates to a table in OUT. STRESS is the syllable that the language stresses.
detect_boundaries() {
  local name
  for name in learned phrases; do
    batch prosody boundaries "$1" --model "$2" --method "$name" --out "$3/$name.tsv"
  done
  for name in f0 energy both; do
    batch prosody boundaries "$1" --model "$2" --method peaks --peaks-in "$name" --stress "$4" \
      --out "$3/peaks_$name.tsv"
  done
}

# usage: evaluate_boundaries OUT REFERENCE DATA PLOT
# Compares the tables of OUT with the reference, in OUT/figures.md.
evaluate_boundaries() {
  voxgauge evaluate word-boundaries "$1"/{learned,phrases,peaks_f0,peaks_energy,peaks_both}.tsv "$2" \
    --speakers "$3" --out "$1/figures.md" --plot "$4"
}
