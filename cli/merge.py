"""`voxgauge merge`."""

from pathlib import Path
from typing import Annotated

import typer
from voxgauge.cli import options as o


def merge(
    shards: Annotated[
        list[Path], typer.Argument(metavar="SHARDS...", help="Each shard's table, or the folder that they share.")
    ],
    out: Annotated[Path | None, o.out_option("OUT", "The joined table.")] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Join what --shard I/N wrote, and refuse if a shard is missing.

    \b
      voxgauge merge scores.*.tsv --out scores.tsv
      voxgauge merge textgrids/
    """
    from voxgauge.reports.merging import merge_shards

    failures = merge_shards(shards, out, overwrite=overwrite)
    o.finish_writing(
        out or shards[0], failures, overwrite, "Wrote %s" if out else "Every shard of %s has finished"
    )
