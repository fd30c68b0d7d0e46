"""Sending a batch's results to every `--out`, and listing its failures.

Results stream through, so memory does not grow with the batch. Every target is checked before any work starts,
and each file appears only once it is whole.
"""

import functools
import logging
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, TextIO, cast

from voxgauge.corpus.audio import read_audio
from voxgauge.corpus.datadir import as_key
from voxgauge.corpus.ownership import check_replaceable, is_ours, new_file
from voxgauge.corpus.records import Corpus, Failure, Interval, Shard
from voxgauge.corpus.textgrid import format_textgrid
from voxgauge.errors import UsageError
from voxgauge.reports.receipts import check_own, named_for, write_receipt
from voxgauge.reports.table_writers import (
    TABLE_FORMATS,
    TEXT_FORMATS,
    WORKBOOK,
    AddRows,
    Rows,
    aligned,
    delimited,
    workbook,
)
from voxgauge.results import Result

log = logging.getLogger(__name__)

FAILURE_COLUMNS = ("utt", "source", "cause", "next_step")

Sink = Callable[[Any], None]
Page = Callable[[TextIO, Sequence[Failure]], AbstractContextManager[Sink]]


@dataclass(frozen=True)
class Outputs:
    """Where results go. With no `targets`, they go to standard output."""

    targets: Sequence[str | Path] = ()
    overwrite: bool = False
    share: bool = False
    """Write pages with no audio, and with coded names."""
    ctm_tier: str = "phones"
    page: Page | None = None
    """What writes a `.html` target, if not the report of words and phones."""


@contextmanager
def text_file(path: Path, *, overwrite: bool = True) -> Iterator[TextIO]:
    with (
        new_file(path, overwrite=overwrite) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream,
    ):
        yield stream


@contextmanager
def _table(path: Path | None, columns: Sequence[str], overwrite: bool) -> Iterator[AddRows]:
    if path is None:
        with (aligned if sys.stdout.isatty() else delimited)(sys.stdout, columns) as add:
            yield add
    elif path.suffix.lower() == WORKBOOK:
        with new_file(path, overwrite=overwrite) as draft, workbook(draft, columns) as add:
            yield add
    else:
        with (
            text_file(path, overwrite=overwrite) as stream,
            TEXT_FORMATS[path.suffix.lower()](stream, columns) as add,
        ):
            yield add


def check_tables(targets: Iterable[str | Path]) -> None:
    for path in map(Path, targets):
        if path.suffix.lower() not in TABLE_FORMATS:
            raise UsageError(f"{path} is not a kind of table.", f"End its name in {', '.join(TABLE_FORMATS)}.")


def write_table(columns: Sequence[str], rows: Rows, outputs: Outputs, *, inputs: Iterable[str] = ()) -> None:
    """Write one finished table, such as an evaluation."""
    paths, rows = [Path(target) for target in outputs.targets], list(rows)
    check_tables(paths)
    if not outputs.overwrite:
        check_replaceable(paths, inputs=inputs)
    for target in paths or [None]:  # type: ignore[list-item]
        with _table(target, columns, outputs.overwrite) as add:
            add(rows)


def failure_list_path(target: str | Path) -> Path:
    return Path(os.path.abspath(target) + ".failed.tsv")


def report_failures(
    failures: Sequence[Failure], targets: Iterable[str | Path], *, overwrite: bool = False
) -> None:
    """List the failures beside each target, or remove the list that an earlier run left there."""
    for failure in failures:
        log.error("%s", failure)
    for path in map(failure_list_path, targets):
        if failures:
            with _table(path, FAILURE_COLUMNS, overwrite) as add:
                add((failure.name, failure.source, failure.cause, failure.advice) for failure in failures)
            log.error("%d failed; they are listed in %s", len(failures), os.path.relpath(path))
        elif is_ours(path):
            path.unlink()


def path_under(folder: Path, name: str, suffix: str) -> Path:
    """Return the file for a recording's name, which cannot lead out of the folder."""
    parts = [
        "__" if part == ".." else part for part in PurePosixPath(name.replace("\\", "_")).parts if part != "/"
    ]
    return folder.joinpath(*parts[:-1], (parts[-1] if parts else "_") + suffix)


def _textgrid_paths(target: str | Path, corpus: Corpus) -> dict[str, Path] | None:
    """Return each recording's TextGrid, or None if the target is of another kind."""
    path, names = Path(target), {utterance.recording.name for utterance in corpus.utterances}
    if str(target) == "-":
        raise UsageError("- is not a file's name.", "Leave --out out, and the table goes to standard output.")
    if path.suffix.lower() == ".textgrid":
        if len(names) > 1:
            raise UsageError(
                f"{path} can hold one recording, and there are {len(names)}.", "Give a folder instead."
            )
        return dict.fromkeys(names, path)
    if path.is_dir() or str(target).endswith(("/", os.sep)) or not path.suffix:
        if path.exists() and not path.is_dir():
            raise UsageError(
                f"{path} is a file, and a folder is needed.", "Choose another name, such as scores.tsv."
            )
        paths = {name: path_under(path, name, ".TextGrid") for name in names}
        if len(set(paths.values())) < len(paths):
            raise UsageError("two recordings' names would give the same TextGrid.", "Rename one of them.")
        return paths
    if path.suffix.lower() not in (*TABLE_FORMATS, ".ctm", ".html"):
        advice = "End it in .tsv, .csv, .xlsx, .json, .md, .ctm or .html, or in / for a folder of TextGrids."
        raise UsageError(f"the kind of output is not clear from the name {path}.", advice)
    return None


