"""The prosodic tasks. Each turns an utterance's contours into rows and tiers, with times in its recording."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from voxgauge.arrays import runs_of
from voxgauge.corpus.audio import MAX_LONG_SECONDS, read_audio
from voxgauge.corpus.records import Corpus, Failure, Interval, Utterance
from voxgauge.errors import InputError, UsageError
from voxgauge.features.contours import Contours, Prosody, measure_prosody
from voxgauge.features.framing import frame_centres
from voxgauge.features.pitch import FRAME_SHIFT
from voxgauge.jobs.spread import map_utterances
from voxgauge.results import Cell

if TYPE_CHECKING:
    from voxgauge.prosody.candidates import Candidates
    from voxgauge.prosody.model import ProsodyModel
    from voxgauge.prosody.phrase_hmms import ContourHmms
    from voxgauge.search.graph import Grammar

THRESHOLD = 0.5
_MIN_VOICED_FRAMES = 3
_SCALES = {"phrases": 1.0, "clauses": 0.2}

Tiers = dict[str, list[Interval]]


class Findings(NamedTuple):
    columns: Sequence[Sequence[Cell]]
    """The table, a column at a time, without `utt`."""
    tiers: Callable[[], Tiers]
    """With times from the utterance's start. They are found only if an output shows them."""


class Task(NamedTuple):
    columns: tuple[str, ...]
    find: Callable[[Prosody, Utterance], Findings]
    main_tier: str


@dataclass(frozen=True)
class Analysis:
    utterance: Utterance
    seconds: float
    prosody: Prosody
    findings: Findings

    def rows(self) -> Iterator[tuple[Cell, ...]]:
        # A recording in which nothing was found keeps a row, so that it does not vanish from the table.
        columns = [column or [None] for column in self.findings.columns]
        return zip([self.utterance.name] * len(columns[0]), *columns)

    def tiers(self) -> Tiers:
        def moved(time: float) -> float:
            return round(self.utterance.start + min(time, math.floor(1000 * self.seconds) / 1000), 3)

        found = self.findings.tiers().items()
        return {name: [Interval(moved(a), moved(b), label) for a, b, label in tier] for name, tier in found}


def analyse_corpus(corpus: Corpus, task: Task, *, jobs: int = 0) -> Iterator[Analysis | Failure]:
    """Yield an analysis or a failure for every input."""

    def analyse(utterance: Utterance) -> Analysis:
        audio = read_audio(utterance, max_seconds=MAX_LONG_SECONDS)
        prosody = measure_prosody(audio)
        return Analysis(utterance, audio.seconds, prosody, task.find(prosody, utterance))

    return map_utterances(analyse, corpus, jobs=jobs, label="Analysing")


def _listed(values: np.ndarray, digits: int) -> list[float]:
    return (np.asarray(values, np.float64).round(digits) + 0.0).tolist()


def _has_voice(prosody: Prosody) -> bool:
    return int(np.count_nonzero(prosody.f0)) >= _MIN_VOICED_FRAMES


def pitch_task(*, contours: bool = False) -> Task:
    def find(prosody: Prosody, utterance: Utterance) -> Findings:
        def tiers() -> Tiers:
            return {
                "voiced": [
                    Interval(a * FRAME_SHIFT, b * FRAME_SHIFT, f"{np.median(prosody.f0[a:b]):.0f}")
                    for a, b in runs_of(prosody.f0 > 0)
                ]
            }

        times = utterance.start + frame_centres(len(prosody.f0), FRAME_SHIFT)
        columns = [_listed(times, 4), _listed(prosody.f0, 2), _listed(prosody.decibels, 1)]
        return Findings(columns + ([_listed(x, 3) for x in Contours().of(prosody).T] if contours else []), tiers)

    return Task(("utt", "time", "f0", "energy_db", *Contours.names * contours), find, "voiced")


def _grammar(hmms: "ContourHmms", text: str | None) -> "Grammar | None":
    from voxgauge.search.notation import parse_grammar

    return None if text is None else parse_grammar(text, hmms.labels)


