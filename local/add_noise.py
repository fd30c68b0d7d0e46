"""Copy recordings into OUT with noise added, under the same names. KIND is white, car or babble.

Car noise is made: it falls by 6 dB an octave from 50 Hz. Babble is six other recordings of INPUT.

usage: add_noise.py INPUT KIND_AND_DECIBELS OUT    (as in: white_10)
"""

from pathlib import Path

import numpy as np

from voxgauge import Audio, Utterance, copy_corpus, load_corpus, read_audio, run_script


def main(source: Path, condition: Path, out: Path) -> None:
    corpus, (kind, decibels) = load_corpus(source, transcripts=False), condition.name.split("_")
    numbers = {utterance: number for number, utterance in enumerate(corpus.utterances)}

    def noisy(utterance: Utterance, audio: Audio) -> Audio:
        random, size = np.random.default_rng(numbers[utterance]), len(audio.samples)
        noise = random.standard_normal(size)
        if kind == "car":
            noise = np.fft.irfft(np.fft.rfft(noise) / (50 + np.fft.rfftfreq(size, 1 / audio.rate)), size)
        elif kind == "babble":
            others = (
                read_audio(corpus.utterances[k]).at(audio.rate) for k in random.integers(len(numbers), size=6)
            )
            noise = np.sum(
                [np.resize(np.roll(x, random.integers(len(x))), size) / x.std() for x in others], axis=0
            )
        mixed = audio.samples / audio.samples.std() + noise / noise.std() * 10 ** (-float(decibels) / 20)
        return Audio((0.9 * mixed / np.abs(mixed).max()).astype(np.float32), audio.rate)

    copy_corpus(corpus, out, noisy)


if __name__ == "__main__":
    run_script(main, __doc__)
