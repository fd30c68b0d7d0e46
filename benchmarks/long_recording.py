"""Join LibriSpeech utterances into an hour, and compare its alignment with theirs. Then time other tasks.

usage: long_recording.py LIBRISPEECH_DATA WORK

LIBRISPEECH_DATA is a data directory from local/librispeech.py. A word that is not found counts as misplaced.
"""

import csv
import difflib
import random
from pathlib import Path

import numpy as np
import soundfile
from timing import BIN, median_cost, print_header, print_row, run_once

from voxgauge import load_corpus, read_audio, run_script


def rows_in(table: Path, tier: str) -> list[dict[str, str]]:
    with table.open() as file:
        return [row for row in csv.DictReader(file, delimiter="\t") if row["tier"] == tier]


def main(data: Path, work: Path) -> None:
    (work / "apart").mkdir(parents=True, exist_ok=True)
    utterances, offsets, lines = list(load_corpus(data).utterances), {}, {}
    random.Random(0).shuffle(utterances)
    with soundfile.SoundFile(work / "hour.wav", "w", 16000, 1) as hour:
        for utterance in utterances:
            if hour.frames < 3600 * 16000:
                samples, name = np.clip(read_audio(utterance).at(16000), -1, 1), f"{len(lines):04}"
                offsets[name], lines[name] = hour.frames / 16000, str(utterance.text)
                soundfile.write(work / f"apart/{name}.wav", samples, 16000)
                (work / f"apart/{name}.txt").write_text(lines[name])
                hour.write(samples)

    def call(*arguments: object, out: str = "out.tsv") -> list[object]:
        return [BIN / "voxgauge", *arguments, "--out", work / out, "--jobs", 1]

    apart = median_cost(call("align", work / "apart"))
    truth = [
        (row["utt"], row["label"], offsets[row["utt"]] + float(row["start"]))
        for row in rows_in(work / "out.tsv", "words")
    ]
    print_header(
        "Alignment",
        "CPU s",
        "Speed over apart",
        "Peak MB",
        "Starts within 50 ms, %",
        "Skipped words",
        "Untranscribed s",
    )
    print_row("The utterances apart", apart.cpu_seconds, 1.0, round(apart.peak_mb), "", "", "")
    names, unsaid = list(lines), [str(utterance.text) for utterance in utterances[len(lines) :]]
    most = sorted(random.Random(1).sample(names, round(0.9 * len(names))))
    transcripts = {
        "An hour, with a tenth of the lines removed": (most, "\n".join(lines[name] for name in most)),
        "An hour, with ten minutes of lines removed": (
            kept := names[:100] + names[150:],
            "\n".join(lines[name] for name in kept),
        ),
        "An hour, with a tenth more lines that are not said": (
            names,
            "\n".join(lines[name] + f"\n{unsaid[k]}" * (k % 10 == 5) for k, name in enumerate(names)),
        ),
        "An hour, as one unbroken line": (names, " ".join(lines.values())),
    }
    for title, (said, text) in transcripts.items():
        (work / "hour.txt").write_text(text)
        cost, wanted = run_once(call("align", work / "hour.wav")), [word for word in truth if word[0] in said]
        found = rows_in(work / "out.tsv", "words")
        matcher = difflib.SequenceMatcher(
            None, [word[1] for word in wanted], [row["label"] for row in found], False
        )
        pairs = ((a + k, b + k) for a, b, size in matcher.get_matching_blocks() for k in range(size))
        placed = sum(abs(wanted[a][2] - float(found[b]["start"])) <= 0.05 for a, b in pairs) / len(wanted)
        skipped = sum(len(row["label"].split()) for row in rows_in(work / "out.tsv", "skipped"))
        talk = sum(float(row["end"]) - float(row["start"]) for row in rows_in(work / "out.tsv", "untranscribed"))
        speed = apart.cpu_seconds / cost.cpu_seconds
        print_row(title, cost.cpu_seconds, speed, round(cost.peak_mb), 100 * placed, skipped, round(talk))

    print_header("Task on the hour", "CPU s", "Peak MB")
    for task in ["score"], ["prosody", "pitch"], ["prosody", "boundaries"], ["onsets", "mark"]:
        cost = run_once(call(*task, work / "hour.wav"))
        print_row(" ".join(task), cost.cpu_seconds, round(cost.peak_mb))


if __name__ == "__main__":
    run_script(main, __doc__)
