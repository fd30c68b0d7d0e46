"""Running pieces of work on this computer.

Pieces do not depend on the number of jobs, and results come back in order, so any number of jobs gives the
same bits. Workers are threads: kernels release the GIL, and share the model and the features.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

from voxgauge.errors import UsageError

if TYPE_CHECKING:
    from voxgauge.jobs.slurm import Cluster

Item = TypeVar("Item")
Result = TypeVar("Result")

CLUSTER: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)
"""Where heavy work goes, if not here. A number of jobs then counts its tasks."""
SPARE_JOBS: ContextVar[int] = ContextVar("spare_jobs", default=1)
"""The jobs that one piece may use inside itself: more than one only where it is the whole of the work."""
_ABANDONED: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


def stop_if_abandoned() -> None:
    """A piece that takes minutes calls this now and then, so that Ctrl-C need not wait for it."""
    if (event := _ABANDONED.get()) and event.is_set():
        raise CancelledError


@contextmanager
def sparing(jobs: int) -> Iterator[None]:
    token = SPARE_JOBS.set(jobs)
    try:
        yield
    finally:
        SPARE_JOBS.reset(token)


def pieces(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[first : first + size] for first in range(0, len(items), size)]


def workers(jobs: int) -> int:
    if jobs < 0:
        raise UsageError(f"{jobs} is not a number of jobs.", "Give 1 or more, or 0 for every core.")
    if jobs and CLUSTER.get() is None:
        return jobs
    from joblib import cpu_count

    return int(cpu_count())


def map_pieces(function: Callable[[Item], Result], work: Sequence[Item], *, jobs: int = 0) -> Iterator[Result]:
    """Yield `function(piece)` for each piece, in order. `jobs` 0 means every core that this process may use."""
    jobs = workers(jobs) if jobs < 0 or len(work) > 1 else 1
    if jobs <= 1 or len(work) <= 1:
        yield from map(function, work)
        return
    # Only a few pieces run ahead of the consumer, so memory does not grow with the corpus.
    pool = ThreadPoolExecutor(jobs, initializer=_ABANDONED.set, initargs=(abandoned := threading.Event(),))
    pending: deque[Future[Result]] = deque()
    try:
        for piece in work:
            pending.append(pool.submit(function, piece))
            if len(pending) > 3 * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
