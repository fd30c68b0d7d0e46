"""A screening model, and its predictions. It holds scaled measures of some training recordings, but no names."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voxgauge.arrays import Doubles
from voxgauge.corpus.records import Failure
from voxgauge.errors import InputError, UsageError
from voxgauge.model_folder import arrays_of, opened_model, write_model
from voxgauge.results import Cell
from voxgauge.screening.classifier import Classifier, Stage, fit_classifier
from voxgauge.screening.evaluation import audio_system
from voxgauge.screening.findings import Findings, pooled
from voxgauge.screening.machines import Block, Machine
from voxgauge.screening.samples import Samples
from voxgauge.screening.selection import Scaler
from voxgauge.screening.study import Study

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class ScreeningModel:
    classes: tuple[str, ...]
    shares: Doubles
    """How common each class was in the study."""
    sets: dict[str, list[str]]
    classifier: Classifier
    finding: str
    """What cross-validation showed."""

    @property
    def columns(self) -> tuple[str, ...]:
        return "utt", "speaker", "label", *(f"p_{name}" for name in self.classes)


def train_screening(study: Study, findings: Findings, fusion: str = "kernel") -> ScreeningModel:
    system = audio_system(study, study.measured, fusion)
    edges = np.cumsum([len(columns) for columns in system.sets])
    values, sets = study.values[:, np.concatenate(system.sets)], np.split(np.arange(edges[-1]), edges[:-1])
    classifier = fit_classifier(values, study.labels, study.groups, sets, fusion, len(study.classes))
    shares = np.bincount(study.labels[np.unique(study.groups * 100 + study.labels, return_index=True)[1]])
    measured = {name: study.sets[name] for name in study.measured}
    return ScreeningModel(study.classes, shares / shares.sum(), measured, classifier, findings.statements[0])


def predict(
    model: ScreeningModel, samples: Samples, *, pool: bool = False
) -> Iterator[tuple[Cell, ...] | Failure]:
    """Yield a row or a failure for each recording, or with `pool` a row for each speaker."""
    have, need = ([column for own in sets.values() for column in own] for sets in (samples.sets, model.sets))
    if missing := [column for column in need if column not in have]:
        raise UsageError(f"the table lacks {missing[0]}.", f"Measure with --set {','.join(model.sets)}.")
    yield from samples.failures
    kept, places, used = [], [have.index(column) for column in need], model.classifier.scaler.scales > 0
    for sample in samples.rows:
        if np.isfinite(sample.values[places][used]).sum() < 0.6 * used.sum():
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


def save_screening_model(model: ScreeningModel, folder: str | Path, *, overwrite: bool = False) -> None:
    groups: dict[str, Mapping[str, Any]] = {"scaler": model.classifier.scaler._asdict()}
    for s, stage in enumerate(model.classifier.stages):
        groups[f"stages/{s:02}/own"] = {"slope": np.array(stage.slope), "biases": stage.biases}
        for m, machine in enumerate(stage.machines):
            place = f"stages/{s:02}/machines/{m:02}"
            groups[f"{place}/own"] = {
                "is_radial": np.array(machine.is_radial),
                "coefficients": machine.coefficients,
            }
            for b, (block, supports) in enumerate(zip(machine.blocks, machine.supports)):
                groups[f"{place}/blocks/{b:02}"] = block._asdict() | {
                    "weight": np.array(block.weight),
                    "supports": supports,
                }
    about = {
        "classes": model.classes,
        "shares": model.shares.tolist(),
        "finding": model.finding,
        "sets": model.sets,
    }
    write_model(folder, "screening", FORMAT_VERSION, about, groups, overwrite=overwrite)


def load_screening_model(folder: str | Path) -> ScreeningModel:
    def machine(group: Any) -> Machine:
        blocks, own = [arrays_of(block) for block in group["blocks"].values()], arrays_of(group["own"])
        parts = tuple(Block(x["columns"], x["axes"], float(x["weight"])) for x in blocks)
        return Machine(parts, bool(own["is_radial"]), tuple(x["supports"] for x in blocks), own["coefficients"])

    with opened_model(folder, "screening", FORMAT_VERSION) as (about, file):
        stages = (
            Stage(tuple(map(machine, x["machines"].values())), float(x["own/slope"][()]), x["own/biases"][()])
            for x in file["stages"].values()
        )
        classifier = Classifier(Scaler(**arrays_of(file["scaler"])), tuple(stages))
        if sum(map(len, about["sets"].values())) != len(classifier.scaler.scales):
            raise ValueError("its measures do not match its parameters")
        return ScreeningModel(
            tuple(about["classes"]), np.array(about["shares"]), about["sets"], classifier, about["finding"]
        )
