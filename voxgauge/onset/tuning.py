"""Fitting either method to a lab's own marks. Times are milliseconds from the start of the file."""

import functools
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Longs
from voxgauge.corpus.audio import Audio
from voxgauge.corpus.records import Corpus, Failure, Utterance, apart
from voxgauge.errors import InputError, UsageError
from voxgauge.features.framing import cut
from voxgauge.features.levels import HOP, RATE, band_levels
from voxgauge.features.multitaper import multitaper_features
from voxgauge.jobs.local import map_pieces
from voxgauge.jobs.spread import map_utterances
from voxgauge.onset.fitting import Example, lesson_of
from voxgauge.onset.marking import read_trial
from voxgauge.onset.marks import read_onsets
from voxgauge.onset.model import OnsetModel
from voxgauge.onset.published import PARTITIONS, capped_error, search_thresholds
from voxgauge.onset.response import channel_of, find_response
from voxgauge.onset.trial_columns import Headings
from voxgauge.onset.trial_tables import load_trials
from voxgauge.onset.trials import NO_AUDIO
from voxgauge.results import Cell
from voxgauge.training.descent import Lesson, descend
from voxgauge.training.folds import hold_out

log = logging.getLogger(__name__)

MIN_MARKS, MAX_MARKS = 20, 2000
_MIN_SPEAKERS = 5
_STEPS, _RATE, _TRIALS_PER_STEP = 200, 5e-4, 16
_AROUND_SECONDS = 1.0


class _Marked(NamedTuple):
    audio: Audio
    start: float
    end: float
    onset_ms: float
    """From the start of `audio`, as the window's seconds are."""
    speaker: str


class Tuned(NamedTuple):
    model: OnsetModel
    reference: Doubles
    """The marks of the trials that were held out; `before` and `after` are the two models' onsets for them."""
    before: Doubles
    after: Doubles
    failures: list[Failure]

    def rows(self, figures: Mapping[str, Callable[[Doubles, Doubles], float]]) -> Iterator[tuple[Cell, ...]]:
        for name, figure in figures.items():
            values = (figure(found, self.reference) for found in (self.before, self.after))
            yield name, len(self.reference), *(round(float(x), 3) if np.isfinite(x) else None for x in values)


def tune(
    marks: str | Path,
    model: OnsetModel,
    *,
    audio: str | Path | None = None,
    speaker: str | None = None,
    window_ms: tuple[float | None, float | None] | None = None,
    channel: int | None = None,
    partitions: int = PARTITIONS,
    jobs: int = 0,
) -> Tuned:
    """Fit on four fifths of the marks. Whole speakers are held out where five or more are known."""
    trials, failures = _load(Path(marks), model, audio, speaker, window_ms, channel, jobs)
    fitted, held_out = _split(trials, 0.2)
    if model.thresholds is None:
        inner, check = _split(fitted, 0.25)
        plain, learned = (
            capped_error(_errors(fit(model, inner, jobs), check, jobs)) for fit in (_shifted, _retimed)
        )
        tuned = (_retimed if learned < 0.95 * plain else _shifted)(model, fitted, jobs)
    else:
        measure = lambda trial: multitaper_features(cut(*trial[:3]).samples, trial.audio.rate)  # noqa: E731
        features = list(map_pieces(measure, fitted, jobs=jobs))
        onsets = np.array([trial.onset_ms - 1000 * trial.start for trial in fitted])
        thresholds = search_thresholds(features, onsets, partitions=partitions, jobs=jobs)
        tuned = _shifted(replace(model, thresholds=thresholds, shift_ms=0.0), fitted, jobs)
    tuned = replace(tuned, settings=model.settings | {"tuned_on_trials": len(fitted)})
    reference = np.array([trial.onset_ms for trial in held_out])
    before, after = (reference + _errors(candidate, held_out, jobs) for candidate in (model, tuned))
    return Tuned(tuned, reference, before, after, failures)


