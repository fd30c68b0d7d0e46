# shellcheck shell=bash disable=SC2154 # the recipe sets exp, test and test_ratings
# The rungs of a ladder of models. Each has a folder under $exp/rungs.

# usage: rung NAME TITLE COLUMN [options of `voxgauge evaluate scores`]
# Compares a column of $exp/NAME/scores.tsv with the ratings, and adds it to the folder's rungs.
rung() {
  local figures=$exp/rungs/$1/agreement.${2//[^[:alnum:]]/_}.tsv errors=""
  voxgauge evaluate scores "$exp/rungs/$1/scores.tsv" "$test_ratings" --column "$3" --by age_group --out "$figures" "${@:4}"
  if [[ -e $exp/rungs/$1/bigram.tsv ]]; then
    errors=$'\t'$exp/rungs/$1/errors.tsv
    voxgauge evaluate phones "$exp/rungs/$1/bigram.tsv" "$test" --out "${errors:1}"
  fi
  printf '%s\t%s%s\n' "$2" "$figures" "$errors" >"${figures%.tsv}.rung"
}

# usage: posterior_rung NAME TITLE MODEL
posterior_rung() {
  batch score "$test" --model "$3" --out "$exp/rungs/$1/scores.tsv"
  batch phones recognize "$test" --model "$3" --out "$exp/rungs/$1/bigram.tsv"
  rung "$1" "$2" posterior
}

# usage: speaker_rung NAME TITLE MODEL METHOD [RATINGS]
speaker_rung() {
  voxgauge recipe python "$root/local/adapt_each_speaker.py" "$test" "$3" "$4" "$cmd" "$nj" "$exp/rungs/$1" "${@:5}"
  rung "$1" "$2" posterior
}

# usage: ladder_table OUT
# The rungs are in the order of their folders' names.
ladder_table() {
  cat "$exp"/rungs/*/*.rung >"$exp/rungs.tsv"
  voxgauge recipe python "$root/local/ladder_table.py" "$exp/rungs.tsv" "$1"
}
