"""Forced alignment of frames to a transcript's grammar."""

from voxgauge.acoustic.emissions import Emissions
from voxgauge.arrays import Floats
from voxgauge.errors import InputError
from voxgauge.search.graph import Grammar, Graph, compile_grammar
from voxgauge.search.viterbi import Path, viterbi

BAND = 2048
"""Transcripts of up to this many nodes, about 120 words, are searched exactly."""


def force(grammar: Grammar, emissions: Emissions, frames: Floats) -> tuple[Graph, Path]:
    """Return the graph and its best path."""
    graph = compile_grammar(grammar, emissions.topology)
    log_likelihoods = emissions.log_likelihoods(frames, graph.states)
    if (path := viterbi(graph, log_likelihoods, band=BAND)) is None:
        raise too_short(len(frames) * emissions.front_end.frame_shift)
    return graph, path


def too_short(seconds: float) -> InputError:
    return InputError(
        f"the recording lasts {seconds:.1f} s, too short for its transcript.",
        "Check that the transcript belongs to this recording, and that the recording is whole.",
    )
