# shellcheck shell=bash
# usage: evaluate_phones DATA MODEL OUT GRAMMAR
# Writes confusion networks to OUT/GRAMMAR.tsv, and their phone error rate to OUT/GRAMMAR.md.
evaluate_phones() {
  batch phones network "$1" --model "$2" --grammar "$4" --out "$3/$4.tsv"
  voxgauge evaluate phones "$3/$4.tsv" "$1" --model "$2" --out "$3/$4.md"
}