def _load(
    path: Path,
    model: OnsetModel,
    audio: str | Path | None,
    speaker: str | None,
    window_ms: tuple[float | None, float | None] | None,
    channel: int | None,
    jobs: int,
) -> tuple[list[_Marked], list[Failure]]:
    marks = read_onsets(path, speaker=speaker)
    headings = Headings("file", "stimulus_ms" if any(mark.stimulus_ms is not None for mark in marks) else None)
    trials = load_trials(audio or path.parent, table=path, headings=headings, window_ms=window_ms)
    usable = [pair for pair in zip(trials.trials, marks, strict=True) if not pair[1].is_unchecked]
    usable = [(trial, mark) for trial, mark in usable if mark.onset_ms is not None]
    if len(usable) > MAX_MARKS:
        log.info("Using an even sample of %d of the %d marks.", MAX_MARKS, len(usable))
        usable = [usable[index] for index in np.linspace(0, len(usable) - 1, MAX_MARKS).astype(int)]
    mark_of = {trial.utterance: mark for trial, mark in usable if trial.utterance is not NO_AUDIO}

    def read(utterance: Utterance) -> _Marked:
        heard, sound, start, end = read_trial(utterance)
        onset = (mark_of[utterance].onset_ms or 0) - 1000 * heard.start
        if not 1000 * start <= onset < 1000 * end:
            raise InputError("the mark lies outside the trial.", "onset_ms counts from the start of the file.")
        sound = channel_of(sound, find_response(sound, model, start, end, channel).channel)
        return _Marked(Audio(sound.samples, sound.rate), start, end, onset, mark_of[utterance].speaker)

    corpus = Corpus(tuple(mark_of), tuple(trial.failure for trial, _ in usable if trial.failure))
    marked, failures = apart(map_utterances(read, corpus, jobs=jobs, label="Reading"))
    if len(marked) < MIN_MARKS:
        cause = f"{path} has {len(marked)} usable marks, and tuning needs {MIN_MARKS}."
        advice = "Mark more trials. In a table from the review page, only those that you checked count."
        raise UsageError(cause, f"Is --audio needed? The first failure: {failures[0]}" if failures else advice)
    return marked, failures


def _split(trials: list[_Marked], share: float) -> tuple[list[_Marked], list[_Marked]]:
    speakers = [trial.speaker for trial in trials]
    by_speaker = len(set(speakers)) >= _MIN_SPEAKERS and all(speakers)
    return hold_out(trials, speakers if by_speaker else range(len(trials)), share)


def _errors(model: OnsetModel, trials: Sequence[_Marked], jobs: int) -> Doubles:
    responses = map_pieces(
        lambda trial: find_response(trial.audio, model, trial.start, trial.end), trials, jobs=jobs
    )
    return 1000 * np.array([response.onset for response in responses], float) - [
        trial.onset_ms for trial in trials
    ]


def _shifted(model: OnsetModel, trials: Sequence[_Marked], jobs: int) -> OnsetModel:
    """Raters differ from each other most by a constant."""
    errors = _errors(model, trials, jobs)
    shift = min([0.0, *(-errors[~np.isnan(errors)]).round(1).tolist()], key=lambda ms: capped_error(errors + ms))
    return replace(model, shift_ms=round(model.shift_ms + shift, 1))


def _retimed(model: OnsetModel, trials: Sequence[_Marked], jobs: int) -> OnsetModel:
    """Go on training a copy of the detector, briefly, so that it learns where this lab puts each kind of sound."""
    model, random = _shifted(model, trials, jobs), np.random.default_rng(0)
    reach = int(_AROUND_SECONDS * RATE)

    @functools.cache
    def around(index: int) -> tuple[np.ndarray, float]:
        onset = (trials[index].onset_ms - model.shift_ms) * RATE / 1000
        first = max(int(onset) - reach, 0)
        return trials[index].audio.at(RATE)[first : first + 2 * reach].copy(), onset - first

    def lessons() -> Iterator[list[Lesson]]:
        while True:
            group = []
            picks: Longs = random.integers(len(trials), size=_TRIALS_PER_STEP)
            for samples, onset in map(around, picks.tolist()):
                skip = random.integers(HOP)
                example = Example(band_levels(samples[skip:]), [(onset - skip, np.inf)])
                group.append(lesson_of([example], speech_weight=0))
            yield group

    timing = descend(model.timing or model.detector, lessons(), steps=_STEPS, rate=_RATE, jobs=1)
    return replace(model, timing=timing)
