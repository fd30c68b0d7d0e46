"""A study's figures, and what they mean in plain words. Intervals are 95%, from a bootstrap over groups."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Ints, Longs
from voxgauge.corpus.folder import list_some
from voxgauge.corpus.listing import label_key
from voxgauge.metrics.bootstrap import Figure, with_interval
from voxgauge.metrics.detection import area_under_curve, equal_error_rate
from voxgauge.metrics.labels import uar
from voxgauge.results import Cell
from voxgauge.screening.classifier import softmax
from voxgauge.screening.evaluation import CHANNEL_ALONE, HeldOut
from voxgauge.screening.study import Study

COLUMNS = (
    "system",
    "part",
    "trials",
    "auc",
    "auc_low",
    "auc_high",
    "uar",
    "uar_low",
    "uar_high",
    "accuracy",
    "brier",
    "auc_age_matched",
    "matched_low",
    "matched_high",
    "finding",
    "eer",
)
MAJORITY = "majority class"
NOT_BETTER = "does NOT clearly beat"
NO_DIAGNOSIS = "These are research measurements, and no diagnosis."
_SAME_AGE_YEARS = 3


class Trials(NamedTuple):
    """One for each participant, if each has one label, and otherwise for each recording."""

    rows: Longs
    """The first row of each."""
    labels: Ints
    groups: list[str]
    chances: dict[str, Doubles]


class Findings(NamedTuple):
    rows: list[tuple[Cell, ...]]
    statements: list[str]
    is_better: bool
    """Whether the first system surely beats every baseline."""
    trials: Trials
    classes: tuple[str, ...]
    baselines: list[str]
    results: Sequence[HeldOut]


def pooled(chances: Doubles, owners: np.ndarray) -> Doubles:
    """The mean of each owner's log odds. `owners` count from 0."""
    sums = np.column_stack([np.bincount(owners, column) for column in np.log(chances + 1e-300).T])
    return softmax(sums / np.bincount(owners)[:, None])


def trials_of(study: Study, results: Sequence[HeldOut], rows: Longs) -> Trials:
    _, firsts, owners = np.unique(
        [label_key(study.speakers[k]) for k in rows], return_index=True, return_inverse=True
    )
    if (study.labels[rows] != study.labels[rows[firsts]][owners]).any():
        firsts = owners = np.arange(len(rows))
    chances = {x.title: np.array([pooled(repeat[rows], owners) for repeat in x.chances]) for x in results}
    return Trials(rows[firsts], study.labels[rows[firsts]], list(map(str, study.groups[rows[firsts]])), chances)


def _interval(trials: Trials, chances: Doubles, figure: Callable[[Doubles, Ints], float]) -> Figure:
    return with_interval(
        lambda i: float(np.mean([figure(own[i], trials.labels[i]) for own in chances])), trials.groups
    )


def _lead(trials: Trials, title: str, rival: str) -> Figure:
    """A rival that falls under chance, as cross-validation can with nothing to learn, counts as chance."""
    both = np.stack([trials.chances[title], trials.chances[rival]], axis=2)
    return _interval(
        trials, both, lambda x, y: area_under_curve(x[:, 0], y) - max(area_under_curve(x[:, 1], y), 0.5)
    )


def _age_matched(trials: Trials, chances: Doubles, ages: Doubles) -> Figure:
    """The AUC over just those pairs of a positive and a negative trial that are about the same age."""
    ill, well = trials.labels == 1, trials.labels == 0
    pairs = np.abs(ages[ill, None] - ages[well]) <= _SAME_AGE_YEARS
    wins = pairs * np.mean([0.5 + 0.5 * np.sign(own[ill, None, 1] - own[well, 1]) for own in chances], axis=0)

    def share(i: Longs) -> float:
        counts = np.bincount(i, minlength=len(ages)).astype(float)
        return float(counts[ill] @ wins @ counts[well] / (counts[ill] @ pairs @ counts[well] or np.nan))

    return with_interval(share, trials.groups)


