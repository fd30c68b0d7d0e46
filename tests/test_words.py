"""DTW against its definition and dtaidistance; word models and adaptation on synthetic voices."""

import json
import shutil

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st
from support import SHARED, TINY, needs_shared, read_rows, record

import voxgauge
from voxgauge.acoustic.adaptation import interpolated
from voxgauge.corpus.augmentation import distort
from voxgauge.search.dtw import Templates
from voxgauge.training.background import train_background
from voxgauge.words.confidence import FOR_EXAMPLES, HeldOut, calibrate

seeds = st.integers(0, 10_000)


def sequences(random, count, dimension=3):
    return [random.normal(0, 1, (random.integers(1, 25), dimension)).astype("f") for _ in range(count)]


def warped(a, b):
    sums = np.full((len(a) + 1, len(b) + 1), np.inf)
    sums[0, 0] = 0
    for i, j in np.ndindex(len(a), len(b)):
        sums[i + 1, j + 1] = np.linalg.norm(a[i] - b[j]) + min(sums[i, j], sums[i, j + 1], sums[i + 1, j])
    return sums[-1, -1]


@given(seeds, st.integers(1, 20))
def test_distances_match_the_recursion(seed, count):
    query, *templates = sequences(np.random.default_rng(seed), count + 1)
    assert Templates(templates).distances(query) == pytest.approx([warped(query, x) for x in templates], rel=1e-5)


def test_distances_match_dtaidistance():
    peer, (query, *templates) = (
        pytest.importorskip("dtaidistance.dtw_ndim"),
        sequences(np.random.default_rng(0), 40, 13),
    )
    truth = [
        peer.distance(query.astype("d"), x.astype("d"), use_c=True, inner_dist="euclidean") for x in templates
    ]
    assert Templates(templates).distances(query) == pytest.approx(truth, rel=1e-5)


@given(seeds, st.integers(1, 4), st.sampled_from([1.0, 1.3, 2.0, np.inf]), st.booleans())
def test_pruning_never_changes_the_neighbours(seed, k, reach, per_frame):
    random = np.random.default_rng(seed)
    query, *rest = (x + random.normal(0, 2, 3).astype("f") for x in sequences(random, 200))
    templates, classes = Templates(rest), np.append(0, random.integers(-1, 4, len(rest) - 1))
    every = templates.distances(query) / ((templates.lengths + len(query)).astype("f") if per_frame else 1)
    every[every > np.float32(reach) * every[classes >= 0].min()] = np.inf
    truth = [np.sort(np.append(every[classes == c], [np.inf] * k))[:k] for c in range(5)]
    assert np.array_equal(templates.nearest(query, classes, 5, k, per_frame=per_frame, reach=reach), truth)


def test_calibration_recovers_a_known_logistic():
    random, truth = np.random.default_rng(0), np.array([-8.0, 10.0, -9.0])
    signs = np.column_stack([random.normal(-1.2, 0.2, 20_000), random.uniform(0, 0.4, 20_000), np.ones(20_000)])
    right = random.random(len(signs)) < 1 / (1 + np.exp(-signs @ truth))
    found = calibrate([HeldOut(x, y, None) for x, y in zip(signs, right)], FOR_EXAMPLES)
    assert found.weights == pytest.approx(truth, rel=0.08)
    assert np.mean([found(x) < found.threshold for x in signs[right]]) <= 0.011


@pytest.fixture(scope="module")
def cuts(english):
    """Six long words, cut from the tiny corpus's sentences."""
    found = {}
    for alignment in voxgauge.align_corpus(voxgauge.load_corpus(TINY).at_most(30), english):
        samples = voxgauge.read_audio(alignment.utterance).at(16000)
        for start, end, word in (word.interval for word in alignment.words if len(word.phones) > 4):
            found.setdefault(word, samples[int(start * 16000) : int(end * 16000)])
    return dict(sorted(found.items())[::2][:6])


def write_takes(folder, cuts, takes, speed=1.0):
    for (number, (word, cut)), take in ((item, take) for item in enumerate(cuts.items()) for take in takes):
        random = np.random.default_rng([number, take])
        samples = np.pad(
            soxr.resample(cut, 16000 * speed * random.uniform(0.94, 1.06), 16000), random.integers(2000, 9000, 2)
        )
        record(folder / word / f"{take}.wav", distort(samples.astype("d"), 16000, random).samples, text=None)
    return folder


