"""Adapt a phone model to each speaker of TRAIN by each kind of MAP, and count the word errors on theirs in TEST.

It does so on the recordings as they are, and on copies in OUT/distorted that stand in for dysarthric speech: slow,
deep, trembling, muffled and breathy. The figures go to OUT/adaptation.md.

usage: adapt_to_each_voice.py TRAIN TEST OUT
"""

import itertools
import logging
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
import soxr

from voxgauge import (
    Corpus,
    Failure,
    Outputs,
    Recording,
    Utterance,
    adapt_to_speaker,
    load_corpus,
    load_model,
    read_audio,
    recognize_words,
    run_script,
    with_interval,
    write_table,
)

METHODS, SIZES = ("si-map", "sdb-map", "bi-map"), (1, 3, 10)


def distorted(utterance: Utterance, folder: Path, random: np.random.Generator) -> Utterance:
    audio = read_audio(utterance)
    slow = soxr.resample(audio.samples, audio.rate * random.uniform(0.74, 0.82), audio.rate)
    frequencies, times = np.fft.rfftfreq(len(slow), 1 / audio.rate), np.arange(len(slow)) / audio.rate
    sound = np.fft.irfft(np.fft.rfft(slow) / (1 + (frequencies / 1500) ** 4), len(slow))
    sound *= 1 + 0.5 * np.sin(2 * np.pi * random.uniform(4, 7) * times + random.uniform(0, 7))
    envelope = np.convolve(np.abs(sound), np.hanning(audio.rate // 25) / (audio.rate // 50), "same")
    sound += 0.08 * envelope[: len(sound)] * random.standard_normal(len(sound))
    soundfile.write(path := folder / f"{utterance.name}.wav", 0.5 * sound / np.abs(sound).max(), audio.rate)
    return replace(utterance, recording=Recording(utterance.name, str(path)), start=0, end=None)


def first_of_each_word(utterances: list[Utterance], count: int) -> Corpus:
    groups = itertools.groupby(sorted(utterances, key=lambda u: (u.text, u.name)), key=lambda u: u.text)
    return Corpus(tuple(u for _, group in groups for u in itertools.islice(group, count)))


def main(train: Path, test: Path, out: Path) -> None:
    logging.disable(logging.INFO)
    (folder := out / "distorted").mkdir(parents=True, exist_ok=True)
    plain, random = [load_corpus(path).utterances for path in (train, test)], np.random.default_rng(0)
    conditions = {"as recorded": plain, "distorted": [[distorted(u, folder, random) for u in x] for x in plain]}
    model, words = load_model("english-gmm"), sorted({str(u.text) for u in plain[0]})
    errors = defaultdict(list)
    for (speech, parts), speaker in itertools.product(conditions.items(), sorted({u.speaker for u in plain[1]})):
        examples, tests = ([u for u in part if u.speaker == speaker] for part in parts)
        models = {("none", 0): model, ("none, the bundled network", 0): load_model()}
        for method, size in itertools.product(METHODS, SIZES):
            models[method, size] = adapt_to_speaker(first_of_each_word(examples, size), model, method=method).model
        for key, own in models.items():
            for utterance, found in zip(tests, recognize_words(Corpus(tuple(tests)), own, words=words)):
                answers = (None, None) if isinstance(found, Failure) else (found.closest, found.word)
                errors[speech, *key].append((speaker, *(answer != utterance.text for answer in answers)))
    rows = []
    for titles, trials in errors.items():
        speakers, wrong, counting_unknown = map(np.array, zip(*trials))
        figure = with_interval(lambda i: wrong[i].mean(), speakers.tolist())  # noqa: B023
        rows.append((*titles, len(trials), *figure, round(float(counting_unknown.mean()), 4)))
    columns = "speech", "adaptation", "examples", "trials", "word_error", "low", "high", "with_unknown"
    write_table(columns, rows, Outputs([out / "adaptation.md"]))


if __name__ == "__main__":
    run_script(main, __doc__)
