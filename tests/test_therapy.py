"""Skipped, extra and repeated words, word lists, and adaptation to someone with a habit."""

from dataclasses import replace

import numpy as np
import openpyxl
import pytest
import soxr
from support import SENTENCE, TINY, demo_samples, read_rows, record

import voxgauge
from voxgauge.corpus.word_list import is_word_list, read_word_list
from voxgauge.pronunciation.scoring import Scorer


def said(*names):
    """Return demo recordings one after another, and the span of each."""
    parts = [demo_samples(name) for name in names]
    edges = np.cumsum([0, *map(len, parts)]) / 16000
    return np.concatenate(parts), list(zip(edges, edges[1:]))


def wrong(scores):
    return [(p.word, p.phone, p.verdict, p.heard) for p in scores.phones if p.verdict != "correct"]


@pytest.mark.parametrize(
    "text", ["the big rabbit is red", "look the rabbit is red", "the rabbit is red and very happy today"]
)
def test_a_skipped_word_keeps_its_rows_and_spoils_no_other(text):
    scores = voxgauge.score_samples(demo_samples(), 16000, text)
    assert [word[0].word for word in scores.words] == text.split()
    for phone in scores.phones:
        assert phone.verdict == ("correct" if phone.word in SENTENCE.split() else "deleted")
        assert ("not said" in (phone.note or "")) == (phone.verdict == "deleted")


@pytest.mark.parametrize("text", ["the is red", "the rabbit", "is red"])
def test_an_extra_word_spoils_no_other(text):
    scores = voxgauge.score_samples(demo_samples(), 16000, text)
    assert wrong(scores) == [] and len(scores.other_speech) == 1


@pytest.mark.parametrize(
    ("names", "text"),
    [(("sheep", "seep"), "sheep"), (("seep", "sheep"), "sheep"), (("rabbit", "wabbit"), SENTENCE)],
)
def test_the_model_word_is_never_credited_to_the_child(command, tmp_path, names, text):
    samples, spans = said(*names)
    record(tmp_path / "both.wav", samples, text=text)
    command("score", "both.wav", "--out", "scores.tsv")
    rows = read_rows(tmp_path / "scores.tsv")
    assert any(row["verdict"] == "substituted" for row in rows) and len({row["attempts"] for row in rows}) == 1
    for listed, (start, end) in zip(rows[0]["attempts"].split(), spans, strict=True):
        assert all(start <= float(time) <= end for time in listed.split("-"))
    (session,) = command("summary", "scores.tsv", "--speaker", "ana").rows
    assert (session["consonants"], session["pcc"], session["words_left_out"]) == ("0", "", str(len(text.split())))
    assert command("summary", "scores.tsv", "--speaker", "ana", "--by", "phone").rows == []
    chosen = command("score", "both.wav", "--attempt", "last").rows
    assert float(chosen[0]["start"]) > spans[1][0] and not any(row["attempts"] for row in chosen)


def test_an_attempt_that_is_nothing_like_the_target_still_makes_it_ambiguous():
    samples, spans = said("sheep", "tat")
    scores = voxgauge.score_samples(samples, 16000, "sheep")
    assert all(phone.attempts for phone in scores.phones) and scores.attempts[0][1].start > spans[1][0]


@pytest.mark.parametrize("name", ["list.xlsx", "list.csv"])
def test_one_recording_of_a_word_list(command, tmp_path, name):
    record(tmp_path / "session.wav", said("seep", "tat", "sheep", "sheep", "poon")[0], text=None)
    items = [
        ("Word", "IPA"),
        ("Sheep", ""),
        ("the cat sat on the key", "ðə kæt sæt ɑn ðə ki"),
        ("elephant", ""),
        ("shiep", "ʃiːp"),
        ("I need a spoon", ""),
    ]
    if name.endswith("xlsx"):
        book = openpyxl.Workbook()
        for row in [("Articulation list",), (), *items]:
            book.active.append(row)
        book.save(tmp_path / name)
    else:
        (tmp_path / name).write_text("".join(";".join(row) + "\r\n" for row in items), encoding="utf-8-sig")
    rows = command("score", "session.wav", name).rows
    errors = {(row["word"], row["phone"], row["heard"]) for row in rows if row["verdict"] == "substituted"}
    assert {("sheep", "SH", "S"), ("key", "K", "T")} <= errors
    assert {row["word"] for row in rows if "not said" in row["note"]} == {"elephant"}
    assert {row["word"] for row in rows if row["attempts"]} == {"shiep"}
    assert not any("guessed" in row["note"] for row in rows)


def test_a_word_list_with_a_wrong_target_names_its_line(command, tmp_path):
    (tmp_path / "list.csv").write_text("word,ipa\ncat,kæt\nrue,ʁy\n", encoding="utf-8")
    finished = command("score", record(tmp_path / "a.wav", text=None), "--list", "list.csv")
    assert finished.status == 2 and "line 3" in finished.err


