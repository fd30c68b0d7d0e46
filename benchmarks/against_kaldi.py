"""Time features, training, alignment, confusion networks and scoring beside Kaldi's, on speechocean762 as WAV.

usage: against_kaldi.py SPEECHOCEAN762 PEER_DIR WORK

PEER_DIR holds kaldi_gmm.sh and kaldi_gmm_prep.py, and Kaldi's binaries must be on the PATH (conda-forge:
"kaldi=*=cpu*"). Both sides read the same WAV files, transcripts and lexicon, on one thread.
"""

import csv
import functools
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from timing import BIN, ENVIRONMENT, median_cost, print_header, print_row

from voxgauge import load_corpus, run_script, write_data_directory


def run_kaldi(data: Path, peer: Path, out: Path) -> tuple[dict[str, float], dict[str, str]]:
    command = [
        "bash",
        peer / "kaldi_gmm.sh",
        "--stop-stage",
        "6",
        data / "train",
        data / "test",
        data / "lexicon.txt",
        out,
    ]
    printed = subprocess.check_output(command, env=ENVIRONMENT, text=True)
    with (out / "times.tsv").open() as file:
        seconds = {row["step"]: float(row["cpu_seconds"]) for row in csv.DictReader(file, delimiter="\t")}
    with (out / "times.tsv").open() as file:
        audio = {row["step"]: float(row["audio_seconds"]) for row in csv.DictReader(file, delimiter="\t")}
    seconds["networks"] = seconds["phone_lattice"] + seconds["confusion_network"]
    seconds["scoring"] = seconds["mfcc"] * audio["align"] / audio["mfcc"] + seconds["align"] + seconds["networks"]
    decode = ["bash", Path(__file__).with_name("kaldi_triphones.sh"), peer, data / "test", out]
    errors = {
        "mono": re.findall(r"mbr.*?: ([\d.]+)", printed)[0],
        "tri": re.findall(r"%WER ([\d.]+)", subprocess.check_output(decode, env=ENVIRONMENT, text=True))[0],
    }
    return seconds, errors


def main(corpus: Path, peer: Path, work: Path) -> None:
    work = work.resolve()
    data, features, model = work / "data", work / "features", work / "mono"
    subprocess.check_call([sys.executable, peer / "kaldi_gmm_prep.py", "speechocean", corpus, data])
    kaldi, kaldi_errors = run_kaldi(data, peer, work / "kaldi")
    write_data_directory(load_corpus([data / "train", data / "test"]).utterances, work / "both")

    # Kaldi's transcripts spell each word as WORD/P-H-O-N-E-S.
    spelled = [
        (u, [word.split("/") for word in str(u.text).split()]) for u in load_corpus(data / "test").utterances
    ]
    plain = [
        replace(u, text=" ".join(w for w, _ in x), phones=tuple(tuple(p.split("-")) for _, p in x))
        for u, x in spelled
    ]
    write_data_directory(plain, work / "words")

    stored = ["--model", model, "--features", features]
    steps = {
        "Features": ("mfcc", ["features", "compute", work / "both", features]),
        "Monophone training": (
            "train_mono",
            ["train", "mono", data / "train", data / "lexicon.txt", model, "--features", features],
        ),
        "Triphone training": (
            "train_tri",
            ["train", "tri", data / "train", model, work / "tri", "--features", features],
        ),
        "Alignment": (
            "align",
            ["align", data / "test", *stored, "--ctm-tier", "phones", "--out", work / "test.ctm"],
        ),
        "Lattices and confusion networks": (
            "networks",
            ["phones", "network", data / "test", *stored, "--out", work / "networks.tsv"],
        ),
        "Default pv-score, from WAV": ("scoring", ["score", work / "words", "--out", work / "scores.tsv"]),
    }
    print_header("Step", "Kaldi CPU s", "Our CPU s", "Ratio", "Peak MB")
    for name, (peer_step, arguments) in steps.items():
        afresh = functools.partial(shutil.rmtree, features, ignore_errors=True) if peer_step == "mfcc" else None
        ours = median_cost([BIN / "voxgauge", *arguments, "--jobs", 1], 1 if "train" in peer_step else 3, afresh)
        print_row(
            name, kaldi[peer_step], ours.cpu_seconds, kaldi[peer_step] / ours.cpu_seconds, round(ours.peak_mb)
        )

    print_header("Model", "Kaldi's Gaussians", "Ours", "Kaldi's phone error, %", "Ours")
    for name, kaldi_error in kaldi_errors.items():
        ours, phones = ["--model", work / name], work / "phones.tsv"
        subprocess.check_call([BIN / "voxgauge", "phones", "recognize", data / "test", *ours, "--out", phones])
        command = [BIN / "voxgauge", "evaluate", "phones", phones, data / "test", *ours]
        (errors,) = csv.DictReader(subprocess.check_output(command, text=True).splitlines(), delimiter="\t")
        size = json.loads((work / name / "model.json").read_bytes())["bands"][0]["settings"]["gaussians"]
        shown = subprocess.check_output(
            ["gmm-info", "--print-args=false", work / f"kaldi/{name}/final.mdl"], text=True
        )
        print_row(
            name, re.findall(r"gaussians (\d+)", shown)[0], size, kaldi_error, 100 * float(errors["error_rate"])
        )


if __name__ == "__main__":
    run_script(main, __doc__)
