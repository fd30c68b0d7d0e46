"""Kill the tiny recipe at random moments, run it again, and compare all that it wrote with an undisturbed run.

usage: kills.py WORK
"""

import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

from timing import BIN

from voxgauge import run_script

RUN = Path(__file__).resolve().parents[1] / "recipes/tiny/run.sh"


def start(work: Path) -> subprocess.Popen[bytes]:
    environment = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([RUN, "--work", work], env=environment, start_new_session=True, **quiet)


def contents(work: Path) -> dict[Path, bytes]:
    own = ("stages.log", ".voxgauge-written", ".stamps")
    return {p: p.read_bytes() for p in work.rglob("*") if p.is_file() and not set(own) & set(p.parts)}


def main(work: Path) -> None:
    work /= "tiny"
    for _ in range(2):  # the first run may compile
        shutil.rmtree(work, ignore_errors=True)
        started = time.perf_counter()
        start(work).wait()
    seconds, truth, same = time.perf_counter() - started, contents(work), 0
    for moment in (random.Random(seed).uniform(0, 0.95 * seconds) for seed in range(20)):
        shutil.rmtree(work)
        process = start(work)
        time.sleep(moment)
        os.killpg(process.pid, signal.SIGKILL)
        killed = process.wait() == -signal.SIGKILL
        time.sleep(0.2)  # its children hold the lock until they are gone too
        status, found = start(work).wait(), contents(work)
        differing = sorted(str(path) for path in truth.keys() | found.keys() if truth.get(path) != found.get(path))
        same += killed and status == 0 and not differing
        print(f"after {moment:4.1f} s: killed {killed}, then status {status}", *differing, flush=True)
    print(f"{same} of 20 runs ended with the same {len(truth)} files, byte for byte")


if __name__ == "__main__":
    run_script(main, __doc__)