def findings_of(study: Study, results: Sequence[HeldOut], *, by: str | None = None) -> Findings:
    """`by` is a column whose values each get their own figures too."""
    tested = np.flatnonzero(np.isfinite(results[0].chances[0, :, 0]))
    keys = np.array([label_key(study.cells[by][k]) for k in tested]) if by else np.array([])
    parts = [("all", tested), *((str(key) or "(empty)", tested[keys == key]) for key in np.unique(keys))]
    baselines = [result.title for result in results if result.is_baseline]
    ages = study.numbers("age") if "age" in study.metadata and len(study.classes) == 2 else None
    rows, unbeaten = list[tuple[Cell, ...]](), dict[str, list[str]]()
    for part, own in parts:
        trials = trials_of(study, results, own)
        shares = np.bincount(trials.labels, minlength=len(study.classes)) / len(trials.labels)
        truth, present = np.eye(len(shares))[trials.labels], np.count_nonzero(shares)
        for title, chances in trials.chances.items():
            auc = _interval(trials, chances, area_under_curve)
            recall = _interval(trials, chances, lambda x, y: uar(y, x.argmax(axis=1)))
            real = chances * shares / (chances @ shares)[:, :, None]
            figures = (
                np.mean(chances.argmax(axis=2) == trials.labels),
                np.mean(((real - truth) ** 2).sum(axis=2)) / 2,
            )
            matched = (None,) * 3 if ages is None else _age_matched(trials, chances, ages[trials.rows])
            is_sure, finding = (auc[1] or 0) > 0.5, None
            if title in baselines:
                finding = "predicts the label" if is_sure else None
            else:
                rivals = [MAJORITY] * (not is_sure) + [
                    x for x in baselines if (_lead(trials, title, x)[1] or 0) <= 0
                ]
                finding = f"does not beat: {', '.join(rivals)}" if rivals else "beats every baseline"
                unbeaten.setdefault(title, rivals)
            eer = np.mean([equal_error_rate(own[:, 1], is_correct=trials.labels == 1) for own in chances])
            rows.append(
                (
                    title,
                    part,
                    len(trials.labels),
                    *auc,
                    *recall,
                    *np.round(figures, 4).tolist(),
                    *matched,
                    finding,
                    round(float(eer), 4) if len(shares) == present == 2 else None,
                )
            )
        figures = shares.max(), (1 - shares @ shares) / 2
        rows.append(
            (
                MAJORITY,
                part,
                len(trials.labels),
                0.5,
                None,
                None,
                round(1 / present, 4),
                None,
                None,
                *np.round(figures, 4).tolist(),
                *[None] * 5,
            )
        )
    whole = [row for row in rows if row[1] == "all"]
    statements = list(_statements(study, whole, unbeaten[results[0].title]))
    return Findings(
        rows,
        statements,
        not unbeaten[results[0].title],
        trials_of(study, results, tested),
        study.classes,
        baselines,
        results,
    )


def _statements(study: Study, rows: Sequence[tuple[Cell, ...]], unbeaten: Sequence[str]) -> Iterator[str]:
    aucs = {str(row[0]): "undefined" if row[3] is None else f"{row[3]:.2f}" for row in rows}
    ours = f"The model (AUC {aucs[str(rows[0][0])]})"
    if unbeaten:
        rivals = ", ".join(f"{name} ({aucs[name]})" for name in unbeaten)
        yield f"{ours} {NOT_BETTER}: {rivals}. This study does not show that it hears the condition."
    else:
        yield f"{ours} clearly beats each baseline that could be tried."
    for title in (str(row[0]) for row in rows if row[COLUMNS.index("finding")] == "predicts the label"):
        cause = "the groups were recorded differently" if title == CHANNEL_ALONE else "the groups differ in it"
        yield f"Confound: {title} predicts the label (AUC {aucs[title]}), so {cause}."
    if study.copies:
        pairs = list_some([f"{a} = {b}" for a, b in study.copies])
        yield f"Duplicates: these recordings of supposedly different people are copies, and share a fold: {pairs}."
    if study.failures:
        yield f"Left out: {len(study.failures)} inputs failed: {list_some([x.name for x in study.failures])}."
    if study.unmatched:
        yield f"Left out: {len(study.unmatched)} rows of labels have no recording: {list_some(study.unmatched)}."
    if len(study.classes) == 2:
        yield f"The positive label is '{study.classes[1]}'."
    if not study.metadata:
        yield "Not checked: age, sex and site, as no such column was found. Name any other with --metadata."
    if CHANNEL_ALONE not in aucs:
        yield "Not checked: the channel. Add --set channel when you measure."
    if not study.has_prints:
        yield "Checked only in part: duplicates, as a table of measures does not show a trimmed or recoded copy."
