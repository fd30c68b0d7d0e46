"""Screening: its parts against scikit-learn, and its guards against planted leaks and confounds."""

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import f_classif
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC
from support import ROOT, encode, read_rows, record
from vowels import vowel

import voxgauge
from voxgauge.metrics.detection import area_under_curve
from voxgauge.screening.classifier import FUSIONS, fit_classifier
from voxgauge.screening.folds import splits_of
from voxgauge.screening.machines import Block, fit_machines
from voxgauge.screening.selection import mrmr

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(2, 4))
def test_auc_is_scikit_learns(seed, classes):
    random = np.random.default_rng(seed)
    labels, scores = np.arange(40) % classes, random.integers(5, size=(40, classes)) / 4
    areas = [roc_auc_score(labels == k, scores[:, k]) for k in range(classes)]
    assert area_under_curve(scores, labels) == pytest.approx(areas[1] if classes == 2 else np.mean(areas))


@given(seeds)
def test_folds_test_each_row_once_and_share_no_group(seed):
    random = np.random.default_rng(seed)
    groups = random.integers(15, size=60)
    splits = splits_of(groups % 2, groups, 5, seed)
    assert sorted(row for _, test in splits for row in test) == list(range(60))
    assert all(
        not set(groups[train]) & set(groups[test]) and len(set(groups[train] % 2)) == 2 for train, test in splits
    )


@given(seeds)
def test_mrmr_is_its_definition(seed):
    random = np.random.default_rng(seed)
    labels = np.arange(60) % 3
    values = random.normal(0, 1, (60, 9)) @ random.normal(0, 1, (9, 9)) + labels[:, None] * random.normal(0, 1, 9)
    relevances, likeness = f_classif(values, labels)[0], np.abs(np.corrcoef(values.T))
    chosen = [int(relevances.argmax())]
    while len(chosen) < 5:
        chosen.append(
            max(set(range(9)) - set(chosen), key=lambda k: relevances[k] / max(likeness[k, chosen].mean(), 0.05))
        )
    assert mrmr(values, labels, 5).tolist() == chosen


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_machines_arrays_rank_as_scikit_learns_svm(kernel):
    random = np.random.default_rng(0)
    labels = (np.arange(80) % 3 == 0).astype(int)
    values, new = random.normal(0, 1, (80, 4)) + labels[:, None], random.normal(0, 1, (30, 4))
    (machine,) = fit_machines(
        [Block(np.arange(4), np.empty(0))], kernel == "rbf", [2], values, labels, np.ones(80), 2
    )
    truth = (
        SVC(C=2, kernel=kernel, gamma=0.5, class_weight="balanced")
        .fit(values / 2, labels)
        .decision_function(new / 2)
    )
    assert np.corrcoef(machine(new)[:, 0], truth)[0, 1] > 0.9999


@pytest.mark.parametrize("fusion", FUSIONS)
def test_each_fusion_finds_what_two_sets_hold_and_is_calibrated(fusion):
    random = np.random.default_rng(0)
    labels = np.arange(3200) % 2
    values = random.normal(0, 1, (3200, 30))
    values[:, [3, 20]] += 1.3 * labels[:, None]
    chances = fit_classifier(values[:200], labels[:200], np.arange(200), np.split(np.arange(30), 2), fusion, 2)(
        values[200:]
    )
    assert area_under_curve(chances, labels[200:]) > 0.835  # one set alone can reach 0.82, and both 0.90
    if fusion != "two-stage":
        assert labels[200:][chances[:, 1] > 0.7].mean() == pytest.approx(
            chances[chances[:, 1] > 0.7, 1].mean(), abs=0.07
        )


def write_study(path, values, labels, speakers=None, **columns):
    columns = {
        "utt": range(len(labels)),
        "label": labels,
        **({} if speakers is None else {"speaker": speakers}),
        **columns,
    }
    columns |= {f"measure_{k}": column for k, column in enumerate(values.T)}
    path.write_text("\n".join("\t".join(map(str, row)) for row in [columns, *zip(*columns.values())]))
    return path


def auc_of(screened, title=None):
    return next(row[3] for row in screened.findings.rows if title in (None, row[0]))


def test_many_measures_and_repeated_speakers_give_chance_where_there_is_nothing(tmp_path):
    """Selecting outside the folds, or sharing a speaker between them, would each give an AUC near 1."""
    aucs = []
    for random in map(np.random.default_rng, range(4)):
        speakers = np.repeat(np.arange(40), 3)
        values = random.normal(0, 1, (40, 300))[speakers] + random.normal(0, 0.3, (120, 300))
        screened = voxgauge.screen(write_study(tmp_path / "m.tsv", values, speakers % 2, speakers))
        assert not screened.findings.is_better and screened.findings.rows[0][2] == 40
        aucs.append(auc_of(screened))
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.12)


def test_a_real_signal_wins_until_labels_are_shuffled_or_age_explains_it(tmp_path):
    random, labels = np.random.default_rng(0), np.arange(120) % 2
    values, ages = random.normal(0, 1, (120, 10)), random.normal(45, 8, 120).round()
    path = write_study(
        tmp_path / "m.tsv", values + labels[:, None], np.array(["healthy", "ALS"])[labels], Age=ages
    )
    real, shuffled = (voxgauge.screen(path, one_per_person=True, shuffle=x) for x in (False, True))
    assert (
        real.findings.is_better
        and real.findings.classes == ("healthy", "ALS")
        and abs(auc_of(shuffled) - 0.5) < 0.15
    )
    ages += 14 * labels
    aged = voxgauge.screen(
        write_study(path, values + ages[:, None] / 8, labels, Age=ages), one_per_person=True
    ).findings
    assert (
        "does NOT clearly beat: Age alone" in aged.statements[0]
        and aged.rows[0][3] > 0.8 > 0.68 > aged.rows[0][11]
    )