def accuracy(rows, column="word"):
    return np.mean([row[column].lower() == row["utt"].split("/")[0] for row in rows])


@pytest.mark.parametrize("method", ["auto", "dtw", "hmm"])
def test_each_method_learns_a_folder_of_words_and_knows_silence(method, cuts, command, tmp_path):
    write_takes(tmp_path / "train", cuts, range(4)), write_takes(tmp_path / "test", cuts, range(4, 7))
    assert command("words", "train", "train", "model", "--method", method).status == 0
    assert accuracy(command("words", "recognize", "test", "--model", "model").rows) > 0.9
    record(tmp_path / "quiet/zeros.wav", np.zeros(16000), text=None)
    record(tmp_path / "quiet/hiss.wav", np.random.default_rng(0).normal(0, 0.01, 16000), text=None)
    done = command(
        "words", "recognize", "quiet", "--model", "model", "--out", "grids/", "--out", "w.tsv", "--out", "w.html"
    )
    assert (
        done.status == 0
        and [(x["word"], x["confidence"]) for x in read_rows(tmp_path / "w.tsv")] == [("unknown", "0.0")] * 2
    )


def test_words_are_added_without_the_old_audio_and_never_lost_unasked(cuts, command, tmp_path):
    old, new = dict(list(cuts.items())[:3]), dict(list(cuts.items())[3:])
    write_takes(tmp_path / "old", old, range(5)), write_takes(tmp_path / "new", new, range(5))
    write_takes(tmp_path / "test", cuts, range(5, 8))
    command("words", "train", "old", "model")
    before = command("words", "recognize", "test", "--model", "model").rows
    assert np.mean([row["word"] == "unknown" for row in before if row["utt"].split("/")[0] in new]) > 0.6
    assert "would be lost" in command("words", "train", "new", "model").err
    assert "model of words" in command("adapt", "old", "--method", "si-map", "--out", "model").err
    assert "15 examples" in command("words", "train", write_takes(tmp_path / "more", old, [9]), "model").err
    command("words", "train", "old", "new", "whole")
    shutil.rmtree("old")
    assert command("words", "train", "new", "model", "--add").status == 0
    assert "count once" in command("words", "train", "new", "model", "--add").err
    after, whole = (command("words", "recognize", "test", "--model", x).rows for x in ("model", "whole"))
    assert accuracy(after) > 0.9 and [x["closest"] for x in after] == [x["closest"] for x in whole]
    assert str(tmp_path) not in (tmp_path / "model/model.json").read_text()


def test_bad_examples_are_named_and_the_rest_are_learned(cuts, command, tmp_path):
    first, second, *_ = cuts
    folder = write_takes(tmp_path / "in", cuts, range(6))
    (folder / first / "5.wav").rename(folder / second / "stray.wav")
    shutil.copy(folder / first / "0.wav", folder / second / "twin.wav")
    (folder / first / "broken.wav").write_text("no audio")
    record(folder / "loose.wav", text=None), record(folder / "Unknown/a.wav", text=None)
    done = command("words", "train", "in", "model")
    assert done.status == 1 and done.err.count("mislabelled") == 1
    assert f"{second}/stray may be mislabelled: it sounds like '{first}'" in done.err
    failed = {row["utt"] for row in read_rows(tmp_path / "model.failed.tsv")}
    assert failed == {f"{second}/twin", f"{first}/broken", "loose", "Unknown/a"}
    record(folder / first / "ana/a.wav", text=None)
    assert "--pattern" in command("words", "train", "in", "other").err


def test_one_example_of_one_word_is_enough_and_times_lie_around_it(cuts, tmp_path):
    word, cut = next(iter(cuts.items()))
    record(tmp_path / "a.wav", cut, text=word)
    model = voxgauge.train_words(voxgauge.load_corpus(tmp_path)).model
    samples = np.pad(cut, (32000, 16000)) + np.random.default_rng(0).normal(0, 1e-4, len(cut) + 48000)
    samples[4000:4040] += 0.5
    found = voxgauge.recognize_samples(samples, 16000, model)
    assert (found.word, found.start, found.end) == (
        word,
        pytest.approx(2, abs=0.08),
        pytest.approx(2 + len(cut) / 16000, abs=0.08),
    )


