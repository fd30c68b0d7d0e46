"""Precision-recall curves of boundary detectors."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from voxgauge.metrics.word_boundaries import EVEN, Curve
from voxgauge.reports.figures import TEXT_STAYS_TEXT, save_figure

_LEAST_RECALL = 0.03


@rc_context(TEXT_STAYS_TEXT)
def plot_curves(curves: Mapping[float, Mapping[str, Curve]], path: Path, *, overwrite: bool = False) -> None:
    figure = Figure((5.5 * len(curves), 5.6), layout="constrained")
    for axes, (tolerance, named) in zip(figure.subplots(1, len(curves), squeeze=False)[0], curves.items()):
        for index, (name, (recalls, precisions)) in enumerate(named.items()):
            style, shown = ["-", "--", "-."][index % 3], recalls >= _LEAST_RECALL
            axes.plot(100 * recalls[shown], 100 * precisions[shown], ":k" if name == EVEN else style, label=name)
        axes.set(
            xlim=(0, 100),
            ylim=(0, 101),
            xlabel="Recall (%)",
            ylabel="Precision (%)",
            title=f"Within {1000 * tolerance:g} ms",
        )
        axes.grid(color="0.9")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    save_figure(figure, path, overwrite)
