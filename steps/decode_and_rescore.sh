# shellcheck shell=bash
# usage: decode_and_rescore TRAIN TEST LEXICON LANGUAGE PROSODY_MODEL OUT
# Trains phone models and a bigram on TRAIN, and decodes TEST into OUT/{plain,rescored,rescored_by_phrases}.tsv.
# Every word of LEXICON may be said, so the vocabulary is closed, but the order of words is TRAIN's alone.
decode_and_rescore() {
  local decode=(decode "$2" --model "$6/mono" --lm "$6/bigram.arpa")
  batch train mono "$1" "$3" "$6/mono" --language "$4" --gaussians-per-state 8
  voxgauge train ngram "$1" --order 2 --model "$6/mono" --vocabulary "$3" --out "$6/bigram.arpa" || (($? == 1))
  batch "${decode[@]}" --out "$6/plain.tsv"
  batch "${decode[@]}" --prosody "$5" --out "$6/rescored.tsv"
  batch "${decode[@]}" --prosody "$5" --prosody-method phrases --out "$6/rescored_by_phrases.tsv"
}
