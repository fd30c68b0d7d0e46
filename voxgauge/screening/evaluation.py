"""Held-out predictions of a study's systems and of its baselines, all on the same folds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Longs
from voxgauge.corpus.listing import label_key
from voxgauge.errors import UsageError
from voxgauge.jobs.progress import with_progress
from voxgauge.jobs.spread import spread
from voxgauge.screening.classifier import FUSIONS, fit_classifier
from voxgauge.screening.folds import Split, splits_of
from voxgauge.screening.samples import CHANNEL
from voxgauge.screening.study import Study

FOLDS = 5
_MOST_REPEATS, _ROWS_FOR_ONE_REPEAT = 3, 1200
METADATA_ALONE, CHANNEL_ALONE = "metadata alone", "channel alone"


class System(NamedTuple):
    title: str
    values: Doubles
    sets: list[Longs]
    fusion: str = "early"
    is_baseline: bool = False


class HeldOut(NamedTuple):
    title: str
    is_baseline: bool
    chances: Doubles
    """(repeats, rows, classes), were all classes equally common. NaN for a row that is never tested."""


def audio_system(study: Study, names: Sequence[str], fusion: str) -> System:
    if fusion not in FUSIONS:
        raise UsageError(f"'{fusion}' is not a kind of fusion.", f"Choose from: {', '.join(FUSIONS)}.")
    if not names:
        raise UsageError("the channel is only a baseline.", "Give another set of measures too.")
    if fusion == "two-stage" and len(study.classes) > 2:
        raise UsageError("two-stage fusion needs two labels.", "Choose another --fusion.")
    title = " + ".join(names) + f", {fusion} fusion" * (len(names) > 1)
    return System(title, study.values, [study.columns(name) for name in names], fusion)


def systems_of(study: Study, fusion: str = "kernel", *, compare: bool = False) -> list[System]:
    """The first is the one that was asked for. `compare` adds each set alone, and the other kinds of fusion."""
    systems = [audio_system(study, study.measured, fusion)]
    if compare and len(study.measured) > 1:
        others = [x for x in FUSIONS if x != fusion and (x != "two-stage" or len(study.classes) == 2)]
        systems += [audio_system(study, study.measured, other) for other in others]
        systems += [audio_system(study, [name], "early") for name in study.measured]
    facts = {f"{heading} alone": study.encoded(name) for name, heading in study.metadata.items()}
    facts = {title: values for title, values in facts.items() if len(np.unique(np.nan_to_num(values), axis=0)) > 1}
    if len(facts) > 1:
        facts[METADATA_ALONE] = np.hstack(list(facts.values()))
    if CHANNEL in study.sets:
        facts[CHANNEL_ALONE] = study.values[:, study.columns(CHANNEL)]
    return systems + [System(title, x, [np.arange(x.shape[1])], is_baseline=True) for title, x in facts.items()]


def repeats_of(study: Study, across: str | None = None) -> list[list[Split]]:
    """Several shuffles of the folds; or each value of `across`, or a second corpus, tested on the rest."""
    if across is None and not study.corpora.any():
        count = min(_MOST_REPEATS, 1 + _ROWS_FOR_ONE_REPEAT // len(study.labels))
        return [splits_of(study.labels, study.groups, FOLDS, seed) for seed in range(count)]
    keys = np.array([label_key(cell) for cell in study.cells[across]]) if across else study.corpora
    splits = []
    for key in np.unique(keys) if across else [1]:
        test = np.flatnonzero(keys == key)
        train = np.flatnonzero(~np.isin(study.groups, study.groups[test]))
        if any(
            len(set(study.groups[train[study.labels[train] == k]].tolist())) < 2 for k in range(len(study.classes))
        ):
            cause = f"without the speakers of {key if across else 'the test corpus'}, a label has too few people."
            raise UsageError(cause, "Each side needs every label, and speakers with names of its own.")
        splits.append((train, test))
    return [splits]


def hold_out(
    study: Study,
    systems: Sequence[System],
    repeats: Sequence[Sequence[Split]],
    *,
    changed: Doubles | None = None,
    jobs: int = 0,
) -> list[HeldOut]:
    """`changed` holds the measures of altered copies, which then stand in for the recordings that are tested."""
    labels, groups, classes = study.labels, study.groups, len(study.classes)

    def predicted(task: tuple[int, int, Split]) -> Doubles:
        system, (train, test) = systems[task[0]], task[2]
        classifier = fit_classifier(
            system.values[train], labels[train], groups[train], system.sets, system.fusion, classes
        )
        return classifier((system.values if changed is None or system.is_baseline else changed)[test])

    tasks = [
        (k, repeat, split)
        for k in range(len(systems))
        for repeat, splits in enumerate(repeats)
        for split in splits
    ]
    chances = np.full((len(systems), len(repeats), len(labels), classes), np.nan)
    for (k, repeat, (_, test)), found in zip(
        tasks, with_progress(spread(predicted, tasks, jobs=jobs), len(tasks), "Folds")
    ):
        chances[k, repeat, test] = found
    return [HeldOut(system.title, system.is_baseline, own) for system, own in zip(systems, chances)]
