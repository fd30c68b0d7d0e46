"""Triphones, transforms, the subspace GMM and the network, against their definitions."""

import itertools
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
import scipy.special
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from support import DEMO, ROOT, SENTENCE, all_segmentations, demo_samples, read_rows

import voxgauge
from voxgauge.acoustic import neural
from voxgauge.acoustic.adaptation import map_means, mllr_means
from voxgauge.acoustic.emissions import Topology
from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.acoustic.sgmm import SubspaceMixtures
from voxgauge.acoustic.transforms import ClassSums, TransformSums, extended
from voxgauge.features.frontend import Imported
from voxgauge.features.mfcc import Mfcc
from voxgauge.search.forward_backward import Transitions, relative_likelihoods
from voxgauge.search.grammars import phone_loop
from voxgauge.search.graph import Grammar, compile_grammar
from voxgauge.search.lattice import build_lattice
from voxgauge.training import subspace
from voxgauge.training.tree import ContextSums, grow_tree

seeds = st.integers(0, 10_000)


def random_triphones(random, phones=3, leaves=24):
    keys = np.arange(phones**3 * 3)
    means = random.normal(0, 3, (len(keys), 2))
    sums = 100 * np.hstack([means, means**2 + 1, np.ones((len(keys), 1))])
    plain = replace(Topology.untied(phones), stay_probabilities=random.uniform(0.2, 0.8, (phones, 3)).astype("f"))
    return grow_tree(ContextSums(keys, sums), plain, leaves)[0]


@settings(max_examples=10)
@given(seeds)
def test_a_triphone_lattice_matches_enumeration_of_every_sequence(seed):
    random = np.random.default_rng(seed)
    topology, bigram = random_triphones(random), np.log(random.dirichlet([2] * 3, 3))
    log_likelihoods, loop = random.normal(0, 2, (10, len(topology.all_states))).astype("f"), phone_loop(bigram)
    truth = defaultdict(float)
    for phones in (np.array(x) for length in (1, 2, 3) for x in itertools.product(range(3), repeat=length)):
        padded, units = np.pad(phones, 1), np.arange(len(phones))
        own = Topology(topology.contexts[padded[:-2], phones, padded[2:]], topology.stay_probabilities[phones])
        initial = np.where(units == 0, loop.initial[phones[0]], -np.inf)
        final = np.where(units == units[-1], loop.final[phones[-1]], -np.inf)
        chain = Grammar(units, initial, final, units[:-1], units[1:], bigram[phones[:-1], phones[1:]])
        for probability, segments in all_segmentations(chain, own, log_likelihoods):
            truth["total"] += probability
            for unit, start, end in segments:
                truth[phones[unit], start, end] += probability
    total, graph = truth.pop("total"), compile_grammar(loop, topology)
    likelihoods = relative_likelihoods(log_likelihoods[:, graph.states].copy())
    lattice = build_lattice(likelihoods, graph, Transitions.of(graph), 3, min_posterior=1e-9)
    found = dict(zip(zip(*lattice[:3]), lattice.posteriors))
    assert len(topology.all_states) > 15
    for arc in found.keys() | truth.keys():
        assert found.get(arc, 0) == pytest.approx(truth[arc] / total, abs=1e-4)


def test_the_tree_finds_the_context_that_matters():
    left, phone, _, position = np.unravel_index(keys := np.arange(5**3 * 3), (5, 5, 5, 3))
    means = (phone % 2 * 9.0 + 0.1 * phone + 5 * ((phone == 2) & (position == 0) & (left % 2 == 1)))[:, None]
    sums = 100 * np.hstack([means, means**2 + 1, np.ones_like(means)])
    topology, _ = grow_tree(ContextSums(keys, sums), Topology.untied(5), 16)
    states = topology.contexts[:, 2, 0, 0].tolist()
    assert states[0] == states[2] == states[4] != states[1] == states[3]


def test_lda_matches_scikit_learn():
    random = np.random.default_rng(0)
    classes = random.integers(5, size=4000)
    rows = (random.normal(size=(5, 6))[classes] + random.normal(size=(4000, 6))) @ random.normal(size=(6, 6))
    ours = extended(rows) @ ClassSums.of(rows, classes, 5).lda(3)
    theirs = LinearDiscriminantAnalysis(n_components=3).fit_transform(rows, classes)
    assert np.abs(np.corrcoef(ours.T, theirs.T)[:3, 3:].diagonal()).min() > 0.999


