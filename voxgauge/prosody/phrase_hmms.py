"""HMMs of whole intonation contours: phonological phrases (Szaszák's Thesis II) or clauses (Thesis IV).

hmmlearn trains each class's left-to-right chain, and our own engine searches them under a grammar. Class 0 is
silence.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.arrays import Doubles, Floats, softmax
from voxgauge.corpus.lexicon import SILENCE
from voxgauge.corpus.records import Interval
from voxgauge.errors import InputError, UsageError
from voxgauge.features.contours import Contours, Prosody, smoothed
from voxgauge.features.pitch import FRAME_SHIFT
from voxgauge.prosody.candidates import Calibration, Candidates, candidates_at_peaks
from voxgauge.search.forward_backward import forward_backward, relative_likelihoods
from voxgauge.search.grammars import estimate_bigram, one_unit, phone_loop
from voxgauge.search.graph import Grammar, Graph, compile_grammar
from voxgauge.search.viterbi import viterbi

log = logging.getLogger(__name__)

STATES = 11
MAX_CLASSES, MIN_EXAMPLES = 50, 3
_MOST_EXAMPLES, _ITERATIONS = 600, 8
_POSTERIOR_SCALE = 0.15
_FRAMES_OF_EVIDENCE = 3
"""Smoothed frames are far from independent, so a sentence counts as this many."""
_FAR = 1e3


@dataclass(frozen=True)
class ContourHmms:
    labels: tuple[str, ...]
    contours: Contours
    mixtures: GaussianMixtures
    log_bigram: Floats
    calibration: Calibration = Calibration()  # noqa: RUF009

    def __post_init__(self) -> None:
        if self.log_bigram.shape != (len(self.labels),) * 2 or len(self.mixtures.topology.states) != len(
            self.labels
        ):
            raise ValueError("its classes do not match its parameters")

    @classmethod
    def restore(cls, description: Mapping[str, Any], arrays: dict[str, np.ndarray]) -> "ContourHmms":
        contours, log_bigram = Contours(**description["contours"]), arrays.pop("log_bigram")
        topology = Topology(arrays.pop("states"), arrays.pop("stay_probabilities"))
        mixtures = GaussianMixtures(contours, topology, **arrays, projection=None)
        return cls(
            tuple(description["labels"]), contours, mixtures, log_bigram, Calibration(*description["calibration"])
        )

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        topology = self.mixtures.topology
        arrays = {
            "states": topology.states,
            "stay_probabilities": topology.stay_probabilities,
            "log_bigram": self.log_bigram,
        }
        description = {"labels": self.labels, "contours": vars(self.contours), "calibration": self.calibration}
        return description, arrays | self.mixtures.arrays()

    def _prepare(self, prosody: Prosody, grammar: Grammar | None, scale: float) -> tuple[Grammar, Graph, Floats]:
        grammar = grammar or phone_loop(self.log_bigram)
        graph = compile_grammar(grammar, self.mixtures.topology)
        return (
            grammar,
            graph,
            np.float32(scale) * self.mixtures.log_likelihoods(self.contours.of(prosody), graph.states),
        )

    def segment(self, prosody: Prosody, grammar: Grammar | None = None, scale: float = 1.0) -> list[Interval]:
        """Return the best sequence, without its silences. With no `grammar`, the model's bigram is used.

        A lower `scale` weighs the frames less, and so gives fewer segments.
        """
        grammar, graph, log_likelihoods = self._prepare(prosody, grammar, scale)
        if (path := viterbi(graph, log_likelihoods)) is None:
            raise _too_short(prosody)
        units, bounds = path.segments(STATES)
        spans = zip(
            grammar.phones[units].tolist(), (bounds * FRAME_SHIFT).tolist(), (bounds[1:] * FRAME_SHIFT).tolist()
        )
        return [Interval(start, end, self.labels[label]) for label, start, end in spans if label]

    def boundaries(self, prosody: Prosody, grammar: Grammar | None = None) -> Candidates:
        """Return the peaks of the posterior that a phrase begins, after an earlier one has."""
        grammar, graph, log_likelihoods = self._prepare(prosody, grammar, _POSTERIOR_SCALE)
        if (sums := forward_backward(graph, log_likelihoods)) is None:
            raise _too_short(prosody)
        firsts = np.flatnonzero(grammar.phones) * STATES
        emitted = relative_likelihoods(log_likelihoods)[1:, graph.columns[firsts]] * sums.scales[1:, None]
        entered = sums.forward[:, firsts]
        entered[1:] -= entered[:-1] * np.exp(graph.stay[firsts]) * emitted
        begun = np.maximum(entered * sums.backward[:, firsts], 0).sum(axis=1)
        begun = np.diff(np.maximum(np.cumsum(begun), 1), prepend=1)
        return self.calibration(candidates_at_peaks(5 * smoothed(smoothed(begun, 5), 5)))

    def posteriors(self, prosody: Prosody, labels: Sequence[str]) -> Doubles:
        """Return the probability that the whole of the speech is one clause of each of these classes."""
        first, last = prosody.speech_span()
        frames, topology = _stretched(self.contours.of(prosody)[first:last]), self.mixtures.topology
        totals = []
        for label in map(self.labels.index, labels):
            graph = compile_grammar(one_unit(label), topology)
            path = viterbi(graph, self.mixtures.log_likelihoods(frames, graph.states))
            totals.append(path.log_likelihood if path else -np.inf)
        return softmax((np.array(totals) - max(totals)) * _FRAMES_OF_EVIDENCE / len(frames))


def _too_short(prosody: Prosody) -> InputError:
    cause = f"the recording lasts {len(prosody.f0) * FRAME_SHIFT:.2f} s, too short for the grammar."
    return InputError(cause, f"Each phrase or pause takes at least {STATES * FRAME_SHIFT:.2f} s.")


def _stretched(frames: Floats) -> Floats:
    return frames if len(frames) >= STATES else frames[np.arange(STATES) * len(frames) // STATES]


def _with_silences(intervals: Sequence[Interval], length: int) -> Iterator[tuple[str, int, int]]:
    reached = 0
    for start, end, label in [*intervals, Interval(length * FRAME_SHIFT, 0, "")]:
        first, last = (min(max(round(time / FRAME_SHIFT), 0), length) for time in (start, end))
        if first - reached >= STATES // 2:
            yield SILENCE, reached, first
        if last > first:
            yield SILENCE if label.lower() == SILENCE else label, first, last
            reached = max(reached, last)


def _fit_chain(sequences: Sequence[Floats]) -> tuple[Doubles, Doubles, Doubles]:
    """Return each state's mean, variance and probability of staying."""
    from hmmlearn.hmm import GaussianHMM

    # hmmlearn lets a path end anywhere. Two far-off frames that only an extra state can emit force it to the end.
    far = np.full((2, sequences[0].shape[1]), _FAR)
    frames = np.concatenate([part for sequence in sequences for part in (sequence, far)])
    even = np.concatenate([[*np.arange(len(s)) * STATES // len(s), STATES, STATES] for s in sequences])
    hmm = GaussianHMM(STATES + 1, n_iter=_ITERATIONS, tol=-np.inf, init_params="", params="tmc", covars_prior=0.3)
    hmm.startprob_, hmm.transmat_ = np.eye(STATES + 1)[0], 0.7 * np.eye(STATES + 1) + 0.3 * np.eye(STATES + 1, k=1)
    hmm.transmat_[-1, -1] = 1
    hmm.means_ = np.array([frames[even == state].mean(axis=0) for state in range(STATES + 1)])
    hmm.covars_ = np.array([frames[even == state].var(axis=0) + 0.05 for state in range(STATES + 1)])
    hmm.fit(frames, [len(sequence) + 2 for sequence in sequences])
    variances = np.maximum(np.diagonal(hmm.covars_, axis1=1, axis2=2), 0.03)
    return hmm.means_[:-1], variances[:-1], np.clip(hmm.transmat_.diagonal()[:-1], 0.05, 0.98)


def fit_contour_hmms(examples: Sequence[tuple[Prosody, Sequence[Interval]]]) -> ContourHmms:
    """Whatever no interval covers is silence."""
    contours = Contours()
    pieces: dict[str, list[Floats]] = defaultdict(list)
    orders = []
    for prosody, intervals in examples:
        frames, spans = contours.of(prosody), list(_with_silences(intervals, len(prosody.f0)))
        orders.append([label for label, _, _ in spans])
        for label, first, last in spans:
            pieces[label].append(_stretched(frames[first:last]))
    if not pieces[SILENCE]:  # every recording was trimmed
        pieces[SILENCE] = [np.tile(np.array([0, 0, 0, -40, 0, 0], np.float32), (STATES, 1))]
    labels = (
        SILENCE,
        *sorted(label for label in pieces if label != SILENCE and len(pieces[label]) >= MIN_EXAMPLES),
    )
    if rare := sorted(pieces.keys() - set(labels)):
        log.warning(
            "These labels have under %d examples, and are left out: %s", MIN_EXAMPLES, ", ".join(rare[:20])
        )
    if not 1 < len(labels) <= MAX_CLASSES or len(pieces) > 2 * MAX_CLASSES:
        advice = f"Use up to {MAX_CLASSES} labels, each at least {MIN_EXAMPLES} times. Is this the right tier?"
        raise UsageError(f"{len(pieces) - 1} different labels were found, and cannot be trained on.", advice)
    scale = (
        np.concatenate([piece for label in labels for piece in pieces[label][:_MOST_EXAMPLES]]).std(axis=0) + 1e-3
    )
    # hmmlearn warns of small classes, which the variance floor covers.
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    chains = [
        _fit_chain([x / scale for x in pieces[label][:: 1 + len(pieces[label]) // _MOST_EXAMPLES]])
        for label in labels
    ]
    means, variances, stay = (np.concatenate(arrays).astype(np.float32) for arrays in zip(*chains))
    topology = Topology.of_chains(stay.reshape(-1, STATES))
    scale = scale.astype(np.float32)
    mixtures = GaussianMixtures(
        contours,
        topology,
        np.ones((len(means), 1), np.float32),
        (means * scale)[:, None],
        (variances * scale**2)[:, None],
    )
    sequences = (np.array([0, *(labels.index(x) for x in order if x in labels), 0], np.int32) for order in orders)
    return ContourHmms(labels, contours, mixtures, estimate_bigram(sequences, len(labels)))
