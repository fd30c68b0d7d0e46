"""Frames that are dear to make, kept between runs in a feature archive. A killed run loses one file a job."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from voxgauge.corpus.ownership import is_ours
from voxgauge.errors import UsageError
from voxgauge.features.archive import FeatureArchive, Stored, shard_path, write_archive
from voxgauge.features.frontend import FrontEnd
from voxgauge.jobs.local import Item, pieces, stop_if_abandoned
from voxgauge.jobs.progress import with_progress
from voxgauge.jobs.spread import spread

_ITEMS_PER_FILE, _LEAST_FILES = 100, 16


def open_cache(folder: Path) -> FeatureArchive | None:
    with suppress(UsageError):
        return FeatureArchive(folder)
    return None


def refresh_cache(
    folder: Path,
    front_end: FrontEnd,
    old: FeatureArchive | None,
    items: Sequence[Item],
    stamps_of: Callable[[Item], dict[str, str]],
    entries_of: Callable[[Item], Iterable[Stored]],
    jobs: int = 0,
) -> FeatureArchive:
    """Write each file that `old` lacks, or holds with other stamps. `entries_of` may copy entries from `old`."""

    def entries(group: Sequence[Item]) -> Iterator[Stored]:
        for item in group:
            stop_if_abandoned()
            yield from entries_of(item)

    def write(task: tuple[Path, Sequence[Item]]) -> None:
        write_archive(task[0], front_end, entries(task[1]))

    groups = pieces(items, min(_ITEMS_PER_FILE, 1 + len(items) // _LEAST_FILES))
    files = {shard_path(folder, (number, len(groups))): group for number, group in enumerate(groups, 1)}
    stale = [
        (path, group)
        for path, group in files.items()
        if not (old and old.holds(path, {key: x for item in group for key, x in stamps_of(item).items()}))
    ]
    list(with_progress(spread(write, stale, jobs=jobs) if stale else (), len(stale), "Encoding"))
    for path in folder.glob("features.*of*.h5"):
        if path not in files and is_ours(path):
            path.unlink()
    archive = FeatureArchive(folder)
    archive.front_end = front_end
    return archive
