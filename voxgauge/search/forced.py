"""Forced alignment of frames to a transcript's grammar."""

from voxgauge.acoustic.emissions import Emissions
from voxgauge.arrays import Floats
from voxgauge.errors import InputError
from voxgauge.search.graph import Grammar, Graph, compile_grammar
from voxgauge.search.viterbi import Path, viterbi

BAND = 2048
"""Transcripts of up to this many nodes, about 120 words, are searched exactly."""


def force(
    grammar: Grammar, emissions: Emissions, frames: Floats, *, all_states: bool = False
) -> tuple[Graph, Path, Floats]:
    """Return the graph, its best path, and the log-likelihoods of the graph's states, or of all."""
    graph = compile_grammar(grammar, emissions.topology)
    log_likelihoods = emissions.log_likelihoods(
        frames, emissions.topology.all_states if all_states else graph.states
    )
    own = log_likelihoods.take(graph.states, axis=1) if all_states else log_likelihoods
    if (path := viterbi(graph, own, band=BAND)) is None:
        raise too_short(len(frames) * emissions.front_end.frame_shift)
    return graph, path, log_likelihoods


def too_short(seconds: float) -> InputError:
    return InputError(
        f"the recording lasts {seconds:.1f} s, too short for its transcript.",
        "Check that the transcript belongs to this recording, and that the recording is whole.",
    )
