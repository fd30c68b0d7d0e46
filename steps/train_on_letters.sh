# shellcheck shell=bash
# usage: train_on_letters DATA OUT LANGUAGE UNITS
# Writes OUT/lexicon.txt from the spelling, trains OUT/aligner from a flat start, and aligns DATA in OUT/words.tsv.
train_on_letters() {
  voxgauge data letters "$1" --language "$3" --units "$4" --out "$2/lexicon.txt" || (($? == 1))
  batch train mono "$1" "$2/lexicon.txt" "$2/aligner" --language "$3" --gaussians-per-state 8
  batch align "$1" --model "$2/aligner" --out "$2/words.tsv"
}
