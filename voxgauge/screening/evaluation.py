"""Held-out predictions of a study's systems and of its baselines, all on the same folds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Longs
from voxgauge.corpus.listing import label_key
from voxgauge.errors import UsageError
from voxgauge.jobs.progress import with_progress
from voxgauge.jobs.spread import spread
from voxgauge.measures import bispectrum
from voxgauge.screening.classifier import FUSIONS, Classifier, fit_classifier
from voxgauge.screening.folds import Split, splits_of
from voxgauge.screening.mixtures import FRAMES, MixtureClassifier, fit_mixtures
from voxgauge.screening.neural import NeuralSystem
from voxgauge.screening.samples import CHANNEL
from voxgauge.screening.study import Study

if TYPE_CHECKING:
    from voxgauge.networks.saliency import Saliency

FOLDS = 5
_MOST_REPEATS, _ROWS_FOR_ONE_REPEAT = 3, 1200
METADATA_ALONE, CHANNEL_ALONE = "metadata alone", "channel alone"


class System(NamedTuple):
    title: str
    values: Doubles
    tested: Doubles
    """The same, or those of altered copies."""
    sets: list[Longs]
    fusion: str = "early"
    grids: Sequence[Longs] = ()
    is_baseline: bool = False

    def fitted(self, study: Study, rows: Longs) -> Classifier | MixtureClassifier:
        examples = self.values[rows], study.labels[rows], study.groups[rows]
        if self.title == FRAMES:
            return fit_mixtures(*examples, len(study.classes))
        return fit_classifier(*examples, self.sets, self.fusion, len(study.classes), self.grids)

    def held_out(self, study: Study, train: Longs, test: Longs) -> tuple[Doubles, None]:
        return self.fitted(study, train)(self.tested[test]), None


class HeldOut(NamedTuple):
    title: str
    is_baseline: bool
    chances: Doubles
    """(repeats, rows, classes), were all classes equally common. NaN for a row that is never tested."""
    saliencies: list["Saliency"]
    """One for each fold, if the system has any."""


def _audio_system(study: Study, tested: Study, names: Sequence[str], fusion: str) -> System:
    if fusion not in FUSIONS:
        raise UsageError(f"'{fusion}' is not a kind of fusion.", f"Choose from: {', '.join(FUSIONS)}.")
    if not names:
        raise UsageError("the channel is only a baseline.", "Give another set of measures too.")
    if fusion == "two-stage" and len(study.classes) > 2:
        raise UsageError("two-stage fusion needs two labels.", "Choose another --fusion.")
    title = " + ".join(names) + f", {fusion} fusion" * (len(names) > 1)
    columns, edges = (
        np.concatenate([study.columns(x) for x in names]),
        np.cumsum([len(study.sets[x]) for x in names]),
    )
    places = {column: k for k, column in enumerate(column for name in names for column in study.sets[name])}
    grids = [np.vectorize(places.get)(grid) for grid in bispectrum.grids() if places.keys() >= set(grid.flat)]
    values = study.values[:, columns]
    heard = values if tested is study else tested.values[:, columns]
    return System(title, values, heard, np.split(np.arange(len(columns)), edges[:-1]), fusion, grids)


def systems_of(
    study: Study, tested: Study, fusion: str, *, compare: bool = False, each: bool = False
) -> list[System]:
    """The first is the one that was asked for. `each` adds each set alone, and `compare` the other fusions too."""
    systems = [_audio_system(study, tested, study.measured, fusion)]
    if compare and len(study.measured) > 1:
        others = [x for x in FUSIONS if x != fusion and (x != "two-stage" or len(study.classes) == 2)]
        systems += [_audio_system(study, tested, study.measured, other) for other in others]
    if (compare or each) and len(study.measured) > 1:
        systems += [_audio_system(study, tested, [name], "early") for name in study.measured]
    return systems


def baselines_of(study: Study) -> list[System]:
    facts = {f"{heading} alone": study.encoded(name) for name, heading in study.metadata.items()}
    facts = {title: values for title, values in facts.items() if len(np.unique(np.nan_to_num(values), axis=0)) > 1}
    if len(facts) > 1:
        facts[METADATA_ALONE] = np.hstack(list(facts.values()))
    if CHANNEL in study.sets:
        facts[CHANNEL_ALONE] = study.values[:, study.columns(CHANNEL)]
    return [System(title, x, x, [np.arange(x.shape[1])], is_baseline=True) for title, x in facts.items()]


def repeats_of(study: Study, across: str | None, seed: int) -> list[list[Split]]:
    """Several shuffles of the folds; or each value of `across`, or a second corpus, tested on the rest."""
    if across is None and not study.corpora.any():
        count = min(_MOST_REPEATS, 1 + _ROWS_FOR_ONE_REPEAT // len(study.labels))
        return [splits_of(study.labels, study.groups, FOLDS, count * seed + k) for k in range(count)]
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
    study: Study, systems: Sequence[System | NeuralSystem], repeats: Sequence[Sequence[Split]], *, jobs: int = 0
) -> list[HeldOut]:
    tasks = [
        (k, repeat, split)
        for k in range(len(systems))
        for repeat, splits in enumerate(repeats)
        for split in splits
    ]
    shape = len(repeats), len(study.labels), len(study.classes)
    results = [HeldOut(system.title, system.is_baseline, np.full(shape, np.nan), []) for system in systems]
    found = spread(lambda task: systems[task[0]].held_out(study, *task[2]), tasks, jobs=jobs)
    for (k, repeat, (_, test)), (chances, saliency) in zip(tasks, with_progress(found, len(tasks), "Folds")):
        if not np.isfinite(chances).all():
            raise UsageError(
                f"{systems[k].title} gave no answer in a fold.", "Remove the cache, or try another --seed."
            )
        results[k].chances[repeat, test] = chances
        results[k].saliencies.extend([saliency] if saliency else [])
    return results
