"""How close aligned boundaries come to reference ones.

Both sides are tables as `align` writes them. Intervals are paired by their labels, and each pair's start and
end are one boundary each.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np

from voxgauge.corpus.folder import relative_name
from voxgauge.corpus.records import Interval
from voxgauge.corpus.tables import read_table
from voxgauge.corpus.textgrid import read_tiers
from voxgauge.errors import InputError, UsageError
from voxgauge.metrics.bootstrap import with_interval
from voxgauge.metrics.edits import match_up
from voxgauge.results import Cell

COLUMNS = ("tier", "boundaries", "unpaired", "figure", "value", "low", "high", "evenly_spaced")
TOLERANCES_MS = (10, 25, 50, 100)

Tiers = dict[tuple[str, str], list[Interval]]
"""The intervals of each utterance and tier."""


def read_intervals(path: str | Path) -> tuple[Tiers, dict[str, str]]:
    """Read a table or a folder of TextGrids. Return the intervals, and the speakers if a column gives them."""
    if Path(path).is_dir():
        grids = {
            relative_name(f.with_suffix(""), path): f
            for f in Path(path).rglob("*")
            if f.suffix.lower() == ".textgrid"
        }
        return {
            (name, tier.lower()): [interval._replace(label=interval.label.lower()) for interval in intervals]
            for name, file in sorted(grids.items())
            for tier, intervals in read_tiers(file)
            if intervals
        }, dict.fromkeys(grids, "")
    required = ["utt", "tier", "label", "start", "end"]
    table = read_table(path, dict.fromkeys([*required, "speaker"], ()), required=required)
    tiers: Tiers = defaultdict(list)
    speakers = {}
    for row in table.rows:
        name, start, end = table.text(row, "utt"), table.number(row, "start"), table.number(row, "end")
        if start is None or end is None or table.overflows(row):
            raise InputError(
                f"{path}, line {row.line}: the row needs one start and one end.", "Give both in seconds."
            )
        tiers[name, table.text(row, "tier").lower()].append(Interval(start, end, table.text(row, "label").lower()))
        speakers[name] = table.text(row, "speaker")
    return {key: sorted(intervals) for key, intervals in tiers.items()}, speakers


def boundary_rows(aligned: Tiers, reference: Tiers, speakers: dict[str, str]) -> list[tuple[Cell, ...]]:
    """The baseline spreads the reference's intervals evenly between its first start and its last end."""
    rows: list[tuple[Cell, ...]] = []
    for tier in sorted({tier for _, tier in reference}, reverse=True):
        errors, owners, total = [], [], 0
        for (name, _), truth in (item for item in reference.items() if item[0][1] == tier):
            found = aligned.get((name, tier), [])
            even = np.linspace(truth[0].start, truth[-1].end, len(truth) + 1)
            total += 2 * len(truth)
            for i, j in enumerate(match_up([x.label for x in truth], [x.label for x in found])):
                if j >= 0 and truth[i].label == found[j].label:
                    errors += [
                        (found[j][edge] - truth[i][edge], even[i + edge] - truth[i][edge]) for edge in (0, 1)
                    ]
                    owners += [speakers[name]] * 2
        if errors:
            distances = (1000 * np.abs(errors)).round(3)
            figures = {f"within_{limit}_ms": distances <= limit for limit in TOLERANCES_MS} | {
                "mean_error_ms": distances
            }
            for figure, values in figures.items():
                value = with_interval(lambda i: values[i, 0].mean(), owners)  # noqa: B023
                rows.append(
                    (tier, len(errors), total - len(errors), figure, *value, round(float(values[:, 1].mean()), 4))
                )
    if not rows:
        raise UsageError(
            "the two tables have no interval in common.", "Compare their utt, tier and label columns."
        )
    return rows
