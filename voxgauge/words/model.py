"""A model of words: the frames of its examples, how they are compared, and the network that heard them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.acoustic.neural import NeuralEmissions
from voxgauge.arrays import Floats, Ints
from voxgauge.features.frontend import describe, restore, restore_filterbank
from voxgauge.model_folder import arrays_of, opened_model, write_model
from voxgauge.words.chains import Chains
from voxgauge.words.confidence import Calibration
from voxgauge.words.frames import Listener
from voxgauge.words.matching import Method

FORMAT_VERSION = 1
UNKNOWN = "unknown"


@dataclass(frozen=True, eq=False)
class WordModel:
    listener: Listener
    """A copy, so that new recordings are always heard as the examples were."""
    words: tuple[str, ...]
    frames: tuple[Floats, ...]
    labels: Ints
    voices: Ints
    """A small hash of each example's speaker, or -1. It keeps folds apart, and names no one."""
    asked: str
    """The `method` that it was trained with."""
    method: Method
    calibration: Calibration
    chains: Chains | None = None
    accuracy: float | None = None
    """In cross-validation."""


def save_word_model(model: WordModel, folder: str | Path, *, overwrite: bool = False) -> None:
    description = {
        "words": model.words,
        "asked": model.asked,
        "method": model.method._asdict(),
        "calibration": model.calibration._asdict(),
        "accuracy": model.accuracy,
        "front_end": describe(model.listener.network.front_end),
        "filterbank": model.listener.filterbank and describe(model.listener.filterbank),
    }
    examples = {"frames": np.concatenate(model.frames), "labels": model.labels, "voices": model.voices}
    groups = {
        "examples": examples | {"lengths": np.array(list(map(len, model.frames)))},
        "listener": model.listener.network.arrays(),
        "chains": model.chains.arrays() if model.chains else {},
    }
    write_model(folder, "words", FORMAT_VERSION, description, groups, overwrite=overwrite)


def load_word_model(folder: str | Path) -> WordModel:
    with opened_model(folder, "words", FORMAT_VERSION) as (about, file):
        examples, heard = arrays_of(file["examples"]), arrays_of(file["listener"])
        topology = Topology.untied(len(heard["log_priors"]) // 3)
        method, calibration = Method(**about["method"]), about["calibration"]
        if set(examples["labels"].tolist()) != set(range(len(about["words"]))) or len(calibration["weights"]) != 3:
            raise ValueError("its words do not match its examples")
        return WordModel(
            Listener(
                NeuralEmissions.from_arrays(restore(about["front_end"], {}), topology, **heard),
                restore_filterbank(about["filterbank"]),
            ),
            tuple(about["words"]),
            tuple(np.split(examples["frames"], np.cumsum(examples["lengths"])[:-1])),
            examples["labels"],
            examples["voices"],
            about["asked"],
            method,
            Calibration(tuple(calibration["weights"]), calibration["threshold"]),
            Chains.from_arrays(**arrays_of(file["chains"])) if method.hmm_weight else None,
            about["accuracy"],
        )
