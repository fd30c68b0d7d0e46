#!/usr/bin/env bash
# Train and test a recogniser on your own folder of words.
#
# usage: run.sh --corpus DIR [--pattern P] [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
#
# DIR has one sub-folder for each word. With a --pattern that names speakers, such as '{text}/{speaker}_*', each is
# tested as an unseen one. Without it, the recordings are tested as one person's.
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
pattern="" options=(pattern)
parse_options "$@"
need_corpus "a folder with one sub-folder for each word"
naming=(${pattern:+--pattern "$pattern"}) testing=(--same-speaker) title="Tested as one speaker's"
[[ $pattern != *'{speaker}'* && ! -f $corpus/utt2spk ]] || testing=() title="Unseen speakers"

if stage 0 "Train on everything"; then
  batch words train "$corpus" "$work/final" ${naming[@]+"${naming[@]}"}
fi

if stage 1 "Test each method on recordings that it has not heard"; then
  batch words evaluate "$corpus" --out "$work/exp/figures.md" --plot "$work/exp/words.png" \
    ${naming[@]+"${naming[@]}"} ${testing[@]+"${testing[@]}"}
  write_results words "$title" "$work/exp/figures.md"
fi
