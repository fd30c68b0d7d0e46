"""Time `chronset` on 2-second trials beside Silero VAD, and its published method beside the plain formulas.

usage: onsets.py RECORDINGS SILERO_DIR

RECORDINGS is a folder of 16 kHz single words, such as VoxAngeles; each is brought to two seconds by repeating its
first 150 ms. SILERO_DIR is the silero-vad package's data folder, and onnxruntime must be installed.
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from timing import BIN, median_cost, print_header, print_row, run_once

from voxgauge import is_audio_name, run_script

PEERS = Path(__file__).with_name("onset_peers.py")
FOR_THE_FORMULAS = 40


def onsets(path: Path) -> np.ndarray:
    with path.open() as file:
        return np.array([row["onset_ms"] or "nan" for row in csv.DictReader(file, delimiter="\t")], float)


def main(recordings: Path, silero: Path) -> None:
    paths = sorted(path for path in recordings.iterdir() if is_audio_name(path.name))
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        sizes = {"few": FOR_THE_FORMULAS, "hundreds": len(paths), "thousands": 10 * len(paths)}
        for folder, size in sizes.items():
            (work / folder).mkdir()
            for index in range(size):
                samples, rate = soundfile.read(paths[index * len(paths) // size])
                padded = np.append(np.tile(samples[: rate * 3 // 20], 14), samples)
                soundfile.write(work / folder / f"{index:05}.wav", padded[-2 * rate :], rate)

        def ours(folder: str, *options: str) -> list[object]:
            return [BIN / "chronset", work / folder, "--jobs", 1, "--out", work / "ours.tsv", *options]

        subprocess.check_call(list(map(str, ours("few", "--method", "chronset"))))  # compiles
        print_header(
            "Method and peer", "Trials", "Peer CPU s", "Our CPU s", "Ratio", "Our trials a second", "Peak MB"
        )
        usual, whole = silero / "silero_vad.onnx", silero / "silero_vad_16k_sequence.onnx"
        for title, peer, folder in [
            ("Default, Silero's usual model", usual, "hundreds"),
            ("Default, Silero's whole-file model", whole, "hundreds"),
            ("Default, Silero's usual model", usual, "thousands"),
            ("Default, Silero's whole-file model", whole, "thousands"),
            ("Published, plain NumPy", "formulas", "few"),
        ]:
            theirs = run_once([sys.executable, PEERS, peer, work / folder, work / "theirs.tsv"]).cpu_seconds
            cost = median_cost(ours(folder, "--method", "chronset" if peer == "formulas" else "learned"))
            figures = theirs, cost.cpu_seconds, theirs / cost.cpu_seconds, round(sizes[folder] / cost.cpu_seconds)
            print_row(title, sizes[folder], *figures, round(cost.peak_mb))
        same = np.isclose(onsets(work / "ours.tsv"), onsets(work / "theirs.tsv"), rtol=0, atol=2, equal_nan=True)
        print(
            f"\nThe published method is within 2 ms of the plain formulas on {same.sum()} of {len(same)} trials."
        )


if __name__ == "__main__":
    run_script(main, __doc__)
