# shellcheck shell=bash
# What every recipe starts with: its options, its stages and its log.
#
# A recipe sets the defaults of its own options, names them in `options`, and calls `parse_options "$@"`.

set -euo pipefail

recipe_dir=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$recipe_dir/../.." && pwd)
corpus="" work=work/$(basename "$recipe_dir") stage=0 stop_stage=99 nj=0 cmd=local slurm_config=""
options=()

# Recipes use the voxgauge on the PATH, or else the one that `make` sets up.
command -v voxgauge >/dev/null || PATH=$root/.venv/bin:$PATH

fail() {
  printf '%s: %s\n' "$0" "$1" >&2
  [[ -z ${2:-} ]] || printf '  %s\n' "$2" >&2
  exit 2
}

usage() {
  sed -n '2,/^# shellcheck/{/^# shellcheck/!s/^# \{0,1\}//p;}' "$0"
  echo "With --cmd slurm, --slurm-config FILE gives the queue's settings."
}

advise_earlier_stages() {
  (($? == 0)) || printf '%s: stage 0 has not run in %s.\n  Leave out --stage, or give the --work of that run.\n' "$0" "$work" >&2
}

parse_options() {
  local name
  while (($#)); do
    case $1 in
      -h | --help) usage && exit 0 ;;
      --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
    esac
    name=${1#--} && name=${name//-/_}
    [[ $1 == --* && $name != *" "* && " corpus work stage stop_stage nj cmd slurm_config ${options[*]:-} " == *" $name "* ]] ||
      fail "there is no option $1." "See $0 --help."
    (($# > 1)) || fail "$1 needs a value."
    printf -v "$name" %s "$2"
    shift 2
  done
  for name in stage stop_stage nj; do
    [[ ${!name} =~ ^(0|[1-9][0-9]*)$ ]] || fail "--${name//_/-} takes a whole number."
  done
  [[ -n $work ]] || fail "--work needs a folder."
  # Commands would take these for options.
  [[ $work != -* ]] || work=./$work
  [[ $corpus != -* ]] || corpus=./$corpus
  [[ $cmd == local || $cmd == slurm ]] || fail "--cmd $cmd is not available." "Use --cmd local or --cmd slurm."
  [[ $cmd == local ]] || command -v sbatch >/dev/null || fail "sbatch is not on the PATH." "Use --cmd local."
  command -v voxgauge >/dev/null || fail "voxgauge is not on the PATH." "Install it, or run make in the checkout."
  mkdir -p "$work"
  ((stage == 0)) || grep -qs '] Stage 0:' "$work/stages.log" || trap advise_earlier_stages EXIT
  export VOXGAUGE_SLURM_FOLDER=$work/slurm VOXGAUGE_SLURM=${slurm_config:-${VOXGAUGE_SLURM:-}}
  exec 9>>"$work/.lock"
  voxgauge recipe lock "$work" 9 || exit 2
}

need_corpus() {
  [[ -d $corpus ]] || fail "--corpus must be $1." "See $0 --help."
}

# usage: if stage NUMBER TITLE; then ...; fi
stage() {
  ((stage <= $1 && $1 <= stop_stage)) || return 1
  printf '[%s] Stage %s: %s\n' "$(date +%T)" "$1" "$2" | tee -a "$work/stages.log" >&2
}

# Runs a script of local/ with the Python that has voxgauge.
import_corpus() { voxgauge recipe python "$root/local/$1.py" "${@:2}"; }

# Imports each named folder of --corpus, in any letter case, into the folder of that name under $work/data.
import_corpora() {
  local name
  for name; do
    import_corpus "$name" "$(find "$corpus/" -maxdepth 1 -iname "$name" | grep . || echo "$corpus/$name")" \
      "$work/data/$name"
  done
}

# Runs a batch command, unless it is up to date. Status 1 means that some inputs failed and were listed, so the
# recipe goes on.
batch() { voxgauge recipe step -- "$work/.stamps" "$cmd" "$nj" "$@" || (($? == 1)) || exit 2; }

# usage: write_results TITLE [HEADING FILE]...
write_results() {
  {
    printf '# %s\n' "$1"
    shift
    while (($#)); do
      printf '\n## %s\n\n' "$1"
      cat "$2"
      shift 2
    done
    printf '\n## Failed inputs\n\n'
    voxgauge recipe failures "$work"
  } >"$work/.results.part"
  mv "$work/.results.part" "$work/results.md"
  cat "$work/results.md"
}

# usage: join_tables OUT TABLE...
# Puts tables that have the same header end to end.
join_tables() {
  local table
  {
    head -n 1 <"$2"
    for table in "${@:2}"; do tail -n +2 <"$table"; done
  } >"$1.part"
  mv "$1.part" "$1"
}
