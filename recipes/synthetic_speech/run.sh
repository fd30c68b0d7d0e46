#!/usr/bin/env bash
# Tell real speech from synthetic with SLIM, on unseen speakers and synthesisers. It needs [neural] and piper-tts.
#
# usage: run.sh --corpus DIR [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
parse_options "$@"
need_corpus "the LibriSpeech folder"
data=$work/data/excerpts exp=$work/exp
slim=(--model slim --positive synthetic --cache "$work/.cache")

if stage 0 "Make real and synthetic excerpts of the corpus's sentences"; then
  import_corpus librispeech "$corpus" "$work/data/librispeech"
  voxgauge recipe python "$root/local/synthetic_speech.py" "$work/data/librispeech" "$data"
fi

if stage 1 "Train SLIM and an MFCC baseline, and test both"; then
  batch screen evaluate "$data/train/labels.tsv" --test "$data/test/labels.tsv" "${slim[@]}" --set mfcc \
    --predictions "$exp/predictions.tsv" --out "$exp/test.md" --out "$exp/test.html"
  voxgauge recipe python "$root/local/errors_by_synthesiser.py" "$exp/predictions.tsv" "$exp/errors.md"
fi

if stage 2 "Keep a model of the training part"; then
  batch screen train "$data/train/labels.tsv" "${slim[@]}" --out "$work/final"
  write_results synthetic_speech "Equal error rate" "$exp/errors.md" "The whole test" "$exp/test.md"
fi
