"""What all plots share."""

import warnings
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from voxgauge.corpus.ownership import new_file
from voxgauge.errors import UsageError

TEXT_STAYS_TEXT: Any = {"text.parse_math": False}


def save_figure(figure: Figure, path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UsageError(f"{path} is not a kind of plot.", "End its name in .png, .svg or .pdf.")
    with new_file(path, overwrite=overwrite) as draft, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # it is drawn as a box
        figure.savefig(draft, format=path.suffix[1:].lower(), dpi=110)
