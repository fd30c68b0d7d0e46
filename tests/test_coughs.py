"""The cough detector, its phases and its evaluation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from support import DEMO, SHARED, needs_shared, read_rows, record

import voxgauge
from voxgauge import Interval
from voxgauge.corpus.textgrid import format_textgrid, read_tiers
from voxgauge.cough.marks import Marks
from voxgauge.cough.phases import find_phases
from voxgauge.metrics.coughs import cough_rows, matches


def bursts(seed):
    """Hiss with three decaying bursts of noise, and a tone that is none."""
    random = np.random.default_rng(seed)
    samples, starts = (
        random.normal(0, 0.002, 64000),
        random.integers(8000, size=3) + np.array([3000, 20000, 48000]),
    )
    for start in starts:
        samples[start : start + 4800] += random.normal(0, 0.2, 4800) * np.linspace(1, 0.2, 4800)
    samples[36000:42000] += 0.2 * np.sin(np.arange(6000) * random.uniform(0.1, 0.4))
    return samples, starts / 16


def test_a_detector_learns_marked_sounds_and_writes_them_as_tiers(command, tmp_path):
    lines = ["File;Onset (ms);Offset (ms)"]
    for seed in range(12):
        samples, starts = bursts(seed)
        record(tmp_path / ("train" if seed < 9 else "test") / f"{seed}.wav", samples, text=None)
        lines += [f"{seed}.wav;{start:.0f};{start + 300:.0f}" for start in starts]
    (tmp_path / "marks.csv").write_text("\n".join(lines))
    assert command("coughs", "train", "train", "marks.csv", "--out", "mine", "--steps", 80).status == 0
    figures = {
        row["figure"]: float(row["value"])
        for row in command("coughs", "evaluate", "test", "marks.csv", "--model", "mine").rows
    }
    assert figures["event F1"] == 1 and figures["frame AUC"] > 0.99
    command(
        "coughs",
        "detect",
        "test",
        "--model",
        "mine",
        "--phases",
        "--out",
        "grids/",
        "--out",
        "c.html",
        "--out",
        "c.tsv",
    )
    tiers = dict(read_tiers(tmp_path / "grids/9.TextGrid"))
    assert [1000 * x.start for x in tiers["coughs"]] == pytest.approx(
        bursts(9)[1], abs=25
    ) and "model-labelled phases" in tiers
    for marks in "grids", "c.tsv":
        assert command("coughs", "evaluate", "test", marks, "--model", "mine").rows[2]["value"] == "1.0"

    results = list(voxgauge.detect_coughs(voxgauge.load_corpus(tmp_path / "test")))
    marks, times = Marks(tmp_path / "marks.csv"), (np.arange(400) + 0.5) / 100
    truth = [any(a < t <= b for a, b in marks.of(x.utterance)) for x in results for t in times]
    assert cough_rows(results, marks)[0][2] == pytest.approx(
        roc_auc_score(truth, np.concatenate([x.chances for x in results])), abs=0.01
    )


def test_speech_and_silence_keep_a_row_that_says_no_cough(command, tmp_path):
    record(tmp_path / "zeros.wav", np.zeros(9000), text=None)
    assert [row["note"] for row in command("coughs", "detect", DEMO, "zeros.wav").rows] == ["no cough"] * 7


@needs_shared
def test_the_bundled_detector_finds_real_coughs_anywhere_in_a_long_recording():
    clips = voxgauge.load_corpus(SHARED / "coughseg/clips.tsv").utterances[:12]
    marks, sounds = Marks(SHARED / "coughseg/events.tsv"), [voxgauge.read_audio(clip).at(16000) for clip in clips]
    marked = np.concatenate(
        [marks.of(clip) + start / 16000 for clip, start in zip(clips, np.cumsum([0, *map(len, sounds)]))]
    )
    found = np.array([x[:2] for x in voxgauge.find_coughs(np.concatenate(sounds), 16000).coughs])
    assert 2 * matches(found, marked) / (len(found) + len(marked)) > 0.8


@given(st.integers(20, 90), st.integers(5, 50))
def test_phases_are_found_around_a_cough(inhalation, compression):
    lengths = [40, 30, 50, inhalation, compression, 35, 30, 60]
    levels = np.repeat([-70.0, -30, -70, -45, -70, -10, 0, -70], lengths)
    edges = np.cumsum(lengths)
    levels[edges[5] : edges[6]] = np.linspace(-30, -70, 30)  # its echo
    voiced = levels == -30
    phases = find_phases([(edges[4], edges[5])], 10 ** (levels / 10), voiced)
    assert [phase.label for phase in phases] == ["other", "inhalation", "compression", "expulsion"]
    assert [100 * phase.start for phase in phases] == pytest.approx(edges[[0, 2, 3, 4]], abs=1.1)


def test_a_users_own_phases_give_the_temporal_features(command, tmp_path):
    record(tmp_path / "a.wav", bursts(0)[0], text=None)
    marks = [
        (0.2, 0.8, "Inhale"),
        (0.8, 1.0, "compression"),
        (1.0, 1.3, "Cough"),
        (1.3, 2, "noise"),
        (2, 2.5, "expulsion"),
    ]
    (grid := tmp_path / "a.TextGrid").write_text(
        format_textgrid({"Phases": [Interval(*x) for x in marks]}, seconds=4)
    )
    command("measure", "a.wav", "--set", "cough", "--phase-tier", "phases", "--out", "m.tsv")
    (row,) = read_rows(tmp_path / "m.tsv")
    names = "expulsion_rate", "expulsion_mean", "expulsion_sd", "inhalation_ratio", "compression_ratio"
    assert [float(row[f"cough_{x}"]) for x in names] == pytest.approx([0.5, 0.4, 0.02**0.5, 1.5, 0.5], rel=1e-4)
    assert row["cough_inhalation_sd"] == ""
    grid.write_text(grid.read_text().replace("Inhale", "sniff"))
    assert "'sniff' is not a phase" in command("measure", "a.wav", "--set", "cough", "--phase-tier", "phases").err
