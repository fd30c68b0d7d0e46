"""Telling how far a piece of work is, and how long the rest will take."""

import datetime
import logging
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

log = logging.getLogger(__name__)

_BAR_AFTER_SECONDS, _SECONDS_BETWEEN_LINES = 1.0, 30.0


def with_progress(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """A terminal gets a bar once the work has taken a second. A log gets a line now and then."""
    items, is_terminal = iter(items), log.isEnabledFor(logging.INFO) and sys.stderr.isatty()
    started = told = time.monotonic()
    for count, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if count < total and is_terminal and now - started > _BAR_AFTER_SECONDS:
            from tqdm import tqdm

            yield from tqdm(items, desc=label, initial=count, total=total, leave=False)
        elif count < total and now - told > max(_SECONDS_BETWEEN_LINES, (now - started) / 10):
            left, told = datetime.timedelta(seconds=round((now - started) * (total - count) / count)), now
            log.info("%s: %d of %d, about %s left", label, count, total, left)
