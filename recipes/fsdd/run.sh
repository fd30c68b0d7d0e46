#!/usr/bin/env bash
# Recognise spoken digits from examples, and by adapting a phone model to each speaker.
#
# usage: run.sh --corpus DIR [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
parse_options "$@"
data=$work/data exp=$work/exp

if stage 0 "Import the corpus"; then
  need_corpus "the Free Spoken Digit Dataset"
  import_corpus fsdd "$corpus" "$data"
fi

if stage 1 "Train on the corpus's own training takes"; then
  batch words train "$data/train" "$work/final"
fi

if stage 2 "Test on its own split, on unseen speakers, and from a speaker's own examples"; then
  batch words evaluate "$data/train" --test "$data/test" --out "$exp/split.md" --plot "$exp/split.png"
  batch words evaluate "$data/all" --out "$exp/unseen.md" --plot "$exp/unseen.png"
  batch words evaluate "$data/all" --same-speaker --out "$exp/own.md" --plot "$exp/own.png"
fi

if stage 3 "Adapt monophones to each speaker by each kind of MAP"; then
  voxgauge recipe python "$root/local/adapt_to_each_voice.py" "$data/train" "$data/test" "$exp"
  write_results fsdd "The corpus's own split" "$exp/split.md" "Leaving one speaker out" "$exp/unseen.md" \
    "From the same speaker's examples" "$exp/own.md" "Adapting a phone model" "$exp/adaptation.md"
fi