@contextmanager
def _textgrids(paths: dict[str, Path], corpus: Corpus, overwrite: bool) -> Iterator[Sink]:
    remaining = Counter(utterance.recording.name for utterance in corpus.utterances)
    gathered: dict[str, list[Result]] = defaultdict(list)

    def write(name: str) -> None:
        results, tiers = gathered.pop(name), defaultdict[str, list[Interval]](list)
        for result in results:
            for tier, intervals in result.tiers().items():
                tiers[tier] += intervals
        first = results[0]
        seconds = read_audio(first.utterance).recording_seconds if first.utterance.is_segment else first.seconds
        # A file that was there at the start has been checked; one edited since is caught here.
        with text_file(paths[name], overwrite=overwrite or not paths[name].exists()) as stream:
            stream.write(format_textgrid(tiers, seconds=seconds))

    def add(result: Result) -> None:
        name = result.utterance.recording.name
        if result.tiers():
            gathered[name].append(result)
            if len(gathered[name]) == remaining[name]:
                write(name)

    yield add
    for name in list(gathered):  # recordings of which a segment failed
        write(name)


@contextmanager
def _sink(path: Path | None, columns: Sequence[str], outputs: Outputs, failures: list[Failure]) -> Iterator[Sink]:
    if path is not None and path.suffix.lower() == ".html":
        if (write_page := outputs.page) is None:
            from voxgauge.reports.page import page

            write_page = functools.partial(page, share=outputs.share)
        with text_file(path, overwrite=outputs.overwrite) as stream, write_page(stream, failures) as add:
            yield add
    elif path is not None and path.suffix.lower() == ".ctm":
        with text_file(path, overwrite=outputs.overwrite) as stream:
            yield lambda result: stream.writelines(
                f"{as_key(result.utterance.recording.name)} 1 {start:.3f} {end - start:.3f} {as_key(label)}\n"
                for start, end, label in result.tiers().get(outputs.ctm_tier, ())
            )
    else:
        with _table(path, columns, outputs.overwrite) as add_rows:
            yield lambda result: add_rows(result.rows())


def write_results(
    outcomes: Iterable[Result | Failure], columns: Sequence[str], corpus: Corpus, outputs: Outputs
) -> list[Failure]:
    """Write the outcomes of a task on `corpus`, and return those that failed."""
    targets = list({os.path.abspath(target): target for target in outputs.targets}.values())
    if outputs.share and not any(Path(target).suffix.lower() == ".html" for target in targets):
        raise UsageError("--share applies to a page, and none is asked for.", "Add --out report.html.")
    grids = [_textgrid_paths(target, corpus) for target in targets]
    part = corpus.part
    beside = [named_for(target, part if paths is not None else None) for target, paths in zip(targets, grids)]
    if not outputs.overwrite:
        for target in targets if part else ():
            check_own(target, cast(Shard, part))
        files = [
            path
            for target, paths in zip(targets, grids)
            for path in ([Path(target)] if paths is None else paths.values())
        ]
        inputs = [*corpus.files, *(utterance.recording.source for utterance in corpus.utterances)]
        check_replaceable([*files, *map(failure_list_path, beside)], inputs=inputs)
    failures: list[Failure] = []
    counts: list[tuple[int, int, int]] = []
    with ExitStack() as stack:
        managers = [
            _sink(Path(target), columns, outputs, failures)
            if paths is None
            else _textgrids(paths, corpus, outputs.overwrite)
            for target, paths in zip(targets, grids)
        ]
        sinks = [stack.enter_context(manager) for manager in managers or [_sink(None, columns, outputs, failures)]]
        for outcome in outcomes:
            if isinstance(outcome, Failure):
                failures.append(outcome)
            else:
                for sink in sinks:
                    sink(outcome)
                if part:
                    lines = sum(1 for _ in outcome.rows()), len(outcome.tiers().get(outputs.ctm_tier, ()))
                    place = getattr(outcome, "place", None)  # a trial need have no utterance
                    counts.append((part.positions[outcome.utterance.name] if place is None else place, *lines))
    report_failures(failures, beside, overwrite=outputs.overwrite)
    for name in beside if part else ():
        rows = [(place, lines if name.lower().endswith(".ctm") else rows) for place, rows, lines in counts]
        write_receipt(name, cast(Shard, part), rows, failures)
    return failures
