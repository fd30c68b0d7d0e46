"""The taps, gains and centres of a learned filterbank."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from voxgauge.features.learned import LearnedCepstra, responses
from voxgauge.reports.figures import save_figure


def plot_filters(front_end: LearnedCepstra, path: Path, *, overwrite: bool = False) -> None:
    figure, filters = Figure((12, 7), layout="constrained"), front_end.filters
    panels, (hertz, gains) = figure.subplot_mosaic("ab;ac"), responses(filters, front_end.sample_rate)
    numbers, centres = np.arange(1, len(filters) + 1), hertz[gains.argmax(axis=1)]
    times = 1000 * np.arange(filters.shape[1]) / front_end.sample_rate
    panels["a"].plot(times, numbers + 0.6 * filters.T / np.abs(filters).max(axis=1), color="C0", linewidth=0.7)
    panels["a"].set(xlabel="Time (ms)", ylabel="Filter", ylim=(0, len(filters) + 1), xlim=times[[0, -1]])
    panels["b"].plot(hertz, gains.T, linewidth=0.8)
    panels["b"].set(xlabel="Frequency (Hz)", ylabel="Gain in power", xlim=hertz[[0, -1]])
    panels["c"].plot(numbers, centres, "o", markersize=4, label="learned")
    mels = np.linspace(np.log1p(centres[0] / 700), np.log1p(centres[-1] / 700), len(filters))
    panels["c"].plot(numbers, 700 * np.expm1(mels), label="mel scale")
    panels["c"].plot(numbers[[0, -1]], centres[[0, -1]], ":", color="0.5", label="linear")
    panels["c"].set(xlabel="Filter", ylabel="Centre frequency (Hz)")
    panels["c"].legend()
    save_figure(figure, path, overwrite)
