"""Recordings that are too long for one search."""

import functools

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st
from support import TINY, record

import voxgauge
from voxgauge.corpus import audio as audio_module
from voxgauge.features import periodicity
from voxgauge.search import sketch


def best_score(gains, expected):
    """By the definition: any run of phones on either side may be passed over for one price."""

    @functools.cache
    def best(i, j):
        ways = [best(k, j) - min(sketch._TALK, (i - k) * sketch._EXTRA) for k in range(i)]
        ways += [best(i, k) - min(sketch._SKIP, (j - k) * sketch._MISSING) for k in range(j)]
        return max([*ways, *([best(i - 1, j - 1) + gains[i - 1, expected[j - 1]]] if i and j else [])], default=0)

    return best(len(gains), len(expected))


@given(st.integers(0, 10_000), st.integers(1, 30), st.integers(1, 30))
def test_the_sketch_is_the_best_of_all_alignments(seed, heard, written):
    random = np.random.default_rng(seed)
    losses, expected = -random.integers(0, 2, (heard, 4)) * np.float32(20), random.integers(4, size=written)
    gains, partners = np.where(losses < 0, -25, 20), sketch.sketch(losses, expected).partners
    columns = np.flatnonzero(partners >= 0)
    extra, missing = (np.diff([-1, *x, size]) - 1 for x, size in ((partners[columns], heard), (columns, written)))
    gaps = np.minimum(extra * sketch._EXTRA, sketch._TALK) + np.minimum(missing * sketch._MISSING, sketch._SKIP)
    assert extra.min() >= 0
    assert gains[partners[columns], expected[columns]].sum() - gaps.sum() == best_score(gains, expected)


def test_the_sketch_crosses_gaps_that_are_wider_than_its_strip():
    random = np.random.default_rng(0)
    expected = random.integers(1, 40, 7000)
    heard = np.concatenate([expected[:1000], random.integers(1, 40, 1500), expected[1000:2000], expected[6000:]])
    partners, skipped = sketch.sketch(np.float32(20) * (np.eye(40, dtype="f")[heard] - 1), expected)
    assert skipped[2005:5995].all() and (partners[[500, 1500, 6500]] == [500, 3000, 4000]).all()


@pytest.fixture(scope="module")
def lesson():
    """Sentences with their word starts, some of them repeated, with a silent pause and a noisy one."""
    random, parts, lines = np.random.default_rng(0), [], []
    utterances = voxgauge.load_corpus(TINY).utterances
    for number, utterance in enumerate([*utterances[:20], *utterances[40:43] * 3, *utterances[80:]]):
        samples = voxgauge.read_audio(utterance).at(16000)
        words = voxgauge.align_samples(samples, 16000, utterance.text).words
        lines.append([(word.label, word.interval.start + sum(map(len, parts)) / 16000) for word in words])
        parts += [samples, {5: np.zeros(400_000), 25: random.normal(0, 3e-4, 400_000)}.get(number, np.zeros(4000))]
    return np.concatenate(parts), lines


def share_placed(words, truth):
    assert [label for label, _ in words] == [label for label, _ in truth]
    return np.mean([abs(a[1] - b[1]) <= 0.05 for a, b in zip(words, truth)])


def test_one_unbroken_line_aligns_as_its_sentences_do(lesson):
    samples, lines = lesson
    truth = [word for line in lines for word in line]
    found = voxgauge.align_samples(samples, 16000, " ".join(label for label, _ in truth))
    assert share_placed([(word.label, word.interval.start) for word in found.words], truth) > 0.97
    assert found.skipped == found.untranscribed == ()


def test_skipped_lines_and_untranscribed_talk_are_reported(command, lesson, tmp_path):
    samples, lines = lesson
    kept, unsaid = [*lines[:10], *lines[14:]], "purple elephants never juggle before thursday"
    text = [" ".join(label for label, _ in line) for line in kept]
    record(tmp_path / "lesson.wav", samples, text="\n".join([*text[:3], unsaid, *text[3:]]))
    finished = command("align", "lesson.wav")
    tiers = {
        name: [row for row in finished.rows if row["tier"] == name]
        for name in ("words", "skipped", "untranscribed")
    }
    truth = [word for line in kept for word in line]
    assert share_placed([(row["label"], float(row["start"])) for row in tiers["words"]], truth) > 0.96
    assert [row["label"] for row in tiers["skipped"]] == [unsaid] and "6 words were not found" in finished.err
    assert float(tiers["untranscribed"][0]["start"]) == pytest.approx(lines[10][0][1], abs=0.2)
    assert lines[13][-1][1] < float(tiers["untranscribed"][-1]["end"]) <= lines[14][0][1]

    rows = command("score", "lesson.wav").rows
    assert (
        " ".join(row["word"] for row in rows if row["phone_index"] == "0" and "not said" in row["note"]) == unsaid
    )
    assert np.mean([row["verdict"] == "correct" for row in rows if "not said" not in row["note"]]) > 0.93


def test_a_long_recording_of_something_else_is_a_named_failure(lesson):
    with pytest.raises(voxgauge.InputError, match="none of the transcript"):
        voxgauge.align_samples(np.random.default_rng(0).normal(size=1_000_000), 16000, "the rabbit is red " * 80)


@pytest.mark.parametrize("suffix", ["flac", "mp3"])
def test_a_long_recording_is_brought_down_to_16_khz_as_it_is_read(tmp_path, monkeypatch, suffix):
    tone = 0.3 * np.sin(2 * np.pi * 300 * (np.arange(25 * 44100) / 44100) ** 1.2)
    soundfile.write(tmp_path / f"a.{suffix}", np.outer(tone, [1, 1]), 44100)
    (utterance,) = voxgauge.load_corpus(tmp_path / f"a.{suffix}").utterances
    monkeypatch.setattr(audio_module, "MAX_SECONDS", 12)
    audio = voxgauge.read_audio(utterance, max_seconds=30)
    assert audio.rate == 16000 and audio.recording_seconds == pytest.approx(25, abs=0.001)
    np.testing.assert_allclose(audio.samples[2000:-2000], soxr.resample(tone, 44100, 16000)[2000:-2000], atol=0.02)
    with pytest.raises(voxgauge.InputError, match="lasts over"):
        voxgauge.read_audio(utterance, max_seconds=20)


def test_pitch_is_the_same_in_pieces_as_whole(lesson, monkeypatch):
    whole = voxgauge.find_pitch(lesson[0][:200_000], 16000)[1]
    monkeypatch.setattr(periodicity, "_FRAMES_AT_ONCE", 300)
    np.testing.assert_allclose(voxgauge.find_pitch(lesson[0][:200_000], 16000)[1], whole, atol=0.05)


def test_one_badly_fitting_word_costs_no_other_its_place(lesson):
    samples, lines = lesson
    words = [label for line in lines for label, _ in line]
    words[20::25] = ["shoe"] * len(words[20::25])
    found = voxgauge.align_samples(samples, 16000, " ".join(words))
    assert {word for run in found.skipped for word in run.label.split()} <= {"shoe"}
