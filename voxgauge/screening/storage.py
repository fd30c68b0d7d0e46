"""Saving and loading a screening model, as plain arrays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from voxgauge.errors import UsageError
from voxgauge.features.frontend import describe, restore, restore_filterbank
from voxgauge.features.layers import Layers
from voxgauge.measures.wavrx import WavRxSet
from voxgauge.model_folder import arrays_of, opened_model, write_model
from voxgauge.networks.design import BRANCHES, Design, need_torch
from voxgauge.screening.classifier import Classifier, Stage
from voxgauge.screening.machines import Block, Machine
from voxgauge.screening.mixtures import FRAMES, MixtureClassifier
from voxgauge.screening.model import NETWORK, ScreeningModel
from voxgauge.screening.neural import NeuralClassifier
from voxgauge.screening.selection import Scaler
from voxgauge.training.background import one_state

FORMAT_VERSION = 2


def _groups(
    classifier: Classifier | MixtureClassifier | NeuralClassifier,
) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if not isinstance(classifier, Classifier):
        yield "own", {"slope": np.array(classifier.slope), "biases": classifier.biases}
        if isinstance(classifier, MixtureClassifier):
            yield from ((f"mixtures/{k:02}", mixture.arrays()) for k, mixture in enumerate(classifier.mixtures))
        else:
            yield from (
                (f"networks/{k:02}", member.arrays()) for k, member in enumerate(classifier.ensemble.members)
            )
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
        "filterbank": model.filterbank and describe(model.filterbank),
        "layers": model.layers and describe(model.layers),
        "network": model.classifier.ensemble.design.described()
        if isinstance(model.classifier, NeuralClassifier)
        else None,
    }
    write_model(folder, "screening", FORMAT_VERSION, about, dict(_groups(model.classifier)), overwrite=overwrite)


def _machine(group: Any) -> Machine:
    blocks, own = [arrays_of(block) for block in group["blocks"].values()], arrays_of(group["own"])
    parts = tuple(Block(x["columns"], x["axes"], float(x["weight"])) for x in blocks)
    return Machine(parts, bool(own["is_radial"]), tuple(x["supports"] for x in blocks), own["coefficients"])


def _calibration(group: Any) -> tuple[float, np.ndarray]:
    return float(group["own/slope"][()]), group["own/biases"][()]


def _network(about: dict[str, Any], file: Any, encoder: str | Path | None) -> NeuralClassifier:
    design = Design.restored(about)
    members = tuple(design.built().holding(arrays_of(group)) for group in file["networks"].values())
    if isinstance(design.front_end, Layers):
        design = replace(design, front_end=design.front_end.found_in(encoder))
    from voxgauge.networks.ensemble import Ensemble

    return NeuralClassifier(Ensemble(design, members), *_calibration(file))


def load_screening_model(folder: str | Path, *, encoder: str | Path | None = None) -> ScreeningModel:
    """`encoder`, or else VOXGAUGE_ENCODER, is a folder to read the model's encoder from, in place of the hub."""
    with opened_model(folder, "screening", FORMAT_VERSION) as (about, file):
        classifier: Classifier | MixtureClassifier | NeuralClassifier
        width, classes = sum(map(len, about["sets"].values())), tuple(map(str, about["classes"]))
        if "networks" in file:
            classifier = _network(about["network"], file, encoder)
            fits = list(about["sets"]) == [NETWORK] and width == len(classifier.biases) == len(classes)
        elif "mixtures" in file:
            mixtures = tuple(one_state(**arrays_of(group)) for group in file["mixtures"].values())
            classifier = MixtureClassifier(mixtures, *_calibration(file))
            fits = list(about["sets"]) == [FRAMES] and len(mixtures) == len(classes)
        else:
            stages = (
                Stage(tuple(map(_machine, x["machines"].values())), *_calibration(x))
                for x in file["stages"].values()
            )
            classifier = Classifier(Scaler(**arrays_of(file["scaler"])), tuple(stages))
            fits = width == len(classifier.scaler.scales) and len(classifier.stages[0].biases) == len(classes)
        shares = np.array(about["shares"], float)
        if not fits or shares.shape != (len(classes),) or not (shares > 0).all():
            raise ValueError("its measures or labels do not match its parameters")
        layers = cast(Layers, restore(about["layers"], {})).found_in(encoder) if about.get("layers") else None
        heard = classifier.ensemble.design.front_end if isinstance(classifier, NeuralClassifier) else layers
        if encoder and not isinstance(heard, Layers):
            raise UsageError(f"the model {folder} has no encoder.", "Leave --encoder out.")
        filterbank = restore_filterbank(about["filterbank"])
        return ScreeningModel(classes, shares, about["sets"], classifier, about["finding"], filterbank, layers)


def load_wavrx(
    model: str | Path | None = None, *, encoder: str | Path | None = None, layers: Sequence[int] = ()
) -> WavRxSet:
    """The set `wavrx`, as a model from `screen train` pools it, or else untrained on this encoder's layers."""
    if model is None:
        need_torch("the set wavrx")
        return WavRxSet.untrained(Layers.of(encoder, layers))
    if layers:
        raise UsageError("a trained model has layers of its own.", "Leave out --layer.")
    classifier = load_screening_model(model, encoder=encoder).classifier
    if not isinstance(classifier, NeuralClassifier) or classifier.ensemble.design.kind not in BRANCHES:
        raise UsageError(f"{model} is not a WavRx model.", "Train one with 'screen train --model wavrx'.")
    return WavRxSet(classifier.ensemble)
