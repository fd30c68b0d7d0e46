import numpy as np
import pytest
import scipy.signal
import soxr
from hypothesis import given
from hypothesis import strategies as st
from support import DEMO, SENTENCE, TINY, demo_samples, encode, read_rows, record

import voxgauge
from voxgauge.acoustic.network import Network


def errors(scores):
    return [(p.word, p.phone, p.verdict, p.heard) for p in scores.phones if p.verdict != "correct"]


def score(name, text):
    return voxgauge.score_samples(demo_samples(name), 16000, text)


def test_correct_speech_has_no_errors():
    assert errors(score("rabbit", SENTENCE)) == errors(score("poon", "I need a poon")) == []


def test_a_substitution_names_the_phone_that_was_heard():
    assert {("rabbit", "R", "substituted", "W"), ("red", "R", "substituted", "W")} <= set(
        errors(score("wabbit", SENTENCE))
    )
    assert ("sheep", "SH", "substituted", "S") in errors(score("seep", "sheep"))
    assert ("wed", "W", "substituted", "R") in errors(score("rabbit", "the rabbit is wed"))


def test_a_deleted_phone_keeps_its_row():
    assert errors(score("poon", "I need a spoon")) == [("spoon", "S", "deleted", None)]


def test_an_extra_phone_is_listed_as_inserted():
    phones = score("rabbit", "the rabbit is ed").phones
    assert [(p.word, p.phone, p.inserted) for p in phones if p.inserted] == [("ed", "EH", "R")]


@pytest.mark.parametrize("name", ["sheep", "seep"])
def test_a_drill_of_one_word_scores_as_the_word_alone(name):
    alone = [phone.score for phone in score(name, "sheep").phones]
    drill = voxgauge.score_samples(np.tile(demo_samples(name), 10), 16000, "Sheep, sheep. " * 5)
    means = np.reshape([phone.score for phone in drill.phones], (10, 3)).mean(axis=0)
    np.testing.assert_allclose(means, alone, atol=0.2)


def noises():
    random, time = np.random.default_rng(0), np.arange(32000) / 16000
    white = random.normal(0, 0.05, len(time))
    yield "white", white
    yield "faint", np.round(white * 20) / 32768
    yield "rumble", scipy.signal.lfilter([0.1], [1, -0.98], white)
    yield "hum", 0.2 * np.sign(np.sin(2 * np.pi * 100 * time)) + white / 50
    yield "bursts", white * (np.sin(2 * np.pi * 2 * time) > 0.3) + white[::-1] / 100
    yield "beep", 0.3 * np.sin(2 * np.pi * 440 * time) * (abs(time - 1) < 0.2) + white / 100
    yield "clicks", (np.arange(len(time)) % 5000 == 2000) + white / 100


@pytest.mark.parametrize("text", [SENTENCE, "sheep", "moon", "see", "ah"])
@pytest.mark.parametrize(
    ("kind", "samples"), list(noises()), ids=lambda value: value if isinstance(value, str) else ""
)
def test_noise_never_gets_good_marks(kind, samples, text):
    scores = voxgauge.score_samples(samples, 16000, text)
    assert scores.mean < 0.35 and scores.doubts


def test_another_sentence_gets_low_scores(english):
    utterances = voxgauge.load_corpus(TINY).utterances[::3]
    for utterance, other in zip(utterances, utterances[1:]):
        samples = voxgauge.read_audio(utterance).samples
        right, wrong = (voxgauge.score_samples(samples, 16000, u.text) for u in (utterance, other))
        assert right.mean > 0.75 and not right.doubts
        assert wrong.mean < 0.45


