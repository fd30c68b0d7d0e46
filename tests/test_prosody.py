"""Boundaries, phrases and modality, on a made-up language whose prosody is known."""

import numpy as np
import pytest
import sklearn.metrics
from browser_support import needs_browser, opened
from hypothesis import given
from hypothesis import strategies as st
from pitch_signals import RATE, SHAPES, speak
from support import DEMO, TINY, demo_samples, read_rows, record

import voxgauge
from voxgauge.corpus.audio import Audio
from voxgauge.corpus.letters import letter_lexicon
from voxgauge.corpus.records import Interval
from voxgauge.corpus.textgrid import format_textgrid, read_tiers
from voxgauge.features.contours import measure_prosody
from voxgauge.prosody.bootstrapping import bootstrap_phrases
from voxgauge.prosody.candidates import Candidates, match_boundaries


def corpus(folder, count, seed, words=4):
    random, truth = np.random.default_rng(seed), {}
    for index in range(count):
        samples, truth[str(index)] = speak(random.choice(list(SHAPES), words).tolist(), random)
        record(folder / f"{index}.wav", samples, text=None)
        tiers = {"Words": truth[str(index)], "tunes": truth[str(index)]}
        (folder / f"{index}.TextGrid").write_text(format_textgrid(tiers, seconds=len(samples) / RATE))
    return truth


def test_all_three_methods_find_the_words_of_a_fixed_stress_language(command, tmp_path):
    corpus(tmp_path / "train", 24, 0)
    truth = corpus(tmp_path / "test", 10, 1)
    assert command("train", "boundaries", "train", "--phrase-tier", "tunes", "--out", "model").status == 0
    for method in "learned", "phrases", "peaks":
        options = "--method", method, "--peaks-in", "energy", "--out", f"{method}.tsv"
        command("prosody", "boundaries", "test", "--model", "model", *options)
    rows = command(
        "evaluate", "word-boundaries", "learned.tsv", "phrases.tsv", "peaks.tsv", "test", "--plot", "x.png"
    ).rows
    assert [row["detector"] for row in rows[:4]] == ["learned", "phrases", "peaks", "evenly spaced"]
    assert min(float(row["precision_at_60"]) for row in rows[:3]) > 0.9 > float(rows[3]["precision_at_60"])
    assert float(rows[0]["precision"]) > 0.9 and float(rows[0]["recall"]) > 0.9

    found = command("prosody", "phrases", "test", "--model", "model").rows
    right = [
        [row["label"] for row in found if row["utt"] == name] == [w.label for w in truth[name]] for name in truth
    ]
    assert sum(right) >= 7
    forced = command(
        "prosody", "phrases", "test/0.wav", "--model", "model", "--grammar", "[sil] rise fall [sil]"
    ).rows
    assert [row["label"] for row in forced] == ["rise", "fall"]


def test_bootstrapped_phrases_are_named_by_their_contour_and_short_words_lean_forward():
    samples, words = speak(["rise", "fall", "floating"], np.random.default_rng(0))
    clitic = words[1]._replace(end=words[1].start + 0.08)
    given_words = [words[0], clitic, words[1]._replace(start=clitic.end), words[2]]
    assert bootstrap_phrases(measure_prosody(Audio.from_array(samples, RATE)), given_words) == words


def test_modality_is_learned_from_a_table_or_a_tier_with_any_labels(command, tmp_path):
    random, names = np.random.default_rng(0), {"rise": "Otázka", "fall": "=done", "floating": "more to come"}
    table = ["File;Kind;Text"]
    for index, shape in enumerate(list(SHAPES) * 14):
        record(tmp_path / f"{index}.wav", speak([random.choice(list(SHAPES)), shape], random)[0], text=None)
        table.append(f"{index};{names[shape]};well {shape}!")
    (
        (tmp_path / "train.csv").write_text("\n".join(table[:31])),
        (tmp_path / "test.csv").write_text("\n".join(table[:1] + table[31:])),
    )
    assert command("train", "modality", "train.csv", "--label-column", "kind", "--out", "model").status == 0
    for options, least in ([], 0.9), (["--words"], 0.9), (["--method", "hmms"], 0.6):
        command("prosody", "modality", "test.csv", "--model", "model", "--out", "found.tsv", *options)
        uar = float(
            command("evaluate", "labels", "found.tsv", "test.csv", "--label-column", "kind").rows[0]["value"]
        )
        found = [row["modality"].lstrip("'") for row in read_rows(tmp_path / "found.tsv")]
        truth = [line.split(";")[1] for line in table[31:]]
        assert least < uar == pytest.approx(sklearn.metrics.balanced_accuracy_score(truth, found), abs=1e-4)
    assert "not trained for boundaries" in command("prosody", "boundaries", "0.wav", "--model", "model").err

    truth = corpus(tmp_path / "tiers", 20, 2, words=2)
    assert command("train", "modality", "tiers", "--clause-tier", "tunes", "--out", "clauses").status == 0
    rule = "[sil] (fall | rise | floating) (fall | rise | floating) [sil]"
    found = command("prosody", "clauses", "tiers", "--model", "clauses", "--grammar", rule).rows
    assert (
        np.mean([row["label"] == w.label for row, w in zip(found, (w for n in sorted(truth) for w in truth[n]))])
        > 0.8
    )


