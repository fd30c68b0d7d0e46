"""Synthesise the demo's recordings and the tiny recipe's corpus. No person spoke any of them.

usage: pip install piper-tts huggingface_hub soundfile soxr && python demo/make_recordings.py
"""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

ROOT = Path(__file__).resolve().parents[1]
RATE = 16000
VOICES = {"ljspeech": "en_US-ljspeech-medium", "john": "en_US-john-medium", "cori": "en_GB-cori-high"}

# The file, its voice, what should be said, and what the voice says.
DEMO = [
    ("rabbit", "ljspeech", "The rabbit is red.", "The rabbit is red."),
    ("wabbit", "ljspeech", "The rabbit is red.", "The wabbit is wed."),
    ("tat", "john", "The cat sat on the key.", "The tat sat on the tea."),
    ("poon", "john", "I need a spoon.", "I need a poon."),
    ("sheep", "ljspeech", "Sheep.", "Sheep."),
    ("seep", "ljspeech", "Sheep.", "Seep."),
]
TINY = """
The yellow boat drifted past the bridge. | She chose a jar of peach jam. | Five boys ran down the hill.
My mother washed the big blue dish. | Put the book on the wooden shelf. | They measured the width of the garage.
A noisy crowd waited outside. | Thank you for the birthday gift. | The children were singing a long song.
He caught a fish in the cold river. | Zebras graze on the open plain. | The judge enjoyed his usual lunch.
We found a coin under the couch. | Your voice sounds very young. | Both of them took a warm bath.
The girl pushed the heavy door. | Each morning I feed the chickens. | How many toys are in the box?
That was a good year for apples. | The king showed us his treasure. | Please bring three clean spoons.
Our dog jumps over the garden gate. | It is a pleasure to meet you. | The teacher wrote with white chalk.
Nothing grows in this dry soil. | Look at the moon above the house. | George bought a large orange.
The wind shook the thin branches. | I would like some hot soup. | Her brother plays the violin.
""".replace("\n", "|").split("|")


def load(voice: str) -> PiperVoice:
    locale, name, quality = VOICES[voice].split("-")
    path = f"en/{locale}/{name}/{quality}/{VOICES[voice]}.onnx"
    return PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", path + suffix) for suffix in ("", ".json")))


def speak(voice: PiperVoice, text: str, path: Path, **options: float) -> None:
    chunks = list(voice.synthesize(text, SynthesisConfig(length_scale=1.1, noise_scale=0.5, noise_w_scale=0.5)))
    speech = soxr.resample(np.concatenate([c.audio_float_array for c in chunks]), chunks[0].sample_rate, RATE)
    samples = np.pad(0.5 * speech, RATE // 4)
    path.parent.mkdir(parents=True, exist_ok=True)
    samples += 3e-4 * np.random.default_rng(0).standard_normal(len(samples))
    soundfile.write(path, samples, RATE, **options)


def main() -> None:
    voices = {name: load(name) for name in VOICES}
    for name, voice, expected, said in DEMO:
        speak(voices[voice], said, ROOT / f"demo/recordings/{name}.flac")
        (ROOT / f"demo/recordings/{name}.txt").write_text(expected + "\n")
    corpus, rows = ROOT / "recipes/tiny/corpus", ["file\tspeaker\ttext\n"]
    for voice in voices:
        for index, text in enumerate(filter(None, map(str.strip, TINY))):
            path = corpus / f"{voice}_{index:02}.opus"
            speak(voices[voice], text, path, format="OGG", subtype="OPUS", compression_level=0.94)
            rows.append(f"{path.name}\t{voice}\t{text}\n")
    (corpus / "sentences.tsv").write_text("".join(rows))


if __name__ == "__main__":
    main()
