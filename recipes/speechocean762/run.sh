#!/usr/bin/env bash
# Climb the ladder of models on speechocean762, and compare each one's phone scores with the experts'.
#
# usage: run.sh --corpus DIR [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
source "$root/steps/train_band.sh"
source "$root/steps/evaluate_phones.sh"
source "$root/steps/evaluate_scores.sh"
source "$root/steps/rungs.sh"
parse_options "$@"
data=$work/data exp=$work/exp train=$work/data/wav/train/data test=$work/data/wav/test/data
test_ratings=$data/test_ratings.tsv rated=(--ratings "$data/train_ratings.tsv") stored=(--features "$exp/features")
monophones=("Monophones: agreement with the experts" "$exp/agreement.md"
  "Monophones: phone error rate, zerogram" "$exp/zerogram.md" "Monophones: phone error rate, bigram" "$exp/bigram.md")

if stage 0 "Import the corpus, and decode it once"; then
  need_corpus "the top folder of speechocean762"
  import_corpus speechocean762 "$corpus" "$data"
  for part in train test; do batch data augment "$data/$part" --clean-share 1 --out "$data/wav/$part"; done
fi

if stage 1 "Compute features, and train monophones"; then
  train_band "$train" english "$exp" 7600 --gaussians-per-state 16
fi

if stage 2 "Fit the scorer to the training speakers' ratings"; then
  batch train scorer "$train" "$exp/mono" "$work/final" "${rated[@]}"
fi

if stage 3 "Score the test speakers"; then
  evaluate_scores "$test" "$work/final" "$test_ratings" "$exp" --baseline "$data/train_ratings.tsv"
fi

if stage 4 "Recognise their phones"; then
  evaluate_phones "$test" "$work/final" "$exp" zerogram
  evaluate_phones "$test" "$work/final" "$exp" bigram
fi

if stage 5 "Write the monophones' results"; then
  write_results speechocean762 "${monophones[@]}"
fi

if stage 6 "Adapt the monophones: from adults to children, and to each test speaker"; then
  batch train mono "$data/adults" "$exp/mono" "$exp/adults" "${stored[@]}"
  batch adapt "$data/children" --model "$exp/adults" --out "$exp/task" --method mllr+map --trust-transcripts "${rated[@]}"
  posterior_rung 01 "Monophones of adults" "$exp/adults"
  posterior_rung 02 "+ MLLR and MAP to children" "$exp/task"
  posterior_rung 03 "Monophones" "$exp/mono"
  speaker_rung 04 "+ speaker MLLR" "$exp/mono" mllr
  speaker_rung 05 "+ speaker MLLR on correct phones" "$exp/mono" mllr "$test_ratings"
fi

if stage 7 "Train triphones, with LDA and MLLT, VTLN and fMLLR, and a subspace GMM"; then
  batch train tri "$train" "$exp/mono" "$exp/tri" "${stored[@]}"
  batch train tri "$train" "$exp/tri" "$exp/lda" "${stored[@]}" --lda
  batch train tri "$train" "$exp/lda" "$exp/vtln" "${stored[@]}" --vtln
  batch train tri "$train" "$exp/lda" "$exp/sat" "${stored[@]}" --sat
  batch train sgmm "$train" "$exp/lda" "$exp/sgmm" "${stored[@]}"
fi

if stage 8 "Test them"; then
  posterior_rung 06 "Triphones" "$exp/tri"
  posterior_rung 07 "+ LDA and MLLT" "$exp/lda"
  speaker_rung 08 "+ VTLN" "$exp/vtln" vtln
  speaker_rung 09 "+ SAT and fMLLR" "$exp/sat" fmllr
  posterior_rung 10 "SGMM" "$exp/sgmm"
fi

if stage 9 "Compare state projections, pooled by utterance and by session"; then
  for pool in 11:utterance 12:session; do
    batch compare "$test" "$train" --model "$exp/sgmm" "${rated[@]}" --pool "${pool#*:}" --out "$exp/rungs/${pool%:*}/scores.tsv"
    for score in 1:state 2:supervector 3:lda 4:fused; do
      rung "${pool%:*}" "Projections by ${pool#*:}, ${score/:/. }" "${score#*:}"
    done
  done
  rung 12 "Trials are sessions: posterior" posterior --sessions
  rung 12 "Trials are sessions: with projections" fused --sessions
fi

if stage 10 "Map the evidence to scores"; then
  batch train scorer "$train" "$exp/mono" "$exp/book" "${rated[@]}" --book
  batch score "$test" --model "$exp/book" --out "$exp/rungs/13/scores.tsv"
  rung 13 "Monophones, the book's MLP" score
  batch score "$test" --model "$work/final" --out "$exp/rungs/14/scores.tsv"
  rung 14 "Monophones, our scorer" score
  batch score "$test" --out "$exp/rungs/15/scores.tsv"
  batch phones recognize "$test" --out "$exp/rungs/15/bigram.tsv"
  rung 15 "Bundled network, posterior" posterior
  rung 15 "Bundled network, scorer (the default)" score
fi

if stage 11 "Write the results"; then
  ladder_table "$exp/ladder.md"
  write_results speechocean762 "The ladder" "$exp/ladder.md" "${monophones[@]}"
fi
