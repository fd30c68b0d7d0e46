"""Training utterances in fixed batches, whose frames stay in memory as far as they fit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.arrays import Bools, Floats, Ints
from voxgauge.corpus.language import ExpectedWord
from voxgauge.corpus.records import Utterance
from voxgauge.errors import InputError
from voxgauge.search.forced import force
from voxgauge.search.graph import Grammar
from voxgauge.training.update import Statistics

FRAMES_PER_BATCH = 30_000


@dataclass
class Example:
    utterance: Utterance
    grammar: Grammar
    states: Ints
    """The current alignment: each frame's state."""
    entered: Bools

    def phones(self, states_per_phone: int) -> Ints:
        states = self.states[self.entered]
        return states[states % states_per_phone == 0] // states_per_phone


def even_alignment(words: list[ExpectedWord], frames: Floats, states_per_phone: int) -> tuple[Ints, Bools]:
    """The flat start: quiet ends are silence, and the phones share the loud frames between them evenly."""
    phones = np.array(
        [phone for word in words for phone in min(word.variants, key=lambda v: len(v.phones)).phones]
    )
    states = (phones[:, None] * states_per_phone + np.arange(states_per_phone)).ravel()
    if len(frames) < len(states):
        cause = f"the recording has {len(frames)} frames, too few for its {len(phones)} phones."
        raise InputError(cause, "Check that the transcript belongs to this recording.")
    energy = np.convolve(frames[:, 0], np.ones(min(9, len(frames))), "same")
    speech = np.flatnonzero(energy > np.percentile(energy, [5, 95]) @ [0.6, 0.4])
    if len(speech) < len(states):
        speech = np.arange(len(frames))
    aligned = (np.arange(len(frames)) // 4 % states_per_phone).astype(np.int32)
    aligned[speech] = states[np.arange(len(speech)) * len(states) // len(speech)]
    return aligned, np.diff(aligned, prepend=-1) != 0


class Batch:
    def __init__(
        self, examples: list[Example], frames: Floats | None, load: Callable[[Utterance], Floats]
    ) -> None:
        """Without `frames`, they are loaded again in every pass."""
        self.examples, self._frames, self._load = examples, frames, load

    def accumulate(self, model: GaussianMixtures, *, realign: bool) -> Statistics:
        frames = self._frames
        if frames is None:
            frames = np.concatenate([self._load(example.utterance) for example in self.examples])
        first = 0
        for example in self.examples if realign else ():
            try:
                graph, path = force(example.grammar, model, frames[first : first + len(example.states)])
                example.states, example.entered = graph.states.take(graph.columns).take(path.nodes), path.moved
            except InputError:  # a long transcript can lose its band under an early model
                pass
            first += len(example.states)
        states = np.concatenate([example.states for example in self.examples])
        entered = np.concatenate([example.entered for example in self.examples])
        sums, log_likelihood = model.accumulate(frames, states)
        return Statistics(sums, np.bincount(states, entered, len(sums)).astype(np.float64), log_likelihood)
