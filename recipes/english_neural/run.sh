#!/usr/bin/env bash
# Build the heads of english-neural from LibriSpeech, AN4 and speechocean762's training speakers.
#
# usage: run.sh --corpus DIR [--encoder NAME] [--alter yes|no] [--work DIR] [--stage N] [--stop-stage N] [--nj N]
#               [--cmd local|slurm]
#
# --corpus holds the folders librispeech, an4 and speechocean762, and for more tests timit_sample and fsdd.
# --alter no keeps errors made by changing transcripts out of training.
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
source "$root/steps/evaluate_known_errors.sh"
source "$root/steps/evaluate_scores.sh"
encoder=openai/whisper-small alter=yes options=(encoder alter)
parse_options "$@"
data=$work/data exp=$work/exp ocean=$work/data/speechocean762
[[ ! -d $encoder ]] || export VOXGAUGE_ENCODER=$encoder

if stage 0 "Import the corpora, and decode their training speakers once"; then
  need_corpus "a folder that holds librispeech, an4 and speechocean762"
  import_corpora librispeech an4 speechocean762
  batch data augment "$data/librispeech" "$data/an4/train" "$ocean/train" --clean-share 1 --out "$data/train"
fi

if stage 1 "Cache the encoder's frames, and train the heads on the bundled model's alignments"; then
  batch train heads "$data/train/data" english "$work/final" --cache "$exp/cache" --encoder "$encoder" \
    --ratings "$ocean/train_ratings.tsv" "$([[ $alter == no ]] && echo --no-alter || echo --alter)"
fi

if stage 2 "Test on speakers that it has not heard"; then
  evaluate_scores "$ocean/test" "$work/final" "$ocean/test_ratings.tsv" "$exp" --by age_group
  tables=("speechocean762: agreement with the experts" "$exp/agreement.md")
  evaluate_known_errors "$corpus" "$data" "$work/final" "$exp"
  write_results english_neural "${tables[@]}"
fi
