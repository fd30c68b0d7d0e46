"""A learned filterbank, kept as a model folder."""

from pathlib import Path

from voxgauge.features.frontend import describe, restore
from voxgauge.features.mfcc import Mfcc
from voxgauge.model_folder import opened_model, write_model

FORMAT_VERSION = 1


def save_filterbank(front_end: Mfcc, folder: str | Path, *, overwrite: bool = False) -> None:
    write_model(folder, "filterbank", FORMAT_VERSION, {"front_end": describe(front_end)}, {}, overwrite=overwrite)


def load_filterbank(folder: str | Path) -> Mfcc:
    with opened_model(folder, "filterbank", FORMAT_VERSION) as (about, _):
        if not isinstance(front_end := restore(about["front_end"], {}), Mfcc):
            raise ValueError("it holds no filters")
        return front_end
