"""Scores and verdicts for every expected phone of a recording."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from voxgauge.alignment import GUESSED, STRICT_SECONDS
from voxgauge.arrays import Doubles
from voxgauge.corpus.audio import MAX_LONG_SECONDS, MAX_SECONDS, Audio, read_audio
from voxgauge.corpus.language import ExpectedWord
from voxgauge.corpus.records import Corpus, Failure, Interval, Utterance
from voxgauge.errors import InputError, UsageError
from voxgauge.jobs.spread import map_utterances
from voxgauge.model import Band, Model, load_model
from voxgauge.observation import Observation, observe_audio, repetitions
from voxgauge.pronunciation.attempts import Choice, settle
from voxgauge.pronunciation.doubts import MISMATCH, NARROW, NO_SPEECH, recording_doubts
from voxgauge.pronunciation.evidence import Evidence, Hearing, Listener
from voxgauge.pronunciation.grades import Grades
from voxgauge.pronunciation.mapping import scores_and_grades
from voxgauge.pronunciation.records import PASS_MARK, PhoneScore, Scores, Verdict
from voxgauge.results import frame_times
from voxgauge.search.grammars import Liberties
from voxgauge.search.landmarks import sharpened_reading
from voxgauge.search.passages import fits_one_search, not_found, passages
from voxgauge.search.reading import speech_in

_MISMATCH_MEAN = 0.35
_SUBSTITUTE_SHARE = 0.3
_DELETION_PRIOR = 0.4
"""Beside any one substitute's. The neighbours can hide a short sound, which flatters deletion."""
_ITEM_PAUSE_FRAMES = 25
"""A line is scored by itself after a pause like this. Without one, the text was only wrapped."""
_INSERTION_DOUBT = 1e-3


