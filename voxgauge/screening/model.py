"""A screening model, and its predictions. It holds scaled measures of some training recordings, but no names."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from voxgauge.arrays import Doubles
from voxgauge.corpus.records import Failure
from voxgauge.errors import InputError, UsageError
from voxgauge.features.mfcc import Mfcc
from voxgauge.results import Cell
from voxgauge.screening.classifier import Classifier
from voxgauge.screening.evaluation import audio_system
from voxgauge.screening.findings import Findings, pooled
from voxgauge.screening.mixtures import MixtureClassifier
from voxgauge.screening.samples import Samples
from voxgauge.screening.study import Study


@dataclass(frozen=True, eq=False)
class ScreeningModel:
    classes: tuple[str, ...]
    shares: Doubles
    """How common each class was in the study."""
    sets: dict[str, list[str]]
    classifier: Classifier | MixtureClassifier
    finding: str
    """What cross-validation showed."""
    filterbank: Mfcc | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return "utt", "speaker", "label", *(f"p_{name}" for name in self.classes)


def train_screening(
    study: Study, findings: Findings, fusion: str = "kernel", filterbank: Mfcc | None = None
) -> ScreeningModel:
    system = audio_system(study, study.measured, fusion)
    classifier = system.fitted(np.arange(len(study.labels)), study.labels, study.groups, len(study.classes))
    shares = np.bincount(study.labels[np.unique(study.groups * 100 + study.labels, return_index=True)[1]])
    measured = {name: study.sets[name] for name in study.measured}
    return ScreeningModel(
        study.classes, shares / shares.sum(), measured, classifier, findings.statements[0], filterbank
    )


def predict(
    model: ScreeningModel, samples: Samples, *, pool: bool = False
) -> Iterator[tuple[Cell, ...] | Failure]:
    """Yield a row or a failure for each recording, or with `pool` a row for each speaker."""
    have, need = ([column for own in sets.values() for column in own] for sets in (samples.sets, model.sets))
    if missing := sorted(set(need) - set(have)):
        raise UsageError(f"the table lacks {missing[0]}.", f"Measure with --set {','.join(model.sets)}.")
    yield from samples.failures
    kept, places = [], list(map({column: k for k, column in enumerate(have)}.__getitem__, need))
    used = (
        model.classifier.scaler.scales > 0
        if isinstance(model.classifier, Classifier)
        else np.ones(len(need), bool)
    )
    starts = np.cumsum([0, *map(len, model.sets.values())])[:-1]
    for sample in samples.rows:
        defined = np.isfinite(sample.values[places]) & used
        if (3 * np.add.reduceat(defined, starts, dtype=int) < np.add.reduceat(used, starts, dtype=int)).any():
            error = InputError(
                "too many of its measures are undefined.", "Check that it holds the study's kind of sound."
            )
            yield Failure.of(sample.utterance, error)
        else:
            kept.append(sample)
    if not kept:
        return
    chances = model.classifier(np.array([sample.values[places] for sample in kept]))
    who: list[tuple[Cell, Cell]] = [(sample.utterance.name, sample.utterance.speaker) for sample in kept]
    if pool:
        if not all(speaker for _, speaker in who):
            raise UsageError(
                "--pool needs to know who spoke.", "Add a speaker column, or use --pattern '{speaker}/*'."
            )
        speakers, owners = np.unique([str(speaker) for _, speaker in who], return_inverse=True)
        chances, who = pooled(chances, owners), [(None, speaker) for speaker in speakers.tolist()]
    real = chances * model.shares / (chances @ model.shares)[:, None]
    yield from ((*a, model.classes[b], *c) for a, b, c in zip(who, chances.argmax(axis=1), real.round(4).tolist()))
