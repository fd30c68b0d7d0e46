"""Joining the outputs of shards.

Each shard leaves a receipt beside its output, once that is whole. It names the shard and the run, and says where
each result's rows belong, so that the joined table is the one that a single run would have written.
"""

import csv
import glob
import heapq
import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from voxgauge.corpus.ownership import check_replaceable, checksum, is_ours
from voxgauge.corpus.records import Failure
from voxgauge.errors import UsageError
from voxgauge.reports.outputs import text_file
from voxgauge.reports.receipts import SUFFIX, read_receipt

_SEPARATORS = {".tsv": "\t", ".csv": ","}


def merge_shards(paths: Sequence[Path], out: Path | None, *, overwrite: bool = False) -> list[Failure]:
    """Write the shards' tables as `out`, or check that a folder has all its shards. Return their failures."""
    paths = list(
        dict.fromkeys(Path(os.path.abspath(p)) for p in paths if not p.name.endswith((".failed.tsv", SUFFIX)))
    )
    paths = [path for path in paths if out is None or path != Path(os.path.abspath(out)) or not is_ours(path)]
    if is_folder := len(paths) == 1 and paths[0].is_dir():
        found = sorted(paths[0].parent.glob(f"{glob.escape(paths[0].name)}.*of*{SUFFIX}"), key=os.path.getmtime)
        receipts = [read_receipt(path) for path in found]
        receipts = [receipt for receipt in receipts if receipt["count"] == receipts[-1]["count"]]
    else:
        receipts = [read_receipt(Path(f"{path}{SUFFIX}")) for path in paths]
    _check_complete(receipts)
    if is_folder != (out is None):
        raise UsageError("tables need an --out, and a folder takes none.", "See voxgauge merge --help.")
    if out is not None:
        for path, receipt in zip(paths, receipts):
            if checksum(path) != receipt["checksum"]:
                raise UsageError(f"{path} has changed since its shard wrote it.", "Run that shard again.")
        if not overwrite:
            check_replaceable([out], inputs=map(str, paths))
        _join(paths, receipts, out, overwrite)
    return [
        Failure(*fields)
        for receipt in sorted(receipts, key=lambda r: r["index"])
        for fields in receipt["failures"]
    ]


def _check_complete(receipts: list[dict[str, Any]]) -> None:
    if not receipts:
        raise UsageError("no finished shard was found.", "Give what commands with --shard I/N wrote.")
    if len({(receipt["run"], receipt["count"]) for receipt in receipts}) > 1:
        raise UsageError(
            "the shards come from different inputs or options.", "Run them all with the same command."
        )
    count, indexes = receipts[0]["count"], [receipt["index"] for receipt in receipts]
    if missing := sorted(set(range(1, count + 1)) - set(indexes)):
        listed = ", ".join(map(str, missing[:30])) + ", ..." * (len(missing) > 30)
        raise UsageError(f"of {count} shards, these are missing: {listed}.", f"Run --shard {missing[0]}/{count}.")
    if len(indexes) > count:
        raise UsageError("a shard is given twice.", "Give one output of each shard.")


def _records(path: Path) -> Iterator[Any]:
    with path.open(encoding="utf-8", newline="") as stream:
        if separator := _SEPARATORS.get(path.suffix.lower()):
            csv.field_size_limit(1 << 30)
            yield from csv.reader(stream, delimiter=separator)
        else:
            lines = (line.rstrip("\n") for line in stream)
            yield from (
                (x.removesuffix(",") for x in lines if x[:1] == "{") if path.suffix.lower() == ".json" else lines
            )


def _join(paths: list[Path], receipts: list[dict[str, Any]], out: Path, overwrite: bool) -> None:
    suffix = out.suffix.lower()
    if {path.suffix.lower() for path in paths} != {suffix} or suffix not in (*_SEPARATORS, ".json", ".ctm"):
        raise UsageError("these outputs cannot be joined.", "Use one of .tsv, .csv, .json and .ctm throughout.")
    readers = [_records(path) for path in paths]
    headers = [next(reader) for reader in readers if suffix in _SEPARATORS]
    places = (zip(receipt["rows"], itertools.repeat(number)) for number, receipt in enumerate(receipts))
    records = (x for (_, count), number in heapq.merge(*places) for x in itertools.islice(readers[number], count))
    with text_file(out, overwrite=overwrite) as stream:
        if suffix in _SEPARATORS:
            writer = csv.writer(stream, delimiter=_SEPARATORS[suffix], lineterminator="\n")
            writer.writerows(itertools.chain(headers[:1], records))
        elif suffix == ".json":
            stream.writelines(
                itertools.chain("[", (f"{',' * (n > 0)}\n{x}" for n, x in enumerate(records)), "\n]\n")
            )
        else:
            stream.writelines(f"{line}\n" for line in records)
