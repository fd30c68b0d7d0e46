"""Training and using a neural model: on a tiny random encoder, and with the bundled heads if theirs is here."""

import itertools
import shutil

import numpy as np
import pytest
from encoder_support import tiny_encoder
from hypothesis import given
from hypothesis import strategies as st
from support import DEMO, SENTENCE, demo_samples, read_rows, record

import voxgauge
from voxgauge.corpus.ratings import read_grades
from voxgauge.pronunciation.head_fitting import fit_heads
from voxgauge.pronunciation.trials import Trial
from voxgauge.search.landmarks import sharpened
from voxgauge.training.excerpts import excerpts_of
from voxgauge.training.marked import Marked, Said


@pytest.fixture(scope="module")
def neural():
    hub = pytest.importorskip("huggingface_hub")
    if not hub.try_to_load_from_cache("openai/whisper-small", "model.safetensors"):
        pytest.skip("the encoder has not been downloaded")
    return voxgauge.load_model("english-neural")


def test_heads_train_on_any_encoder_from_a_cache_and_grade_what_was_rated(command, small_mono, tmp_path):
    tiny_encoder("wav2vec2", tmp_path / "encoder")
    corpus = voxgauge.load_corpus(small_mono / "data").at_most(24)
    voxgauge.write_data_directory(corpus.utterances, tmp_path / "data")
    lines = ["utt,word_index,phone_index,rating,Word stress,utterance_fluency"]
    for row in command("score", "data").rows:
        fluency = 9 if "cori" in row["utt"] else 2
        lines.append(f"{row['utt']},{row['word_index']},{row['phone_index']},2,{len(row['word']) % 10},{fluency}")
    (tmp_path / "ratings.csv").write_text("\n".join(lines))
    options = "--cache", "cache", "--encoder", "encoder", "--ratings", "ratings.csv", "--steps", 120
    assert command("train", "heads", "data", "english", "mine", *options).status == 0
    assert str(tmp_path) not in (tmp_path / "mine/model.json").read_text()

    assert "with --encoder" in command("score", "data", "--model", "mine").err
    shutil.move("encoder", "moved")
    assert command("score", "data", "--model", "mine", "--encoder", "moved", "--out", "s.tsv").status == 0
    figures = {row["score"]: row for row in command("evaluate", "scores", "s.tsv", "ratings.csv").rows}
    assert float(figures["utterance_fluency"]["value"]) > 0.6 and "word_stress" in figures
    fluency = {row["utt"]: row["utterance_fluency"] for row in read_rows(tmp_path / "s.tsv")}
    summed = command("summary", "s.tsv", "--by", "utterance").rows
    assert {row["utt"]: row["utterance_fluency"] for row in summed} == fluency

    shutil.move("moved", "encoder")
    stamps = {path: path.stat().st_mtime_ns for path in (tmp_path / "cache").glob("*.h5")}
    assert command("train", "heads", "data", "english", "again", *options, "--jobs", 1).status == 0
    assert stamps and stamps == {path: path.stat().st_mtime_ns for path in stamps}
    assert (tmp_path / "again/parameters.h5").read_bytes() == (tmp_path / "mine/parameters.h5").read_bytes()
    assert "another folder" in command("train", "heads", "data", "english", "x", *options, "--layer", 0).err


def test_scoring_heads_learn_a_rule_that_needs_the_neighbour_and_see_nothing_past_the_ends():
    random = np.random.default_rng(0)

    def trial(size):
        inputs = random.choice([-2.0, 2.0], (size, 3))
        return Trial(0, False, inputs.astype(np.float16), np.append(1, inputs[:-1, 0] > 0).astype("f")[:, None])

    heads = fit_heads([trial(random.integers(1, 9)) for _ in range(300)], (), 1, steps=120)
    for _, _, inputs, targets in map(trial, [1, 2, 50]):
        assert np.array_equal(heads(inputs.astype("f"))[0] > 0, targets[:, 0])


