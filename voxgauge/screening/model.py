"""A screening model, and its predictions. It holds scaled measures of some training recordings, but no names."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from voxgauge.arrays import Doubles
from voxgauge.corpus.audio import Audio
from voxgauge.corpus.records import Corpus, Failure
from voxgauge.errors import InputError, UsageError
from voxgauge.features.layers import Layers
from voxgauge.features.mfcc import Mfcc
from voxgauge.measures.sets import AnySet, MeasureSet, measure_sound
from voxgauge.measures.sound import MFCC, Sound
from voxgauge.measures.wavrx import WAVRX, WavRxSet
from voxgauge.results import IN_MEMORY, Cell
from voxgauge.screening.classifier import Classifier
from voxgauge.screening.evaluation import System
from voxgauge.screening.findings import NOT_BETTER, pooled
from voxgauge.screening.mixtures import MixtureClassifier
from voxgauge.screening.neural import NeuralClassifier, NeuralSystem, frames_heard
from voxgauge.screening.samples import Sample, Samples, chosen_sets, is_measures_table, load_samples
from voxgauge.screening.study import Study

NETWORK = "network"


@dataclass(frozen=True, eq=False)
class ScreeningModel:
    classes: tuple[str, ...]
    shares: Doubles
    """How common each class was in the study."""
    sets: dict[str, list[str]]
    classifier: Classifier | MixtureClassifier | NeuralClassifier
    finding: str
    """What cross-validation showed."""
    filterbank: Mfcc | None = None
    layers: Layers | None = None
    """What the set `wavrx` was measured from."""

    @property
    def columns(self) -> tuple[str, ...]:
        return "utt", "speaker", "label", *(f"p_{name}" for name in self.classes), "note"

    @functools.cached_property
    def made(self) -> dict[str, AnySet]:
        """The sets that only this model can measure. A network's measures are its log odds."""
        if not isinstance(self.classifier, NeuralClassifier):
            return {WAVRX: WavRxSet.untrained(self.layers)} if self.layers else {}
        ensemble = self.classifier.ensemble
        return {
            NETWORK: MeasureSet(
                self.sets[NETWORK], lambda x: ensemble.odds(frames_heard(ensemble.design.front_end, x))
            )
        }


def trained_model(study: Study, system: System | NeuralSystem, finding: str, jobs: int = 0) -> ScreeningModel:
    rows = np.arange(len(study.labels))
    shares = np.bincount(study.labels[np.unique(study.groups * 100 + study.labels, return_index=True)[1]])
    if isinstance(system, System):
        measured = {name: study.sets[name] for name in study.measured}
        return ScreeningModel(study.classes, shares / shares.sum(), measured, system.fitted(study, rows), finding)
    odds = {NETWORK: [f"odds_{k}" for k in range(len(study.classes))]}
    return ScreeningModel(study.classes, shares / shares.sum(), odds, system.fitted(study, rows, jobs)[0], finding)


def samples_for(
    model: ScreeningModel,
    source: str | Path | Corpus,
    *,
    pattern: str | None = None,
    run_commands: bool = False,
    jobs: int = 0,
) -> Samples:
    if model.made and not isinstance(source, Corpus) and is_measures_table(source):
        raise UsageError(f"this model listens to recordings, and {source} holds measures.", "Give the recordings.")
    return load_samples(
        source,
        list(model.sets),
        made=model.made,
        for_study=False,
        filterbank=model.filterbank,
        pattern=pattern,
        run_commands=run_commands,
        jobs=jobs,
    )


class Prediction(NamedTuple):
    label: str
    probabilities: dict[str, float]


def screen_samples(samples: np.ndarray, rate: int, model: ScreeningModel) -> Prediction:
    """Label samples shaped (samples,) or (samples, channels). It is a research measurement, and no diagnosis."""
    chosen = chosen_sets(list(model.sets), model.made)
    values = measure_sound(Sound(Audio.from_array(samples, rate), mfcc=model.filterbank or MFCC), chosen)
    row = Sample(IN_MEMORY, values)
    (found,) = predict(
        model, Samples([row], {name: list(x.columns) for name, x in chosen.items()}, [], frozenset())
    )
    if isinstance(found, Failure):
        raise InputError(found.cause, found.advice)
    return Prediction(str(found[2]), dict(zip(model.classes, cast(tuple[float, ...], found[3:-1]))))


def predict(
    model: ScreeningModel, samples: Samples, *, pool: bool = False
) -> Iterator[tuple[Cell, ...] | Failure]:
    """Yield a row or a failure for each recording, or with `pool` a row for each speaker."""
    have, need = ([column for own in sets.values() for column in own] for sets in (samples.sets, model.sets))
    if missing := sorted(set(need) - set(have)):
        raise UsageError(f"the table lacks {missing[0]}.", f"Measure with --set {','.join(model.sets)}.")
    if len(model.sets.get(WAVRX, ())) not in (0, len(samples.sets.get(WAVRX, ()))):
        raise UsageError("the table's set wavrx is another encoder's.", "Measure it as the model's study was.")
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
    note = "the model did not clearly beat its baselines" if NOT_BETTER in model.finding else None
    for names, label, own in zip(who, chances.argmax(axis=1), real.round(4).tolist()):
        yield *names, model.classes[label], *own, note