def test_long_hissing_pauses_a_noise_and_a_second_try_do_not_hide_the_word(cuts, tmp_path):
    model = voxgauge.train_words(voxgauge.load_corpus(write_takes(tmp_path, cuts, range(3)))).model
    random = np.random.default_rng(0)
    for word, cut in cuts.items():
        pause, burst = np.zeros(24000), random.normal(0, cut.std(), 5000) * np.hanning(5000)
        for parts in [pause, cut, pause], [burst, pause, cut, pause], [cut, pause, cut]:
            samples = soxr.resample(np.concatenate(parts), 16000, 8000)
            found = voxgauge.recognize_samples(
                samples + random.normal(0, cut.std() / 30, len(samples)), 8000, model
            )
            assert found.closest == word and found.end - found.start < len(cut) / 16000 + 0.2
    hiss = voxgauge.recognize_samples(random.normal(0, 0.01, 8000), 8000, voxgauge.load_model(), words=list(cuts))
    assert (hiss.word, hiss.closest) == ("unknown", None)


def test_evaluation_needs_speakers_and_draws_its_plot(cuts, command, tmp_path):
    write_takes(tmp_path / "in", cuts, range(4))
    assert "--same-speaker" in command("words", "evaluate", "in").err
    rows = command("words", "evaluate", "in", "--pattern", "{text}/{speaker}", "--plot", "w.png").rows
    whole = next(row for row in rows if (row["method"], row["examples"]) == ("auto", "all"))
    assert whole["trials"] == "24" and float(whole["value"]) > 0.9 and (tmp_path / "w.png").stat().st_size > 20_000


def test_interpolation_runs_from_the_model_to_copies_of_the_background():
    model, random = voxgauge.load_model("english-gmm").bands[0].emissions, np.random.default_rng(0)
    features = (random.normal(0, 1, (3000, 39)) + 3 * random.integers(2, size=(3000, 1))).astype("f")
    background, states = train_background(features, 8), model.topology.all_states
    own = background.log_likelihoods(features[:50], states[:1])
    assert interpolated(model, background, 1).log_likelihoods(features[:50], states[3:]) == pytest.approx(
        np.tile(own, 117), abs=1e-2
    )
    assert np.array_equal(interpolated(model, background, 0).means, model.means)
    ends = [interpolated(model, background, weight).means for weight in (0, 0.5, 1)]
    assert ends[1][model.weights > 0] == pytest.approx((ends[0] + ends[2])[model.weights > 0] / 2, abs=1e-5)


@pytest.mark.parametrize("method", ["si-map", "sdb-map", "bi-map"])
def test_adaptation_learns_a_voice_that_the_model_cannot_follow(method, cuts, command, tmp_path):
    write_takes(tmp_path / "train", cuts, range(3), 0.6), write_takes(tmp_path / "test", cuts, range(3, 6), 0.6)
    (tmp_path / "list.csv").write_text("word\n" + "\n".join(cuts))
    before = command("words", "recognize", "test", "--model", "english-gmm", "--list", "list.csv").rows
    assert command("adapt", "train", "--method", method, "--out", "mine").status == 0
    after = command("words", "recognize", "test", "--model", "mine").rows
    assert accuracy(before) < 0.7 and accuracy(after) > 0.85
    steps = [
        x
        for band in json.loads((tmp_path / "mine/model.json").read_text())["bands"]
        for x in band["settings"].get("adapted", [])
    ]
    assert steps and all(step["method"] == method for step in steps)
    (tmp_path / "text.txt").write_text("\n".join(cuts))
    command("train", "ngram", "text.txt", "--out", "lm.arpa")
    assert accuracy(command("decode", "test", "--model", "mine", "--lm", "lm.arpa").rows) > 0.7


@needs_shared
def test_unseen_arabic_speakers_are_recognised_from_folders_alone(command, tmp_path):
    for path in sorted((SHARED / "arabic_digits/dataset").glob("*/*.flac")):
        if (speaker := int(path.name[:8])) < 17:
            record(
                tmp_path / ("train" if speaker < 13 else "test") / path.parent.name / path.name,
                soundfile.read(path)[0],
                text=None,
            )
    command("words", "train", "train", "model")
    assert accuracy(command("words", "recognize", "test", "--model", "model").rows) >= 0.95