def test_every_file_of_an_awkward_folder_is_scored_or_listed(command, tmp_path):
    samples, folder = demo_samples(), tmp_path / "class"
    record(folder / "original.wav"), record(folder / "b/original.wav"), record(folder / "José y Zoë.wav")
    record(folder / "float.wav", 20000 * samples, subtype="FLOAT")
    record(folder / "quiet.wav", samples / 30)
    record(folder / "stereo.wav", np.outer(soxr.resample(samples, 16000, 44100), [1, 0.7]), 44100)
    record(folder / "phone.wav", soxr.resample(samples, 16000, 8000), 8000)
    encode(record(folder / "webm.wav"), soxr.resample(samples, 16000, 48000), 48000, "webm", "libopus")
    encode(record(folder / "aac.m4a", format="WAV"), soxr.resample(samples, 16000, 44100), 44100, "mp4", "aac")
    record(folder / "empty.wav").write_bytes(b"")
    record(folder / "truncated.wav").write_bytes((folder / "original.wav").read_bytes()[:9000])
    record(folder / "silence.wav", 0 * samples), record(folder / "untranscribed.wav", text=None)
    record(folder / "short.wav", samples[8000:11000]), record(folder / "blank.wav", text="...")

    finished = command("score", folder, "--out", "scores.tsv")

    causes = {row["utt"]: row["cause"] for row in read_rows(tmp_path / "scores.tsv.failed.tsv")}
    expected = {
        "empty": "empty",
        "truncated": "cut short",
        "silence": "digital silence",
        "untranscribed": "no transcript",
        "short": "too short",
        "blank": "no words",
    }
    assert finished.status == 1 and causes.keys() == expected.keys()
    assert all(expected[name] in causes[name] and causes[name] in finished.err for name in expected)
    rows = read_rows(tmp_path / "scores.tsv")
    figures = {
        name: np.array([[float(row["score"]), float(row["start"])] for row in rows if row["utt"] == name])
        for name in {row["utt"] for row in rows}
    }
    assert figures.keys() == {
        "original",
        "b/original",
        "José y Zoë",
        "float",
        "quiet",
        "stereo",
        "phone",
        "webm",
        "aac",
    }
    for copy in figures.values():
        score_change, time_change = np.abs(copy - figures["original"]).mean(axis=0)
        assert score_change < 0.04 and time_change < 0.02


def test_alignment_finds_words_that_were_placed_at_known_times():
    word, random = demo_samples("sheep"), np.random.default_rng(0)
    alone = voxgauge.align_samples(word, 16000, "sheep").words[0].interval.start
    pauses = random.integers(0, 16000, 300)
    samples = np.concatenate([part for pause in pauses for part in (random.normal(0, 3e-4, pause), word)])
    truth = (np.cumsum(pauses) + len(word) * np.arange(300)) / 16000 + alone
    found = [word.interval.start for word in voxgauge.align_samples(samples, 16000, "sheep " * 300).words]
    assert np.mean(np.abs(found - truth) < 0.04) > 0.99 and np.abs(found - truth).max() < 0.1


def test_the_python_call_gives_the_commands_result(command):
    rows = command("score", DEMO / "wabbit.flac", SENTENCE).rows
    assert [float(row["score"]) for row in rows] == [phone.score for phone in score("wabbit", SENTENCE).phones]
    assert [row["phone_index"] for row in rows[:4]] == ["0", "1", "0", "1"]


def test_a_guessed_word_is_noted_until_the_lexicon_gives_it(command, tmp_path):
    (tmp_path / "mine.txt").write_text("wabbitt W AE B IH T\n")
    call = "score", DEMO / "wabbit.flac", "the wabbitt is wed"
    assert {row["word"] for row in command(*call).rows if "guessed" in row["note"]} == {"wabbitt"}
    assert not any(row["note"] for row in command(*call, "--lexicon", "mine.txt").rows)


@given(st.integers(0, 999), st.integers(1, 50), st.lists(st.integers(1, 20), min_size=2, max_size=4))
def test_the_network_matches_matrix_products(seed, rows, sizes):
    random = np.random.default_rng(seed)
    layers = tuple(random.normal(size=(a + 1, b)).astype("f") for a, b in zip(sizes, sizes[1:]))
    inputs = truth = random.normal(size=(rows, sizes[0]))
    for index, layer in enumerate(layers):
        truth = (np.maximum(truth, 0) if index else truth) @ layer[:-1] + layer[-1]
    np.testing.assert_allclose(Network(layers)(inputs), truth, atol=1e-3)
