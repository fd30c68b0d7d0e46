# shellcheck shell=bash
# usage: evaluate_known_errors CORPORA DATA MODEL OUT
# Tests MODEL on the native speech that CORPORA holds, and adds each heading and its file to `tables`.
evaluate_known_errors() {
  local native
  [[ ! -d $1/timit_sample ]] || import_corpus timit "$1/timit_sample" "$2/timit"
  [[ ! -d $1/fsdd ]] || import_corpus fsdd "$1/fsdd" "$2/fsdd"
  for native in timit/all an4/test fsdd/all; do
    [[ -d $2/$native ]] || continue
    batch evaluate known-errors "$2/$native" --model "$3" --out "$4/known_${native%/*}.md"
    tables+=("${native%/*}: known errors" "$4/known_${native%/*}.md")
  done
}
