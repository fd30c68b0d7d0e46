"""A prosody model: whichever of its four parts were trained."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from voxgauge.acoustic.convolution import Convolutions
from voxgauge.errors import UsageError
from voxgauge.model_folder import arrays_of, opened_model, write_model
from voxgauge.prosody.candidates import Calibration
from voxgauge.prosody.detector import BoundaryDetector
from voxgauge.prosody.modality import ModalityClassifier
from voxgauge.prosody.phrase_hmms import ContourHmms

FORMAT_VERSION = 1

Part = TypeVar("Part")


@dataclass(frozen=True, eq=False)
class ProsodyModel:
    detector: BoundaryDetector | None = None
    phrases: ContourHmms | None = None
    clauses: ContourHmms | None = None
    modality: ModalityClassifier | None = None
    settings: dict[str, Any] = field(default_factory=dict)


def needed(part: Part | None, what: str) -> Part:
    if part is None:
        raise UsageError(f"this model was not trained for {what}.", f"Make one with 'voxgauge train {what}'.")
    return part


def load_prosody_model(name: str | Path = "english") -> ProsodyModel:
    parts: dict[str, Any] = {}
    with opened_model(name, "prosody", FORMAT_VERSION) as (description, file):
        for key, group in file.items():
            arrays, about = arrays_of(group), description[key]
            if key == "detector":
                parts[key] = BoundaryDetector(Convolutions.from_arrays(arrays), Calibration(*about["calibration"]))
            elif key == "modality":
                parts[key] = ModalityClassifier(tuple(about["labels"]), arrays)
            else:
                parts[key] = ContourHmms.restore(about, arrays)
        return ProsodyModel(**parts, settings=description["settings"])


def save_prosody_model(model: ProsodyModel, folder: str | Path, *, overwrite: bool = False) -> None:
    parts: dict[str, tuple[Any, Any]] = {
        key: hmms.stored() for key, hmms in (("phrases", model.phrases), ("clauses", model.clauses)) if hmms
    }
    if model.detector:
        parts["detector"] = {"calibration": model.detector.calibration}, model.detector.network.arrays()
    if model.modality:
        parts["modality"] = {"labels": model.modality.labels}, model.modality.weights
    description = {key: about for key, (about, _) in parts.items()} | {"settings": model.settings}
    groups = {key: arrays for key, (_, arrays) in parts.items()}
    write_model(folder, "prosody", FORMAT_VERSION, description, groups, overwrite=overwrite)
