#!/usr/bin/env bash
# Check the word decoder alone, on AN4's letters and numbers.
#
# usage: run.sh --corpus DIR [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
parse_options "$@"
data=$work/data exp=$work/exp

if stage 0 "Import the corpus"; then
  need_corpus "the top folder of AN4"
  import_corpus an4 "$corpus" "$data"
  cp "$corpus/etc/an4.dic" "$data/lexicon.txt"
fi

if stage 1 "Train monophones and a trigram"; then
  batch train mono "$data/train" "$data/lexicon.txt" "$work/final"
  voxgauge train ngram "$data/train" --model "$work/final" --vocabulary "$data/lexicon.txt" --out "$exp/trigram.arpa"
fi

if stage 2 "Decode the test speakers"; then
  batch decode "$data/test" --model "$work/final" --lm "$exp/trigram.arpa" --out "$exp/trigram.tsv"
  voxgauge evaluate words "$exp/trigram.tsv" "$data/test" --out "$exp/words.md"
  write_results an4 "Word error" "$exp/words.md"
fi
