"""Scores and verdicts for every expected phone of a recording."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from voxgauge.alignment import GUESSED
from voxgauge.arrays import Doubles
from voxgauge.corpus.audio import Audio, read_audio
from voxgauge.corpus.records import Corpus, Failure, Interval, Utterance
from voxgauge.jobs.local import map_utterances
from voxgauge.model import Model
from voxgauge.observation import observe_audio, repetitions
from voxgauge.pronunciation.doubts import MISMATCH, NO_SPEECH, recording_doubts
from voxgauge.pronunciation.evidence import Evidence, Listener
from voxgauge.pronunciation.mapping import scores_of
from voxgauge.results import Cell, frame_times

Verdict = Literal["correct", "substituted", "distorted", "deleted"]

PASS_MARK = 0.5
_MISMATCH_MEAN = 0.35
_SUBSTITUTE_SHARE = 0.3
_INSERTION_DOUBT = 1e-3


class PhoneScore(NamedTuple):
    word_index: int
    word: str
    phone_index: int
    phone: str
    start: float
    end: float
    score: float
    verdict: Verdict
    heard: str | None
    inserted: str | None
    note: str | None
    posterior: float
    gop: float


COLUMNS = ("utt", *PhoneScore._fields, "speaker", "session")


@dataclass(frozen=True)
class Scores:
    utterance: Utterance
    seconds: float
    phones: tuple[PhoneScore, ...]
    doubts: tuple[str, ...]
    """Reasons to distrust the recording as a whole. Each phone's note repeats them."""

    @property
    def mean(self) -> float:
        return sum(phone.score for phone in self.phones) / len(self.phones)

    @property
    def words(self) -> list[list[PhoneScore]]:
        return [list(phones) for _, phones in itertools.groupby(self.phones, key=lambda phone: phone.word_index)]

    def rows(self) -> Iterator[tuple[Cell, ...]]:
        said = self.utterance
        return ((said.name, *phone, said.speaker, said.session) for phone in self.phones)

    def tiers(self) -> dict[str, list[Interval]]:
        return {
            "words": [Interval(word[0].start, word[-1].end, word[0].word) for word in self.words],
            "phones": [Interval(p.start, p.end, p.phone) for p in self.phones],
            "scores": [Interval(p.start, p.end, f"{p.score:.2f}") for p in self.phones],
            "errors": [
                Interval(p.start, p.end, f"heard {p.heard}" if p.heard else p.verdict)
                for p in self.phones
                if p.verdict != "correct"
            ],
        }


class Scorer:
    """Scores recordings with one model. Threads may share it."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._listeners = {band: Listener(band) for band in model.bands}

    def __call__(self, utterance: Utterance, audio: Audio | None = None) -> Scores:
        audio = audio or read_audio(utterance)
        band, frames, seconds = observe_audio(audio, self._model, utterance.text)
        words, labels = self._model.language.expected_words(utterance), self._model.language.phones
        listener = self._listeners[band]
        evidence = listener.weigh(listener.hear(frames), words)
        # An error that a drill repeats is no sign that the whole transcript is wrong, so each go is scored alone.
        goes = evidence.split(words_each=max(len(words) // repetitions(utterance.text), 1))
        scores = np.concatenate([scores_of(go, band.scorer) for go in goes])

        doubts = recording_doubts(audio, band, self._model)
        if NO_SPEECH in doubts:
            scores = np.zeros(len(scores))
        elif scores.mean() < _MISMATCH_MEAN:
            doubts.append(MISMATCH)
        judged = _verdicts(evidence, scores.round(4))
        if NO_SPEECH in doubts:
            judged = [("deleted", 0)] * len(scores)
        inserted = _insertions(evidence, judged)

        shift = band.emissions.front_end.frame_shift
        starts, ends = (
            frame_times(edge.tolist(), shift, utterance, seconds) for edge in (evidence.starts, evidence.ends)
        )
        figures = np.array([scores, evidence.posteriors, evidence.gop]).round(4).T.tolist()
        word_indexes, expected = evidence.word_indexes.tolist(), evidence.phones.tolist()
        phones: list[PhoneScore] = []
        for k, (index, (verdict, heard), (score, posterior, gop)) in enumerate(zip(word_indexes, judged, figures)):
            notes = doubts + [GUESSED] * words[index].guessed
            if k == len(scores) - 1 and inserted[-1]:
                notes.append(f"followed by an extra {labels[inserted[-1]]}")
            phones.append(
                PhoneScore(
                    word_index=index,
                    word=words[index].label,
                    phone_index=phones[-1].phone_index + 1 if k and word_indexes[k - 1] == index else 0,
                    phone=labels[expected[k]],
                    start=starts[k],
                    end=ends[k],
                    score=score,
                    verdict=verdict,
                    heard=labels[heard] if heard else None,
                    inserted=labels[inserted[k]] if inserted[k] else None,
                    note="; ".join(notes) or None,
                    posterior=posterior,
                    gop=gop,
                )
            )
        return Scores(utterance, seconds, tuple(phones), tuple(doubts))


def _verdicts(evidence: Evidence, scores: Doubles) -> list[tuple[Verdict, int]]:
    """Return each phone's verdict and the phone that was heard, or 0."""
    verdicts: list[tuple[Verdict, int]] = [("correct", phone) for phone in evidence.phones.tolist()]
    for k in np.flatnonzero(scores < PASS_MARK):
        best = int(evidence.rivals[k].argmax())
        if best == evidence.phones[k] or evidence.rivals[k, best] < _SUBSTITUTE_SHARE:
            verdicts[k] = "distorted", 0
        else:
            verdicts[k] = "substituted" if best else "deleted", best
    return verdicts


def _insertions(evidence: Evidence, verdicts: list[tuple[Verdict, int]]) -> list[int]:
    """Return the extra phone, or 0, before each expected phone and after the last."""
    extra = np.where(evidence.insertions[:, 0] < _INSERTION_DOUBT, evidence.insertions.argmax(axis=1), 0).tolist()
    # Beside a wrong phone, what was said instead would be counted a second time.
    settled = [True, *(verdict == "correct" for verdict, _ in verdicts), True]
    return [phone if before and after else 0 for phone, before, after in zip(extra, settled, settled[1:])]


def score_corpus(corpus: Corpus, model: Model, *, jobs: int = 0) -> Iterator[Scores | Failure]:
    """Yield scores or a failure for every input."""
    return map_utterances(Scorer(model), corpus, jobs=jobs, label="Scoring")
