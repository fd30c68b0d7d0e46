"""Time every command and every Python call on samples, on 1, 20 and 200 recordings.

DATA holds librispeech, fsdd, coughseg and voxangeles. With WORDS, only the commands that hold one of them are run,
in a WORK that a whole run has filled.

usage: every_command.py DATA WORK [WORDS...]
"""

import csv
import shlex
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import soundfile
from timing import BIN, print_header, print_row, run_once

import voxgauge

SIZES = 1, 20, 200
# Each line is a command, and after a bar what its row leaves out. One with a star needs several recordings.
COMMANDS = """
score | speech.tsv -o scores.tsv
score --out report.html | speech.tsv
score --model english-neural | few.tsv -o neural.tsv
summary | scores.tsv -o summary.tsv
align | speech.tsv -o aligned.tsv -o grids/
phones recognize | speech.tsv -o phones.tsv
phones network | speech.tsv -o network.tsv
phones lattice | speech.tsv -o lattice.tsv
train ngram | speech.tsv -o lm.arpa
decode | speech.tsv --lm lm.arpa -o decoded.tsv
onsets mark | trials.tsv -o onsets.tsv
onsets mark --out review.html | trials.tsv
onsets mark --method chronset | trials.tsv -o published.tsv
*onsets tune | trials.tsv -o tuned
prosody pitch | speech.tsv -o f0.tsv
prosody boundaries | speech.tsv -o boundaries.tsv
prosody phrases | speech.tsv -o phrases.tsv
*train modality | speech.tsv --label-column label -o modality
*prosody modality | speech.tsv --model modality -o modality.tsv
*prosody clauses | speech.tsv --model modality -o clauses.tsv
*words train | words.tsv word_model
*words recognize | words.tsv --model word_model -o recognized.tsv
*words evaluate | words.tsv -o words.md
measure --set voice | speech.tsv -o voice.tsv
measure --set modulation,lp,mfcc,channel | speech.tsv -o measures.tsv
measure --set cough,cry,bispectrum,wavelet | speech.tsv -o others.tsv
measure --set wavrx | few.tsv -o wavrx.tsv
mcadams | speech.tsv -o changed
cry | speech.tsv -o cries.tsv
melody | tune.wav -o melody.tsv
coughs detect | coughs.tsv -o found.tsv
*coughs evaluate | coughs.tsv events.tsv -o coughs.md
*coughs train | coughs.tsv events.tsv -o detector
*screen evaluate | speech.tsv -o study.html
*screen train | speech.tsv -o screening
*screen predict | speech.tsv --model screening -o predictions.tsv
*screen train --model mtr-crnn --epochs 1 | speech.tsv -o crnn
*screen predict --model crnn | speech.tsv -o predictions.tsv
data validate | speech.tsv -o valid.tsv --shard 1/1
data summary | speech.tsv
data fix | speech.tsv -o fixed
*data split | speech.tsv -o split
data augment | speech.tsv -o augmented
data letters | speech.tsv -o letters.txt
merge | part1.tsv part2.tsv -o merged.tsv
features compute | speech.tsv features
features export | features features.ark
features import | features.ark imported
*train mono | speech.tsv english mono
*train tri | speech.tsv mono tri
*train sgmm | speech.tsv tri sgmm
*train neural --steps 50 | speech.tsv mono network
*train scorer | speech.tsv mono scorer
*train heads --steps 20 | few.tsv mono heads --cache cache
*train join | mono mono joined
*train onsets --steps 200 | speech.tsv -o onset_model
*train boundaries | speech.tsv --intervals aligned.tsv -o boundary_model
*train filterbank --steps 500 | speech.tsv -o filters
adapt | speech.tsv -o adapted
*compare | speech.tsv speech.tsv --model sgmm -o compared.tsv
*evaluate scores | scores.tsv ratings.tsv -o a.md
evaluate known-errors | speech.tsv -o b.md
evaluate phones | phones.tsv speech.tsv -o c.md
evaluate boundaries | aligned.tsv grids -o d.md
*evaluate onsets | onsets.tsv trials.tsv -o e.md
evaluate word-boundaries | boundaries.tsv aligned.tsv -o f.md
evaluate words | decoded.tsv speech.tsv -o g.md
*evaluate labels | modality.tsv speech.tsv --label-column label -o h.md
"""
WIDE = "file", "speaker", "text", "label"


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def write(path: Path, columns: tuple[str, ...], rows: list[tuple]) -> None:
    voxgauge.write_table(columns, rows, voxgauge.Outputs([path]))