def drawn(random, count, phones=8, dimension=4):
    means = random.normal(0, 3, (3 * phones, 1, dimension)).astype("f")
    variances = random.uniform(0.3, 2, means.shape).astype("f")
    model = GaussianMixtures(
        Imported(dimension), Topology.untied(phones), 1 + 0 * means[:, :, 0], means, variances
    )
    states = random.integers(len(means), size=count).astype(np.int32)
    return model, random.normal(means[states, 0], np.sqrt(variances[states, 0])).astype("f"), states


@settings(max_examples=10)
@given(seeds)
def test_fmllr_and_mllt_undo_a_known_transform(seed):
    random = np.random.default_rng(seed)
    model, clean, states = drawn(random, 20_000)
    mixing = (np.eye(4) + random.normal(0, 0.12, (4, 4))).astype("f")
    heard = clean @ mixing + 1
    np.testing.assert_allclose(
        extended(heard) @ TransformSums.for_fmllr(model, heard, states).solve(), clean, atol=0.3
    )
    found = TransformSums.for_mllt(replace(model, means=model.means @ mixing + 1), heard, states).solve()
    np.testing.assert_allclose(mixing @ found[:-1], np.eye(4), atol=0.08)
    np.testing.assert_allclose(TransformSums.prior(model, 500).solve(), np.eye(5, 4), atol=1e-4)


def test_mllr_moves_unseen_gaussians_and_map_only_seen_ones():
    random = np.random.default_rng(0)
    model, clean, states = drawn(random, 100_000, phones=20)
    mixing = (np.eye(4) + random.normal(0, 0.1, (4, 4))).astype("f")
    heard, truth = clean @ mixing + 1, model.means @ mixing + 1
    sums = model.accumulate(heard[states != 10], states[states != 10])[0]
    np.testing.assert_allclose(mllr_means(model, sums).means[3:], truth[3:], atol=0.15)
    truth[10] = model.means[10]
    np.testing.assert_allclose(map_means(model, sums).means, truth, atol=0.15)


@given(seeds, st.sampled_from([map_means, mllr_means]), st.integers(1, 20))
def test_a_few_frames_of_the_same_speech_change_little(seed, adapt, count):
    model, frames, states = drawn(np.random.default_rng(seed), count)
    assert np.abs(adapt(model, model.accumulate(frames, states)[0]).means - model.means).max() < 0.45


def test_a_warp_puts_a_higher_tone_in_the_same_band():
    def band(hertz, warp):
        tone = np.sin(2 * np.pi * hertz * np.arange(8000) / 16000).astype("f")
        return Mfcc(warp=warp).powers(voxgauge.Audio(tone, 16000)).sum(axis=1).argmax()

    assert band(2500, 0.8) == band(2000, 1) != band(2500, 1)


def random_subspaces(random, gaussians=4, dimension=3, size=2):
    roots = random.normal(0, 0.4, (gaussians, dimension, dimension))
    arrays = (
        np.zeros((2 * dimension + 1, gaussians)),
        random.normal(0, [1] * size + [3], (gaussians, dimension, size + 1)),
        random.normal(0, 0.5, (gaussians, size + 1)),
        roots @ roots.swapaxes(1, 2) + 0.5 * np.eye(dimension),
        extended(random.normal(size=(5, size))),
    )
    owners, weights = np.array([0, 0, 1, 2, 2], np.int32), np.array([0.3, 0.7, 1, 0.5, 0.5], "f")
    return SubspaceMixtures(
        Imported(dimension), Topology.untied(1), *(a.astype("f") for a in arrays), owners, weights
    )


@given(seeds, st.integers(1, 40))
def test_subspace_likelihoods_match_the_definition(seed, count):
    random = np.random.default_rng(seed)
    model, frames = random_subspaces(random), random.normal(0, 2, (count, 3)).astype("f")
    truth = np.zeros((count, 3))
    for vector, state, share in zip(model.vectors, model.owners, model.substate_weights):
        for weight, space, covariance in zip(
            scipy.special.softmax(model.weight_directions @ vector), model.subspaces, model.covariances
        ):
            truth[:, state] += (
                share * weight * scipy.stats.multivariate_normal.pdf(frames, space @ vector, covariance)
            )
    np.testing.assert_allclose(
        model.log_likelihoods(frames, np.array([2, 0])), np.log(truth[:, [2, 0]]), atol=2e-3
    )
    assert model.posteriors(frames, np.full(count, 2, np.int32))[1] == pytest.approx(
        np.log(truth[:, 2]).sum(), rel=1e-3
    )


