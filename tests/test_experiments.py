"""`chronset` on experiments as labs store them, and its tuning and evaluation."""

import base64
import csv
import json

import numpy as np
import pytest
import scipy.stats
import soxr
from onset_support import RATE, hiss, room, trial, vowel, write
from support import TINY, demo_samples, encode, read_rows

import voxgauge


def save(path, rows, **options):
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, **options).writerows(rows)


def times(rows, column="onset_ms"):
    return pytest.approx([float(row[column]) if row[column] else None for row in rows], abs=6)


def test_every_file_of_a_folder_has_a_status_or_a_cause(command, tmp_path):
    write(tmp_path / "in/p1/é 1.wav", trial((0.5, vowel()))), write(tmp_path / "in/p2/é 1.wav", room(1))
    write(tmp_path / "in/blip.wav", room(0.02)), (tmp_path / "in/empty.wav").touch()
    finished = command("onsets", "mark", "in", "-o", "x.tsv", "-o", "x.ctm", "-o", "grids/", "-o", "x.json")
    rows = read_rows(tmp_path / "x.tsv")
    assert finished.status == 1 and list(rows[0]) == ["file", "onset_ms", "offset_ms", "confidence", "status"]
    assert [(row["file"], row["status"]) for row in rows] == [("p1/é 1.wav", "ok"), ("p2/é 1.wav", "no_response")]
    assert times(rows) == [500, None] and len(list(tmp_path.glob("grids/*/*.TextGrid"))) == 2
    assert [row["utt"] for row in read_rows(tmp_path / "x.tsv.failed.tsv")] == ["blip", "empty"]
    shards = [command("onsets", "mark", "in", "--shard", f"{index}/2").rows for index in (1, 2)]
    assert sorted(shards[0] + shards[1], key=lambda row: row["file"]) == rows


@pytest.mark.parametrize(("heading", "scale", "options"), [
    ("stimulus_ms", 1000, []),
    ("picture.started", 1, ["--stimulus-column", "picture.started"]),
    ("shown", 1000, ["--stimulus-column", "shown", "--stimulus-unit", "ms"]),
])  # fmt: skip
def test_one_long_recording_with_stimulus_times(command, tmp_path, heading, scale, options):
    write(tmp_path / "session.flac", trial((1.6, vowel()), (5.45, vowel()), (7.7, vowel()), seconds=9))
    stimuli = [("c", 5 * scale), ("rest", ""), ("a", scale), ("b", 3 * scale), ("d", 7 * scale), ("e", 20 * scale)]
    save(tmp_path / "log.csv", [["item", heading], *stimuli], delimiter=";")
    finished = command("onsets", "mark", "session.flac", "--trials", "log.csv", *options)
    rows = finished.rows
    assert [(row["item"], row["status"]) for row in rows] == list(
        zip(["c", "rest", "a", "b", "d", "e"], ["ok", "", "ok", "no_response", "ok", "failed"])
    )
    assert times(rows) == [5450, None, 1600, None, 7700, None] and finished.status == 1
    assert times(rows, "rt_ms") == [450, None, 600, None, 700, None]
    narrow = command("onsets", "mark", "session.flac", "--trials", "log.csv", *options, "--window", "100:550").rows
    assert times(narrow, "rt_ms") == [450, None, None, None, None, None]


def test_a_psychopy_export_comes_back_whole_with_paths_from_another_computer(command, tmp_path):
    for name, start in ("b", 0.7), ("a", 0.4):
        write(tmp_path / f"p07_mic_recorded/{name}.wav", trial((start, vowel())))
    folder = "C:\\Users\\lab\\data\\p07_mic_recorded\\"
    table = [
        ["participant", "sound", "mic.clip", "jitter", "status", "stim_offset_ms", ""],
        ["007", "", "", "", "welcome", "", ""],
        ["007", "cue.wav", folder + "b.wav", "-0.25", "x", "100", ""],
        ["007", "cue.wav", folder + "lost.wav", "-1e-3", "x", "100", ""],
        ["007", "cue.wav", folder + "a.wav", "=1+1", "x", "-50", ""],
    ]
    save(tmp_path / "p07.csv", table)
    finished = command("onsets", "mark", "p07.csv")
    assert finished.status == 1 and "lost.wav" in finished.err
    theirs = [list(row.values())[:7] for row in finished.rows]
    assert theirs == [*table[1:4], [cell.replace("=", "'=") for cell in table[4]]]
    assert [row["status"] for row in finished.rows] == ["", "ok", "failed", "ok"]
    assert times(finished.rows) == [None, 700, None, 400] and times(finished.rows, "rt_ms") == [
        None,
        600,
        None,
        450,
    ]


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_a_jspsych_export_with_its_audio_inline(command, tmp_path, suffix):
    sound = encode(tmp_path / "x.bin", soxr.resample(trial((0.6, vowel())), RATE, 48000), 48000, "webm", "libopus")
    inline = base64.b64encode(sound.read_bytes()).decode()
    responses = [("j", None), (inline, 20), (inline[:401], 20)]
    records = [{"stimulus": "<p>Say, it</p>", "response": x, "estimated_stimulus_onset": t} for x, t in responses]
    save(tmp_path / "data.csv", [records[0].keys(), *(record.values() for record in records)])
    (tmp_path / "data.json").write_text(json.dumps(records))
    finished = command("onsets", "mark", f"data.{suffix}")
    assert [row["response"] for row in finished.rows] == [x for x, _ in responses] and "cut short" in finished.err
    assert times(finished.rows, "rt_ms") == [None, 580, None]
    save(tmp_path / "marks.csv", [["file"], [finished.rows[1]["file"]]])
    assert times(command("onsets", "mark", "marks.csv").rows) == [600]


