"""What a shard leaves beside its output for `voxgauge merge`: JSON, in OUT.shard."""

import json
import os
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

from voxgauge.corpus.ownership import checksum, new_file
from voxgauge.corpus.records import Failure, Shard
from voxgauge.errors import UsageError

SUFFIX = ".shard"
_KEYS = {"index", "count", "run", "checksum", "rows", "failures"}


def named_for(folder: str | Path, part: Shard | None) -> str:
    """Shards share a folder, so what they leave beside it bears their number."""
    return os.path.abspath(folder) + (f".{part.index_}of{part.count_}" if part else "")


def write_receipt(
    target: str | Path, part: Shard, rows: Sequence[Sequence[int]], failures: Sequence[Failure]
) -> None:
    """`rows` gives each result's place in the whole corpus, and its number of rows."""
    receipt = {"index": part.index_, "count": part.count_, "run": part.run, "rows": rows}
    receipt["checksum"] = checksum(Path(target)) if os.path.isfile(target) else ""
    with new_file(Path(f"{target}{SUFFIX}"), overwrite=False) as draft:
        draft.write_text(json.dumps(receipt | {"failures": list(map(astuple, failures))}), encoding="ascii")


def read_receipt(path: Path) -> dict[str, Any]:
    try:
        receipt = json.loads(path.read_bytes())
        return {key: receipt[key] for key in _KEYS}
    except (OSError, ValueError, KeyError, TypeError):
        cause = f"{str(path).removesuffix(SUFFIX)} is not a finished shard: {path.name} is missing or damaged."
        raise UsageError(
            cause, "Run its command with --shard I/N, and keep that file beside the output."
        ) from None


def check_own(target: str | Path, part: Shard) -> None:
    """Refuse to replace the output of another shard of the same run."""
    if os.path.isfile(target) and os.path.isfile(path := Path(f"{target}{SUFFIX}")):
        receipt = read_receipt(path)
        if receipt["run"] == part.run and receipt["index"] != part.index_:
            cause = f"{target} holds shard {receipt['index']} of this run."
            raise UsageError(cause, f"Give each shard its own --out, such as scores.{part.index_}.tsv.")
