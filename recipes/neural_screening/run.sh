#!/usr/bin/env bash
# Screen vowels and coughs with MTR-CRNN and WavRx, beside classical measures and the confounds. It needs [neural].
#
# usage: run.sh --corpus DIR [--work DIR] [--stage N] [--stop-stage N] [--nj N] [--cmd local|slurm]
# shellcheck source=utils/recipe.sh
source "$(dirname "$0")/../../utils/recipe.sh"
parse_options "$@"
need_corpus "the folder that holds voiced, covid_cough and librispeech"
exp=$work/exp data=$work/data
networks=(--model "wavrx,wavrx-temporal,mtr-crnn")
voiced=("$corpus/voiced/speakers.tsv" --one-per-person --positive pathological --cache "$work/.cache/voiced")
coughs=("$corpus/covid_cough/labels.tsv" --one-per-person --cache "$work/.cache/coughs")

if stage 0 "Cross-validate on the vowels, and train WavRx on all of them"; then
  batch screen evaluate "${voiced[@]}" "${networks[@]}" --set voice --out "$exp/voiced.md" --out "$exp/voiced.html"
  batch screen train "${voiced[@]}" --model wavrx --out "$work/final"
fi

if stage 1 "Cross-validate on the coughs, and test each source on a model of the other"; then
  batch screen evaluate "${coughs[@]}" "${networks[@]}" --set "modulation,lp,cough,mfcc" --by source \
    --out "$exp/coughs.md" --out "$exp/coughs.html"
  batch screen evaluate "${coughs[@]}" --model "mtr-crnn,wavrx,mtr-crnn-masked" --across source --out "$exp/across.md"
fi

if stage 2 "Plant a modulation in read speech, and look for it in the saliency"; then
  import_corpora librispeech
  voxgauge recipe python "$root/local/plant_modulation.py" "$data/librispeech" "$data/planted"
  batch screen evaluate "$data/planted/data" --labels "$data/planted/labels.tsv" --model mtr-crnn \
    --saliency "$exp/saliency.tsv" --out "$exp/planted.md" --out "$exp/planted.html"
  awk -F '\t' 'NR > 1 && $3 > most { most = $3; band = $1; rate = $2 }
    END { print "Attention peaks at " band " Hz, swinging at " rate " Hz." }' "$exp/saliency.tsv" >"$exp/peak.md"
fi

if stage 3 "Identify speakers from each branch of WavRx"; then
  voxgauge recipe python "$root/local/speakers_by_branch.py" "$data/librispeech" "$work/final" "$exp/speakers.md"
  write_results neural_screening Vowels "$exp/voiced.md" Coughs "$exp/coughs.md" "Across sources" "$exp/across.md" \
    "A planted band" "$exp/planted.md" "Its saliency" "$exp/peak.md" "Who spoke" "$exp/speakers.md"
fi
