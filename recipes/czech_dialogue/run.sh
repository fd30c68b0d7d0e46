#!/usr/bin/env bash
# Word boundaries, rescoring, sentence modality and clauses in acted Czech.
#
# usage: run.sh --corpus DIR [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
source "$root/steps/train_on_letters.sh"
source "$root/steps/detect_boundaries.sh"
source "$root/steps/decode_and_rescore.sh"
source "$root/steps/cross_validate_modality.sh"
parse_options "$@"
data=$work/data exp=$work/exp

if stage 0 "Import the corpus, and split it"; then
  need_corpus "the folder that holds the Czech lines and text.tsv"
  import_corpus czech_dialogue "$corpus" "$data"
  voxgauge recipe python "$root/local/label_folds.py" "$data/lines.tsv" "$data/folds" modality scene
fi

if stage 1 "Train an aligner on letters, for the reference word times"; then
  train_on_letters "$data/all" "$exp" cs "ch y=i ý=í ů=ú w=v x=k+s q=k+v ě=j+e dě=ď+e tě=ť+e ně=ň+e mě=m+ň+e
    di=ď+i ti=ť+i ni=ň+i dí=ď+í tí=ť+í ní=ň+í"
fi

if stage 2 "Learn word boundaries from one voice, and find them in the other"; then
  batch train boundaries "$data/m" --intervals "$exp/words.tsv" --out "$exp/prosody"
  detect_boundaries "$data/v" "$exp/prosody" "$exp" first
  evaluate_boundaries "$exp" "$exp/words.tsv" "$data/all" "$work/boundaries.png"
fi

if stage 3 "Decode the test scenes, with and without rescoring"; then
  batch train boundaries "$data/tuning" --intervals "$exp/words.tsv" --out "$exp/decode/prosody"
  decode_and_rescore "$data/tuning" "$data/test" "$exp/lexicon.txt" cs "$exp/decode/prosody" "$exp/decode"
  voxgauge evaluate words "$exp/decode"/{plain,rescored,rescored_by_phrases}.tsv "$data/test" --language cs \
    --out "$exp/words.md"
fi

if stage 4 "Classify modality across scenes and across speakers"; then
  cross_validate_modality "$data/folds" group "$exp/scenes"
  cross_validate_modality "$data/folds" speaker "$exp/speakers"
  batch train modality "$data/lines.tsv" --out "$work/final"
fi

if stage 5 "Cut the test scenes into clauses"; then
  voxgauge recipe python "$root/local/clauses_from_commas.py" "$data/all" "$exp/words.tsv" "$exp/clauses.tsv"
  batch train modality "$data/tuning" --intervals "$exp/clauses.tsv" --out "$exp/clause_model"
  batch prosody clauses "$data/test" --model "$exp/clause_model" --out "$exp/found_clauses.tsv" \
    --grammar "[sil] {continuing [sil]} (statement | question | exclamation) [sil]"
  awk -F'\t' -v OFS='\t' 'NR == 1 { print "utt", "time", "strength", "boundary"; next }
    { print $1, ($1 == last ? $4 : ""), 1, 1; last = $1 }' "$exp/found_clauses.tsv" >"$exp/clause_hmms.tsv"
  voxgauge evaluate word-boundaries "$exp/clause_hmms.tsv" "$exp/clauses.tsv" --word-tier clauses --out "$exp/clauses.md"
fi

if stage 6 "Write the results"; then
  write_results czech_dialogue "Word boundaries" "$exp/figures.md" "Word error" "$exp/words.md" \
    "Modality, on held-apart scenes" "$exp/scenes/figures.md" "Modality, across speakers" "$exp/speakers/figures.md" \
    "Clause boundaries" "$exp/clauses.md"
fi
