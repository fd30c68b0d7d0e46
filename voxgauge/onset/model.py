"""An onset model: the detector, and whatever a lab has tuned."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from voxgauge.acoustic.convolution import Convolutions
from voxgauge.errors import UsageError
from voxgauge.features.levels import DIMENSION, STEPS_PER_FRAME
from voxgauge.model_folder import arrays_of, opened_model, write_model
from voxgauge.onset.published import THRESHOLDS

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class OnsetModel:
    detector: Convolutions
    """Decides what is speech, and so every status, whichever way onsets are placed."""
    timing: Convolutions | None = None
    """A copy of the detector that was tuned to place onsets as a lab does."""
    thresholds: tuple[float, ...] | None = None
    """With these, the published method places the onsets."""
    shift_ms: float = 0.0
    settings: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for network in filter(None, (self.detector, self.timing)):
            if (len(network.layers[0]), network.layers[-1].shape[1]) != (DIMENSION + 1, STEPS_PER_FRAME + 1):
                raise ValueError("its network does not fit the features")
        if self.thresholds is not None and len(self.thresholds) != 6:
            raise ValueError("it needs six thresholds")


def load_onset_model(
    name: str | Path = "onsets", *, method: str | None = None, thresholds: str | None = None
) -> OnsetModel:
    """`method` is `learned` or `chronset`; by default, the one that the model was tuned for.

    `thresholds` names one of the published method's sets, `spanish` or `english`.
    """
    with opened_model(name, "onsets", FORMAT_VERSION) as (description, file):
        networks = {key: Convolutions.from_arrays(arrays_of(group)) for key, group in file.items()}
        stored = tuple(map(float, description["thresholds"])) if description["thresholds"] else None
        shift, settings = float(description["shift_ms"]), description["settings"]
        model = OnsetModel(networks["detector"], networks.get("timing"), stored, shift, settings)
    if method not in (None, "learned", "chronset") or thresholds not in (None, *THRESHOLDS):
        advice = "The methods are learned and chronset, and the thresholds spanish and english."
        raise UsageError("there is no such method or set of thresholds.", advice)
    if thresholds and method == "learned":
        raise UsageError("the learned method has no thresholds.", "Use --method chronset.")
    if not thresholds and method in (None, "chronset" if stored else "learned"):
        return model
    if stored or model.timing or model.shift_ms:
        raise UsageError(f"{name} was tuned, and those options would undo that.", "Give --model alone.")
    return replace(model, thresholds=THRESHOLDS[thresholds or "spanish"])


def save_onset_model(model: OnsetModel, folder: str | Path, *, overwrite: bool = False) -> None:
    description = {"thresholds": model.thresholds, "shift_ms": model.shift_ms, "settings": model.settings}
    groups = {"detector": model.detector.arrays(), "timing": model.timing.arrays() if model.timing else {}}
    write_model(folder, "onsets", FORMAT_VERSION, description, groups, overwrite=overwrite)
