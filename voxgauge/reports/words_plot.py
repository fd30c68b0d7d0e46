"""A word recogniser's confusions, its accuracy against the examples of each word, and its rejections."""

from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from voxgauge.metrics.isolated_words import Evaluation, Trial
from voxgauge.reports.figures import TEXT_STAYS_TEXT, save_figure
from voxgauge.words.model import UNKNOWN

_MOST_WORDS = 25


@rc_context(TEXT_STAYS_TEXT)
def plot_words(evaluation: Evaluation, path: Path, *, overwrite: bool = False) -> None:
    figure = Figure((12, 7), layout="constrained")
    panels = figure.subplot_mosaic("ab;ac", width_ratios=[3, 2])
    _confusions(panels["a"], evaluation.trials["auto", None])
    for method in dict.fromkeys(method for method, _ in evaluation.trials):
        own = {size: trials for (name, size), trials in evaluation.trials.items() if name == method}
        shares = [100 * np.mean([x.word == x.truth for x in trials]) for trials in own.values()]
        panels["b"].plot([str(size or "all") for size in own], shares, marker="o", label=method, clip_on=False)
    panels["b"].set(xlabel="Examples of each word", ylabel="Words right (%)", ylim=(None, 100))
    panels["b"].legend()
    _rejections(panels["c"], evaluation.half_taught)
    save_figure(figure, path, overwrite)


def _confusions(axes: Axes, trials: list[Trial]) -> None:
    errors = Counter(word for x in trials if x.word != x.truth for word in (x.truth, x.word))
    every = sorted({trial.truth for trial in trials})
    words = sorted(sorted(every, key=lambda word: -errors[word])[:_MOST_WORDS])
    pairs, answers = Counter((trial.truth, trial.word) for trial in trials), [*words, UNKNOWN]
    counts = np.array([[pairs[truth, word] for word in answers] for truth in words])
    shares = counts / np.array([sum(x.truth == word for x in trials) for word in words])[:, None]
    axes.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.4 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, size=8)
    axes.set_xticks(range(len(answers)), [word[:20] for word in answers], rotation=45, ha="right")
    axes.set_yticks(range(len(words)), [word[:20] for word in words])
    title = "auto, with all examples" + f": the {_MOST_WORDS} most confused words" * (len(every) > len(words))
    axes.set(xlabel="Recognised", ylabel="Said", title=title)


def _rejections(axes: Axes, trials: list[Trial]) -> None:
    sides = [[x for x in trials if x.is_taught == side] for side in (True, False)]
    if not all(sides):
        axes.set_axis_off()
        return
    limits = np.unique([*(x.confidence for x in trials), 2])
    axes.plot(*(100 * np.searchsorted(np.sort([x.confidence for x in own]), limits) / len(own) for own in sides))
    axes.plot(
        *(100 * np.mean([x.word == UNKNOWN for x in own]) for own in sides),
        "o",
        label="default threshold",
        clip_on=False,
    )
    axes.set(xlabel="Taught words rejected (%)", ylabel="Untaught words rejected (%)", xlim=(0, 30), ylim=(0, 100))
    axes.set_title("With half the words untaught")
    axes.legend(loc="lower right")
