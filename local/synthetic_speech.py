"""Make real and synthetic excerpts of a corpus's sentences, as OUT/train and OUT/test, each with labels.tsv.

Training has two thirds of the speakers, two Piper voices and a Griffin-Lim vocoder. The test has the other
speakers and their sentences, the same vocoder, a third voice and a pulse vocoder. Every excerpt has the same
length, rate, level and codec. The corpus is taken to be Opus already, so what is made here is coded twice.

It needs the neural extra and piper-tts, and downloads the voices.

usage: synthetic_speech.py INPUT OUT
"""

import functools
import io
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import soundfile
import torch

from voxgauge import (
    Audio,
    Outputs,
    UsageError,
    Utterance,
    find_pitch,
    load_corpus,
    read_audio,
    run_script,
    spread,
    write_table,
)

RATE, SECONDS, WORDS = 16000, 2.5, 14
VOICES = {"ljspeech": "en_US-ljspeech-medium", "john": "en_US-john-medium", "cori": "en_GB-cori-high"}
COUNTS = {
    "train": {"real": 220, "griffin-lim": 110, "ljspeech": 55, "john": 55},
    "test": {"real": 120, "griffin-lim": 40, "pulse": 60, "cori": 60},
}
SIZE, HOP = 1024, 160


def spectra(samples: np.ndarray | torch.Tensor, window: int) -> torch.Tensor:
    return torch.stft(
        torch.as_tensor(samples).float(), SIZE, HOP, window, torch.hann_window(window), return_complex=True
    )


def waveform(frames: torch.Tensor, window: int, length: int) -> torch.Tensor:
    return torch.istft(frames, SIZE, HOP, window, torch.hann_window(window), length=length)


def griffin_lim(samples: np.ndarray) -> np.ndarray:
    """From 80 mel bands, with the phase found by 32 rounds."""
    mels = torch.linspace(0, RATE / 2 / 700, SIZE // 2 + 1).log1p()
    bands = (1 - (mels * 79 / mels[-1] - torch.arange(80)[:, None]).abs()).relu()
    sizes = (bands.pinverse() @ (bands @ spectra(samples, SIZE).abs())).relu()
    made = torch.as_tensor(np.random.default_rng(0).standard_normal(len(samples)))
    for _ in range(32):
        made = waveform(sizes * spectra(made, SIZE).sgn(), SIZE, len(samples))
    return made.numpy()


def pulse(samples: np.ndarray) -> np.ndarray:
    """Pulses at the speaker's pitch, or noise, through the minimum-phase envelope of 30 cepstra."""
    f0 = np.pad(find_pitch(samples, RATE).f0, (0, 2), "edge")[np.arange(len(samples)) // HOP]
    pulses = np.diff(np.floor(np.cumsum(f0 / RATE)), prepend=0) * np.sqrt(RATE / np.maximum(f0, 1))
    source = pulses + np.where(f0 > 0, 0.1, 1) * np.random.default_rng(0).standard_normal(len(samples))
    cepstra = torch.fft.irfft((spectra(samples, 400).abs() + 1e-6).log(), dim=0)[:30]
    cepstra[1:] *= 2
    return waveform(spectra(source, 400) * torch.fft.rfft(cepstra, SIZE, dim=0).exp(), 400, len(samples)).numpy()


VOCODERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {"griffin-lim": griffin_lim, "pulse": pulse}


@functools.cache
def voice(name: str) -> Any:
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    locale, _, quality = VOICES[name].split("-")
    path = f"en/{locale}/{name}/{quality}/{VOICES[name]}.onnx"
    model, settings = (hf_hub_download("rhasspy/piper-voices", path + suffix) for suffix in ("", ".json"))
    return PiperVoice.load(model, settings)


def coded(samples: np.ndarray) -> bytes:
    """As Opus, at about 20 kbit/s."""
    level = 0.05 * samples / samples.std()
    soundfile.write(
        file := io.BytesIO(), level.clip(-1, 1), RATE, format="OGG", subtype="OPUS", compression_level=0.94
    )
    return file.getvalue()


def excerpt(kind: str, utterance: Utterance) -> bytes | None:
    """Return None if it is too short. A real sentence has silence around it, so the middle of each is taken."""
    if kind in VOICES:
        chunks = list(voice(kind).synthesize(" ".join(str(utterance.text).lower().split()[:WORDS]) + "."))
        samples = Audio(np.concatenate([x.audio_float_array for x in chunks]), chunks[0].sample_rate).at(RATE)
    else:
        samples = read_audio(utterance).at(RATE)[: 2 * round(SECONDS * RATE)]
        samples = VOCODERS[kind](samples) if kind in VOCODERS else samples
    if kind != "real":
        samples = soundfile.read(io.BytesIO(coded(samples)))[0]
    first = (len(samples) - round(SECONDS * RATE)) // 2
    return coded(samples[first : first + round(SECONDS * RATE)]) if first >= 0 else None


def main(source: Path, out: Path) -> None:
    if not find_spec("piper"):
        raise UsageError("the synthetic voices need Piper.", "pip install piper-tts")
    onnxruntime.set_seed(0)
    torch.set_num_threads(1)
    utterances = [own for own in load_corpus(source).utterances if len(str(own.text).split()) >= WORDS]
    tested = sorted({str(own.speaker) for own in utterances})[::3]
    for part, counts in COUNTS.items():
        (out / part).mkdir(parents=True, exist_ok=True)
        pool, rows = [own for own in utterances if (own.speaker in tested) == (part == "test")], []
        for number, (kind, count) in enumerate(counts.items()):
            chosen = [pool[k] for k in np.random.default_rng(number).permutation(len(pool))[:count]]
            # Piper uses every core by itself.
            made = spread(functools.partial(excerpt, kind), chosen, jobs=1 if kind in VOICES else 0)
            for own, content in zip(chosen, made):
                if content:
                    (out / part / (file := f"{kind}-{own.name}.opus")).write_bytes(content)
                    rows.append(
                        (
                            file,
                            kind if kind in VOICES else own.speaker,
                            "real" if kind == "real" else "synthetic",
                            kind,
                        )
                    )
        write_table(("file", "speaker", "label", "synthesiser"), rows, Outputs([out / part / "labels.tsv"]))


if __name__ == "__main__":
    run_script(main, __doc__)
