"""Saving and loading a screening model, as plain arrays."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from voxgauge.features.frontend import describe, restore_filterbank
from voxgauge.model_folder import arrays_of, opened_model, write_model
from voxgauge.screening.classifier import Classifier, Stage
from voxgauge.screening.machines import Block, Machine
from voxgauge.screening.mixtures import MixtureClassifier
from voxgauge.screening.model import ScreeningModel
from voxgauge.screening.selection import Scaler
from voxgauge.training.background import one_state

FORMAT_VERSION = 1


def _groups(classifier: Classifier | MixtureClassifier) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if isinstance(classifier, MixtureClassifier):
        yield "own", {"slope": np.array(classifier.slope), "biases": classifier.biases}
        yield from ((f"mixtures/{k:02}", mixture.arrays()) for k, mixture in enumerate(classifier.mixtures))
        return
    yield "scaler", classifier.scaler._asdict()
    for s, stage in enumerate(classifier.stages):
        yield f"stages/{s:02}/own", {"slope": np.array(stage.slope), "biases": stage.biases}
        for m, machine in enumerate(stage.machines):
            place = f"stages/{s:02}/machines/{m:02}"
            yield f"{place}/own", {"is_radial": np.array(machine.is_radial), "coefficients": machine.coefficients}
            for b, (block, supports) in enumerate(zip(machine.blocks, machine.supports)):
                yield (
                    f"{place}/blocks/{b:02}",
                    block._asdict() | {"weight": np.array(block.weight), "supports": supports},
                )


def save_screening_model(model: ScreeningModel, folder: str | Path, *, overwrite: bool = False) -> None:
    about = {
        "classes": model.classes,
        "shares": model.shares.tolist(),
        "finding": model.finding,
        "sets": model.sets,
    }
    filters = {"filterbank": model.filterbank and describe(model.filterbank)}
    write_model(
        folder, "screening", FORMAT_VERSION, about | filters, dict(_groups(model.classifier)), overwrite=overwrite
    )


def _machine(group: Any) -> Machine:
    blocks, own = [arrays_of(block) for block in group["blocks"].values()], arrays_of(group["own"])
    parts = tuple(Block(x["columns"], x["axes"], float(x["weight"])) for x in blocks)
    return Machine(parts, bool(own["is_radial"]), tuple(x["supports"] for x in blocks), own["coefficients"])


def _calibration(group: Any) -> tuple[float, np.ndarray]:
    return float(group["own/slope"][()]), group["own/biases"][()]


def load_screening_model(folder: str | Path) -> ScreeningModel:
    with opened_model(folder, "screening", FORMAT_VERSION) as (about, file):
        classifier: Classifier | MixtureClassifier
        if "mixtures" in file:
            mixtures = tuple(one_state(**arrays_of(group)) for group in file["mixtures"].values())
            classifier = MixtureClassifier(mixtures, *_calibration(file))
        else:
            stages = (
                Stage(tuple(map(_machine, x["machines"].values())), *_calibration(x))
                for x in file["stages"].values()
            )
            classifier = Classifier(Scaler(**arrays_of(file["scaler"])), tuple(stages))
            if sum(map(len, about["sets"].values())) != len(classifier.scaler.scales):
                raise ValueError("its measures do not match its parameters")
        filterbank = restore_filterbank(about["filterbank"])
        return ScreeningModel(
            tuple(about["classes"]),
            np.array(about["shares"]),
            about["sets"],
            classifier,
            about["finding"],
            filterbank,
        )