class Scorer:
    """Scores recordings with one model. Threads may share it."""

    def __init__(self, model: Model, attempt: Choice | None = None) -> None:
        if attempt not in (None, "first", "last"):
            raise UsageError(f"'{attempt}' is not an attempt.", "Choose first or last.")
        if any("words" in band.settings for band in model.bands):
            cause = "this model has learned a speaker's words as they say them, so it would pass their errors."
            raise UsageError(cause, "To score pronunciation, adapt with --method mllr.")
        self._model, self._attempt = model, attempt
        self._listeners = {band: Listener(band) for band in model.bands}

    def __call__(
        self,
        utterance: Utterance,
        audio: Audio | None = None,
        expected: Sequence[ExpectedWord] = (),
        seen: Observation | None = None,
    ) -> Scores:
        """`expected` stands in for the transcript. `seen` spares observing the audio again."""
        audio = audio or read_audio(utterance, max_seconds=MAX_LONG_SECONDS)
        band, frames, seconds = seen or observe_audio(audio, self._model, utterance.text)
        words, listener = expected or self._model.language.expected_words(utterance), self._listeners[band]
        grades = Grades(self._model.grades, band.heads.grades if band.heads else ())
        doubts, shift = recording_doubts(audio, self._model), band.emissions.front_end.frame_shift
        del audio  # an hour of it is 230 MB

        def times(edges: np.ndarray) -> list[float]:
            return frame_times(edges.tolist(), shift, utterance, seconds)

        def scored(
            first: int, hearing: Hearing, indexes: Sequence[int], liberties: Liberties | None
        ) -> tuple[list[list[PhoneScore]], list[tuple[int, int]]]:
            reading = listener.follow(hearing, [words[index] for index in indexes], liberties)
            said = [indexes[take.word] for take in reading.takes]
            evidence = listener.weigh(hearing, reading)
            edges = first + sharpened_reading(band.emissions, hearing.frames, hearing.log_likelihoods, reading)

            def placed(bounds: np.ndarray) -> list[float]:
                return times(np.interp(bounds, reading.bounds, edges))

            found, parts = self._takes(band, evidence, words, said, placed, words_each, NARROW in doubts)
            grades.add(found, parts)
            return found, reading.others

        def score_as(line: range, span: Interval) -> list[PhoneScore] | None:
            first, last = (round((time - utterance.start) / shift) for time in span[:2])
            with suppress(InputError):
                return [
                    p for take in scored(first, listener.hear(frames[first:last]), line, None)[0] for p in take
                ]
            return None

        # An error that a drill repeats is no sign that the whole transcript is wrong, so each go is scored alone.
        words_each, topology = max(len(words) // repetitions(utterance.text), 1), band.emissions.topology
        if seconds <= STRICT_SECONDS or (seconds <= MAX_SECONDS and fits_one_search(words, topology)):
            takes, talk = scored(
                0, listener.hear(frames), range(len(words)), None if NO_SPEECH in doubts else Liberties()
            )
        else:
            takes, talk = [], []
            for first, own, log_likelihoods, indexes in passages(
                words, band.emissions, band.log_bigram, frames, keep_misread=True
            ):
                found, stretches = list[list[PhoneScore]](), speech_in(topology, log_likelihoods)
                with suppress(InputError):  # its words then count as skipped
                    if indexes:
                        found, stretches = scored(first, listener.hear(own, log_likelihoods), indexes, Liberties())
                takes += found
                talk += [(first + start, first + end) for start, end in stretches]
            if not takes:
                raise not_found()
        others = tuple(Interval(a, b, "other speech") for a, b in map(times, np.array(talk)))
        phones, attempts = settle(takes, words, self._model.language.phones, others, score_as, self._attempt)
        if NO_SPEECH in doubts:
            phones = [p._replace(score=0.0, verdict="deleted", heard=None, inserted=None) for p in phones]
        elif sum(phone.score for phone in phones) < _MISMATCH_MEAN * len(phones):
            doubts.append(MISMATCH)
        if doubts:
            phones = [phone._replace(note="; ".join(filter(None, (*doubts, phone.note)))) for phone in phones]
        return Scores(
            utterance,
            seconds,
            tuple(phones),
            tuple(doubts),
            tuple(attempts),
            others,
            self._model.language.phones[1:],
            grades.of(phones, is_silent=NO_SPEECH in doubts),
        )

    def _takes(
        self,
        band: Band,
        evidence: Evidence,
        words: Sequence[ExpectedWord],
        said: Sequence[int],
        times: Callable[[np.ndarray], list[float]],
        words_each: int,
        is_narrow: bool,
    ) -> tuple[list[list[PhoneScore]], Doubles]:
        """Also return each phone's part in the grades. `said` gives the index of each of the evidence's words."""
        firsts = np.searchsorted(evidence.word_indexes, range(len(said)))
        pauses = evidence.starts[firsts] - evidence.ends[firsts - 1]
        goes = [
            k
            for k, index in enumerate(said)
            if k == 0
            or index <= said[k - 1]
            or (words[index].opens_line and pauses[k] > _ITEM_PAUSE_FRAMES)
            or index % words_each == 0
        ]
        outputs = np.concatenate([scores_and_grades(go, band, is_narrow=is_narrow) for go in evidence.split(goes)])
        scores = outputs[:, 0].round(4)
        judged, labels = _verdicts(evidence, scores), self._model.language.phones
        inserted = _insertions(evidence, judged)
        starts, ends, expected = times(evidence.starts), times(evidence.ends), evidence.phones.tolist()
        figures = np.array([scores, evidence.posteriors, evidence.gop]).round(4).T.tolist()
        takes = [
            [
                PhoneScore(
                    word_index=index,
                    word=words[index].label,
                    phone_index=position,
                    phone=labels[expected[k]],
                    start=starts[k],
                    end=ends[k],
                    score=figures[k][0],
                    verdict=judged[k][0],
                    heard=labels[judged[k][1]] if judged[k][1] else None,
                    inserted=labels[inserted[k]] if inserted[k] else None,
                    note=GUESSED if words[index].guessed else None,
                    posterior=figures[k][1],
                    gop=figures[k][2],
                )
                for position, k in enumerate(own)
            ]
            for index, (_, own) in zip(said, itertools.groupby(range(len(scores)), evidence.word_indexes.item))
        ]
        if inserted[-1]:
            takes[-1][-1] = takes[-1][-1].noting(f"followed by an extra {labels[inserted[-1]]}")
        return takes, outputs[:, 1:]


def _verdicts(evidence: Evidence, scores: Doubles) -> list[tuple[Verdict, int]]:
    """Return each phone's verdict and the phone that was heard, or 0."""
    verdicts: list[tuple[Verdict, int]] = [("correct", phone) for phone in evidence.phones.tolist()]
    for k in np.flatnonzero(scores < PASS_MARK):
        rivals = np.append(_DELETION_PRIOR * evidence.revised[k, 0], evidence.revised[k, 1:])
        best = int(rivals.argmax())
        if best == evidence.phones[k] or rivals[best] < _SUBSTITUTE_SHARE * rivals.sum():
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


def score_corpus(
    corpus: Corpus, model: Model | None = None, *, attempt: Choice | None = None, jobs: int = 0
) -> Iterator[Scores | Failure]:
    """Yield scores or a failure for every input. `attempt` says which go at a repeated item counts."""
    return map_utterances(Scorer(model or load_model(), attempt), corpus, jobs=jobs, label="Scoring")
