#!/usr/bin/env bash
# Recognise phones with the triphones that the peer script trained, under its bigram, and print the error rate.
#
# usage: kaldi_triphones.sh PEER_DIR TEST_DATA KALDI_OUT
set -euo pipefail
export LC_ALL=C
out=$3 tri=$3/tri
exec 2>"$out/log/decode_tri.log"

ali-to-phones "$tri/final.mdl" "ark:$tri/train.ali" ark,t:- | python3 "$1/kaldi_gmm_prep.py" bigram | fstcompile |
  fstcomposecontext "$tri/ilabels" | fstarcsort >"$tri/CG.fst"
make-h-transducer "$tri/ilabels" "$tri/tree" "$tri/final.mdl" | fsttablecompose - "$tri/CG.fst" |
  fstdeterminizestar --use-log=true | fstrmepslocal | fstminimizeencoded |
  add-self-loops --self-loop-scale=0.1 --reorder=true "$tri/final.mdl" >"$tri/HCG.fst"
apply-cmvn "--utt2spk=ark:$2/utt2spk" "ark:$out/test.cmvn" "scp:$out/test.scp" ark:- | add-deltas ark:- ark:- |
  gmm-decode-faster --beam=13 --max-active=7000 --acoustic-scale=0.1 "$tri/final.mdl" "$tri/HCG.fst" ark:- ark,t:- |
  awk 'NR == FNR { name[$2] = $1; next }
    { printf "%s", $1; for (i = 2; i <= NF; i++) if ($i != 1) printf " %s", name[$i]; print "" }' "$out/lang/phones.txt" - |
  compute-wer --text --mode=all "ark:$out/lang/test.phones" ark:-