@pytest.fixture(scope="module")
def habit(english, tmp_path_factory):
    """A high voice that always says S for TH: its S's are expected as TH, and its real TH's are left out."""
    folder, utterances = tmp_path_factory.mktemp("habit"), []
    for utterance in [u for u in voxgauge.load_corpus(TINY).utterances if u.name.startswith("ljspeech")]:
        audio = voxgauge.read_audio(utterance)
        words = voxgauge.align_samples(audio.samples, audio.rate, utterance.text).words
        if not any(phone.label == "TH" for word in words for phone in word.phones):
            path = record(folder / f"{utterance.name}.wav", soxr.resample(audio.samples, audio.rate * 1.2, 16000))
            phones = tuple(tuple({"S": "TH"}.get(p.label, p.label) for p in word.phones) for word in words)
            text, recording = " ".join(word.label for word in words), voxgauge.Recording(utterance.name, str(path))
            utterances.append(replace(utterance, recording=recording, text=text, phones=phones))
    return voxgauge.Corpus(tuple(utterances[::2])), voxgauge.Corpus(tuple(utterances[1::2]))


def fits(corpus, model):
    """Return the mean goodness of pronunciation of the wrong phones, and of the others."""
    phones = [phone for scores in voxgauge.score_corpus(corpus, model) for phone in scores.phones]
    return [np.mean([p.gop for p in phones if (p.phone == "TH") == is_wrong]) for is_wrong in (True, False)]


@pytest.mark.parametrize("method", ["mllr", "mllr+map"])
@pytest.mark.parametrize("kind", ["network", "mixtures"])
def test_adaptation_does_not_learn_a_habit(english, small_mono, habit, kind, method):
    model = english if kind == "network" else voxgauge.load_model(small_mono / "mono")
    before = fits(habit[1], model)
    careful = fits(habit[1], voxgauge.adapt_model(habit[0], model, method=method).model)
    trusting = fits(habit[1], voxgauge.adapt_model(habit[0], model, method=method, trust_transcripts=True).model)
    assert careful[1] > before[1] - 0.05 and careful[0] < 0.8 * before[0] and careful[0] < trusting[0] - 0.5


def test_one_word_of_adaptation_changes_little(english, tmp_path):
    corpus = voxgauge.load_corpus(record(tmp_path / "a.wav", demo_samples("sheep"), text="sheep"))
    adapted = voxgauge.adapt_model(corpus, english, method="mllr+map").model
    before, after = (
        voxgauge.score_samples(demo_samples("wabbit"), 16000, SENTENCE, model=m) for m in (english, adapted)
    )
    np.testing.assert_allclose([p.score for p in after.phones], [p.score for p in before.phones], atol=0.1)


@pytest.mark.parametrize("method", ["mllr", "mllr+map", "fmllr", "vtln"])
def test_adaptation_helps_an_unlike_voice(small_mono, habit, method):
    model = voxgauge.load_model(small_mono / "mono")
    adapted = voxgauge.adapt_model(habit[0], model, method=method).model
    assert fits(habit[1], adapted)[1] > fits(habit[1], model)[1]


def test_a_wrapped_transcript_scores_as_one_line(command, tmp_path):
    record(tmp_path / "a/x.wav"), record(tmp_path / "b/x.wav", text="The rabbit\r\n\r\nis red.\r\n")
    assert command("score", "a").out == command("score", "b").out


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("Item,Picture\n1,sheep\n2,file\n", "sheep\nfile"),
        ("Word list\nsheep\nfile\n", "sheep\nfile"),
        ("sheep\nfile\ntarget\nred\n", "sheep\nfile\ntarget\nred"),
        ("Word,Phonemes,IPA transcription\nsheep,SH,ʃip\n", "sheep"),
    ],
)
def test_a_list_is_read_under_the_headings_that_people_type(english, tmp_path, content, text):
    (path := tmp_path / "list.csv").write_text(content, encoding="utf-8")
    found, language = read_word_list(path, english.language)
    assert is_word_list(path) and found == text and len(language.look_up("sheep").variants[0].phones) == 3
    assert ("sheep" in language.overrides) == ("IPA" in content)


def test_the_last_attempt_counts_even_when_it_is_far_off():
    samples, spans = said("sheep", "tat")
    scorer = Scorer(voxgauge.load_model(), "last")
    scores = scorer(voxgauge.Utterance("a", voxgauge.Recording("a", ""), "sheep"), voxgauge.Audio(samples, 16000))
    assert scores.phones[0].start > spans[1][0] and all(phone.counts for phone in scores.phones)


def test_adapt_learns_from_the_chosen_attempt_alone(command, tmp_path):
    record(tmp_path / "both.wav", said("wabbit", "rabbit")[0])
    assert "--attempt" in command("adapt", "both.wav", "--out", "neither").err
    rows = command("score", "both.wav", "--attempt", "last", "--out", "last.tsv") and read_rows(
        tmp_path / "last.tsv"
    )
    for choice in ("--attempt", "last"), ("--ratings", "last.tsv"):
        seconds = float(command("adapt", "both.wav", *choice, "--out", "ana").err.split()[2])
        assert seconds == pytest.approx(float(rows[-1]["end"]) - float(rows[0]["start"]), abs=0.1)
