"""Each speaker's percent consonants correct, session by session."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from voxgauge.errors import UsageError
from voxgauge.reports.figures import TEXT_STAYS_TEXT, save_figure

_MAX_SPEAKERS, _PER_ROW = 60, 4


@rc_context(TEXT_STAYS_TEXT)
def plot_progress(rows: Sequence[Sequence[Any]], path: Path, *, overwrite: bool = False) -> None:
    """`rows` are the summary by session."""
    speakers = [(name, list(mine)) for name, mine in itertools.groupby(rows, key=lambda row: row[0])]
    if len(speakers) > _MAX_SPEAKERS:
        raise UsageError(f"a plot holds at most {_MAX_SPEAKERS} speakers.", "Plot one class at a time.")
    across, down = min(len(speakers), _PER_ROW), -(-len(speakers) // _PER_ROW)
    figure = Figure((max(3.2 * across, 5.5), 0.5 + 3 * down), layout="constrained")
    for place, (name, mine) in enumerate(speakers, 1):
        axes, (percent, low, high) = (
            figure.add_subplot(down, across, place),
            np.array([row[-4:-1] for row in mine], float).T,
        )
        axes.errorbar(
            range(len(mine)), percent, [percent - low, high - percent], marker="o", capsize=4, clip_on=False
        )
        axes.set_xticks(range(len(mine)), [row[1] or "" for row in mine], rotation=30, ha="right")
        axes.set(title=name, xlim=(-0.5, len(mine) - 0.5), ylim=(0, 100))
        axes.grid(axis="y", color="0.9")
    figure.supylabel("Consonants correct (%)")
    figure.supxlabel("Session. Bars are 95% intervals from the number of consonants.", size=9)
    save_figure(figure, path, overwrite)
