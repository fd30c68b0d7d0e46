import itertools
import math
import re
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DEMO, TINY, read_rows

from voxgauge import UsageError, read_arpa
from voxgauge.acoustic.emissions import Topology
from voxgauge.corpus.language import ExpectedWord, Variant
from voxgauge.prosody.candidates import Candidates
from voxgauge.prosody.rescoring import boundary_bonuses
from voxgauge.search.graph import Grammar, compile_grammar
from voxgauge.search.ngram import END, START, estimate_ngrams
from voxgauge.search.notation import parse_grammar
from voxgauge.search.viterbi import viterbi
from voxgauge.search.word_lattice import WordLattice
from voxgauge.search.word_search import Arcs, WordSearch

corpora = st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=5), min_size=1, max_size=12)

ARPA = """Made by hand.

\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-99 <s> -0.5
-0.7\tRED\t-0.25
-0.4 rabbit
-0.6 </s>

\\2-grams:
-0.1 <s> RED
-0.2 RED rabbit

\\end\\
"""


def sentence_log(ngrams, words):
    said = (START, *words, END)
    return math.log(10) * sum(ngrams.log10(said[:index], said[index]) for index in range(1, len(said)))


@given(corpora, st.integers(1, 4), st.lists(st.sampled_from("abcd"), max_size=4))
def test_every_history_has_probabilities_that_sum_to_one(sentences, order, history):
    ngrams = estimate_ngrams(sentences, order, "abcd")
    assert sum(10 ** ngrams.log10((START, *history), word) for word in [*"abcd", END]) == pytest.approx(1)


def test_kneser_ney_prefers_a_word_that_follows_many_others():
    ngrams = estimate_ngrams([["san", "francisco"]] * 9 + [[word, "glasses"] for word in "abc"], 2)
    assert ngrams.log10(("new",), "glasses") - ngrams.log10(("new",), "francisco") == pytest.approx(math.log10(3))


def test_arpa_is_read_by_its_definition_and_survives_a_round_trip(tmp_path):
    (tmp_path / "a.arpa").write_text(ARPA)
    ngrams = read_arpa(tmp_path / "a.arpa")
    assert sentence_log(ngrams, ["red", "rabbit"]) / math.log(10) == pytest.approx(-0.1 - 0.2 - 0.6)
    assert sentence_log(ngrams, ["rabbit", "red"]) / math.log(10) == pytest.approx(-0.9 - 0.7 - 0.85)
    (tmp_path / "b.arpa").write_text("".join(ngrams.arpa_lines()))
    assert read_arpa(tmp_path / "b.arpa") == ngrams


@pytest.mark.parametrize(
    "damaged", [ARPA[:-30], ARPA.replace("-0.4", "0,4"), ARPA.replace("-0.4", "nan"), "red rabbit"]
)
def test_a_damaged_arpa_file_is_refused(tmp_path, damaged):
    (tmp_path / "a.arpa").write_text(damaged)
    with pytest.raises(UsageError, match=r"a\.arpa"):
        read_arpa(tmp_path / "a.arpa")


@given(st.integers(0, 9999), corpora)
def test_decoding_finds_the_best_of_all_sentences(seed, sentences):
    random, topology, ngrams = (
        np.random.default_rng(seed),
        Topology.untied(4, 2),
        estimate_ngrams(sentences, 2, "abc"),
    )
    spellings = {"a": (1,), "b": (2, 3), "c": (3,)}
    search = WordSearch(
        [ExpectedWord(w, (Variant(p),)) for w, p in spellings.items()], topology, ngrams, penalty=0.3, scale=1
    )
    log_likelihoods = random.normal(0, 3, (9, 8)).astype("f")

    def score(words):
        # Units alternate between a pause, which may repeat or be left out, and a word's phones.
        phones = [0, *(phone for word in words for phone in (*spellings[word], 0))]
        links = [(u, u + 1) for u in range(len(phones) - 1)] + [(u, u) for u, p in enumerate(phones) if p == 0]
        links += [(u - 1, u + 1) for u in range(1, len(phones) - 1) if phones[u] == 0]
        edge = np.where(np.arange(len(phones)) < 2, 0, -np.inf).astype("f")
        sources, targets = np.array(links, np.int32).T.copy()
        grammar = Grammar(
            np.array(phones, np.int32), edge, edge[::-1].copy(), sources, targets, np.zeros(len(links), "f")
        )
        graph = compile_grammar(grammar, topology)
        path = viterbi(graph, log_likelihoods[:, graph.states])
        return (path.log_likelihood if path else -np.inf) + sentence_log(ngrams, words) - 0.3 * len(words)

    truth = max(score(words) for size in range(5) for words in itertools.product("abc", repeat=size))
    arcs = search(log_likelihoods[:, search.states], beam=1e3, lattice_beam=5)
    (best,) = WordLattice(arcs, search.labels, ngrams, penalty=0.3).best()
    assert best.score == pytest.approx(truth, abs=1e-3)
    assert score([search.labels[arcs.words[arc]] for arc in best.arcs]) == pytest.approx(truth, abs=1e-3)


