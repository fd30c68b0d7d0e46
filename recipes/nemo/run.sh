#!/usr/bin/env bash
# Word boundaries from prosody in Polish, and rescoring with them, for unseen speakers and sentences.
#
# usage: run.sh --corpus DIR [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
source "$root/steps/train_on_letters.sh"
source "$root/steps/detect_boundaries.sh"
source "$root/steps/decode_and_rescore.sh"
parse_options "$@"
data=$work/data exp=$work/exp

if stage 0 "Import the corpus, and make three folds"; then
  need_corpus "the folder that holds nEMO's recordings and text.tsv"
  import_corpus nemo "$corpus" "$data"
fi

if stage 1 "Train an aligner on letters, for the reference word times"; then
  train_on_letters "$data/all" "$exp" pl "ch=h cz sz rz=ż dz dż dź ó=u ci=ć+i si=ś+i zi=ź+i ni=ń+i dzi=dź+i"
fi

if stage 2 "Train prosody models, and find boundaries in each fold"; then
  for fold in 1 2 3; do
    batch train boundaries "$data/$fold/train" --intervals "$exp/words.tsv" --out "$exp/$fold/prosody"
    detect_boundaries "$data/$fold/test" "$exp/$fold/prosody" "$exp/$fold" penultimate
  done
  for name in learned phrases peaks_{f0,energy,both}; do join_tables "$exp/$name.tsv" "$exp"/[123]/"$name.tsv"; done
  evaluate_boundaries "$exp" "$exp/words.tsv" "$data/all" "$work/boundaries.png"
fi

if stage 3 "Decode words, with and without rescoring"; then
  for fold in 1 2 3; do
    decode_and_rescore "$data/$fold/train" "$data/$fold/test" "$exp/lexicon.txt" pl "$exp/$fold/prosody" "$exp/$fold"
  done
  for name in plain rescored{,_by_phrases}; do join_tables "$exp/$name.tsv" "$exp"/[123]/"$name.tsv"; done
  voxgauge evaluate words "$exp"/{plain,rescored,rescored_by_phrases}.tsv "$data/test" --language pl --out "$exp/words.md"
fi

if stage 4 "Train on everything, and write the results"; then
  batch train boundaries "$data/all" --intervals "$exp/words.tsv" --out "$work/final"
  write_results nemo "Word boundaries" "$exp/figures.md" "Word error" "$exp/words.md"
fi
