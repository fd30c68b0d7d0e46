"""Shards, resumption, and steps that are up to date."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DEMO, ROOT, TINY, demo_samples, read_rows, record

import voxgauge
from voxgauge.corpus.ownership import lock
from voxgauge.jobs.local import map_pieces, stop_if_abandoned
from voxgauge.jobs.shards import split
from voxgauge.kernels.cache import _FilePerKey
from voxgauge.training.checkpoint import Checkpoint

BIN = Path(sys.executable).parent


@given(st.lists(st.tuples(st.integers(0, 9), st.floats(0.5, 30)), min_size=1, max_size=60), st.integers(1, 6))
def test_shards_are_balanced_and_keep_speakers_together(spoken, count):
    utterances = [
        voxgauge.Utterance(str(k), voxgauge.Recording(str(k), ""), speaker=f"s{speaker}", end=seconds)
        for k, (speaker, seconds) in enumerate(spoken)
    ]
    shards, speakers = split(utterances, count), {speaker for speaker, _ in spoken}
    assert sorted(k for shard in shards for k in shard) == list(range(len(spoken)))
    loads = [sum(spoken[k][1] for k in shard) for shard in shards]
    assert max(loads) - min(loads) <= max(sum(s for who, s in spoken if who == one) for one in speakers) + 1e-6
    if len(speakers) >= count:
        assert sum(len({spoken[k][0] for k in shard}) for shard in shards) == len(speakers)


def test_shards_go_by_duration_and_not_by_size(tmp_path):
    record(tmp_path / "long.flac", np.zeros(160_000))
    for name in "abcde":
        record(tmp_path / f"{name}.wav", np.zeros(96_000), 48_000)
    assert sorted(map(len, split(voxgauge.load_corpus(tmp_path).utterances, 2))) == [1, 5]


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(DEMO, tmp_path / "in")
    record(tmp_path / "in/empty.wav").write_bytes(b"")
    record(tmp_path / 'in/=a,"b".wav')
    return tmp_path


@pytest.mark.parametrize(
    ("call", "suffix"),
    [(["score"], "tsv"), (["align"], "csv"), (["align"], "ctm"), (["score"], "json"), (["onsets", "mark"], "tsv")],
)
def test_merged_shards_are_the_single_runs_table(command, folder, call, suffix):
    command(*call, "in", "--out", f"whole.{suffix}")
    for index in 3, 1, 2:
        command(*call, "in", "--shard", f"{index}/3", "--out", f"part.{index}.{suffix}")
    assert command("merge", *sorted(folder.glob("part.*")), "--out", f"joined.{suffix}").status == 1
    for ending in "", ".failed.tsv":
        assert (folder / f"joined.{suffix}{ending}").read_text() == (
            folder / f"whole.{suffix}{ending}"
        ).read_text()


def test_an_incomplete_or_mixed_set_of_shards_is_refused(command, folder):
    for index in 1, 3:
        command("align", "in", "--shard", f"{index}/3", "--out", f"{index}.tsv", "--out", "grids/")
    assert "missing: 2." in command("merge", "1.tsv", "3.tsv", "--out", "all.tsv").err
    assert "missing: 2." in command("merge", "grids").err
    assert "holds shard 1" in command("align", "in", "--shard", "2/3", "--out", "1.tsv").err
    command("align", "in", "--shard", "2/3", "--out", "2.tsv", "--accent", "non-rhotic")
    assert "different inputs or options" in command("merge", "1.tsv", "2.tsv", "3.tsv", "--out", "all.tsv").err
    command("align", "in", "--shard", "2/3", "--out", "2.tsv", "--out", "grids/")
    (folder / "3.tsv").write_text("utt\n")
    assert "has changed" in command("merge", "1.tsv", "2.tsv", "3.tsv", "--out", "all.tsv").err
    assert not (folder / "all.tsv").exists()
    assert command("merge", "grids").status == 1
    assert [row["utt"] for row in read_rows(folder / "grids.failed.tsv")] == ["empty"]


@pytest.mark.parametrize(
    ("call", "stop"),
    [
        (["mono", "--iterations", 6], 3),
        (["tri", "--iterations", 9, "--lda", "--sat", "--leaves", 150, "--gaussians", 300], 7),
        (["sgmm", "--iterations", 5, "--gaussians", 4, "--substates", 150], 3),
        (["neural", "--steps", 14, "--width", 8], 10),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_interrupted_training_goes_on_to_the_same_model(command, small_mono, tmp_path, monkeypatch, call, stop):
    def train(out):
        return command("train", call[0], small_mono / "data", small_mono / "mono", out, *call[1:])

    def save_and_stop(self, done, arrays, save=Checkpoint.save):
        save(self, done, arrays)
        if done == stop:
            raise KeyboardInterrupt

    monkeypatch.setattr("voxgauge.training.descent._STEPS_BETWEEN_CHECKPOINTS", 10)
    train("whole")
    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "save", save_and_stop)
        assert train("resumed").status == 130 and not (tmp_path / "resumed").exists()
    assert f"after pass {stop}" in train("resumed").err and not list(tmp_path.glob(".*.npz"))
    assert (tmp_path / "whole/parameters.h5").read_bytes() == (tmp_path / "resumed/parameters.h5").read_bytes()


def test_a_checkpoint_of_other_inputs_or_a_broken_one_is_not_used(tmp_path):
    checkpoint = Checkpoint(tmp_path / "state.npz")
    checkpoint.depending_on(np.arange(5000)).save(3, {})
    assert checkpoint.depending_on(np.arange(5000)).load()[0] == 3
    assert checkpoint.depending_on(np.arange(5000) * (np.arange(5000) != 2500)).load()[0] == 0
    checkpoint.path.write_bytes(checkpoint.path.read_bytes()[:100])
    assert checkpoint.depending_on(np.arange(5000)).load()[0] == 0


def test_a_step_is_redone_only_when_something_that_it_depends_on_changes(command, tmp_path):
    def redone(*options):
        finished = command(
            "recipe", "step", "--", "stamps", "local", 1, "align", "list.csv", "-o", "a.tsv", *options
        )
        assert finished.status == 0
        return "Up to date" not in finished.err

    record(tmp_path / "audio/a.wav"), (tmp_path / "list.csv").write_text("file\naudio/a\n")
    assert [redone(), redone()] == [True, False]
    for change in (
        lambda: (tmp_path / "audio/a.txt").write_text("the rabbit is wed"),
        lambda: record(tmp_path / "audio/a.wav", demo_samples("wabbit"), text=None),
        (tmp_path / "a.tsv").unlink,
    ):
        change()
        assert [redone(), redone()] == [True, False]
    assert [redone("--text", "rabbit"), redone()] == [True, True]


def test_features_are_rewritten_for_a_recording_but_not_for_a_transcript(command, tmp_path):
    def written():
        command("features", "compute", "in", "features", "--model", "english")
        return (tmp_path / "features/features.1of1.h5").stat().st_ino

    record(tmp_path / "in/a.wav"), record(tmp_path / "in/b.wav")
    first = written()
    (tmp_path / "in/a.txt").write_text("sheep")
    assert written() == first
    record(tmp_path / "in/a.wav", demo_samples("sheep"))
    assert written() != first


def test_a_second_run_in_a_work_folder_is_refused(tmp_path):
    (tmp_path / ".voxgauge-1.part").touch()
    call = [ROOT / "recipes/tiny/run.sh", "--work", tmp_path, "--stage", "99"]
    environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    with (tmp_path / ".lock").open("w") as file:
        assert lock(file.fileno(), wait=False)
        assert "another run" in subprocess.run(call, capture_output=True, text=True, env=environment).stderr
        assert (tmp_path / ".voxgauge-1.part").exists()
    assert subprocess.run(call, env=environment).returncode == 0 and not (tmp_path / ".voxgauge-1.part").exists()


@pytest.mark.parametrize(
    "call",
    [
        ["score", TINY, "--out", "out.tsv"],
        ["features", "compute", TINY, "out"],
        ["data", "augment", TINY, "--out", "out"],
        ["train", "join", "english", "english", "out"],
    ],
    ids=lambda call: call[0],
)
def test_a_full_disk_is_a_clear_error_that_damages_nothing(command, tmp_path, call):
    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    command(*(DEMO if argument == TINY else argument for argument in call))
    before = contents()
    done = subprocess.run([BIN / "voxgauge", *call], capture_output=True, text=True, preexec_fn=no_room)
    assert done.returncode == 2 and "Free some space" in done.stderr and len(done.stderr.splitlines()) < 5
    assert contents() == before


def test_kernels_for_two_kinds_of_cpu_never_share_a_file(tmp_path):
    one, other = (_FilePerKey(tmp_path, "kernel", None) for _ in range(2))
    one.save(("f", "avx2"), "narrow"), other.save(("f", "avx512"), "wide")
    assert [one.load(("f", cpu)) for cpu in ("avx2", "avx512", "neon")] == ["narrow", "wide", None]
    assert len(list(tmp_path.iterdir())) == 2


def test_a_long_piece_is_given_up_once_its_result_is_no_longer_wanted():
    started, ends = threading.Event(), []

    def piece(number):
        try:
            if number:
                started.set()
            while number or not started.is_set():
                stop_if_abandoned()
        finally:
            ends.append(number)

    results = map_pieces(piece, [0, 1], jobs=2)
    next(results)
    results.close()
    assert ends == [0, 1]
