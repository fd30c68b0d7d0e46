# shellcheck shell=bash
# usage: cross_validate_modality FOLDS KIND OUT
# Trains on each FOLDS/KIND_N_train.tsv and predicts its _test.tsv. OUT/figures.md has each method's pooled figures.
cross_validate_modality() {
  local train fold method
  local -A flags=([melody]=--method=learned [hmms]=--method=hmms [melody_and_words]=--words)
  local methods=(melody hmms)
  [[ ! -e $1/transcribed ]] || methods+=(melody_and_words)
  mkdir -p "$3"
  rm -f "$3"/*.part.tsv
  for train in "$1/$2"_*_train.tsv; do
    fold=$(basename "$train" _train.tsv)
    batch train modality "$train" --out "$3/$fold"
    for method in "${methods[@]}"; do
      batch prosody modality "$1/${fold}_test.tsv" --model "$3/$fold" "${flags[$method]}" \
        --out "$3/$method.$fold.part.tsv"
    done
  done
  for method in "${methods[@]}"; do
    join_tables "$3/$method.tsv" "$3/$method".*.part.tsv
    voxgauge evaluate labels "$3/$method.tsv" "$1/tested.tsv" --speaker-column group --out "$3/$method.md"
    printf '**%s**\n\n%s\n\n' "${method//_/ }" "$(<"$3/$method.md")"
  done >"$3/figures.md"
}