def test_the_expected_word_is_checked_only_when_asked(command, tmp_path):
    for name in "acd":
        write(tmp_path / f"{name}.wav", trial((0.4, demo_samples("sheep")), seconds=2))
    write(tmp_path / "b.wav", room(1))
    save(tmp_path / "t.csv", [["file", "word"], ["a", "Sheep"], ["c", "dog"], ["b", "dog"], ["d", "日本"]])
    assert "word_said" not in command("onsets", "mark", "t.csv").rows[0]
    rows = command("onsets", "mark", "t.csv", "--check-words").rows
    assert [row["word_said"] for row in rows] == ["yes", "no", "no", ""]
    assert rows[3]["onset_ms"] == rows[0]["onset_ms"] and "not in the lexicon" in rows[3]["word_note"]


@pytest.mark.parametrize(("options", "cause"), [
    (["--window", "0.2:2"], "milliseconds"),
    (["--channel", "0"], "not a channel"),
    (["--model", "english"], "no model"),
    (["--trials", "t.csv"], "stimulus times"),
    (["--trials", "t.csv", "--stimulus-column", "when"], "no column 'when'"),
    (["--method", "learned", "--thresholds", "english"], "no thresholds"),
])  # fmt: skip
def test_a_wrong_call_says_why(command, tmp_path, options, cause):
    write(tmp_path / "a.wav", room(1)), save(tmp_path / "t.csv", [["item", "at"], ["x", "1"]])
    finished = command("onsets", "mark", "a.wav", *options)
    assert finished.status == 2 and cause in finished.err


def test_tables_that_invite_a_wrong_guess(command, tmp_path):
    write(tmp_path / "session.wav", trial((0.5, vowel()), (1.9, vowel()), seconds=3))
    write(tmp_path / "cue.wav", trial((0.2, vowel())))

    def run(rows, *options):
        save(tmp_path / "t.csv", rows, quoting=csv.QUOTE_ALL)
        return command("onsets", "mark", "session.wav", "--trials", "t.csv", *options)

    rows = run(
        [["kind", "audio", "key", "stim_ms"], ["x", "cue.wav", " ", 100], ["target", "word", "j", 1500]],
        "--window",
        "0:2500",
    ).rows
    assert times(rows, "rt_ms") == [400, 400] and [(row["key"], row["status"]) for row in rows] == [
        (" ", "ok"),
        ("j", "ok"),
    ]
    assert "none has a stimulus time" in run([["file", "shown"], ["session.wav", 0.1], ["session.wav", 1.5]]).err
    assert "several columns" in run([["stim_onset", "stim_offset"], [0.1, 0.3]]).err
    assert "thousands or decimals" in run([["stim_ms"], ["1,500"]]).err


def participants(folder, inner=""):
    for person, start in (1, 0.4), (2, 0.7):
        for number in 1, 2:
            write(folder / f"P0{person}/{inner}trial_{number}.wav", trial((start + number / 10, vowel())))


@pytest.mark.parametrize("inner", ["", "audio/"])
def test_another_participants_folder_is_refused_and_a_renamed_one_is_not(command, tmp_path, inner):
    participants(tmp_path / "data", inner)
    save(tmp_path / "t.csv", [["mic.clip"], *([f"C:/lab/P02/{inner}trial_{k}.wav"] for k in (1, 2))])
    wrong = command("onsets", "mark", "data/P01", "--trials", "t.csv")
    assert wrong.status == 2 and "in P02, but the folder given is P01" in wrong.err and not wrong.out
    (tmp_path / "data/P02").rename(tmp_path / "data/second")
    assert times(command("onsets", "mark", "data/second", "--trials", "t.csv").rows) == [800, 900]