def test_the_english_detector_beats_even_guesses_and_finds_nothing_in_silence(command, tmp_path):
    command("align", TINY, "--out", "words.tsv"), command("prosody", "boundaries", TINY, "--out", "found.tsv")
    learned, even = command("evaluate", "word-boundaries", "found.tsv", "words.tsv").rows[:2]
    assert float(learned["precision_at_60"]) > 0.85 and float(even["precision_at_60"]) < 0.75
    assert float(learned["calibration_error"]) < 0.15
    record(tmp_path / "hiss.wav", np.random.default_rng(0).normal(0, 0.01, RATE))
    assert command("prosody", "boundaries", "hiss.wav").rows == [
        {"utt": "hiss", "time": "", "strength": "", "boundary": ""}
    ]


def test_the_python_call_the_table_and_the_textgrid_agree(command, tmp_path):
    command("prosody", "boundaries", DEMO / "rabbit.flac", "--out", "x.tsv", "--out", "x.TextGrid")
    rows, tiers = read_rows(tmp_path / "x.tsv"), dict(read_tiers(tmp_path / "x.TextGrid"))
    assert [float(row["time"]) for row in rows] == pytest.approx(
        voxgauge.find_boundaries(demo_samples(), RATE).times
    )
    assert [x.start for x in tiers["boundaries"]] == [float(row["time"]) for row in rows if row["boundary"] == "1"]
    assert list(tiers) == ["boundaries", "phrases", "stress"] and tiers["phrases"]


@needs_browser
def test_the_page_draws_the_contour_and_plays_from_a_boundary(command, tmp_path):
    command("prosody", "boundaries", DEMO / "rabbit.flac", "--out", "x.tsv", "--out", "x.html")
    first = next(float(row["time"]) for row in read_rows(tmp_path / "x.tsv") if row["boundary"] == "1")
    with opened(tmp_path / "x.html") as page:
        page.click(".edges button")
        assert page.wait_for_function("() => started[0]").json_value()[1] == pytest.approx(first)
        assert page.locator(".pitch").bounding_box()["width"] > 300


@given(st.lists(st.floats(0, 3), max_size=12), st.lists(st.floats(0.3, 2.7), max_size=6))
def test_matching_is_one_to_one_and_leaves_no_free_pair(times, starts):
    words = [Interval(start, 3.0, "w") for start in [0.0, *sorted(starts)]]
    counts, right = match_boundaries(Candidates(np.array(times), np.arange(len(times), dtype=float)), words)
    near = np.abs(np.subtract.outer(times, starts)).reshape(len(times), len(starts)) <= 0.100001
    assert (
        near[right].any(axis=1).all()
        and right.sum() <= near.any(axis=0).sum() <= near[right].sum() + near[~right].sum()
    )
    assert not (near[~right] & ~near[right].any(axis=0)).any()
    assert (counts == (np.abs(np.array(times) - 1.5) < 1.399999)).all()


def test_letters_become_phones_by_the_longest_rule():
    said = voxgauge.Utterance("a", voxgauge.Recording("a", ""), "Drzewo, taxi i 2!")
    lexicon, _ = letter_lexicon(voxgauge.Corpus((said,)), units="rz=ż x=k+s", language="pl")
    assert lexicon == {"drzewo": list("dżewo"), "taxi": list("taksi"), "i": ["i"], "dwa": list("dwa")}
