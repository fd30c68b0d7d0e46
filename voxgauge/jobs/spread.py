"""Heavy work, which runs on this computer or on a cluster, with the same results in the same order.

On a cluster the function and its pieces are copied to other processes, so it must not change them.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from voxgauge.corpus.records import Corpus, Failure, Utterance
from voxgauge.errors import NO_ROOM, InputError, UsageError
from voxgauge.jobs.local import CLUSTER, Item, Result, map_pieces, pieces, sparing, workers
from voxgauge.jobs.progress import with_progress
from voxgauge.jobs.shards import balance, split

log = logging.getLogger(__name__)

_UTTERANCES_PER_PIECE = 8
_DEFAULT_TASKS = 16


@contextmanager
def running_on(cmd: str, config: str | Path | None = None) -> Iterator[None]:
    """`cmd` is `local` or `slurm`."""
    if cmd not in ("local", "slurm"):
        raise UsageError(f"'{cmd}' is not a place to run.", "Choose local or slurm.")
    cluster = None
    if cmd == "slurm":
        from voxgauge.jobs.slurm import Cluster

        cluster = Cluster.configured(config)
    token = CLUSTER.set(cluster)
    try:
        yield
    finally:
        CLUSTER.reset(token)


def on_cluster() -> bool:
    return CLUSTER.get() is not None


def task_count(jobs: int) -> int:
    return (jobs or _DEFAULT_TASKS) if on_cluster() else workers(jobs)


def spread(function: Callable[[Item], Result], work: Sequence[Item], *, jobs: int = 0) -> Iterator[Result]:
    """Yield `function(piece)` for each piece, in order. The pieces should cost about the same."""
    if (cluster := CLUSTER.get()) is None:
        return map_pieces(function, work, jobs=jobs)
    tasks = balance([[k] for k in range(len(work))], [1] * len(work), min(task_count(jobs), len(work)))
    return cluster.run(function, work, tasks, "Tasks")


def attempt(function: Callable[[Utterance], Result], utterance: Utterance) -> Result | Failure:
    """Return the utterance's result, or a failure that names the cause."""
    try:
        return function(utterance)
    except InputError as error:
        return Failure.of(utterance, error)
    except UsageError:
        raise
    except Exception as error:  # a fault of ours on one file must not cost the user the others
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise
        log.debug("%s failed", utterance.name, exc_info=True)
        advice = "Please report this, with what the command prints when VOXGAUGE_DEBUG=1 is set."
        return Failure.of(utterance, InputError(f"unexpected {type(error).__name__}: {error}", advice))


def nothing_to_train_on(failures: Sequence[Failure]) -> UsageError:
    return UsageError("no utterance can be trained on.", f"The first: {[*failures, 'none'][0]}")


def map_utterances(
    function: Callable[[Utterance], Result], corpus: Corpus, *, jobs: int = 0, label: str = "Working"
) -> Iterator[Result | Failure]:
    """Yield the corpus's own failures, then a result or a failure for each utterance, in order."""
    yield from corpus.failures
    utterances = corpus.utterances
    if (cluster := CLUSTER.get()) is not None:
        tasks = [task for task in split(utterances, task_count(jobs)) if task]
        yield from cluster.run(lambda utterance: attempt(function, utterance), utterances, tasks, label)
        return
    if len(utterances) == 1:
        with sparing(jobs):
            outcome = attempt(function, utterances[0])
        yield outcome
        return
    work = pieces(utterances, min(_UTTERANCES_PER_PIECE, 1 + len(utterances) // 32))
    done = map_pieces(lambda piece: [attempt(function, utterance) for utterance in piece], work, jobs=jobs)
    yield from with_progress((outcome for piece in done for outcome in piece), len(utterances), label)
