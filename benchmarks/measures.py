"""Time `voxgauge measure` beside openSMILE, Praat and plain SciPy, and compare its values with Praat's.

usage: measures.py VOWELS SPEECH

Each is a folder of recordings, of which up to 208 are copied to WAV. Everything has one thread. Peers are called
from Python, so their time has no start-up. It needs opensmile and praat-parselmouth.
"""

import sys
import tempfile
import time
from pathlib import Path

import opensmile
import parselmouth
import soundfile
import soxr
from timing import BIN, median_cost, print_header, print_row

import voxgauge
from voxgauge.copying import augment_corpus
from voxgauge.measures.sets import SETS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from infant_reference import bispectrum_reference, cry_reference, wavelet_reference
from modulation_reference import modulation_reference
from praat_reference import praat_measures, rank_correlations


def compare(source: str, folder: Path) -> None:
    augment_corpus(voxgauge.load_corpus(source, transcripts=False).at_most(209), folder, clean_share=1)
    paths, smile = sorted((folder / "audio").glob("*.wav")), opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02)
    seconds, results = sum(soundfile.info(path).duration for path in paths), {}
    programs = {name: lambda *sound, name=name: voxgauge.measure_samples(*sound, name) for name in SETS} | {
        "openSMILE eGeMAPS": smile.process_signal,
        "Praat, the main voice measures": lambda *sound: praat_measures(parselmouth.Sound(*sound)),
        "bispectrum in plain NumPy": lambda samples, rate: bispectrum_reference(
            soxr.resample(samples, rate, 8000)
        ),
        "wavelet in plain PyWavelets and SciPy": lambda x, rate: wavelet_reference(soxr.resample(x, rate, 16000)),
        "cry in plain NumPy, with no modes": lambda x, rate: cry_reference(soxr.resample(x, rate, 16000)),
        "modulation in plain SciPy": lambda samples, rate: modulation_reference(
            soxr.resample(samples, rate, 16000)
        ),
    }
    print_header(f"{Path(source).name}: {seconds:.0f} s", "Seconds of audio for a CPU second")
    for title, program in programs.items():
        program(*soundfile.read(paths[0]))
        started = time.process_time()
        results[title] = [program(*soundfile.read(path)) for path in paths]
        print_row(title, round(seconds / (time.process_time() - started)))
    for name in "voice", "modulation":
        cost = median_cost([BIN / "voxgauge", "measure", folder / "audio", "--set", name, "--jobs", 1])
        print_row(f"{name}, the whole command", round(seconds / cost.cpu_seconds))
    correlations = rank_correlations(results["voice"], results["Praat, the main voice measures"])
    print(
        "\nRank correlation with Praat:", ", ".join(f"{name} {value:.3f}" for name, value in correlations.items())
    )


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            compare(argument, Path(scratch))
