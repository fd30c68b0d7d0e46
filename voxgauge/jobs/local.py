"""Running pieces of work on this computer.

Pieces do not depend on the number of jobs, and results come back in order, so any number of jobs gives the
same bits. Workers are threads: kernels release the GIL, and share the model and the features.
"""

import logging
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from voxgauge.corpus.records import Corpus, Failure, Utterance
from voxgauge.errors import InputError, UsageError

Item = TypeVar("Item")
Result = TypeVar("Result")

log = logging.getLogger(__name__)

_UTTERANCES_PER_PIECE = 8
_PROGRESS_AFTER_SECONDS = 1.0


def pieces(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[first : first + size] for first in range(0, len(items), size)]


def map_pieces(function: Callable[[Item], Result], work: Sequence[Item], *, jobs: int = 0) -> Iterator[Result]:
    """Yield `function(piece)` for each piece, in order. `jobs` 0 means every core that this process may use."""
    if jobs < 0:
        raise UsageError(f"{jobs} is not a number of jobs.", "Give 1 or more, or 0 for every core.")
    if jobs == 0 and len(work) > 1:
        from joblib import cpu_count

        jobs = cpu_count()
    if jobs <= 1 or len(work) <= 1:
        yield from map(function, work)
        return
    # Only a few pieces run ahead of the consumer, so memory does not grow with the corpus.
    pool = ThreadPoolExecutor(jobs)
    pending: deque[Future[Result]] = deque()
    try:
        for piece in work:
            pending.append(pool.submit(function, piece))
            if len(pending) > 3 * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def attempt(function: Callable[[Utterance], Result], utterance: Utterance) -> Result | Failure:
    """Return the utterance's result, or a failure that names the cause."""
    try:
        return function(utterance)
    except InputError as error:
        return Failure.of(utterance, error)
    except UsageError:
        raise
    except Exception as error:  # a fault of ours on one file must not cost the user the others
        log.debug("%s failed", utterance.name, exc_info=True)
        advice = "Please report this, with what the command prints when VOXGAUGE_DEBUG=1 is set."
        return Failure.of(utterance, InputError(f"unexpected {type(error).__name__}: {error}", advice))


def map_utterances(
    function: Callable[[Utterance], Result], corpus: Corpus, *, jobs: int = 0, label: str = "Working"
) -> Iterator[Result | Failure]:
    """Yield the corpus's own failures, then a result or a failure for each utterance, in order."""
    yield from corpus.failures
    size = min(_UTTERANCES_PER_PIECE, 1 + len(corpus.utterances) // 32)
    work = pieces(corpus.utterances, size)
    done = map_pieces(lambda piece: [attempt(function, utterance) for utterance in piece], work, jobs=jobs)
    yield from with_progress((outcome for piece in done for outcome in piece), len(corpus.utterances), label)


def with_progress(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """Show a bar on a terminal, once the work has taken a second."""
    items, started = iter(items), time.monotonic()
    for count, item in enumerate(items, 1):
        yield item
        if count < total and time.monotonic() - started > _PROGRESS_AFTER_SECONDS:
            break
    else:
        return
    from tqdm import tqdm

    quiet = not (log.isEnabledFor(logging.INFO) and sys.stderr.isatty())
    yield from tqdm(items, desc=label, initial=count, total=total, leave=False, disable=quiet)
