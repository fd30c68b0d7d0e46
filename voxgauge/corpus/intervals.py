"""Labelled stretches of time, from a table as `align` writes it or from a folder of TextGrids."""

from collections import defaultdict
from pathlib import Path

from voxgauge.corpus.folder import relative_name
from voxgauge.corpus.records import Interval, Utterance
from voxgauge.corpus.tables import read_table
from voxgauge.corpus.textgrid import read_segments, read_tiers, spoken
from voxgauge.errors import InputError

Tiers = dict[tuple[str, str], list[Interval]]
"""The intervals of each utterance and tier. A tier's name is in lower case."""


def read_intervals(path: str | Path) -> tuple[Tiers, dict[str, str]]:
    """Read a table, or TextGrids. Return the intervals, and the speakers if a column gives them."""
    tiers: Tiers = defaultdict(list)
    if (alone := Path(path).suffix.lower() == ".textgrid") or Path(path).is_dir():
        grids = {
            relative_name(f.with_suffix(""), Path(path).parent if alone else path): f
            for f in ([Path(path)] if alone else Path(path).rglob("*"))
            if f.suffix.lower() == ".textgrid"
        }
        for name, file in sorted(grids.items()):
            for tier, intervals in read_tiers(file):  # Praat lets two tiers share a name
                tiers[name, tier.lower()] += intervals
        return {key: sorted(intervals) for key, intervals in tiers.items() if intervals}, dict.fromkeys(grids, "")
    required = ["utt", "tier", "label", "start", "end"]
    table = read_table(path, dict.fromkeys([*required, "speaker"], ()), required=required)
    speakers = {}
    for row in table.rows:
        name, start, end = table.text(row, "utt"), table.number(row, "start"), table.number(row, "end")
        if start is None or end is None or table.overflows(row):
            raise InputError(
                f"{path}, line {row.line}: the row needs one start and one end.", "Give both in seconds."
            )
        tiers[name, table.text(row, "tier").lower()].append(Interval(start, end, table.text(row, "label")))
        speakers[name] = table.text(row, "speaker")
    return {key: sorted(intervals) for key, intervals in tiers.items()}, speakers


class Annotations:
    """Finds an utterance's intervals in the given table or folder, or else in the TextGrid beside its audio."""

    def __init__(self, source: str | Path | None = None) -> None:
        self._tiers = None if source is None else read_intervals(source)[0]

    def get(self, utterance: Utterance, tier: str, seconds: float) -> list[Interval]:
        """Return them with times from the utterance's start, and without marks for pauses."""
        if self._tiers is not None:
            keys = [(name, tier.lower()) for name in (utterance.name, utterance.recording.name)]
            found = next((self._tiers[key] for key in keys if key in self._tiers), [])
        else:
            source = Path(utterance.recording.source)
            grids = filter(
                Path.is_file, (source.with_name(source.stem + suffix) for suffix in (".TextGrid", ".textgrid"))
            )
            found = read_segments(grid, tier) if (grid := next(grids, None)) else []
        moved = (Interval(start - utterance.start, end - utterance.start, label) for start, end, label in found)
        inside = [x for x in spoken(moved) if 0 <= (x.start + x.end) / 2 <= seconds]
        if not inside:
            advice = "Give a table from 'voxgauge align', or a folder of TextGrids, with --intervals."
            raise InputError(f"no interval of the tier '{tier}' was found for this recording.", advice)
        return inside
