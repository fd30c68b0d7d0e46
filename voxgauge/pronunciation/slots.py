"""What else could stand at one place of an aligned sentence.

Between a left and a right neighbour, every phone and "nothing" compete for the frames that the three span, with
free boundaries. Around an expected phone this weighs substitution and deletion; between two, insertion.
"""

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.arrays import Doubles, Floats, Ints
from voxgauge.kernels.cache import kernel
from voxgauge.search.forward_backward import Transitions, sum_paths
from voxgauge.search.graph import Grammar, compile_grammar

_CONTEXT_FRAMES = 15


class SlotContest:
    def __init__(self, topology: Topology) -> None:
        self._topology = topology
        count, length = topology.states.shape
        # Units 0 to count - 1 are the rivals. The two neighbours follow, as one more phone of typical length.
        left, right, rivals = count, count + 1, np.arange(count)
        sources = np.concatenate([[left] * count, rivals, [left]]).astype(np.int32)
        targets = np.concatenate([rivals, [right] * count, [right]]).astype(np.int32)
        initial, final = np.full((2, count + 2), -np.inf, np.float32)
        initial[left] = final[right] = 0
        phones = np.append(rivals, [count, count]).astype(np.int32)
        stay = np.vstack([topology.stay_probabilities, np.median(topology.stay_probabilities, axis=0)])
        extended = Topology.of_chains(stay)
        graph = compile_grammar(
            Grammar(phones, initial, final, sources, targets, np.zeros(len(sources), np.float32)), extended
        )
        self._transitions = Transitions.of(graph)
        self._silence = np.full((length, len(topology.all_states)), 1e-6, np.float32)
        self._silence[:, topology.states[0]] = 1

    def __call__(self, likelihoods: Floats, phones: Ints, bounds: Ints, lefts: Ints, rights: Ints) -> Doubles:
        """Return (contests, phones) posteriors under equal priors; column 0 is nothing, or silence.

        `phones` and `bounds` are an alignment's segments. Each contest is between two of them, by index;
        -1 and `len(phones)` stand for the edges of the recording.
        """
        pad = len(self._silence)
        likelihoods = np.concatenate([self._silence, likelihoods, self._silence])
        phones = np.concatenate([[0], phones, [0]], dtype=np.int32)
        bounds = np.concatenate([[0], bounds + pad, [len(likelihoods)]], dtype=np.int32)
        lefts, rights, between = lefts + 1, rights + 1, self._topology.between
        aligned = between(np.append(0, phones[:-1]), phones, np.append(phones[1:], 0))
        rivals = between(phones[lefts, None], np.arange(len(self._topology.states)), phones[rights, None])
        chains = np.concatenate([rivals, aligned[lefts, None], aligned[rights, None]], axis=1)
        return _contests(likelihoods, bounds, lefts, rights, chains, *self._transitions)


@kernel
def _contests(
    likelihoods: Floats,
    bounds: Ints,
    lefts: Ints,
    rights: Ints,
    chains: Ints,
    initial: Doubles,
    final: Doubles,
    stay: Doubles,
    advance: Doubles,
    jump_targets: Ints,
    jump_starts: Ints,
    jump_sources: Ints,
    jump_weights: Doubles,
) -> Doubles:
    count, length = chains.shape[1] - 2, chains.shape[2]
    posteriors = np.zeros((len(lefts), count))
    initial, final = initial.copy(), final.copy()
    left_node, right_node = count * length, (count + 1) * length
    for contest in range(len(lefts)):
        left, right = lefts[contest], rights[contest]
        first = max(bounds[left], bounds[left + 1] - max(_CONTEXT_FRAMES, length))
        last = min(bounds[right + 1], bounds[right] + max(_CONTEXT_FRAMES, length))
        for k in range(length):
            # A long neighbour is cut short, so the window may open or close in any of its states.
            initial[left_node + k] = k == 0 or first > bounds[left]
            final[right_node + k] = k == length - 1 or last < bounds[right + 1]
        forward, backward, _, total = sum_paths(
            likelihoods[first:last],
            chains[contest].reshape(-1),
            initial,
            final,
            stay,
            advance,
            jump_targets,
            jump_starts,
            jump_sources,
            jump_weights,
        )
        if total == -np.inf:
            posteriors[contest, 0] = 1
            continue
        # A rival is left exactly once, so its posterior is the flow from its last state to the right neighbour.
        at = jump_starts[len(jump_targets) - 1]
        for t in range(1, last - first):
            arrived = advance[right_node] * forward[t - 1, right_node - 1]
            for arc in range(at, len(jump_sources)):
                arrived += jump_weights[arc] * forward[t - 1, jump_sources[arc]]
            reaching = arrived + stay[right_node] * forward[t - 1, right_node]
            if reaching > 0:
                share = forward[t, right_node] * backward[t, right_node] / reaching
                posteriors[contest, 0] += share * advance[right_node] * forward[t - 1, right_node - 1]
                for arc in range(at, len(jump_sources)):
                    posteriors[contest, arc - at] += share * jump_weights[arc] * forward[t - 1, jump_sources[arc]]
    return posteriors
