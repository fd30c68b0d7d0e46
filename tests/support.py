"""Paths and small tools that the tests share."""

import csv
import io
import itertools
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

ROOT = Path(__file__).resolve().parents[1]
DEMO = ROOT / "demo/recordings"
TINY = ROOT / "recipes/tiny/corpus/sentences.tsv"
SHARED = ROOT.parent / "shared/data"
SENTENCE = "the rabbit is red"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the corpora are not beside the checkout")


def demo_samples(name="rabbit"):
    return soundfile.read(DEMO / f"{name}.flac", dtype="float32")[0]


def record(path, samples=None, rate=16000, text=SENTENCE, **options):
    """Write a recording, by default the demo's correct sentence, with its transcript beside it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, demo_samples() if samples is None else samples, rate, **options)
    if text is not None:
        path.with_suffix(".txt").write_text(text, encoding="utf-8")
    return path


def encode(path, samples, rate, container, codec, options=None):
    with av.open(str(path), "w", format=container, options=options or {}) as file:
        stream = file.add_stream(codec, rate=rate, layout="mono")
        stream.bit_rate = 64000
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), format="fltp", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def parse_table(text, separator="\t"):
    return list(csv.DictReader(io.StringIO(text), delimiter=separator))


def read_rows(path):
    return parse_table(path.read_text(encoding="utf-8"), "," if path.suffix == ".csv" else "\t")


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return parse_table(self.out)


def all_segmentations(grammar, topology, log_likelihoods):
    """Enumerate every path by its definition. Yield its probability and its (unit, start, end) segments."""
    frames, length = len(log_likelihoods), topology.states_per_phone
    links = list(zip(grammar.sources, grammar.targets, grammar.weights))

    def segment_probability(unit, start, end):
        states, stay = topology.states[grammar.phones[unit]], topology.stay_probabilities[grammar.phones[unit]]
        total = 0.0
        for cuts in itertools.combinations(range(start + 1, end), length - 1):
            edges, value = [start, *cuts, end], 1.0
            for k in range(length):
                emitted = np.exp(log_likelihoods[edges[k] : edges[k + 1], states[k]].sum(dtype=float))
                value *= emitted * float(stay[k]) ** (edges[k + 1] - edges[k] - 1) * (1 - float(stay[k]))
            total += value
        return total

    def extend(unit, start, probability, segments):
        for end in range(start + length, frames + 1):
            value, path = probability * segment_probability(unit, start, end), [*segments, (unit, start, end)]
            if end == frames:
                yield value * np.exp(float(grammar.final[unit])), path
            for source, target, weight in links:
                if source == unit:
                    yield from extend(target, end, value * np.exp(float(weight)), path)

    for unit, weight in enumerate(grammar.initial):
        if weight > -np.inf:
            yield from extend(unit, 0, np.exp(float(weight)), [])
