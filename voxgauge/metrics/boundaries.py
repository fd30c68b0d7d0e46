"""How close aligned boundaries come to reference ones.

Both sides are tables as `align` writes them. Intervals are paired by their labels, and each pair's start and
end are one boundary each.
"""

import re
from collections import defaultdict

import numpy as np

from voxgauge.corpus.intervals import Tiers
from voxgauge.corpus.textgrid import spoken
from voxgauge.errors import UsageError
from voxgauge.metrics.bootstrap import with_interval
from voxgauge.metrics.edits import match_up
from voxgauge.results import Cell

COLUMNS = ("tier", "boundaries", "unpaired", "figure", "value", "low", "high", "evenly_spaced")
TOLERANCES_MS = (10, 25, 50, 100)


def boundary_rows(aligned: Tiers, reference: Tiers, speakers: dict[str, str]) -> list[tuple[Cell, ...]]:
    """The baseline spreads the reference's intervals evenly between its first start and its last end."""
    rows: list[tuple[Cell, ...]] = []
    joined: Tiers = defaultdict(list)  # a TextGrid's segments, under the name of their recording
    for (name, tier), intervals in sorted(aligned.items()):
        joined[re.sub(r"-\d{4,}$", "", name), tier] += intervals
    reference = {key: kept for key, intervals in reference.items() if (kept := spoken(intervals))}
    for tier in sorted({tier for _, tier in reference}, reverse=True):
        errors, owners, total = [], [], 0
        for (name, _), truth in (item for item in reference.items() if item[0][1] == tier):
            found = aligned.get((name, tier)) or joined[name, tier]
            ours, theirs = ([x.label.lower().rstrip("012") or x.label for x in side] for side in (found, truth))
            even = np.linspace(truth[0].start, truth[-1].end, len(truth) + 1)
            total += 2 * len(truth)
            for i, j in enumerate(match_up(theirs, ours)):
                if j >= 0 and theirs[i] == ours[j]:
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
