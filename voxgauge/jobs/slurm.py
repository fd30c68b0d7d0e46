"""Running pieces of work as a Slurm job array.

A task reads its pieces from the shared folder and writes their results beside them, whole or not at all. So a task
has succeeded when its file exists, and is lost when the queue no longer lists it: no accounting database is
needed. The files are pickles that this run wrote, in a folder that only its user can open.
"""

import heapq
import logging
import os
import pickle
import re
import shutil
import signal
import subprocess
import tempfile
import time
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, cast

from voxgauge.corpus.textfile import read_text
from voxgauge.errors import UsageError, VoxgaugeError
from voxgauge.jobs.local import map_pieces
from voxgauge.jobs.progress import with_progress

log = logging.getLogger(__name__)

_LOG_LINES = 8
_UNSEEN_SECONDS = 5.0
"""A file system may show a file this long after another computer wrote it. A slower one costs a retry."""


@dataclass(frozen=True)
class Cluster:
    """The keys of the configuration file."""

    partition: str = ""
    account: str = ""
    qos: str = ""
    constraint: str = ""
    gres: str = ""
    time: str = "2:00:00"
    memory: str = ""
    cpus_per_task: int = 1
    max_running: int = 256
    retries: int = 3
    folder: str = ""

    @classmethod
    def configured(cls, path: str | Path | None = None) -> "Cluster":
        """Read `path`, or else the file that VOXGAUGE_SLURM names, or else ./slurm.toml if there is one."""
        if not shutil.which("sbatch"):
            raise UsageError("sbatch is not on the PATH.", "Run this on a Slurm login node, or use --cmd local.")
        path = path or os.environ.get("VOXGAUGE_SLURM") or ("slurm.toml" if os.path.exists("slurm.toml") else None)
        try:
            settings = {
                key.lower(): value for key, value in tomllib.loads(read_text(path) if path else "").items()
            }
        except tomllib.TOMLDecodeError as error:
            raise UsageError(f"{path}: {error}.", 'Write each line like: partition = "short"') from None
        kinds = {field.name: field.type for field in fields(cls)}
        for key, value in settings.items():
            if key not in kinds:
                raise UsageError(f"{path}: there is no setting '{key}'.", f"Choose from: {', '.join(kinds)}.")
            if kinds[key] is int and not (type(value) is int and value >= (key != "retries")):
                raise UsageError(f"{path}: {key} must be a positive whole number.", "Write it without quotes.")
        return cls(**{key: cast(Any, kinds[key])(value) for key, value in settings.items()})

    def run(
        self, function: Callable[[Any], Any], work: Sequence[Any], tasks: list[list[int]], label: str
    ) -> Iterator[Any]:
        """Yield `function(piece)` for each piece, in order. Each task lists its pieces' indexes, in order."""
        import cloudpickle

        parent = Path(self.folder or os.environ.get("VOXGAUGE_SLURM_FOLDER", ".")).resolve()
        parent.mkdir(parents=True, exist_ok=True)
        folder, failed = Path(tempfile.mkdtemp(prefix="voxgauge-slurm-", dir=parent)), False
        try:
            (folder / "function.pkl").write_bytes(cloudpickle.dumps(function))
            for number, own in enumerate(tasks):
                (folder / f"{number}.in.pkl").write_bytes(cloudpickle.dumps([(k, work[k]) for k in own]))
            try:
                for _ in with_progress(self._finished(folder, len(tasks)), len(tasks), label):
                    pass
            except BaseException as error:
                failed = isinstance(error, _TaskFailed)
                subprocess.run(["scancel", "--quiet", f"--name={folder.name}"], check=False)
                raise
            streams = (_results(folder / f"{number}.out.pkl") for number in range(len(tasks)))
            yield from (result for _, result in heapq.merge(*streams, key=lambda pair: pair[0]))
        finally:
            for path in folder.glob("*.pkl*"):
                path.unlink(missing_ok=True)
            if not failed:
                shutil.rmtree(folder, ignore_errors=True)

    def _finished(self, folder: Path, count: int) -> Iterator[int]:
        running, tries, missed = self._submit(folder, range(count)), Counter[int](), dict[int, float]()
        started = asked = time.monotonic()
        while running:
            pause = min(0.05 + (time.monotonic() - started) / 50, 5.0)
            time.sleep(pause)
            queued = None
            if (now := time.monotonic()) > asked + 1 + 6 * pause:
                queued, asked = _queued(folder.name), now
            names, lost = set(os.listdir(folder)), []
            for number, job in list(running.items()):
                if f"{number}.error.pkl" in names:
                    raise pickle.loads((folder / f"{number}.error.pkl").read_bytes())
                if f"{number}.out.pkl" in names:
                    del running[number]
                    yield number
                elif queued is not None and job.job_id not in queued:
                    lost += [number] * (now > missed.setdefault(number, now) + _UNSEEN_SECONDS)
            for number in lost:
                del missed[number]
                tries[number] += 1
                if tries[number] > self.retries:
                    raise _failure(running[number], tries[number])
                log.warning("Task %s ended with no result, so it is run again.", running[number].job_id)
            running |= self._submit(folder, lost)

    def _submit(self, folder: Path, numbers: Sequence[int]) -> dict[int, Any]:
        import submitit
        from submitit.core.utils import FailedJobError

        if not numbers:
            return {}
        executor, jobs = submitit.SlurmExecutor(folder), []
        chosen = {"partition": self.partition, "account": self.account, "qos": self.qos, "mem": self.memory}
        chosen |= {"constraint": self.constraint, "gres": self.gres}
        executor.update_parameters(
            job_name=folder.name,
            cpus_per_task=self.cpus_per_task,
            array_parallelism=self.max_running,
            stderr_to_stdout=True,
            use_srun=False,
            wckey=None,
            additional_parameters={"time": self.time},
            **{key: value for key, value in chosen.items() if value},
        )
        size, where = _max_array_size(), {k: v for k, v in os.environ.items() if k.startswith("SLURM_CONF")}
        try:
            with submitit.helpers.clean_env():  # we may be inside a job ourselves
                os.environ.update(where)
                for first in range(0, len(numbers), size):
                    part = numbers[first : first + size]
                    jobs += executor.map_array(_task, [folder] * len(part), part, [self.cpus_per_task] * len(part))
        except FailedJobError as error:
            advice = "Check the partition, account, time and memory in the Slurm configuration file."
            raise UsageError(f"Slurm refused the job: {' '.join(str(error).split())}", advice) from None
        return dict(zip(numbers, jobs))