@given(st.integers(0, 9999), corpora, st.integers(1, 4))
def test_posteriors_and_nbest_match_enumeration_of_the_lattice(seed, sentences, order):
    random, ngrams, labels = np.random.default_rng(seed), estimate_ngrams(sentences, order, "abc"), (START, *"abc")
    spans = [(word, start, end, end) for end in range(1, 5) for start in range(end) for word in (1, 2, 3)]
    spans = [span for span in spans if random.random() < 0.4 or span[:3] == (1, span[2] - 1, span[2])]
    arcs = Arcs(*np.array(spans, np.int32).T, random.normal(0, 1, len(spans)))

    def paths(frame):
        onward = [(arc, *rest) for arc, span in enumerate(spans) if span[1] == frame for rest in paths(span[3])]
        return onward or [()]

    shares, by_text = np.zeros(len(spans)), defaultdict(lambda: -np.inf)
    for path in paths(0):
        words = tuple(labels[arcs.words[arc]] for arc in path)
        score = arcs.acoustics[list(path)].sum() + sentence_log(ngrams, words)
        shares[list(path)] += np.exp(score)
        by_text[words] = max(by_text[words], score)
    lattice = WordLattice(arcs, labels, ngrams, penalty=0)
    np.testing.assert_allclose(lattice.posteriors(), shares / shares[arcs.starts == 0].sum())
    assert [found.score for found in lattice.best(6)] == pytest.approx(sorted(by_text.values(), reverse=True)[:6])


rules = st.recursive(
    st.sampled_from([(x, x) for x in "abc"]),
    lambda inner: st.one_of(
        st.builds(lambda x, y: (f"{x[0]} {y[0]}", x[1] + y[1]), inner, inner),
        st.builds(lambda x, y: (f"({x[0]} | {y[0]})", f"({x[1]}|{y[1]})"), inner, inner),
        st.builds(
            lambda x, k: (f"{k[0]}{x[0]}{k[1]}", f"({x[1]}){k[2]}"), inner, st.sampled_from(["[]?", "{}*", "<>+"])
        ),
    ),
    max_leaves=5,
)


@given(rules)
def test_a_grammar_accepts_what_its_regular_expression_does(rule):
    grammar = parse_grammar(rule[0], "abc")
    for said in (x for size in range(1, 5) for x in itertools.product(range(3), repeat=size)):
        alive = (grammar.initial == 0) & (grammar.phones == said[0])
        for label in said[1:]:
            alive = np.isin(range(len(alive)), grammar.targets[alive[grammar.sources]]) & (grammar.phones == label)
        assert (alive & (grammar.final == 0)).any() == bool(re.fullmatch(rule[1], "".join("abc"[x] for x in said)))


@pytest.mark.parametrize("text", ["", "[a", "a]", "a | ", "(a | b]", "z"])
def test_a_malformed_grammar_is_refused(text):
    with pytest.raises(UsageError):
        parse_grammar(text, "abc")


def test_a_word_gains_from_a_boundary_at_its_edge_and_loses_by_one_inside():
    bonuses = boundary_bonuses(
        Candidates(np.array([1.0]), np.array([0.8])), np.array([1, 0.5, 1.05, 2]), np.array([1.5, 1.5, 1.5, 3])
    )
    assert bonuses - bonuses[-1] == pytest.approx([0.4, -0.8, 0.4 * np.cos(np.pi / 4), 0], abs=1e-6)


def test_the_command_hears_a_sentence_that_the_language_model_never_saw(command, tmp_path):
    (tmp_path / "text.txt").write_text("The cat is red.\nThe rabbit is here!\nIs the spoon wet?\n")
    assert command("train", "ngram", "text.txt", TINY, "--out", "lm.arpa").status == 0
    call = "decode", DEMO / "rabbit.flac", "--lm", "lm.arpa"
    for options in [], ["--prosody", "english"]:
        assert [row["word"] for row in command(*call, *options).rows] == ["the", "rabbit", "is", "red"]
    nbest = command(*call, "--nbest", 3).rows
    assert nbest[0]["text"] == "the rabbit is red" and len({row["text"] for row in nbest}) == len(nbest)
    lattice = command(*call, "--lattice").rows
    assert sum(float(row["posterior"]) for row in lattice if row["start"] == "0.0") == pytest.approx(1, abs=0.01)

    command(*call, "--out", "words.tsv", "--out", "words.html")
    (
        (tmp_path / "text").write_text("rabbit The rabbit was very red.\n"),
        (tmp_path / "wav.scp").write_text("rabbit x.wav\n"),
    )
    command("evaluate", "words", "words.tsv", ".", "--out", "figures.tsv")
    assert [float(row["value"]) for row in read_rows(tmp_path / "figures.tsv")] == [0.4, 0.6]
