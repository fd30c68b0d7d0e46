"""Job arrays on a real Slurm."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from slurm_support import MAX_ARRAY_SIZE, ask, needs_slurm, one_node_cluster, wait_until
from support import DEMO, TINY

import voxgauge
from voxgauge.jobs import slurm

pytestmark = needs_slurm


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with one_node_cluster():
        yield


@pytest.fixture(autouse=True)
def quickly(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(slurm, "_UNSEEN_SECONDS", 0)


def test_only_a_killed_task_is_run_again_and_arrays_keep_to_the_limit(tmp_path):
    def work(number):
        with open(f"tries{number}", "a") as file:
            file.write("x")
        if number == 3 and os.path.getsize("tries3") == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        return number**2, int(os.environ.get("SLURM_ARRAY_TASK_COUNT", 1))

    with voxgauge.running_on("slurm"):
        squares, sizes = zip(*voxgauge.spread(work, range(6), jobs=6))
    assert squares == (0, 1, 4, 9, 16, 25) and max(sizes) == MAX_ARRAY_SIZE
    assert [path.read_text() for path in sorted(tmp_path.iterdir())] == ["x", "x", "x", "xx", "x", "x"]


def test_a_task_that_keeps_failing_is_shown_with_its_log(tmp_path):
    (tmp_path / "slurm.toml").write_text('retries = 1\npartition = "tests"\ntime = 5\n')
    with voxgauge.running_on("slurm"), pytest.raises(voxgauge.UsageError, match="failed 2 times") as caught:
        list(voxgauge.spread(lambda x: 1 / x, [1, 0], jobs=2))
    assert "ZeroDivisionError" in caught.value.cause and "Traceback" not in caught.value.cause
    assert any(str(log) in caught.value.cause for log in tmp_path.rglob("*.out"))
    assert not list(tmp_path.rglob("*.pkl"))


@pytest.mark.parametrize(
    ("line", "message"),
    [('partition = "nowhere"', "Slurm refused"), ("queue = 1", "no setting 'queue'"), ("time = 2:00", "line 1")],
)
def test_a_wrong_setting_is_named(command, tmp_path, line, message):
    (tmp_path / "slurm.toml").write_text(line + "\n")
    finished = command("score", DEMO, "--cmd", "slurm", "--out", "scores.tsv")
    assert finished.status == 2 and message in finished.err and not (tmp_path / "scores.tsv").exists()


def test_ctrl_c_cancels_the_array(tmp_path):
    (tmp_path / "wav.scp").write_text("".join(f"u{n} touch started{n}; sleep 300 |\n" for n in range(2)))
    call = [Path(sys.executable).with_name("voxgauge"), "phones", "recognize", ".", "--run-commands"]
    process = subprocess.Popen(
        [*call, "--cmd", "slurm"], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_until(lambda: len(list(tmp_path.glob("started*"))) == 2, "both tasks")
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    time.sleep(0.1)
    assert not ask("squeue", "-h", "--states=running,pending")


@pytest.mark.parametrize("call", [["score"], ["onsets", "mark"], ["prosody", "boundaries"]])
def test_a_batch_gives_the_same_table_as_here(command, call):
    here, there = command(*call, DEMO), command(*call, DEMO, "--cmd", "slurm", "--nj", 2)
    assert there.status == 0 and len(there.rows) > 5 and there.out == here.out


def test_features_and_training_give_the_same_bits_as_here(command, tmp_path):
    for cmd in "local", "slurm":
        command("features", "compute", TINY, f"{cmd}_features", "--cmd", cmd, "--nj", 2)
        options = "--features", f"{cmd}_features", "--iterations", 4, "--cmd", cmd, "--nj", 1 + (cmd == "slurm")
        assert command("train", "mono", TINY, "english", cmd, *options).status == 0
    assert len(list((tmp_path / "slurm_features").glob("*.h5"))) == 2
    assert (tmp_path / "local/parameters.h5").read_bytes() == (tmp_path / "slurm/parameters.h5").read_bytes()