def test_paths_are_built_from_the_participant_and_the_trial(command, tmp_path):
    participants(tmp_path / "data")
    rows = [["002", "1.0", "trial_1.wav"], ["002", "", ""], ["1", "2", "trial_2.wav"], ["3", "1", "trial_1.wav"]]
    save(tmp_path / "t.csv", [["Participant", "trials.thisN", "file"], *rows])
    mark = ("onsets", "mark", "data", "--trials", "t.csv")
    assert "{participant:02}" in command(*mark).err
    for template in "P{participant:02}/trial_{trials.thisN}.wav", "P{participant:02}/{file}":
        finished = command(*mark, "--file-column", template)
        assert times(finished.rows) == [800, None, 600, None] and "P03/trial_1.wav" in finished.err
    assert "no column 'subject'" in command(*mark, "--file-column", "{file}/{subject}").err


def test_times_from_the_sessions_clock_are_refused_once_and_one_late_time_fails_alone(command, tmp_path):
    participants(tmp_path)

    def run(*stimuli):
        names = [f"P0{person}/trial_{number}.wav" for person in (1, 2) for number in (1, 2)]
        save(tmp_path / "t.csv", [["file", "picture.started"], *zip(names, stimuli)])
        return command("onsets", "mark", "t.csv", "--stimulus-column", "picture.started")

    session = run(0.2, 3.4, 6.6, 9.8)
    assert session.status == 2 and session.err.count("start of the session") == 1
    assert times(run(0.2, 0.2, 0.2, 9.8).rows, "rt_ms") == [300, 400, 600, None]


def lab(folder, mark):
    """Forty trials, half of which begin with a fricative. `mark` turns a true onset into this lab's."""
    random, rows = np.random.default_rng(0), [["file", "onset_ms"]]
    for index, start in enumerate(random.uniform(0.2, 0.5, 40)):
        fricative = [(start, hiss(0.1, 3000, 7000, 0.02, index))] * (index % 2)
        spoken = (start + 0.09 * len(fricative), vowel(0.3, random.uniform(100, 240)))
        write(folder / f"{index}.wav", trial(*fricative, spoken, seconds=1, seed=index))
        rows.append([index, round(mark(1000 * start, bool(fricative)), 1)])
    save(folder / "marks.csv", rows)


@pytest.mark.parametrize(("method", "mark"), [
    ("learned", lambda onset, fricative: onset - 25),
    ("learned", lambda onset, fricative: onset + 90 * fricative),
    ("chronset", lambda onset, fricative: onset + 30),
])  # fmt: skip
def test_tuning_learns_a_labs_habit(command, tmp_path, method, mark):
    lab(tmp_path, mark)
    tuned = command("onsets", "tune", "marks.csv", "--out", "lab", "--method", method, "--partitions", 5)
    (within,) = (row for row in tuned.rows if row["figure"] == "within_10_ms")
    assert within["held_out_trials"] == "8" and float(within["before"]) < 0.8 < float(within["after"])
    write(
        tmp_path / "new/a.wav", trial((0.4, hiss(0.1, 3000, 7000, 0.02, 77)), (0.49, vowel()), seconds=1, seed=77)
    )
    write(tmp_path / "new/b.wav", room(1))
    assert times(command("onsets", "mark", "new", "--model", "lab").rows) == [mark(400, True), None]
    assert str(tmp_path) not in (tmp_path / "lab/model.json").read_text()


def test_evaluation_matches_scipy_and_counts_a_miss_against_every_tolerance(command, tmp_path):
    random = np.random.default_rng(0)
    truth = random.uniform(300, 900, 41).round(1)
    found = (truth + random.normal(0, 15, 41) + 20 * (np.arange(41) % 2)).round(1)
    save(tmp_path / "marks.csv", [["File", "Onset (ms)", "first_phone"], *zip(range(41), truth, "ab" * 21)])
    save(
        tmp_path / "found.csv",
        [["file", "onset_ms"], *((f"{i}.wav", found[i]) for i in range(40)), ["40.wav", ""]],
    )
    rows = command("evaluate", "onsets", "found.csv", "marks.csv", "--plot", "x.png").rows
    figures = {(row["group"], row["figure"]): float(row["value"]) for row in rows}
    line, errors = scipy.stats.linregress(found[:40], truth[:40]), (found - truth)[:40]
    residuals = truth[:40] - line.intercept - line.slope * found[:40]
    assert figures["all", "r_squared"] == pytest.approx(line.rvalue**2, abs=1e-4)
    assert figures["all", "residual_sd_ms"] == pytest.approx(residuals.std(ddof=2), abs=1e-3)
    assert figures["all", "within_20_ms"] == pytest.approx(np.sum(np.abs(errors) <= 20) / 41, abs=1e-4)
    assert figures["first_phone b", "bias_ms"] == pytest.approx(np.median(errors[1::2]), abs=1e-3)
    assert (tmp_path / "x.png").stat().st_size > 10_000


def test_a_detector_trains_from_transcribed_speech(command):
    assert command("train", "onsets", TINY, "--out", "model", "--steps", 150).status == 0
    found = voxgauge.find_onset(trial((0.6, vowel())), RATE, model=voxgauge.load_onset_model("model"))
    assert found.onset_ms == pytest.approx(600, abs=25)
