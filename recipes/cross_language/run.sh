#!/usr/bin/env bash
# Word boundaries when a model meets another language, or learns from two.
#
# usage: run.sh --polish WORK --czech WORK --timit WORK
#          [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
#
# Each WORK is the work folder of a finished recipe: nemo, czech_dialogue and timit.
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
polish="" czech="" timit="" options=(polish czech timit)
parse_options "$@"
exp=$work/exp
[[ -d $polish/final && -d $czech/final && -d $timit/final ]] || fail "three finished recipes are needed." "See $0 --help."

# usage: detect DATA MODEL PREFIX
detect() {
  for method in learned phrases; do
    batch prosody boundaries "$1" --model "$2" --method "$method" --out "${3}_$method.tsv"
  done
}

if stage 0 "Train on Czech together with each Polish fold"; then
  for fold in 1 2 3; do
    batch train boundaries "$polish/data/$fold/train" "$czech/data/m" --out "$exp/both$fold" \
      --intervals "$polish/exp/words.tsv" --intervals "$czech/exp/words.tsv"
  done
  rm -rf "$work/final" && cp -R "$exp/both1" "$work/final"
fi

if stage 1 "Try each model on each language"; then
  declare -A data=([polish]=$polish/data/test [czech]=$czech/data/v [english]=$timit/data/all)
  declare -A models=([english]=english [czech]=$czech/exp/prosody [polish]=$polish/final [both]=$work/final)
  for language in "${!data[@]}"; do
    for model in "${!models[@]}"; do
      [[ $language-$model == polish-@(polish|both) ]] || detect "${data[$language]}" "${models[$model]}" "$exp/$language/$model"
    done
  done
  for fold in 1 2 3; do detect "$polish/data/$fold/test" "$exp/both$fold" "$exp/fold$fold"; done
  for method in learned phrases; do
    join_tables "$exp/polish/both_$method.tsv" "$exp"/fold[123]_"$method.tsv"
    join_tables "$exp/polish/polish_$method.tsv" "$polish/exp/$method.tsv"
  done
fi

if stage 2 "Write the results"; then
  declare -A references=([polish]=$polish/exp/words.tsv [czech]=$czech/exp/words.tsv [english]=$timit/data/reference.tsv)
  for language in "${!references[@]}"; do
    voxgauge evaluate word-boundaries "$exp/$language"/*_{learned,phrases}.tsv "${references[$language]}" \
      --out "$exp/$language.md"
  done
  write_results cross_language "On Polish" "$exp/polish.md" "On Czech" "$exp/czech.md" "On English" "$exp/english.md"
fi
