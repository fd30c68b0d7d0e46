"""The melody learner's curve."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from voxgauge.reports.figures import save_figure


def plot_learning(rows: Sequence[Sequence[float]], path: Path, *, overwrite: bool = False) -> None:
    figure, (epochs, *curves) = Figure((7, 4.5), layout="constrained"), np.transpose(rows)
    axes, titles = (
        figure.add_subplot(),
        ("this hearing", "all so far", "best fixed rule from one note", "always the commonest note"),
    )
    for curve, title, style in zip(curves, titles, ("-", "-", "--", ":")):
        axes.plot(epochs, 100 * curve, style, label=title, clip_on=False)
    axes.set(xlabel="Hearings", ylabel="Next notes guessed (%)", ylim=(0, 100))
    axes.legend()
    save_figure(figure, path, overwrite)
