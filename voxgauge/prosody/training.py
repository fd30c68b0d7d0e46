"""Training prosody models from labelled intervals."""

import functools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from voxgauge.corpus.audio import read_audio
from voxgauge.corpus.folder import list_some
from voxgauge.corpus.intervals import Annotations
from voxgauge.corpus.lexicon import SILENCE
from voxgauge.corpus.records import Corpus, Failure, Interval, Utterance, apart
from voxgauge.errors import InputError, UsageError
from voxgauge.features.contours import Prosody, measure_prosody
from voxgauge.features.pitch import FRAME_SHIFT
from voxgauge.jobs.local import map_pieces
from voxgauge.jobs.spread import map_utterances, nothing_to_train_on
from voxgauge.prosody.bootstrapping import bootstrap_phrases
from voxgauge.prosody.candidates import Calibration, Candidates, fit_calibration
from voxgauge.prosody.detector import BoundaryDetector, fit_boundary_network
from voxgauge.prosody.modality import fit_modality
from voxgauge.prosody.model import ProsodyModel
from voxgauge.prosody.phrase_hmms import MIN_EXAMPLES, STATES, fit_contour_hmms
from voxgauge.training.folds import Split, hold_out

MAX_UTTERANCES = 30_000
_MIN_BOUNDARIES = 40
_CALIBRATION_SHARE, _CALIBRATION_UTTERANCES = 0.12, 400


class _Example(NamedTuple):
    utterance: Utterance
    prosody: Prosody
    tiers: list[list[Interval]]


def _examples(
    corpus: Corpus, tiers_of: Callable[[Utterance, Prosody], list[list[Interval]]], jobs: int
) -> tuple[list[_Example], list[Failure]]:
    def load(utterance: Utterance) -> _Example:
        prosody = measure_prosody(read_audio(utterance))
        if len(prosody.f0) < STATES or not prosody.f0.any():
            raise InputError("the recording holds no voiced speech.", "Check it, or leave it out.")
        return _Example(utterance, prosody, tiers_of(utterance, prosody))

    sample = corpus.at_most(MAX_UTTERANCES)
    examples, failures = apart(map_utterances(load, sample, jobs=jobs, label="Loading"))
    if not examples:
        raise nothing_to_train_on(failures)
    return examples, failures


def _split(examples: Sequence[_Example]) -> Split[_Example]:
    """Hold out whole speakers where there are many, and otherwise whole sentences."""
    speakers = [example.utterance.speaker for example in examples]
    many = len(set(speakers)) >= 10 and all(speakers)
    owners = (
        [str(x) for x in speakers] if many else [" ".join(word.label for word in x.tiers[0]) for x in examples]
    )
    return hold_out(examples, owners, min(_CALIBRATION_SHARE, _CALIBRATION_UTTERANCES / len(examples)))


def train_boundaries(
    corpora: Sequence[tuple[Corpus, Annotations]],
    *,
    word_tier: str = "words",
    phrase_tier: str | None = None,
    start: ProsodyModel | None = None,
    jobs: int = 0,
) -> tuple[ProsodyModel, list[Failure]]:
    """Train the detector and the phrase HMMs. With no `phrase_tier`, phrases are bootstrapped from the words."""

    def tiers_of(annotations: Annotations, utterance: Utterance, prosody: Prosody) -> list[list[Interval]]:
        seconds = len(prosody.f0) * FRAME_SHIFT
        words = annotations.get(utterance, word_tier, seconds)
        return [
            words,
            annotations.get(utterance, phrase_tier, seconds) if phrase_tier else bootstrap_phrases(prosody, words),
        ]

    loaded = [_examples(corpus, functools.partial(tiers_of, given), jobs) for corpus, given in corpora]
    examples, failures = [x for found, _ in loaded for x in found], [x for _, failed in loaded for x in failed]
    if (boundaries := sum(len(example.tiers[0]) - 1 for example in examples)) < _MIN_BOUNDARIES:
        raise UsageError(
            f"there are only {boundaries} boundaries to learn from.", "Give connected speech, and more of it."
        )
    fitted, spare = _split(examples)

    def calibration(find: Callable[[Prosody], Candidates]) -> Calibration:
        return fit_calibration(list(map_pieces(lambda x: (find(x.prosody), x.tiers[0]), spare, jobs=jobs)))

    phrases = fit_contour_hmms([(x.prosody, x.tiers[1]) for x in fitted])
    first = start.detector.network if start and start.detector else None
    detector = BoundaryDetector(fit_boundary_network([(x.prosody, x.tiers[0]) for x in fitted], first, jobs=jobs))
    settings = {
        "utterances": len(examples),
        "boundaries": boundaries,
        "phrases": "given" if phrase_tier else "model-labelled",
    }
    detector = replace(detector, calibration=calibration(detector))
    phrases = replace(phrases, calibration=calibration(phrases.boundaries))
    return ProsodyModel(detector, phrases, settings=settings), failures


def train_modality(
    corpus: Corpus, labels: Mapping[str, str] | Annotations, *, tier: str = "clauses", jobs: int = 0
) -> tuple[ProsodyModel, list[Failure]]:
    """Train clause HMMs and the sentence classifier, from a label for each utterance or from a tier of clauses.

    A label that never ends an utterance, such as that of a clause which goes on, is left to the HMMs.
    """

    def tiers_of(utterance: Utterance, prosody: Prosody) -> list[list[Interval]]:
        if isinstance(labels, Annotations):
            return [labels.get(utterance, tier, len(prosody.f0) * FRAME_SHIFT)]
        if not (label := labels.get(utterance.name)):
            raise InputError("the recording has no label.", "Fill in its cell, or leave it out.")
        if label.lower() == SILENCE:
            raise UsageError(f"the label '{label}' is kept for silence.", "Rename it.")
        first, last = prosody.speech_span()
        return [[Interval(first * FRAME_SHIFT, last * FRAME_SHIFT, label)]]

    examples, failures = _examples(corpus, tiers_of, jobs)
    clauses = fit_contour_hmms([(x.prosody, x.tiers[0]) for x in examples])
    endings = {x.tiers[0][-1].label for x in examples}
    sentences: list[tuple[Prosody, str, str | None]] = []
    for utterance, prosody, (intervals,) in examples:
        ends = [index for index, clause in enumerate(intervals) if clause.label in endings]
        for before, last in zip([-1, *ends], ends):
            span = (
                max(round(time / FRAME_SHIFT), 0) for time in (intervals[before + 1].start, intervals[last].end)
            )
            part = prosody if len(ends) == 1 else prosody.part(*span)
            sentences += [(part, intervals[last].label, utterance.text if len(ends) == 1 else None)] * bool(
                len(part.f0)
            )
    counts = Counter(label for _, label, _ in sentences)
    sentences = [sentence for sentence in sentences if counts[sentence[1]] >= MIN_EXAMPLES]
    if sum(count >= MIN_EXAMPLES for count in counts.values()) < 2:
        advice = f"Give at least {MIN_EXAMPLES} sentences each of two labels."
        raise UsageError(f"there are too few examples of these labels: {list_some(sorted(counts))}.", advice)
    parts, names, texts = zip(*sentences)
    classifier = fit_modality(parts, names, texts if all(texts) else None)
    return ProsodyModel(clauses=clauses, modality=classifier, settings={"sentences": len(sentences)}), failures
