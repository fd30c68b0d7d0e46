"""Time features, training, alignment and confusion networks beside Kaldi's, on speechocean762 as WAV.

usage: against_kaldi.py SPEECHOCEAN762 PEER_DIR WORK

PEER_DIR holds kaldi_gmm.sh and kaldi_gmm_prep.py, and Kaldi's binaries must be on the PATH (conda-forge:
"kaldi=*=cpu*"). Both sides read the same WAV files, transcripts and lexicon, on one thread.
"""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

from timing import BIN, ENVIRONMENT, median_cost, print_header, print_row

from voxgauge import load_corpus, run_script, write_data_directory


def run_kaldi(data: Path, peer: Path, out: Path) -> tuple[dict[str, float], str, str]:
    command = [
        "bash",
        peer / "kaldi_gmm.sh",
        "--stop-stage",
        "5",
        data / "train",
        data / "test",
        data / "lexicon.txt",
        out,
    ]
    printed = subprocess.check_output(command, env=ENVIRONMENT, text=True)
    with (out / "times.tsv").open() as file:
        seconds = {row["step"]: float(row["cpu_seconds"]) for row in csv.DictReader(file, delimiter="\t")}
    sizes = subprocess.check_output(["gmm-info", "--print-args=false", out / "mono/final.mdl"], text=True)
    return seconds, re.findall(r"mbr.*?: ([\d.]+)", printed)[0], re.findall(r"gaussians (\d+)", sizes)[0]


def main(corpus: Path, peer: Path, work: Path) -> None:
    work = work.resolve()
    data, features, model = work / "data", work / "features", work / "mono"
    subprocess.check_call([sys.executable, peer / "kaldi_gmm_prep.py", "speechocean", corpus, data])
    kaldi, kaldi_error, kaldi_size = run_kaldi(data, peer, work / "kaldi")
    kaldi["networks"] = kaldi["phone_lattice"] + kaldi["confusion_network"]
    write_data_directory(load_corpus([data / "train", data / "test"]).utterances, work / "both")

    stored = ["--model", model, "--features", features]
    steps = {
        "Features": ("mfcc", ["features", "compute", work / "both", features]),
        "Monophone training": (
            "train_mono",
            ["train", "mono", data / "train", data / "lexicon.txt", model, "--features", features],
        ),
        "Alignment": (
            "align",
            ["align", data / "test", *stored, "--ctm-tier", "phones", "--out", work / "test.ctm"],
        ),
        "Lattices and confusion networks": (
            "networks",
            ["phones", "network", data / "test", *stored, "--out", work / "networks.tsv"],
        ),
        "pv-score, from WAV": (None, ["score", data / "test", "--out", work / "scores.tsv", "--model", model]),
    }
    print_header("Step", "Kaldi CPU s", "Our CPU s", "Ratio", "Wall s, 1 job", "Wall s, 2 jobs", "Gain", "Peak MB")
    for name, (peer_step, arguments) in steps.items():
        runs = 1 if peer_step == "train_mono" else 3
        one, two = (median_cost([BIN / "voxgauge", *arguments, "--jobs", jobs], runs) for jobs in (1, 2))
        against = (
            (kaldi[peer_step], one.cpu_seconds, kaldi[peer_step] / one.cpu_seconds)
            if peer_step
            else ("", one.cpu_seconds, "")
        )
        gain = one.wall_seconds / two.wall_seconds
        print_row(name, *against, one.wall_seconds, two.wall_seconds, gain, round(max(one.peak_mb, two.peak_mb)))

    command = [BIN / "voxgauge", "evaluate", "phones", work / "networks.tsv", data / "test", "--model", model]
    (errors,) = csv.DictReader(subprocess.check_output(command, text=True).splitlines(), delimiter="\t")
    size = json.loads((model / "model.json").read_bytes())["bands"][0]["settings"]["gaussians"]
    print_header("", "Gaussians", "Phone error rate, %")
    print_row("Kaldi", kaldi_size, kaldi_error)
    print_row("voxgauge", size, 100 * float(errors["error_rate"]))


if __name__ == "__main__":
    run_script(main, __doc__)