def boundary_finder(
    model: "ProsodyModel",
    method: str = "learned",
    *,
    evidence: str = "both",
    stress: str = "first",
    grammar: str | None = None,
) -> Callable[[Prosody], "Candidates"]:
    """`method` is `learned`, `phrases` or `peaks`. `grammar` is for phrases, the other options for peaks."""
    from voxgauge.prosody.candidates import Candidates
    from voxgauge.prosody.model import needed
    from voxgauge.prosody.stress import find_syllables, stress_boundaries

    if method not in ("learned", "phrases", "peaks") or (grammar and method != "phrases"):
        raise UsageError(
            "the method is not learned, phrases or peaks, or has no grammar.", "Use --method phrases."
        )
    if method == "peaks":
        find = lambda prosody: stress_boundaries(find_syllables(prosody, evidence), stress)  # noqa: E731
    elif method == "phrases":
        hmms = needed(model.phrases, "boundaries")
        rules = _grammar(hmms, grammar)
        find = lambda prosody: hmms.boundaries(prosody, rules)  # noqa: E731
    else:
        find = needed(model.detector, "boundaries")
    return lambda prosody: find(prosody) if _has_voice(prosody) else Candidates(np.empty(0), np.empty(0))


def boundaries_task(
    model: "ProsodyModel",
    method: str = "learned",
    *,
    evidence: str = "both",
    stress: str = "first",
    grammar: str | None = None,
    threshold: float = THRESHOLD,
) -> Task:
    from voxgauge.prosody.stress import stressed_syllables

    finder = boundary_finder(model, method, evidence=evidence, stress=stress, grammar=grammar)
    rules = _grammar(model.phrases, grammar) if model.phrases else None

    def find(prosody: Prosody, utterance: Utterance) -> Findings:
        times, strengths = finder(prosody)
        chosen = strengths.round(3) >= threshold

        def tiers() -> Tiers:
            starts = times[chosen].tolist()
            ends = [
                *starts[1:],
                max(prosody.speech_span()[1], *(times[chosen] / FRAME_SHIFT + 5), 0) * FRAME_SHIFT,
            ]
            found = {
                "boundaries": [Interval(a, b, f"{x:.2f}") for a, b, x in zip(starts, ends, strengths[chosen])]
            }
            if model.phrases:
                fits = _has_voice(prosody) and len(prosody.f0) >= model.phrases.mixtures.topology.states_per_phone
                found["phrases"] = model.phrases.segment(prosody, rules) if fits else []
            return found | {"stress": stressed_syllables(prosody, evidence)}

        return Findings(
            [_listed(utterance.start + times, 3), _listed(strengths, 3), chosen.astype(int).tolist()], tiers
        )

    return Task(("utt", "time", "strength", "boundary"), find, "boundaries")


def segments_task(hmms: "ContourHmms", tier: str, *, grammar: str | None = None) -> Task:
    """Phrases or clauses, in the columns of `align`."""
    rules = _grammar(hmms, grammar)

    def find(prosody: Prosody, utterance: Utterance) -> Findings:
        found = hmms.segment(prosody, rules, _SCALES[tier]) if _has_voice(prosody) else []
        starts, ends = (_listed(utterance.start + np.array([x[edge] for x in found]), 3) for edge in (0, 1))
        return Findings([[tier] * len(found), [x.label for x in found], starts, ends], lambda: {tier: found})

    return Task(("utt", "tier", "label", "start", "end"), find, tier)


def modality_task(model: "ProsodyModel", *, hmms: bool = False, words: bool = False) -> Task:
    """Take each utterance for one sentence. `hmms` is the thesis's method, and `words` reads the transcript."""
    from voxgauge.prosody.model import needed

    classifier, clauses = needed(model.modality, "modality"), needed(model.clauses, "modality")
    if words and (hmms or "melody_and_words" not in classifier.weights):
        raise UsageError(
            "words cannot be used here.", "Use the learned method, of a model trained with transcripts."
        )

    def find(prosody: Prosody, utterance: Utterance) -> Findings:
        if not _has_voice(prosody):
            raise InputError("the recording holds no voiced speech.", "Check that the microphone was on.")
        if words and not utterance.text:
            raise InputError("the recording has no transcript.", "Add one, or leave --words out.")
        if hmms:
            chances = clauses.posteriors(prosody, classifier.labels)
        else:
            chances = classifier(prosody, utterance.text if words else None)
        label, (first, last) = classifier.labels[chances.argmax()], prosody.speech_span()
        row: list[Cell] = [label, *_listed(np.append(chances.max(), chances), 4)]
        return Findings(
            [[cell] for cell in row],
            lambda: {"modality": [Interval(first * FRAME_SHIFT, last * FRAME_SHIFT, label)]},
        )

    return Task(
        ("utt", "modality", "confidence", *(f"p_{label}" for label in classifier.labels)), find, "modality"
    )
