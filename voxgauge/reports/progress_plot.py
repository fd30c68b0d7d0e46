"""The summaries as figures: percent consonants correct session by session, and the weakest sounds."""

import base64
import io
import itertools
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from voxgauge.errors import UsageError
from voxgauge.reports.figures import TEXT_STAYS_TEXT

MAX_SPEAKERS = 60
_PER_ROW, _WEAKEST = 4, 10


def _panels(figure: Figure, names: Sequence[str], rows: Sequence[Any]) -> Iterator[tuple[Axes, list[Any]]]:
    """Yield a panel for each run of rows that has one name."""
    runs = [(name, [row for _, row in run]) for name, run in itertools.groupby(zip(names, rows), lambda x: x[0])]
    if len(runs) > MAX_SPEAKERS:
        raise UsageError(f"a plot holds at most {MAX_SPEAKERS} speakers.", "Plot one class at a time.")
    across, down = min(len(runs), _PER_ROW), -(-len(runs) // _PER_ROW)
    figure.set_size_inches(max(3.2 * across, 5.5), 0.5 + 3 * down)
    for place, (name, own) in enumerate(runs, 1):
        yield figure.add_subplot(down, across, place, title=name), own


@rc_context(TEXT_STAYS_TEXT)
def progress_figure(rows: Sequence[Sequence[Any]]) -> Figure:
    """`rows` are the summary by session."""
    figure = Figure(layout="constrained")
    for axes, mine in _panels(figure, [row[0] for row in rows], rows):
        percent, low, high = np.array([row[-4:-1] for row in mine], float).T
        axes.errorbar(
            range(len(mine)), percent, [percent - low, high - percent], marker="o", capsize=4, clip_on=False
        )
        axes.set_xticks(range(len(mine)), [row[1] or "" for row in mine], rotation=30, ha="right")
        axes.set(xlim=(-0.5, len(mine) - 0.5), ylim=(0, 100))
        axes.grid(axis="y", color="0.9")
    figure.supylabel("Consonants correct (%)")
    figure.supxlabel("Session. Bars are 95% intervals from the number of consonants.", size=9)
    return figure


@rc_context(TEXT_STAYS_TEXT)
def sounds_figure(rows: Sequence[Mapping[str, Any]]) -> Figure:
    """`rows` are the summary by phone or by class, by column. Each speaker's first few are drawn."""
    figure = Figure(layout="constrained")
    for axes, mine in _panels(figure, [row.get("speaker", "All speakers") for row in rows], rows):
        mine = mine[:_WEAKEST]
        percent, low, high = np.array([[row[x] for row in mine] for x in ("percent", "low", "high")], float)
        axes.errorbar(percent, range(len(mine)), xerr=[percent - low, high - percent], fmt="o", clip_on=False)
        axes.set_yticks(range(len(mine)), [f"{row['phone']} {row.get('position', '')}".strip() for row in mine])
        axes.set(xlim=(0, 100), ylim=(len(mine) - 0.5, -0.5))
        axes.grid(axis="x", color="0.9")
    figure.supxlabel("Correct (%), surest problems first. Bars are 95% intervals.", size=9)
    return figure


def png_base64(figure: Figure) -> str:
    with warnings.catch_warnings(action="ignore"):  # a glyph that the font lacks is drawn as a box
        figure.savefig(picture := io.BytesIO(), format="png", dpi=110)
    return base64.b64encode(picture.getvalue()).decode()
