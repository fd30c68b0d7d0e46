"""Cut Donate-a-cry's recordings into segments, and list them with and without who cried.

To save time, one hungry cry in four is used. OUT/by_infant.tsv names the speakers, and OUT/at_random.tsv hides
them, which is the mistake whose effect the recipe shows.

usage: cry_segments.py LABELS OUT
"""

from pathlib import Path

import numpy as np
import soundfile

from voxgauge import Outputs, load_corpus, read_audio, read_labels, run_script, write_table

SEGMENTS = 4


def main(labels: Path, out: Path) -> None:
    reasons, rows = read_labels(labels, "reason"), []
    (out / "audio").mkdir(parents=True, exist_ok=True)
    for number, utterance in enumerate(load_corpus(labels, transcripts=False).utterances):
        if (reason := reasons[utterance.name]) != "hungry" or number % 4 == 0:
            audio = read_audio(utterance)
            for part, samples in enumerate(np.array_split(audio.samples, SEGMENTS)):
                soundfile.write(out / (file := f"audio/{number:04}_{part}.wav"), samples, audio.rate)
                rows.append((file, reason, utterance.speaker))
    write_table(("file", "reason", "speaker"), rows, Outputs([out / "by_infant.tsv"]))
    write_table(("file", "reason"), [row[:2] for row in rows], Outputs([out / "at_random.tsv"]))


if __name__ == "__main__":
    run_script(main, __doc__)
