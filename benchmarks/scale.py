"""Cost for an hour of audio, on a corpus and on ten times as much. Also how soon a folder of 100,000 files starts.

usage: scale.py DATA WORK

DATA is a data directory of about four hours, with speakers. The larger corpus is ten copies of it, each
with another fifth perturbed.
"""

import os
import shutil
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from timing import BIN, print_header, print_row, run_once

from voxgauge import Recording, load_corpus, run_script, write_data_directory


def costs(data: Path, work: Path) -> dict[str, tuple[float, float]]:
    shutil.rmtree(work, ignore_errors=True)
    hours = sum(soundfile.info(u.recording.source).duration for u in load_corpus(data).utterances) / 3600
    stored = ["--features", work / "features"]
    steps = {
        "features compute": ["features", "compute", data, work / "features"],
        "train mono": ["train", "mono", data, "english", work / "mono", *stored, "--memory-mb", 1000],
        "align, with that model": ["align", data, "--model", work / "mono", *stored, "--out", work / "a.tsv"],
        "pv-score": ["score", data, "--out", work / "scores.tsv"],
    }
    found = {name: run_once([BIN / "voxgauge", *arguments]) for name, arguments in steps.items()}
    print(f"{hours:.1f} hours", flush=True)
    return {name: (cost.cpu_seconds / hours, cost.peak_mb) for name, cost in found.items()}


def seconds_to_first_row(folder: Path) -> float:
    shutil.rmtree(folder, ignore_errors=True)
    for number in range(100_000):
        if number % 50_000 == 0:  # a file system limits the links to one file
            folder.mkdir(exist_ok=True)
            soundfile.write(
                first := folder / f"{number}.wav", np.random.default_rng(0).normal(0, 0.1, 8000), 16000
            )
        else:
            os.link(first, folder / f"{number}.wav")
        (folder / f"{number}.txt").write_text("sheep")
    started = time.perf_counter()
    with subprocess.Popen([BIN / "pv-score", folder], stdout=subprocess.PIPE) as process:
        process.stdout.readline(), process.stdout.readline()
        process.kill()
        return time.perf_counter() - started


def main(data: Path, work: Path) -> None:
    copies = []
    for seed in range(10):
        if not (work / f"copy{seed}").exists():
            run_once(
                [
                    BIN / "voxgauge",
                    "data",
                    "augment",
                    data,
                    "--seed",
                    seed,
                    "--clean-share",
                    0.8,
                    "--out",
                    work / f"copy{seed}",
                ]
            )
        for u in load_corpus(work / f"copy{seed}/data").utterances:
            name = f"{seed}-{u.name}"
            copies.append(
                replace(u, name=name, speaker=f"{seed}-{u.speaker}", recording=Recording(name, u.recording.source))
            )
    write_data_directory(copies, work / "ten")
    small, large = costs(work / "copy0/data", work / "small"), costs(work / "ten", work / "large")
    print_header("Step", "CPU s an hour", "At ten times the size", "Growth, %", "Peak MB", "At ten times the size")
    for name in small:
        (one, one_mb), (ten, ten_mb) = small[name], large[name]
        print_row(name, one, ten, round(100 * (ten / one - 1)), round(one_mb), round(ten_mb))
    print(f"\n100,000 files: the first row after {seconds_to_first_row(work / 'many'):.1f} s")


if __name__ == "__main__":
    run_script(main, __doc__)