def as_wav(folder: Path, name: str, columns: tuple[str, ...], rows: list[tuple], count: int) -> float:
    """Write an even sample of the rows, whose first cell is a file. Return their seconds."""
    kept, seconds = [], 0.0
    (folder / name).mkdir(exist_ok=True)
    for path, *cells in (rows[k * len(rows) // count] for k in range(count)):
        samples, rate = soundfile.read(path)
        soundfile.write(folder / (file := f"{name}/{path.stem}.wav"), samples, rate)
        kept.append((file, *cells))
        seconds += len(samples) / rate
    write(folder / f"{name}.tsv", columns, kept)
    return seconds


def prepare(data: Path, folder: Path, count: int) -> dict[str, float]:
    folder.mkdir(parents=True, exist_ok=True)
    lines = [
        (x.parent, *y.split(" ", 1))
        for x in sorted(data.glob("librispeech/**/*.trans.txt"))
        for y in x.read_text().splitlines()
    ]
    people = sorted({name.split("-")[0] for _, name, _ in lines})
    speech = [
        (at / f"{name}.opus", who := name.split("-")[0], text, "ab"[people.index(who) % 2])
        for at, name, text in lines
    ]
    digits = [x for x in sorted(data.glob("fsdd/**/[0-3]_*")) if voxgauge.is_audio_name(x.name)]
    trials = [
        (data / "voxangeles" / x["file"], x["onset_ms"], x["language"])
        for x in rows_of(data / "voxangeles/onsets.tsv")
    ]
    events = rows_of(data / "coughseg/events.tsv")
    seconds = {
        "speech": as_wav(folder, "speech", WIDE, speech, count),
        "few": as_wav(folder, "few", WIDE, speech, -(-count // 5)),
        "words": as_wav(folder, "words", WIDE[:3], [(x, x.stem.split("_")[1], x.name[0]) for x in digits], count),
        "trials": as_wav(folder, "trials", ("file", "onset_ms", "speaker"), trials, count),
        "coughs": as_wav(folder, "coughs", ("file",), [(x,) for x in sorted(data.glob("coughseg/*.opus"))], count),
    }
    marks = [(f"coughs/{Path(x['file']).stem}.wav", x["onset_ms"], x["offset_ms"]) for x in events]
    write(folder / "events.tsv", ("file", "onset_ms", "offset_ms"), [x for x in marks if (folder / x[0]).exists()])
    notes = np.repeat(220 * 2 ** (np.random.default_rng(0).integers(12, size=10 + count) / 12), 6400)
    soundfile.write(folder / "tune.wav", 0.3 * np.sin(2 * np.pi * np.cumsum(notes) / 16000), 16000)
    for part in 1, 2:
        run_once(
            [BIN / "pv-score", "speech.tsv", "--shard", f"{part}/2", "-o", f"part{part}.tsv"],
            cwd=folder,
            quiet=True,
        )
    scores, random = rows_of(folder / "part1.tsv") + rows_of(folder / "part2.tsv"), np.random.default_rng(0)
    places = "utt", "word_index", "phone_index", "speaker"
    write(
        folder / "ratings.tsv",
        (*places, "rating"),
        [(*map(x.get, places), int(random.integers(3))) for x in scores],
    )
    return seconds


def time_commands(data: Path, work: Path, words: list[str]) -> None:
    seconds = [prepare(data, work / str(size), size) for size in SIZES][-1]
    print("Seconds in the largest inputs:", {name: round(x) for name, x in seconds.items()})
    print_header("Command", "1: wall s", "20: wall s", "200: wall s", "CPU s", "Audio s a CPU s", "Peak MB")
    for line in COMMANDS.strip().splitlines():
        if words and not any(word in line for word in words):
            continue
        title, arguments = line.removeprefix("*").split(" | ")
        command, costs = [BIN / "voxgauge", *shlex.split(f"{title} {arguments}")], []
        folders = [work / str(size) for size in SIZES[line.startswith("*") :]]
        for folder in folders:
            costs.append(run_once(command, lambda: shutil.rmtree(folder / "cache", True), cwd=folder, quiet=True))  # noqa: B023
        audio, (cpu, _, peak) = seconds.get(arguments.split(".")[0]), costs[-1]
        walls = [*[""] * (len(SIZES) - len(costs)), *(f"{cost.wall_seconds:.1f}" for cost in costs)]
        print_row(f"`{title}`", *walls, f"{cpu:.1f}", f"{audio / cpu:,.0f}" if audio else "", f"{peak:,.0f}")


def time_calls(work: Path) -> None:
    rows, folder = rows_of(work / "20/speech.tsv"), work / "20"
    clips = [soundfile.read(folder / row["file"], dtype="float32")[0] for row in rows]
    inputs = (clips[0], rows[0]["text"]), (np.concatenate(clips[:10]), "\n".join(x["text"] for x in rows[:10]))
    words, study = (
        voxgauge.load_word_model(folder / "word_model"),
        voxgauge.load_screening_model(folder / "screening"),
    )
    ngram = voxgauge.read_arpa(folder / "lm.arpa")
    calls = {
        "score_samples": lambda x, text: voxgauge.score_samples(x, 16000, text),
        "align_samples": lambda x, text: voxgauge.align_samples(x, 16000, text),
        "decode_samples": lambda x, _: voxgauge.decode_samples(x, 16000, ngram),
        "recognize_samples": lambda x, _: voxgauge.recognize_samples(x[: len(x) // 30], 16000, words),
        "screen_samples": lambda x, _: voxgauge.screen_samples(x, 16000, study),
    }
    plain = (
        "find_phones find_onset find_pitch find_boundaries find_coughs find_cries measure_samples mcadams_samples"
    )
    calls |= {name: lambda x, _, name=name: getattr(voxgauge, name)(x, 16000) for name in plain.split()}
    print_header("Call", *(f"{len(samples) / 16000:.0f} s: ms" for samples, _ in inputs))
    for name, call in calls.items():
        call(*inputs[0])
        times = []
        for given in inputs:
            started = time.perf_counter()
            call(*given)
            times.append(f"{1000 * (time.perf_counter() - started):,.0f}")
        print_row(f"`{name}`", *times)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    time_commands(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:])
    time_calls(Path(sys.argv[2]))