@given(st.integers(0, 10_000))
def test_an_excerpts_labels_follow_its_sound(seed):
    random = np.random.default_rng(seed)
    phones = np.resize(random.permutation(np.arange(1, 9)), 48)
    bounds = np.append(0, np.cumsum(random.integers(8, 16, len(phones))))
    states = np.repeat(3 * phones, np.diff(bounds))
    speech = Marked(states, [Said(k, phones[4 * k : 4 * k + 4], bounds[4 * k : 4 * k + 5]) for k in range(12)])
    samples = np.sin(np.cumsum(np.repeat(states // 3, 160)) * 2 * np.pi * 400 / 16000)  # phone n is n * 400 Hz
    for excerpt in (x for x in excerpts_of(str(seed), speech) if x.words):
        frames = (sound := excerpt.audio(samples).at(16000))[: len(sound) // 160 * 160].reshape(-1, 160)
        heard = np.round(np.abs(np.fft.rfft(frames, 1600)).argmax(axis=1) / 40 / excerpt.speed)
        assert np.mean(heard == excerpt.labels(speech, len(frames)) // 3) > 0.5 + 0.49 * (excerpt.seed is None)
        said = [phone for phone, _ in itertools.groupby(states[excerpt.sources] // 3)]
        assert (said == phones[4 * excerpt.words[0] : 4 * excerpt.words.stop].tolist()) == (not excerpt.spliced)


@given(st.integers(-4, 4), st.integers(0, 100))
def test_a_boundary_moves_to_a_step_in_the_spectrum(english, offset, seed):
    frames = np.random.default_rng(seed).normal(0, 0.05, (60, 60)).astype("f")
    frames[30 + offset :] += 2
    arguments = english.bands[0].emissions, frames, np.zeros((60, 120), "f")
    assert sharpened(*arguments, np.array([3, 4]), np.array([0, 30, 60])) == pytest.approx(
        [0, 30 + offset, 60], abs=0.2
    )
    assert sharpened(*arguments, np.array([-1, 4]), np.array([0, 30, 60])).tolist() == [0, 30, 60]


def test_grades_may_stand_in_one_row_and_must_not_disagree(tmp_path):
    text = "Class 3\nutt;word_index;Word Stress;word_start\n007;0;7,5;1\n007;0;;1\n007;1;10;2\n"
    (path := tmp_path / "r.csv").write_text(text)
    assert {g: {k: m.value for k, m in marks.items()} for g, marks in read_grades(path, 10).items()} == {
        "word_stress": {("007", 0): 0.75, ("007", 1): 1}
    }
    with pytest.raises(voxgauge.InputError, match="--top-grade"):
        read_grades(path, 5)
    path.write_text(text + "007;1;9;2\n")
    with pytest.raises(voxgauge.InputError, match=r"line 6.*differs"):
        read_grades(path, 10)


def test_the_neural_model_hears_wabbit_and_grades_no_word_that_was_not_said(neural):
    right, wrong = (
        voxgauge.score_samples(demo_samples(x), 16000, SENTENCE, model=neural) for x in ("rabbit", "wabbit")
    )
    assert {phone.verdict for phone in right.phones} == {"correct"}
    assert (wrong.words[1][0].verdict, wrong.words[1][0].heard) == ("substituted", "W")
    assert wrong.grades["word_accuracy"][1] < right.grades["word_accuracy"][1]
    longer = voxgauge.score_samples(demo_samples(), 16000, SENTENCE + "\nelephant", model=neural)
    assert longer.grades["word_accuracy"][4] is None and longer.grades["utterance_fluency"][4] > 0.5


def test_a_long_recording_and_stored_frames_give_the_short_ones_times(neural, command, tmp_path):
    once = np.pad(demo_samples(), (0, 48_000 - len(demo_samples())))
    short = voxgauge.align_samples(once, 16000, SENTENCE, model=neural).words
    long = voxgauge.align_samples(np.tile(once, 7), 16000, " ".join([SENTENCE] * 7), model=neural).words
    assert [word.interval.start % 3 for word in long] == pytest.approx(
        [w.interval.start for w in short] * 7, abs=0.04
    )
    record(tmp_path / "in/a.wav")
    assert command("features", "compute", "in", "frames", "--model", "english-neural").status == 0
    call = "align", "in", "--model", "english-neural"
    assert command(*call, "--features", "frames").out == command(*call).out
    assert command("adapt", DEMO, "--model", "english-neural", "--out", "adapted").status == 0
    assert "word_stress" in command("score", "in", "--model", "adapted").rows[0]
