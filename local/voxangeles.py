"""Split VoxAngeles by language, and copy the test half under other conditions.

CORPUS holds the recordings and onsets.tsv. Every other language, in alphabetical order, goes to OUT/tuning.tsv.
The rest go to OUT/CONDITION/audio, with their marks in OUT/CONDITION/marks.tsv.

usage: voxangeles.py CORPUS OUT
"""

import csv
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr

from voxgauge import Outputs, run_script, write_table

RATE = 16000
COLUMNS = ("file", "language", "first_phone", "phone_class", "onset_ms", "prepended_ms")
CODECS = {"mp3": ("mp3", "mp3"), "m4a": ("mp4", "aac"), "webm": ("webm", "libopus")}


def noise(size: int, slope: float, random: np.random.Generator) -> np.ndarray:
    spectrum = np.fft.rfft(random.standard_normal(size)) * (20 + np.fft.rfftfreq(size, 1 / RATE)) ** -slope
    sound = np.fft.irfft(spectrum, size)
    return sound / sound.std()


def more_of(room: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """Noise with the spectrum and level of `room`."""
    sound = np.convolve(random.standard_normal(size + len(room) - 1), room * np.hanning(len(room)), "valid")
    return sound * room.std() / sound.std()


def with_events(room: np.ndarray, level: float, random: np.random.Generator) -> np.ndarray:
    """Two seconds of the room, with a beep, a click and mains hum."""
    sound, time = more_of(room, 2 * RATE, random), np.arange(2 * RATE) / RATE
    sound += level * np.sin(2 * np.pi * random.uniform(400, 2000) * time) * (time < random.uniform(0.05, 0.3))
    since = time - random.uniform(0.4, 1.8)
    sound += 2 * level * noise(len(time), 0, random) * np.exp(-np.abs(since) / 0.002) * (since > 0)
    return sound + level / 20 * np.tanh(3 * np.sin(2 * np.pi * 50 * time))


def conditions(samples: np.ndarray, start: int, end: int, seed: int) -> Iterator[tuple[str, np.ndarray, int, int]]:
    """Yield each condition's name, samples and rate, and how many samples were put before the recording."""
    random, level, room = np.random.default_rng(seed), samples[start:end].std(), samples[: RATE // 6]
    yield "clean", samples, RATE, 0
    for colour, slope in ("white", 0.0), ("pink", 0.5):
        for snr in 20, 10:
            yield (
                f"{colour}_{snr}_db",
                samples + level * 10 ** (-snr / 20) * noise(len(samples), slope, random),
                RATE,
                0,
            )
    for rate in 8000, 48000:
        yield f"rate_{rate}", soxr.resample(samples, RATE, rate), rate, 0
    yield "quieter_30_db", samples * 10 ** (-30 / 20), RATE, 0
    size = int(random.integers(RATE // 100, RATE))
    yield "prepended", np.append(more_of(room, size, random), samples), RATE, size
    for codec in CODECS:
        yield codec, soxr.resample(samples, RATE, 48000), 48000, 0
    yield "noise_only_steady", more_of(room, 2 * RATE, random), RATE, 0
    yield "noise_only_beep_click_hum", with_events(room, level, random), RATE, 0
    yield "noise_only_before_the_word", samples[: start - RATE // 20], RATE, 0


def write_audio(path: Path, samples: np.ndarray, rate: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = np.clip(samples, -1, 1).astype(np.float32)
    if path.suffix == ".wav":
        soundfile.write(path, samples, rate)
        return
    container, codec = CODECS[path.suffix[1:]]
    with av.open(str(path), "w", format=container) as file:
        stream = file.add_stream(codec, rate=rate, layout="mono", bit_rate=64000)
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])


def main(corpus: Path, out: Path) -> None:
    with (corpus / "onsets.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for_tuning = sorted({row["language"] for row in rows})[::2]
    tables: dict[Path, list[tuple[str | float, ...]]] = {}
    for seed, row in enumerate(rows):
        source, onset = corpus.resolve() / row["file"], float(row["onset_ms"])
        described = [row[column] for column in COLUMNS[1:4]]
        if row["language"] in for_tuning:
            tables.setdefault(out / "tuning.tsv", []).append((str(source), *described, onset, 0))
            continue
        start, end = (round(float(row[column]) * RATE / 1000) for column in ("onset_ms", "offset_ms"))
        for name, samples, rate, added in conditions(
            soxr.resample(*soundfile.read(source), RATE), start, end, seed
        ):
            audio, added_ms = f"{source.stem}.{name if name in CODECS else 'wav'}", 1000 * added / RATE
            write_audio(out / name / "audio" / audio, samples, rate)
            tables.setdefault(out / name / "marks.tsv", []).append((audio, *described, onset + added_ms, added_ms))
    for path, table in tables.items():
        write_table(COLUMNS, table, Outputs([path]))


if __name__ == "__main__":
    run_script(main, __doc__)
