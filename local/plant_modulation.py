"""Make a study whose answer is known: in half the recordings, 1.5 to 2.5 kHz swings at 16 Hz.

Every speaker has recordings of both kinds, so only the swing tells them apart.

usage: plant_modulation.py INPUT OUT
"""

from pathlib import Path

import numpy as np
from scipy.signal import butter, sosfiltfilt

from voxgauge import Audio, Corpus, Outputs, Utterance, copy_corpus, load_corpus, run_script, write_table

BAND_HZ, RATE_HZ, DEPTH = (1500, 2500), 16, 0.8
RECORDINGS, SECONDS = 160, 3


def main(source: Path, out: Path) -> None:
    corpus: Corpus = load_corpus(source).at_most(RECORDINGS)
    labels = {own.name: "planted" if k % 2 else "control" for k, own in enumerate(corpus.utterances)}

    def changed(utterance: Utterance, audio: Audio) -> Audio:
        samples = audio.samples[: SECONDS * audio.rate] / 2
        band = sosfiltfilt(butter(4, BAND_HZ, "bandpass", fs=audio.rate, output="sos"), samples)
        swing = DEPTH * np.sin(2 * np.pi * RATE_HZ * np.arange(len(samples)) / audio.rate)
        return Audio(
            (samples + band * swing * (labels[utterance.name] == "planted")).astype(np.float32), audio.rate
        )

    copy_corpus(corpus, out, changed)
    write_table(("file", "label"), list(labels.items()), Outputs([out / "labels.tsv"]))


if __name__ == "__main__":
    run_script(main, __doc__)
