from collections import defaultdict

import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM
from hypothesis import given
from hypothesis import strategies as st
from support import all_segmentations

from voxgauge.acoustic.emissions import Topology
from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.corpus.language import ExpectedWord, Variant
from voxgauge.features.frontend import Imported
from voxgauge.pronunciation.slots import SlotContest
from voxgauge.search.confusion import confusion_network
from voxgauge.search.forward_backward import Transitions, forward_backward, relative_likelihoods
from voxgauge.search.grammars import phone_loop, transcript_grammar
from voxgauge.search.graph import Grammar, compile_grammar, graph_from_arcs
from voxgauge.search.lattice import build_lattice
from voxgauge.search.phone_decoder import PhoneDecoder
from voxgauge.search.viterbi import viterbi

seeds = st.integers(0, 10_000)


def random_topology(random, phones, length):
    return Topology(Topology.untied(phones, length).states, random.uniform(0.2, 0.8, (phones, length)).astype("f"))


def words_of(*words):
    return [ExpectedWord("", tuple(Variant(variant) for variant in variants)) for variants in words]


@given(seeds, st.integers(1, 7), st.integers(1, 9), st.integers(1, 40), st.integers(1, 80))
def test_likelihoods_paths_and_posteriors_match_hmmlearn(seed, states, mixtures, dimension, length):
    random = np.random.default_rng(seed)
    peer = GMMHMM(states, mixtures, covariance_type="diag")
    peer.startprob_, peer.transmat_ = random.dirichlet([1] * states), random.dirichlet([1] * states, states)
    peer.weights_ = random.dirichlet([2] * mixtures, states)
    peer.means_ = random.normal(0, 0.5, (states, mixtures, dimension))
    peer.covars_ = random.uniform(0.5, 2, peer.means_.shape)
    frames = random.normal(size=(length, dimension)).astype("f")
    parameters = (array.astype("f") for array in (peer.weights_, peer.means_, peer.covars_))
    model = GaussianMixtures(Imported(dimension), Topology.untied(states, 1), *parameters)
    sources, targets = np.indices((states, states)).reshape(2, -1)
    arcs = sources, targets, np.log(peer.transmat_).ravel()
    graph = graph_from_arcs(np.arange(states), np.log(peer.startprob_), np.zeros(states), *arcs)

    log_likelihoods = model.log_likelihoods(frames, graph.states)
    best, nodes = peer.decode(frames)
    total, posteriors = peer.score_samples(frames)
    path, sums = viterbi(graph, log_likelihoods), forward_backward(graph, log_likelihoods)

    np.testing.assert_allclose(log_likelihoods, peer._compute_log_likelihood(frames), atol=1e-3)
    assert path.nodes.tolist() == nodes.tolist()
    assert path.log_likelihood == pytest.approx(best, abs=0.01)
    assert sums.log_likelihood == pytest.approx(total, abs=0.01)
    np.testing.assert_allclose(sums.posteriors, posteriors, atol=1e-3)


@given(seeds, st.integers(2, 8), st.sampled_from(["loop", "transcript"]))
def test_lattice_posteriors_match_enumeration_of_all_paths(seed, frames, kind):
    random = np.random.default_rng(seed)
    topology = random_topology(random, 3, 2)
    grammar = phone_loop(np.log(random.dirichlet([2] * 3, 3)))
    if kind == "transcript":
        grammar, frames = transcript_grammar(words_of([(1,), (2, 1)], [(2,)])).grammar, frames + 2
    everything = random.normal(0, 2, (frames, 6)).astype("f")
    truth, total = defaultdict(float), 0.0
    for probability, segments in all_segmentations(grammar, topology, everything):
        total += probability
        for segment in segments:
            truth[segment] += probability

    graph = compile_grammar(grammar, topology)
    log_likelihoods = np.ascontiguousarray(everything[:, graph.states])
    likelihoods = relative_likelihoods(log_likelihoods)
    lattice = build_lattice(likelihoods, graph, Transitions.of(graph), 2, min_posterior=1e-9)
    found = dict(zip(zip(*lattice[:3]), lattice.posteriors))

    assert forward_backward(graph, log_likelihoods).log_likelihood == pytest.approx(np.log(total), abs=1e-4)
    for arc in found.keys() | truth.keys():
        assert found.get(arc, 0) == pytest.approx(truth[arc] / total, abs=1e-4)


