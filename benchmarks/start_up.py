"""Time one 3-second recording beside the bare import of the numerical libraries.

usage: start_up.py
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from timing import BIN, median_cost, print_header, print_row

DEMO = Path(__file__).resolve().parents[1] / "demo/recordings"


def main() -> None:
    samples, rate = soundfile.read(DEMO / "wabbit.flac")
    with tempfile.TemporaryDirectory() as folder:
        wav = Path(folder, "three.wav")
        soundfile.write(wav, np.pad(samples, (0, 3 * rate - len(samples))), rate)
        score = [BIN / "pv-score", wav, "the rabbit is red"]
        commands = {
            "The bare imports": [sys.executable, "-c", "import numpy, scipy.fft, numba, h5py, soundfile"],
            "pv-score": score,
            "pv-score, with a word to guess": [*score[:2], "the rabbitt iz redde"],
            "pv-score, with a report": [*score, "--out", Path(folder, "report.html")],
        }
        costs = {name: median_cost(command, 11) for name, command in commands.items()}
    print_header("Command", "Wall s", "Over the bare imports", "Peak MB")
    for name, cost in costs.items():
        print_row(
            name,
            cost.wall_seconds,
            cost.wall_seconds / costs["The bare imports"].wall_seconds,
            round(cost.peak_mb),
        )


if __name__ == "__main__":
    main()
