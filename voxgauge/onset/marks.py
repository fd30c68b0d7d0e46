"""Tables of onsets, whoever marked them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from voxgauge.corpus.folder import is_audio_name, loosely
from voxgauge.corpus.listing import COLUMNS
from voxgauge.corpus.tables import read_table
from voxgauge.errors import InputError

_HEADINGS = {
    "file": COLUMNS["file"],
    "onset_ms": ("onset (ms)", "manual_onset_ms", "hand_onset_ms"),
    "stimulus_ms": (),
    "speaker": COLUMNS["speaker"],
    "reviewed": (),
}


class Mark(NamedTuple):
    file: str
    stimulus_ms: float | None
    onset_ms: float | None
    """None where there was no response."""
    speaker: str
    labels: dict[str, str]
    """The cells of any further columns that were asked for."""
    is_unchecked: bool
    """The table came from the review page, and nobody looked at this trial."""

    @property
    def key(self) -> str:
        name = loosely(self.file.replace("\\", "/")).removeprefix("./")
        return os.path.splitext(name)[0] if is_audio_name(name) else name


def read_onsets(
    path: str | Path, *, speaker: str | None = None, labels: Sequence[str] = (), required: Sequence[str] = ()
) -> list[Mark]:
    """Return a mark for each row, in order. `speaker` names the column of speakers, if it has an unusual name."""
    wanted = _HEADINGS | dict.fromkeys([*labels, *filter(None, [speaker])], ())
    table = read_table(path, wanted, required=["file", "onset_ms", *required, *filter(None, [speaker])])
    marks = []
    for row in table.rows:
        if table.overflows(row):
            advice = "Write numbers with a decimal point, or put them in quotation marks."
            raise InputError(f"{path}, line {row.line}: the row has more cells than the header.", advice)
        marks.append(
            Mark(
                table.text(row, "file"),
                table.number(row, "stimulus_ms"),
                table.number(row, "onset_ms"),
                table.text(row, speaker or "speaker"),
                {name: table.text(row, name) for name in labels if name in table.positions},
                "reviewed" in table.positions and not table.text(row, "reviewed"),
            )
        )
    onsets = [mark.onset_ms for mark in marks if mark.onset_ms is not None]
    if len(onsets) > 2 and max(onsets) < 30:
        raise InputError(f"every onset_ms of {path} is under 30.", "Multiply them by 1000 if they are seconds.")
    return marks
