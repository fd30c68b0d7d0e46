"""Time DTW beside dtaidistance's C code on one thread, and recognition against 10,000 templates.

usage: words.py WORDS

WORDS is a folder with one sub-folder for each word. The templates are its recordings' own frames, repeated with a
little noise. It needs dtaidistance.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from dtaidistance import dtw_ndim
from timing import BIN, median_cost, print_header, print_row

import voxgauge
from voxgauge.search.dtw import Templates
from voxgauge.words.frames import viewed
from voxgauge.words.matching import NEIGHBOURS, REACH
from voxgauge.words.recognition import Recogniser

TEMPLATES = 10_000


def timed(function):
    function()
    started = time.process_time()
    return function(), time.process_time() - started


def main(source: str) -> None:
    corpus, random = voxgauge.load_corpus(source), np.random.default_rng(0)
    model = voxgauge.train_words(corpus).model
    series = [viewed(frames, "cepstra") for frames in model.frames[:: 1 + len(model.frames) // 300]]
    doubles, half = [x.astype(np.float64) for x in series], len(series) // 2
    block = (0, half), (half, len(series))

    def all_pairs():
        templates = Templates(series[half:])
        return np.ravel([templates.distances(query) for query in series[:half]])

    ours, our_seconds = timed(all_pairs)
    theirs, their_seconds = timed(
        lambda: dtw_ndim.distance_matrix_fast(
            doubles, block=block, compact=True, parallel=False, inner_dist="euclidean"
        )
    )
    print(f"{len(ours)} pairs of {np.mean([len(x) for x in series]):.0f} frames of 13 values")
    print(f"largest relative difference: {np.abs(ours / np.array(theirs) - 1).max():.1e}")
    print_header("DTW", "Pairs a second", "Ours is faster by")
    print_row("voxgauge", round(len(ours) / our_seconds), "")
    print_row("dtaidistance", round(len(ours) / their_seconds), their_seconds / our_seconds)

    queries, picks = model.frames[::20], random.choice([k for k in range(len(model.frames)) if k % 20], TEMPLATES)
    frames = [(model.frames[k] + random.normal(0, 0.01, model.frames[k].shape)).astype(np.float16) for k in picks]
    large = replace(model, frames=tuple(frames), labels=model.labels[picks], voices=model.voices[picks])
    templates, recogniser = Templates([viewed(x, "sounds") for x in frames]), Recogniser(large)
    settings = large.labels, len(large.words), NEIGHBOURS
    searches = {
        "every distance": lambda x: templates.distances(viewed(x, "sounds")),
        "nearest, with pruning": lambda x: templates.nearest(
            viewed(x, "sounds"), *settings, per_frame=True, reach=REACH
        ),
        "whole answer": recogniser.match,
    }
    print_header(f"Against {TEMPLATES:,} templates", "ms a word")
    for title, search in searches.items():
        print_row(title, 1000 * timed(lambda: list(map(search, queries)))[1] / len(queries))  # noqa: B023
    print_header("Command", "CPU s", "Wall s")
    with tempfile.TemporaryDirectory() as scratch:
        small, big, one = Path(scratch, "small"), Path(scratch, "big"), corpus.utterances[0].recording.source
        voxgauge.save_word_model(large, big)
        for title, call in {
            f"train on {len(model.frames)}": ["train", source, small],
            "recognize one": ["recognize", one, "--model", small],
            f"recognize {len(model.frames)}": ["recognize", source, "--model", small],
            f"recognize one, {TEMPLATES:,} templates": ["recognize", one, "--model", big],
        }.items():
            print_row(title, *median_cost([BIN / "voxgauge", "words", *call])[:2])


if __name__ == "__main__":
    main(*sys.argv[1:])