def test_another_corpus_is_tested_without_the_speakers_that_it_shares(tmp_path):
    random, labels = np.random.default_rng(0), np.arange(60) % 2
    values = random.normal(0, 1, (60, 10)) + labels[:, None]
    first = write_study(tmp_path / "a.tsv", values, labels, np.arange(60))
    second = write_study(
        tmp_path / "b.tsv", random.normal(0, 1, (60, 10)) - labels[:, None], labels, np.arange(50, 110)
    )
    assert auc_of(voxgauge.screen(first, test=second)) < 0.1
    with pytest.raises(voxgauge.UsageError, match="too few people"):
        voxgauge.screen(first, test=first)


def voices(folder, *, rough=False, hum=False):
    """24 people. The ill ones may have rougher voices, or a hum in their room."""
    lines = ["File,Label"]
    for k, random in enumerate(map(np.random.default_rng, range(24))):
        formants = np.array([700, 1200, 2600, 3500]) * random.uniform(0.85, 1.15, 4)
        samples = np.pad(
            vowel(random.uniform(100, 200), 0.004 + 0.012 * rough * (k % 2), 0.03, None, formants, 0.8, seed=k)[0],
            4000,
        )
        samples += random.normal(0, 1e-3, len(samples)) + 0.01 * hum * (k % 2) * np.sin(
            np.arange(len(samples)) / 7
        )
        record(folder / f"{k:02}.wav", samples, text=None)
        lines.append(f"{k:02}.WAV,{'<b>ill</b>' if k % 2 else 'Healthy'}")
    (folder / "labels.csv").write_text("\n".join(lines) + "\n")
    return folder / "labels.csv"


def test_a_planted_channel_and_planted_duplicates_are_caught(command, tmp_path):
    table = voices(tmp_path, hum=True)
    samples = voxgauge.read_audio(voxgauge.load_corpus(tmp_path / "03.wav").utterances[0]).samples
    encode(tmp_path / "copy.m4a", soxr.resample(0.3 * samples[5003:], 16000, 44100), 44100, "mp4", "aac")
    table.write_text(table.read_text() + "copy,healthy\n")
    assert "--one-per-person" in command("screen", "evaluate", table).err
    done = command("screen", "evaluate", table, "--one-per-person", "--out", "r.html", "--out", "r.tsv")
    assert (
        "does NOT clearly beat" in done.err
        and "Confound: channel alone" in done.err
        and "fold: 03 = copy." in done.err
    )
    assert "channel alone" in read_rows(tmp_path / "r.tsv")[0]["finding"]
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "no diagnosis" in page and "<b>ill" not in page and page.count("<polyline") == 3


def test_a_model_predicts_the_same_from_recordings_and_from_their_measures(command, tmp_path):
    table = voices(tmp_path / "in", rough=True)
    table.write_text(table.read_text().replace("22.WAV,Healthy", "22.WAV,"))
    done = command(
        "screen", "train", "in", "--labels", table, "--one-per-person", "--set", "voice", "--out", "model"
    )
    assert done.status == 1 and "22.wav: its label is empty" in done.err and "clearly beats" in done.err
    record(tmp_path / "in/noise.wav", np.random.default_rng(0).normal(0, 0.1, 16000), text=None)
    command("measure", "in", "--set", "mfcc,voice", "--out", "m.csv")
    heard, read = (command("screen", "predict", source, "--model", "model") for source in ("in", "m.csv"))
    assert heard.out == read.out and "undefined" in heard.err and "no diagnosis" in heard.err
    assert [row["label"] for row in heard.rows] == ["Healthy", "<b>ill</b>"] * 12
    pooled = command("screen", "predict", "in", "--model", "model", "--pool", "--pattern", "0{speaker}").rows
    assert [row["speaker"] for row in pooled] == list("0123456789")
    assert "identified" in command("mcadams", table, "--out", "changed").err
    changed = command(
        "screen", "evaluate", table, "--one-per-person", "--set", "voice", "--changed", "changed/data"
    )
    assert float(changed.rows[0]["auc"]) > 0.8


def test_labels_are_matched_with_care_and_a_speaker_stays_whole_under_either_naming(tmp_path):
    people, random = np.repeat(np.arange(14), 2), np.random.default_rng(0)
    names = [f"{'ab'[k % 2]}/{person}" for k, person in enumerate(people)]
    write_study(tmp_path / "m.tsv", random.normal(0, 1, (28, 3)), people, people, utt=names)
    lines = ["File;Patient ID;Label;Age at recording", "0.wav;P0;dysphonia;30", "lost.wav;P99;dysphonia;30"]
    lines += [
        f"{name}.wav;P{k};{'no ' * (people[k] % 2)}dysphonia;{20 + k}" for k, name in enumerate(names) if k > 1
    ]
    (tmp_path / "l.csv").write_text("\n".join(lines))
    study, findings, _ = voxgauge.screen(tmp_path / "m.tsv", tmp_path / "l.csv")
    assert [x.name for x in study.failures] == ["a/0", "b/0"] and study.unmatched == ["lost"]
    assert (
        len(set(study.groups)) == 13
        and study.classes[1] == "dysphonia"
        and "Age at recording alone" in findings.baselines
    )


def test_a_model_of_the_first_format_predicts_as_it_did(command):
    folder = ROOT / "tests/screening1"
    rows = command("screen", "predict", folder / "measures.tsv", "--model", folder).rows
    assert rows == [row | {"note": ""} for row in read_rows(folder / "predictions.tsv")]
