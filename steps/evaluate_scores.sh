# shellcheck shell=bash
# usage: evaluate_scores DATA MODEL RATINGS OUT [options of `voxgauge evaluate scores`]
# Writes OUT/scores.tsv, its agreement with the ratings in OUT/agreement.md, and OUT/det.png.
evaluate_scores() {
  batch score "$1" --model "$2" --out "$4/scores.tsv"
  voxgauge evaluate scores "$4/scores.tsv" "$3" --out "$4/agreement.md" --plot "$4/det.png" "${@:5}"
}
