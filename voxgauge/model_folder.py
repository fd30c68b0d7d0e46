"""The folder that holds any kind of model.

`model.json` holds the kind, the format version and the settings. `parameters.h5` holds arrays only, so loading
runs no code. Neither holds a path or a speaker's name.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from voxgauge.corpus.hdf5 import new_hdf5
from voxgauge.corpus.ownership import checksum, new_folder
from voxgauge.errors import UsageError
from voxgauge.model_checks import check_description

BUNDLED = Path(__file__).with_name("models")
_DAMAGE = (OSError, LookupError, ValueError, TypeError, AttributeError, ArithmeticError, RecursionError)


def _description(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / "model.json").read_bytes()))


def kind_of(folder: str | Path) -> str | None:
    """Return None if no model can be read there."""
    with suppress(*_DAMAGE):
        return str(_description(Path(folder))["kind"])
    return None


@contextmanager
def opened_model(name: str | Path, kind: str, version: int) -> Iterator[tuple[dict[str, Any], h5py.File]]:
    """Open a bundled model by its name, or any by its folder. What goes wrong in reading it is called damage."""
    folders = [path.parent for path in sorted(BUNDLED.glob("*/model.json"))]
    bundled = {path.name.removesuffix(f"-{kind}"): path for path in folders if _description(path)["kind"] == kind}
    folder = bundled.get(name, Path(name)) if isinstance(name, str) else name
    if not (folder / "model.json").is_file():
        advice = "Give a folder that holds model.json, such as a recipe's final"
        advice += f", or one of: {', '.join(bundled)}." if bundled else "."
        raise UsageError(f"there is no model at {name}.", advice)
    try:
        description = _description(folder)
        if description["kind"] != kind:
            cause = f"{name} is a model of {description['kind']}, and one of {kind} is needed."
            raise UsageError(cause, "Check which model this option takes.")
        if description["format_version"] > version:
            raise UsageError(f"the model {name} was written by a newer voxgauge.", "Upgrade voxgauge.")
        if checksum(folder / "parameters.h5") != description["parameters_checksum"]:
            raise ValueError("parameters.h5 is not the file that was saved")
        with h5py.File(folder / "parameters.h5", "r", locking=False) as file:
            check_description(description, file)
            yield description, file
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise UsageError(f"the model {name} is damaged ({cause}).", "Copy or train it again.") from None


def arrays_of(group: h5py.Group) -> dict[str, np.ndarray]:
    return {name: dataset[()] for name, dataset in group.items()}


def write_model(
    folder: str | Path,
    kind: str,
    version: int,
    description: Mapping[str, Any],
    groups: Mapping[str, Mapping[str, np.ndarray]],
    *,
    overwrite: bool = False,
) -> None:
    if not overwrite and (old := kind_of(folder)) not in (None, kind):
        raise UsageError(
            f"{folder} holds a model of {old}, and this is one of {kind}.",
            "Choose another folder, or pass --overwrite.",
        )
    with new_folder(Path(folder), overwrite=overwrite) as draft:
        with new_hdf5(draft / "parameters.h5") as (file, _):
            for group, arrays in groups.items():
                for name, array in arrays.items():
                    packed = array.dtype.kind == "u" and array.size > 0
                    file.create_dataset(f"{group}/{name}", data=array, compression="gzip" if packed else None)
        whole = {"kind": kind, "format_version": version, **description}
        whole["parameters_checksum"] = checksum(draft / "parameters.h5")
        (draft / "model.json").write_text(json.dumps(whole, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