class _TaskFailed(UsageError):
    pass


def _failure(job: Any, tries: int) -> _TaskFailed:
    lines = [line for line in (job.stdout() or "").splitlines() if not line.startswith(("submitit INFO", " "))]
    shown = "".join(f"\n    {line}" for line in lines[-_LOG_LINES:] if not line.startswith("Traceback"))
    return _TaskFailed(
        f"task {job.job_id} failed {tries} times. Its log, {job.paths.stdout}, ends:{shown or ' (nothing)'}",
        "If it ran out of time or memory, raise those in the Slurm configuration file, or use more --jobs.",
    )


def _queued(name: str) -> set[str] | None:
    """Return None if the controller does not answer."""
    done = subprocess.run(
        ["squeue", "-h", "-r", "-a", f"--name={name}", "-o", "%i"], capture_output=True, text=True
    )
    if done.returncode:
        log.warning("Still waiting, as squeue failed: %s", " ".join(done.stderr.split()))
        return None
    return set(done.stdout.split())


def _max_array_size() -> int:
    shown = subprocess.run(["scontrol", "show", "config"], capture_output=True, text=True).stdout
    return max(int(found[1]), 1) if (found := re.search(r"MaxArraySize\s*=\s*(\d+)", shown)) else 1000


def _results(path: Path) -> Iterator[tuple[int, Any]]:
    at, size = 0, path.stat().st_size
    while at < size:  # it is opened anew for each result, as an array may have more tasks than a process has files
        with path.open("rb") as file:
            file.seek(at)
            pair, at = pickle.load(file), file.tell()
        yield pair


def _task(folder: Path, number: int, jobs: int) -> None:
    import cloudpickle

    # submitit would outlive a cancellation, and give up before the time limit, to save a checkpoint.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGUSR2, signal.SIG_IGN)
    function, work = (pickle.loads((folder / name).read_bytes()) for name in ("function.pkl", f"{number}.in.pkl"))
    draft = folder / f"{number}.pkl.{os.environ['SLURM_JOB_ID']}"
    try:
        with draft.open("wb") as file:
            for pair in map_pieces(lambda pair: (pair[0], function(pair[1])), work, jobs=jobs):
                cloudpickle.dump(pair, file)
        draft.replace(folder / f"{number}.out.pkl")
    except (VoxgaugeError, OSError) as error:  # another try would end the same way
        draft.write_bytes(pickle.dumps(error))
        draft.replace(folder / f"{number}.error.pkl")
