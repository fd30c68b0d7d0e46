"""Praat TextGrids: interval tiers in and out."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from voxgauge.corpus.records import Interval
from voxgauge.corpus.textfile import read_text
from voxgauge.errors import InputError

_PAUSE = re.compile(r"sil|sp|#|\[[^\[\]]*\]|<(?!unk>)[^<>]*>", re.IGNORECASE)


def spoken(intervals: Iterable[Interval]) -> list[Interval]:
    """Leave out the marks that people and programs give to pauses and noises."""
    return [interval for interval in intervals if not _PAUSE.fullmatch(interval.label)]


def read_tiers(path: str | Path) -> list[tuple[str, list[Interval]]]:
    """Return the name and the labelled intervals of each interval tier."""
    from praatio.utilities import textgrid_io

    text = read_text(path)
    damaged = InputError(f"{path} is not a complete TextGrid.", "Open it in Praat and save it as a text file.")
    try:
        # praatio counts the header's lines, and loses the last interval unless a newline ends the file.
        tidy = re.sub(r"\s*(File type.*)\s+(Object class.*)\s+", r"\1\n\2\n\n", text, count=1) + "\n"
        tiers = textgrid_io.parseTextgridStr(tidy, includeEmptyIntervals=True)["tiers"]
        result = []
        for tier in tiers:
            if tier["class"] == "IntervalTier":
                intervals = [Interval(float(a), float(b), label.strip()) for a, b, label in tier["entries"]]
                result.append((tier["name"], [interval for interval in intervals if interval.label]))
    except Exception:  # praatio has no one error for text that it cannot parse
        raise damaged from None
    promised = re.findall(r'"IntervalTier"\s+(?:name = )?".*"\s+.*\s+.*\s+(?:intervals: size = )?(\d+)', text)
    present = [len(tier["entries"]) for tier in tiers if tier["class"] == "IntervalTier"]
    if not tiers or any(count < int(size) for count, size in zip(present, promised)):
        raise damaged
    return result


def read_segments(path: str | Path, tier: str | None = None) -> list[Interval]:
    """Return the labelled intervals of the tier that is named, or of the only one that has any."""
    tiers = read_tiers(path)
    names = ", ".join(f"'{name}'" for name, _ in tiers) or "none"
    if tier is not None:
        tiers = [(name, intervals) for name, intervals in tiers if name.lower() == tier.lower()]
        if not tiers:
            raise InputError(f"{path} has no interval tier called '{tier}'.", f"Its tiers are: {names}.")
    labelled = [intervals for _, intervals in tiers if intervals]
    if not labelled:
        raise InputError(f"{path} has no labelled interval.", "Type the transcript into an interval.")
    if len(labelled) > 1:
        raise InputError(f"{path} has several labelled tiers: {names}.", "Name the transcript's tier with --tier.")
    return labelled[0]


def format_textgrid(tiers: Mapping[str, Sequence[Interval]], *, seconds: float) -> str:
    """Write tiers in Praat's long form. Overlapping intervals go on to further tiers: `words 2`, and so on."""
    from praatio.utilities import textgrid_io

    seconds = float(max([seconds, *(interval.end for intervals in tiers.values() for interval in intervals)]))
    described = []
    for name, intervals in tiers.items():
        layers: list[list[Interval]] = [[]]
        for interval in sorted(interval for interval in intervals if interval.end > interval.start):
            free = next((layer for layer in layers if not layer or layer[-1].end <= interval.start), None)
            if free is None:
                layers.append(free := [])
            free.append(Interval(float(interval.start), float(interval.end), interval.label))
        for number, layer in enumerate(layers, 1):
            title = name if number == 1 else f"{name} {number}"
            described.append(
                {"class": "IntervalTier", "name": title, "xmin": 0, "xmax": seconds, "entries": layer}
            )
    grid = {"xmin": 0, "xmax": seconds, "tiers": described}
    return textgrid_io.getTextgridAsStr(grid, "long_textgrid", includeBlankSpaces=True)
