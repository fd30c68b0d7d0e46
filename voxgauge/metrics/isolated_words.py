"""How well words are recognised from examples, always on recordings that the model has not heard."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.corpus.augmentation import seeded_by
from voxgauge.corpus.listing import label_key
from voxgauge.corpus.preparation import speakers_of
from voxgauge.corpus.records import Corpus, Failure
from voxgauge.errors import UsageError
from voxgauge.features.mfcc import Mfcc
from voxgauge.jobs.local import map_pieces
from voxgauge.jobs.progress import with_progress
from voxgauge.metrics.bootstrap import with_interval
from voxgauge.results import Cell
from voxgauge.training.folds import Split, folds_by_owner
from voxgauge.words.examples import Example, hear_examples
from voxgauge.words.matching import CANDIDATES
from voxgauge.words.model import UNKNOWN
from voxgauge.words.recognition import Recogniser
from voxgauge.words.training import bundled_listener, model_of

COLUMNS = ("method", "examples", "figure", "trials", "value", "low", "high", "majority_class")
_SIZES, _MOST_FOLDS = (1, 2, 3, 5, 10, 20), 6
_CALIBRATION_BINS = 10


class Trial(NamedTuple):
    speaker: str
    truth: str
    word: str
    confidence: float
    closest: str
    is_taught: bool


class Evaluation(NamedTuple):
    trials: dict[tuple[str, int | None], list[Trial]]
    """By method, and by the examples of each word or None for all."""
    half_taught: list[Trial]
    failures: list[Failure]


def evaluate_words(
    corpus: Corpus,
    test: Corpus | None = None,
    *,
    same_speaker: bool = False,
    filterbank: Mfcc | None = None,
    jobs: int = 0,
) -> Evaluation:
    """Test on `test`; or on each speaker, from their own other recordings or from the other speakers'."""
    if test is None and not same_speaker and any(u.speaker is None for u in corpus.utterances):
        advice = (
            "Give speakers, as in --pattern '{text}/{speaker}_*'. If one person says it all, add --same-speaker."
        )
        raise UsageError("who spoke is not known, so speakers cannot be held out.", advice)
    listener = bundled_listener(filterbank)
    examples, failures = hear_examples(corpus, listener, jobs)
    examples.sort(key=lambda example: seeded_by(example.utterance.name).random())
    if test is not None:
        tests, more = hear_examples(test, listener, jobs)
        splits, failures = [(examples, tests)], failures + more
    elif same_speaker:
        splits = list(_own_splits(examples))
    else:
        splits = folds_by_owner(
            examples, [x.utterance.speaker for x in examples], speakers_of(corpus), _MOST_FOLDS
        )
    if not (splits := [split for split in splits if all(split)]):
        advice = "Give two or more speakers, or with --same-speaker two or more recordings of each word."
        raise UsageError("there are too few recordings to hold any out.", advice)
    most = max(max(Counter(label_key(x.word) for x in train).values()) for train, _ in splits)
    words = sorted({label_key(example.word) for example in examples})
    halves = [set(words[::2]), set(words[1::2])] if len(words) > 3 else []

    def run(task: tuple[str, int | None, set[str], Split[Example]]) -> list[Trial]:
        method, size, taught, (train, tests) = task
        seen, kept = Counter[str](), []
        for example in train:
            seen[key := label_key(example.word)] += 1
            kept += [example] * (key in taught and seen[key] <= (size or len(train)))
        if not kept:
            return []
        recogniser, known = Recogniser(model_of(kept, listener, method, jobs=1)[0]), taught & set(seen)
        answers = ((x, recogniser.match(x.frames)) for x in tests)
        return [
            Trial(
                x.utterance.speaker or "",
                label_key(x.word),
                label_key(word),
                chance,
                label_key(closest),
                label_key(x.word) in known,
            )
            for x, (word, chance, closest) in answers
        ]

    sizes = [*(size for size in _SIZES if size < most), None]
    tasks = [(method, size, set(words), split) for method in CANDIDATES for size in sizes for split in splits]
    tasks += [("auto", None, half, split) for half in halves for split in splits]
    found, half_taught = defaultdict[tuple[str, int | None], list[Trial]](list), list[Trial]()
    for (method, size, taught, _), trials in zip(
        tasks, with_progress(map_pieces(run, tasks, jobs=jobs), len(tasks), "Testing")
    ):
        (found[method, size] if len(taught) == len(words) else half_taught).extend(trials)
    return Evaluation(dict(found), half_taught, failures)


def _own_splits(examples: list[Example]) -> Iterator[Split[Example]]:
    """Half of a speaker's recordings of each word are tested, and then the other half."""
    halves = defaultdict[str | None, Split[Example]](lambda: ([], []))
    seen = Counter[tuple[str | None, str]]()
    for example in examples:
        seen[key := (example.utterance.speaker, label_key(example.word))] += 1
        halves[key[0]][seen[key] % 2].append(example)
    for one, other in halves.values():
        yield from ((one, other), (other, one))


def figure_rows(evaluation: Evaluation) -> Iterator[tuple[Cell, ...]]:
    """`accuracy` counts `unknown` as wrong, and `closest is right` sets the threshold aside."""

    def share(trials: Sequence[Trial], hits: Sequence[bool]) -> tuple[Cell, ...]:
        values = np.array(hits)
        return len(trials), *with_interval(lambda i: values[i].mean(), [trial.speaker for trial in trials])

    for (method, size), trials in evaluation.trials.items():
        majority = round(max(Counter(trial.truth for trial in trials).values()) / len(trials), 3)
        yield method, size or "all", "accuracy", *share(trials, [x.word == x.truth for x in trials]), majority
        if size is None:
            yield (
                method,
                "all",
                "closest is right",
                *share(trials, [x.closest == x.truth for x in trials]),
                majority,
            )
    for title, side in ("taught words rejected", True), ("untaught words rejected", False):
        if own := [trial for trial in evaluation.half_taught if trial.is_taught == side]:
            yield "auto", "half the words", title, *share(own, [x.word == UNKNOWN for x in own]), None
    if trials := evaluation.half_taught:
        chances, right = np.array([(x.confidence, x.closest == x.truth) for x in trials]).T
        weights = np.where([x.is_taught for x in trials], 1, 0.25)  # the share that confidences assume
        bins = np.minimum(chances * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)

        def error(i: np.ndarray) -> float:
            return float(np.abs(np.bincount(bins[i], (weights * (chances - right))[i])).sum() / weights[i].sum())

        yield (
            "auto",
            "half the words",
            "calibration error",
            len(trials),
            *with_interval(error, [x.speaker for x in trials]),
            None,
        )
