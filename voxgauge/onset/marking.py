"""Marking the onset of every trial. Times are from the start of the file."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from voxgauge.corpus.audio import MAX_LONG_SECONDS, Audio, read_audio
from voxgauge.corpus.records import Corpus, Failure, Interval, Utterance
from voxgauge.corpus.tables import column_key
from voxgauge.errors import InputError
from voxgauge.features.framing import cut
from voxgauge.jobs.spread import map_utterances
from voxgauge.onset.model import OnsetModel
from voxgauge.onset.response import Response, channel_of, find_response
from voxgauge.onset.trials import NO_AUDIO, Trial, Trials
from voxgauge.results import Cell

if TYPE_CHECKING:
    from voxgauge.model import Model

_COLUMNS = ("file", "onset_ms", "offset_ms", "confidence", "status")
_STIMULUS_COLUMNS = ("stimulus_ms", "rt_ms")
_WORD_COLUMNS = ("word_said", "word_score", "word_note")
# Audio around the window shows the room, and whether speech runs over its edges.
_CONTEXT_BEFORE, _CONTEXT_AFTER = 0.5, 1.5
_WORD_MARGIN = 0.15
_WORD_PASS_MARK = 0.65


@dataclass(frozen=True)
class Onset:
    trial: Trial
    columns: tuple[str, ...] = _COLUMNS
    status: str | None = None
    onset_ms: float | None = None
    offset_ms: float | None = None
    confidence: float | None = None
    word_score: float | None = None
    word_note: str | None = None
    utterance: Utterance = NO_AUDIO
    """The audio that was listened to."""
    seconds: float = 0.0
    channel: int | None = None

    @property
    def file(self) -> str:
        return self.trial.file

    @property
    def place(self) -> int | None:
        return self.trial.place

    @property
    def stimulus_ms(self) -> float | None:
        return None if self.trial.stimulus is None else round(1000 * self.trial.stimulus, 1)

    @property
    def rt_ms(self) -> float | None:
        return (
            None
            if self.onset_ms is None or self.stimulus_ms is None
            else round(self.onset_ms - self.stimulus_ms, 1)
        )

    @property
    def word_said(self) -> str | None:
        return None if self.word_score is None else "yes" if self.word_score >= _WORD_PASS_MARK else "no"

    def rows(self) -> Iterator[tuple[Cell, ...]]:
        yield *self.trial.cells, *(getattr(self, column) for column in self.columns)

    def tiers(self) -> dict[str, list[Interval]]:
        if self.utterance is NO_AUDIO:
            return {}
        if self.status == "no_response":
            return {"response": []}
        start = self.trial.utterance.start if self.onset_ms is None else self.onset_ms / 1000
        end = self.utterance.start + self.seconds if self.offset_ms is None else self.offset_ms / 1000
        return {"response": [Interval(start, min(end, self.trial.utterance.end or end), str(self.status))]}


def _added(trials: Trials, words: bool) -> tuple[str, ...]:
    return _COLUMNS + _STIMULUS_COLUMNS * trials.has_stimuli + _WORD_COLUMNS * words


def columns_of(trials: Trials, *, words: bool = False) -> list[str]:
    """The user's columns, then ours. One of theirs that has the name of one of ours is renamed."""
    added, theirs = _added(trials, words), []
    taken = {column_key(name) for name in (*added, "reviewed")}
    for name in trials.header:
        while column_key(name) in taken:
            name += "_input"
        taken.add(column_key(name))
        theirs.append(name)
    return [*theirs, *added]


def read_trial(utterance: Utterance) -> tuple[Utterance, Audio, float, float]:
    """Return the utterance widened by its context, that audio, and the window within it."""
    end = None if utterance.end is None else utterance.end + _CONTEXT_AFTER
    widened = replace(utterance, start=max(utterance.start - _CONTEXT_BEFORE, 0), end=end)
    if utterance.end is not None and utterance.end < utterance.start + 0.04:
        raise InputError("the trial ends as soon as its window starts.", "Check --window and the stimulus times.")
    audio = read_audio(widened, max_seconds=MAX_LONG_SECONDS, channels=True, overshoot=math.inf)
    last = min(audio.seconds, (utterance.end or math.inf) - widened.start)
    widened = replace(widened, end=end and widened.start + audio.seconds)
    return widened, audio, utterance.start - widened.start, last


def onset_of(trial: Trial, response: Response, origin: float = 0.0) -> Onset:
    onset, offset = (None if time is None else round(1000 * (origin + time), 1) for time in response[2:4])
    return Onset(
        trial, _COLUMNS, response.status, onset, offset, round(response.confidence, 3), channel=response.channel
    )


def _word_checker(model: "Model") -> Callable[[Onset, Audio, Response], Onset]:
    from voxgauge.alignment import GUESSED
    from voxgauge.pronunciation.scoring import Scorer

    scorer = Scorer(model)

    def check(onset: Onset, audio: Audio, response: Response) -> Onset:
        utterance = onset.trial.utterance
        if not utterance.text:
            return replace(onset, word_note="no word is expected")
        if not response.stretches:
            return replace(onset, word_score=0.0)
        # The onset belongs to the first attempt, so a single word is looked for there.
        last = response.stretches[-1 if " " in utterance.text.strip() else 0]
        said = cut(audio, max(response.stretches[0].start - _WORD_MARGIN, 0), last.end + _WORD_MARGIN)
        try:
            model.language.expected_words(utterance)
        except InputError as error:
            return replace(onset, word_note=error.cause)
        try:
            scores = scorer(utterance, said)
        except InputError:
            return replace(onset, word_score=0.0, word_note="too short for the word")
        guessed = any(GUESSED in (phone.note or "") for phone in scores.phones)
        return replace(onset, word_score=round(scores.mean, 3), word_note=GUESSED if guessed else None)

    return check


def mark_trials(
    trials: Trials,
    model: OnsetModel,
    *,
    channel: int | None = None,
    phone_model: "Model | None" = None,
    jobs: int = 0,
) -> Iterator[Onset | Failure]:
    """Yield an onset or a failure for every trial, in order. A table's row that fails yields both.

    With `phone_model`, each response is also compared with the word that was expected.
    """
    columns, check = _added(trials, phone_model is not None), phone_model and _word_checker(phone_model)
    by_name = {trial.utterance.name: trial for trial in trials.trials}

    def mark(utterance: Utterance) -> Onset:
        heard, audio, start, end = read_trial(utterance)
        response = find_response(audio, model, start, end, channel)
        onset = onset_of(by_name[utterance.name], response, heard.start)
        onset = replace(onset, columns=columns, utterance=heard, seconds=audio.seconds)
        return check(onset, channel_of(audio, response.channel), response) if check else onset

    outcomes = map_utterances(mark, Corpus(trials.corpus.utterances), jobs=jobs, label="Marking")
    for trial in trials.trials:
        outcome = trial.failure or Onset(trial, columns) if trial.utterance is NO_AUDIO else next(outcomes)
        yield outcome
        if isinstance(outcome, Failure) and trials.header:
            yield Onset(trial, columns, "failed")