def test_subspace_training_reaches_the_likelihood_of_the_true_model():
    random = np.random.default_rng(1)
    true, substates = random_subspaces(random), random.integers(5, size=20_000)
    gaussians = (true.log_weights[substates] + random.gumbel(size=(20_000, 4))).argmax(axis=1)
    noise = np.linalg.cholesky(true.covariances)[gaussians] @ random.normal(size=(20_000, 3, 1))
    frames = (true.subspaces[gaussians] @ true.vectors[substates, :, None] + noise)[:, :, 0].astype("f")
    states, totals = true.owners[substates], []
    model = replace(
        true, vectors=extended(0.3 * true.vectors[:, :-1]), weight_directions=0 * true.weight_directions
    )
    for _ in range(25):
        shares, total = model.posteriors(frames, states)
        sums = subspace._summed(model, [(frames, shares, subspace._seconds(frames, *shares, 4), total)])
        model = subspace.update_shared(subspace.update_vectors(model, sums), sums)
        totals.append(total / len(frames))
    best = true.posteriors(frames, states)[1] / len(frames)
    assert totals[0] < best - 0.15 and totals[-1] > best - 0.02 and np.diff(totals).min() > -1e-3


def test_the_network_gives_the_same_in_pieces_as_whole(english, monkeypatch):
    emissions = english.bands[0].emissions
    frames, states = emissions.front_end(voxgauge.Audio(demo_samples(), 16000))[:-1], emissions.topology.all_states
    whole = emissions.log_likelihoods(frames, states)
    monkeypatch.setattr(neural, "_ROWS_AT_ONCE", 13)
    np.testing.assert_allclose(emissions.log_likelihoods(frames, states), whole, atol=2e-3)
    np.testing.assert_allclose(np.exp(whole / 3 + emissions.log_priors).sum(axis=1), 1, atol=1e-3)


def test_every_rung_trains_saves_and_serves_every_task(command, small_mono, tmp_path):
    data, small = small_mono / "data", ("--leaves", 200, "--gaussians", 500, "--iterations", 8)
    command("train", "tri", data, small_mono / "mono", "tri", *small, "--lda")
    command("train", "tri", data, "tri", "sat", *small, "--sat", "--vtln")
    command("train", "sgmm", data, "tri", "sgmm", "--gaussians", 12, "--iterations", 3)
    command("train", "neural", data, small_mono / "mono", "neural", "--steps", 150, "--width", 48)
    for method in "fmllr", "vtln", "mllr+map":
        command("adapt", data, "--model", "sat", "--method", method, "--trust-transcripts", "--out", method)
    command("train", "ngram", data, "--out", "lm.arpa")
    first = voxgauge.load_corpus(data).utterances[0]
    audio, words = (
        first.recording.source,
        [w.label for w in voxgauge.load_language("english").expected_words(first)],
    )
    truth = [float(row["start"]) for row in command("align", audio, "--text", first.text).rows[: len(words)]]
    for model in "tri", "sgmm", "neural", "fmllr", "vtln", "mllr+map":
        rows = command("align", audio, "--text", first.text, "--model", model).rows[: len(words)]
        assert np.median(np.abs(np.subtract([float(row["start"]) for row in rows], truth))) < 0.04
        assert (
            np.mean([float(row["score"]) for row in command("score", audio, first.text, "--model", model).rows])
            > 0.8
        )
        assert [row["word"] for row in command("decode", audio, "--lm", "lm.arpa", "--model", model).rows] == words

    (tmp_path / "tries.csv").write_text(f"file,text\n{DEMO}/wabbit,{SENTENCE}\n{DEMO}/rabbit,{SENTENCE}\n")
    command("compare", "tries.csv", data, "--model", "sgmm", "--pool", "utterance", "--out", "compared.tsv")
    wrong, right = [
        row for row in read_rows(tmp_path / "compared.tsv") if (row["word"], row["phone"]) == ("red", "R")
    ]
    assert all(float(wrong[column]) < float(right[column]) for column in ("state", "supervector", "lda", "fused"))
    assert "subspace model" in command("compare", data, data, "--model", "tri").err
    assert "Gaussian mixtures" in command("adapt", data, "--model", "sgmm", "--trust-transcripts", "-o", "x").err


def test_a_model_of_the_first_format_gives_the_scores_that_it_gave(command):
    rows = command("score", DEMO / "wabbit.flac", SENTENCE, "--model", ROOT / "tests/format1").rows
    before = read_rows(ROOT / "tests/format1/wabbit.tsv")
    for column in "score", "start", "posterior", "gop":
        np.testing.assert_allclose(*([float(row[column]) for row in x] for x in (rows, before)), atol=2e-3)
