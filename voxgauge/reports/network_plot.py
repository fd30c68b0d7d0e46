"""Plots of confusion networks."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from voxgauge.corpus.records import Failure
from voxgauge.recognition import Recognition
from voxgauge.reports.figures import TEXT_STAYS_TEXT, save_figure
from voxgauge.reports.outputs import path_under

_SLOTS_PER_ROW = 30
_MAX_ROWS = 12


@rc_context(TEXT_STAYS_TEXT)
def plot_network(recognition: Recognition, path: Path, *, overwrite: bool = False) -> None:
    """Draw each slot as a stack of its phones, best at the bottom. Slots that are nearly empty are left out."""
    network = recognition.network
    slots = np.flatnonzero(network.posteriors[:, 0] < 0.8)
    rows = min(max(-(-len(slots) // _SLOTS_PER_ROW), 1), _MAX_ROWS)
    figure = Figure((12, 0.6 + 2.6 * rows), layout="constrained")
    shown = rows * _SLOTS_PER_ROW
    figure.suptitle(recognition.utterance.name + (f" (the first {shown} slots)" if len(slots) > shown else ""))
    for row, axes in enumerate(figure.subplots(rows, squeeze=False)[:, 0]):
        mine = slots[row * _SLOTS_PER_ROW :][:_SLOTS_PER_ROW]
        for place, slot in enumerate(mine):
            _stack(axes, place, network.posteriors[slot], recognition.phones)
        axes.set_xticks(
            range(len(mine)), [f"{time:.2f}" for time in recognition.times(network.starts[mine])], size=7
        )
        axes.set(
            xlim=(-0.6, (_SLOTS_PER_ROW if rows > 1 else max(len(mine), 8)) - 0.4), ylim=(0, 1), ylabel="Posterior"
        )
    axes.set_xlabel("Start of the slot (s); grey is no phone")
    save_figure(figure, path, overwrite)


def _stack(axes: Any, place: int, posteriors: np.ndarray, labels: tuple[str, ...]) -> None:
    order = [phone for phone in np.argsort(-posteriors) if posteriors[phone] >= 0.01]
    bottoms = np.cumsum(posteriors[order]) - posteriors[order]
    colours = ["0.88" if phone == 0 else "#c6dbef" if rank else "#6baed6" for rank, phone in enumerate(order)]
    axes.bar(place, posteriors[order], 0.92, bottoms, color=colours, edgecolor="white", linewidth=0.6)
    for phone, bottom in zip(order, bottoms):
        if phone and posteriors[phone] >= 0.06:
            axes.text(place, bottom + posteriors[phone] / 2, labels[phone], ha="center", va="center", size=8)


def plotting_networks(
    outcomes: Iterable[Recognition | Failure], folder: Path, *, overwrite: bool = False
) -> Iterator[Recognition | Failure]:
    """Pass the outcomes on, drawing each in `folder`."""
    for outcome in outcomes:
        if isinstance(outcome, Recognition):
            plot_network(outcome, path_under(folder, outcome.utterance.name, ".png"), overwrite=overwrite)
        yield outcome