@given(seeds)
def test_viterbi_finds_the_best_of_all_paths_through_a_transcript(seed):
    random = np.random.default_rng(seed)
    topology = random_topology(random, 4, 1)
    grammar = transcript_grammar(words_of([(1, 2), (3,)], [(2,), (1,)])).grammar
    everything = random.normal(0, 2, (6, 4)).astype("f")
    probability, segments = max(all_segmentations(grammar, topology, everything))
    graph = compile_grammar(grammar, topology)
    path = viterbi(graph, everything[:, graph.states])
    units, bounds = path.segments(1)
    assert path.log_likelihood == pytest.approx(np.log(probability), abs=1e-4)
    # Two neighbours of the same phone can trade frames at no cost, so compare the phone of each frame.
    truth = [grammar.phones[unit] for unit, start, end in segments for _ in range(start, end)]
    assert np.repeat(grammar.phones[units], np.diff(bounds)).tolist() == truth


@given(seeds)
def test_slot_posteriors_match_enumeration_of_all_paths(seed):
    random = np.random.default_rng(seed)
    topology = Topology(Topology.untied(3, 2).states, np.full((3, 2), 0.6, "f"))
    log_likelihoods = random.normal(0, 1.5, (8, 6)).astype("f")
    truth = np.zeros(3)
    for rival in [], [0], [1], [2]:
        phones = np.array([1, *rival, 2])
        units, ends = np.arange(len(phones)), np.append(0, np.full(len(phones) - 1, -np.inf))
        chain = Grammar(phones, ends, ends[::-1], units[:-1], units[1:], np.zeros(len(phones) - 1))
        truth[sum(rival)] += sum(p for p, _ in all_segmentations(chain, topology, log_likelihoods))
    alignment = (np.array(values, np.int32) for values in ([1, 1, 2], [0, 3, 5, 8], [0], [2]))
    posteriors = SlotContest(topology)(relative_likelihoods(log_likelihoods), *alignment)
    np.testing.assert_allclose(posteriors[0], truth / truth.sum(), atol=1e-4)


def spoken(phones, random, frames_per_state=3, margin=30):
    states = np.repeat([3 * phone + k for phone in phones for k in range(3)], frames_per_state)
    log_likelihoods = random.normal(size=(len(states), 15)).astype("f")
    log_likelihoods[np.arange(len(states)), states] += margin
    return log_likelihoods


def test_a_banded_search_of_a_long_transcript_equals_the_exact_one():
    random = np.random.default_rng(0)
    words = [tuple(random.integers(1, 5, 3)) for _ in range(150)]
    graph = compile_grammar(transcript_grammar(words_of(*([w] for w in words))).grammar, Topology.untied(5))
    log_likelihoods = spoken(
        [phone for word in words for phone in (*word, *[0] * random.integers(3))], random, margin=5
    )
    exact, banded = viterbi(graph, log_likelihoods), viterbi(graph, log_likelihoods, band=200)
    assert banded.nodes.tolist() == exact.nodes.tolist()


def test_too_few_frames_give_no_path():
    graph = compile_grammar(transcript_grammar(words_of([(1, 2)])).grammar, Topology.untied(3))
    assert viterbi(graph, np.zeros((5, 9), "f")) is None
    assert forward_backward(graph, np.zeros((5, 9), "f")) is None
    assert viterbi(graph, np.zeros((6, 9), "f")).nodes.tolist() == [3, 4, 5, 6, 7, 8]


def test_a_confusion_network_splits_a_slot_between_two_phones_that_fit_equally():
    log_likelihoods = spoken([0, 1, 2, 4, 0], np.random.default_rng(0))
    log_likelihoods[:, 9:12] = log_likelihoods[:, 6:9]
    network = PhoneDecoder(Topology.untied(5), None)(log_likelihoods).network
    posteriors = network.posteriors[network.consensus > 0]
    np.testing.assert_allclose(posteriors, [[0, 1, 0, 0, 0], [0, 0, 0.5, 0.5, 0], [0, 0, 0, 0, 1]], atol=0.02)
    np.testing.assert_allclose(network.starts[network.consensus > 0], [9, 18, 27], atol=0.1)


@given(seeds)
def test_a_confusion_network_keeps_each_phones_expected_count(seed):
    random = np.random.default_rng(seed)
    graph = compile_grammar(phone_loop(np.full((5, 5), np.log(0.2))), Topology.untied(5))
    log_likelihoods = spoken(random.integers(5, size=6), random, margin=2)
    likelihoods = relative_likelihoods(log_likelihoods)
    lattice = build_lattice(likelihoods, graph, Transitions.of(graph), 3, min_posterior=1e-7)
    network = confusion_network(lattice, viterbi(graph, log_likelihoods).segments(3), 5, min_mass=1e-9)
    counts = np.bincount(lattice.units, lattice.posteriors, 5)
    np.testing.assert_allclose(network.posteriors.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(network.posteriors.sum(axis=0)[1:], counts[1:], atol=0.02)
