"""Compare the pitch tracker with Praat and librosa's yin: errors on known signals, agreement on speech, and speed.

usage: pitch.py CORPUS

CORPUS is any INPUT of real speech. praat-parselmouth and librosa must be installed.
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import librosa
import numpy as np
import parselmouth
import soundfile
from timing import BIN, median_cost, print_header, print_row

from voxgauge import find_pitch, load_corpus, read_audio, run_script

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from pitch_signals import KINDS, RATE, known_pitch, pitch_errors

UTTERANCES = 500
PRAAT_COMMAND = """
import pathlib, sys, parselmouth
with open(sys.argv[2], "w") as out:
    for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
        pitch = parselmouth.Sound(str(path)).to_pitch_ac(time_step=0.01)
        rows = zip(pitch.xs().tolist(), pitch.selected_array["frequency"].tolist())
        out.writelines(f"{path.stem}\\t{time:.3f}\\t{f0:.2f}\\n" for time, f0 in rows)
"""


def ours(samples: np.ndarray) -> np.ndarray:
    return find_pitch(samples, RATE).f0


def praat(samples: np.ndarray, floor: float = 75, ceiling: float = 600) -> np.ndarray:
    """Praat's nearest frame to each of ours."""
    pitch = parselmouth.Sound(samples.astype(float), RATE).to_pitch_ac(0.01, floor, pitch_ceiling=ceiling)
    frames = np.round(np.arange((len(samples) + 80) // 160) + 0.5 - 100 * pitch.xs()[0]).astype(int)
    return np.pad(pitch.selected_array["frequency"], 9)[frames + 9]


def known_signals() -> None:
    print_header("Known signals", "Our gross error, %", "Praat's", "Our voicing error, %", "Praat's")
    for snr in None, 10:
        cases = [(kind, hertz) for kind in KINDS for hertz in np.geomspace(60, 1500, 25)]
        signals, truth = zip(*(known_pitch(*case, 5000 + seed, snr) for seed, case in enumerate(cases)))
        tracks = np.concatenate([ours(x) for x in signals]), np.concatenate([praat(x, 55, 1700) for x in signals])
        errors = 100 * np.array([pitch_errors(track, np.concatenate(truth)) for track in tracks])
        print_row(f"{snr} dB SNR" if snr else "Clean", *errors.T.ravel().tolist())


def disagreements(speech: list[np.ndarray]) -> None:
    """Where both call a frame voiced and differ, the one that is far from the voice's median is likelier wrong."""
    counts: Counter[str] = Counter()
    jumps = np.zeros(2)
    for samples in speech:
        a, b = ours(samples), praat(samples)
        both = (a > 0) & (b > 0)
        differ = both & (np.abs(a - b) > 0.2 * b)
        median = np.median(a[both & ~differ]) if (both & ~differ).any() else 1
        ours_far, praat_far = (np.abs(np.log2(x[differ] / median)) for x in (a, b))
        counts["Both unvoiced"] += np.sum((a == 0) & (b == 0))
        counts["Both voiced, within 20%"] += np.sum(both & ~differ)
        counts["Over 20% apart; Praat is further from the median"] += np.sum(praat_far > ours_far)
        counts["Over 20% apart; we are further from the median"] += np.sum(praat_far <= ours_far)
        for name, only in ("us", (a > 0) & ~both), ("Praat", (b > 0) & ~both):
            at_edge = np.convolve(both, np.ones(5), "same") > 0
            far = np.abs(np.log2(np.maximum(a + b, 1) / median)) > 0.75
            counts[f"Voiced for {name} alone, within 20 ms of agreed voicing"] += np.sum(only & at_edge)
            counts[f"Voiced for {name} alone, elsewhere, near the median"] += np.sum(only & ~at_edge & ~far)
            counts[f"Voiced for {name} alone, elsewhere, 9 semitones from it or more"] += np.sum(
                only & ~at_edge & far
            )
        jumps += [np.sum((x[1:] * x[:-1] > 0) & ((x[1:] > 1.6 * x[:-1]) | (x[:-1] > 1.6 * x[1:]))) for x in (a, b)]
    print_header("Frames of real speech, beside Praat's default range", "%")
    for name, count in counts.items():
        print_row(name, 100 * float(count) / counts.total())
    print(f"\nOctave jumps from one frame to the next: ours {jumps[0]:.0f}, Praat's {jumps[1]:.0f}.")


def speed(speech: list[np.ndarray]) -> None:
    seconds, costs = sum(map(len, speech)) / RATE, {}
    trackers = {
        "voxgauge": ours,
        "Praat": praat,
        "yin": lambda x: librosa.yin(x, fmin=60, fmax=1500, sr=RATE, frame_length=1024, hop_length=160),
    }
    print_header(f"{seconds:.0f} s of audio", "CPU s", "Times ours")
    for name, track in trackers.items():
        track(speech[0])
        started = time.process_time()
        for samples in speech:
            track(samples)
        costs[name] = time.process_time() - started
        print_row(f"{name}, from Python", costs[name], costs[name] / costs["voxgauge"])
    with tempfile.TemporaryDirectory() as folder:
        audio, out = Path(folder, "audio"), Path(folder, "f0.tsv")
        audio.mkdir()
        for index, samples in enumerate(speech):
            soundfile.write(audio / f"{index}.wav", samples, RATE)
        own = median_cost([BIN / "voxgauge", "prosody", "pitch", audio, "--jobs", 1, "--out", out]).cpu_seconds
        peer = median_cost([sys.executable, "-c", PRAAT_COMMAND, audio, out], 1).cpu_seconds
    print_row("voxgauge, WAV files to a table", own, 1.0)
    print_row("Praat, WAV files to a table", peer, peer / own)


def main(corpus: Path) -> None:
    utterances = load_corpus(corpus).utterances
    speech = [read_audio(utterance).at(RATE) for utterance in utterances[:: 1 + len(utterances) // UTTERANCES]]
    known_signals()
    disagreements(speech)
    speed(speech)


if __name__ == "__main__":
    run_script(main, __doc__)
