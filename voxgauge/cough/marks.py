"""Coughs that a listener has marked."""

import logging
from collections import defaultdict
from pathlib import Path

import numpy as np

from voxgauge.arrays import Doubles
from voxgauge.corpus.folder import list_some, loosely, name_key
from voxgauge.corpus.intervals import read_intervals
from voxgauge.corpus.listing import FILE_HEADINGS
from voxgauge.corpus.records import Corpus, Utterance
from voxgauge.corpus.tables import in_milliseconds, read_table
from voxgauge.errors import InputError, UsageError

log = logging.getLogger(__name__)

_COLUMNS = {
    "file": FILE_HEADINGS,
    "start": ("onset", "onset_ms", "start_ms"),
    "end": ("offset", "offset_ms", "end_ms"),
    "tier": (),
}


class Marks:
    """From a table with a row for each cough, or from the tier `coughs` of a folder of TextGrids."""

    def __init__(self, path: str | Path) -> None:
        self._path, self._spans = path, defaultdict[str, list[tuple[float, float]]](list)
        if Path(path).is_dir():
            for (name, tier), intervals in read_intervals(path)[0].items():
                self._spans[loosely(name)] += [
                    interval[:2] for interval in intervals if tier in ("cough", "coughs")
                ]
            return
        table = read_table(path, _COLUMNS, required=["file", "start", "end"])
        units = [1000 if in_milliseconds(table.header[table.positions[edge]]) else 1 for edge in ("start", "end")]
        for row in table.rows:
            name, (start, end) = (
                table.text(row, "file"),
                (table.number(row, x) for x in ("start", "end")),
            )
            if table.text(row, "tier").lower() not in ("", "cough", "coughs") or (start is None and end is None):
                continue
            if start is None or end is None or not 0 <= start / units[0] < end / units[1] or table.overflows(row):
                raise InputError(
                    f"{path}, line {row.line}: the row needs one start, and a later end.", "Correct it."
                )
            self._spans[name_key(name)].append((start / units[0], end / units[1]))

    def of(self, utterance: Utterance, seconds: float = np.inf) -> Doubles:
        """Return (coughs, 2) seconds from the start of the utterance, which lasts `seconds`."""
        spans = np.array(sorted(self._spans.get(loosely(utterance.recording.name), []))).reshape(-1, 2)
        if not utterance.is_segment and (spans[:, 0] > seconds).any():
            cause = f"{self._path} marks a cough after the end of {utterance.name}."
            raise UsageError(cause, "Times are seconds, unless their heading ends in _ms.")
        return spans[(spans[:, 1] > utterance.start) & (spans[:, 0] < (utterance.end or np.inf))] - utterance.start

    def check(self, corpus: Corpus) -> None:
        if not any(len(self.of(utterance)) for utterance in corpus.utterances):
            raise UsageError(f"{self._path} marks no cough in these recordings.", "Compare the names in the two.")
        names = {loosely(utterance.recording.name) for utterance in corpus.utterances}
        if spare := [name for name, spans in self._spans.items() if spans and name not in names]:
            log.warning("%s also marks recordings that are not given: %s", self._path, list_some(spare))
