"""The plot of onsets against reference marks."""

from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from voxgauge.metrics.onsets import Pairs, groups_of
from voxgauge.reports.figures import TEXT_STAYS_TEXT, save_figure

_LIMIT_MS = 100


@rc_context(TEXT_STAYS_TEXT)
def plot_onsets(pairs: Pairs, groupings: list[str], path: Path, *, overwrite: bool = False) -> None:
    """Draw the onsets against the marks, the share within each tolerance, and the errors of each group."""
    figure = Figure((13, 4.4), layout="constrained")
    scatter, shares, by_group = figure.subplots(1, 3)
    spoken, errors = ~np.isnan(pairs.reference), pairs.found - pairs.reference
    scatter.axline((0, 0), slope=1, color="0.7", linewidth=0.8)
    scatter.plot(pairs.reference, pairs.found, ".", markersize=4, alpha=0.6)
    scatter.set(xlabel="Reference (ms)", ylabel="Onset (ms)")
    scatter.set_title(f"{spoken.sum()} trials, {np.isnan(errors[spoken]).sum()} with no onset", size=10)

    tolerances = np.arange(_LIMIT_MS + 1)
    shares.plot(tolerances, [100 * np.mean(np.abs(errors[spoken]) <= limit) for limit in tolerances])
    shares.set(xlabel="Tolerance (ms)", ylabel="Trials within it (%)", xlim=(0, _LIMIT_MS), ylim=(0, 100))
    shares.grid(color="0.9")

    groups = next(
        filter(None, (groups_of(pairs, column) for column in groupings)), {"all": np.flatnonzero(spoken)}
    )
    for row, trials in enumerate(groups.values()):
        jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(trials))
        by_group.plot(np.clip(errors[trials], -_LIMIT_MS, _LIMIT_MS), row + jitter, ".", color="C0", alpha=0.5)
        if len(found := errors[trials][~np.isnan(errors[trials])]):
            by_group.plot(np.clip(np.median(found), -_LIMIT_MS, _LIMIT_MS), row, "|", color="k", markersize=22)
    by_group.axvline(0, color="0.7", linewidth=0.8, zorder=0)
    by_group.set_yticks(range(len(groups)), list(groups))
    by_group.set(xlabel=f"Error (ms, cut at {_LIMIT_MS}); | is the median", ylim=(len(groups) - 0.5, -0.5))
    save_figure(figure, path, overwrite)
