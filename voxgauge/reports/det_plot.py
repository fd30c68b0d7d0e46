"""DET curves of phone scores."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from voxgauge.errors import UsageError
from voxgauge.metrics.agreement import Trials
from voxgauge.metrics.detection import det_curve, equal_error_rate
from voxgauge.reports.figures import TEXT_STAYS_TEXT, save_figure


@rc_context(TEXT_STAYS_TEXT)
def plot_det(trials: Mapping[str, Trials], path: Path, *, wrong_below: float, overwrite: bool = False) -> None:
    """Draw each score's two error rates against each other, on normal-deviate axes."""
    from scipy.special import ndtri

    figure = Figure((6, 6), layout="constrained")
    axes = figure.subplots()
    ticks = np.array([1, 2, 5, 10, 20, 40, 60, 80])
    for index, (name, (scores, ratings, *_)) in enumerate(trials.items()):
        is_correct = ratings >= wrong_below
        if np.isnan(rate := equal_error_rate(scores, is_correct=is_correct)):
            raise UsageError("a DET plot needs both right and wrong phones.", "Check --wrong-below.")
        accepts, rejects = (
            ndtri(np.clip(rates, 1e-4, 1 - 1e-4)) for rates in det_curve(scores, is_correct=is_correct)
        )
        axes.plot(accepts, rejects, linestyle=["-", "--", "-.", ":"][index % 4], label=f"{name}: EER {rate:.1%}")
    limits = ndtri([0.005, 0.9])
    axes.plot(limits, limits, color="0.7", linewidth=0.8)
    axes.set(xlim=limits, ylim=limits, xlabel="Wrong phones accepted (%)", ylabel="Right phones rejected (%)")
    axes.set_xticks(ndtri(ticks / 100), map(str, ticks))
    axes.set_yticks(ndtri(ticks / 100), map(str, ticks))
    axes.grid(color="0.9")
    axes.legend(loc="lower left")
    save_figure(figure, path, overwrite)
