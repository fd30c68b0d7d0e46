"""Praat TextGrids: interval tiers in and out."""

import math
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from voxgauge.corpus.records import Interval
from voxgauge.corpus.textfile import read_text
from voxgauge.errors import InputError

_PAUSE = re.compile(r"sil|sp|#|\[[^\[\]]*\]|<(?!unk>)[^<>]*>", re.IGNORECASE)
# Scripts often forget to double the quotation marks in a label, so only one that ends its line closes it.
_VALUE = re.compile(
    r'"(?P<string>(?:[^"]+|""|"(?![^\S\n]*$|[ \t]+!))*+)"|(?<![^\s=])(?P<number>[-+.\d]\S*)|!.*|\[[ \d]*\]',
    re.MULTILINE,
)


def spoken(intervals: Iterable[Interval]) -> list[Interval]:
    """Leave out the marks that people and programs give to pauses and noises."""
    return [interval for interval in intervals if not _PAUSE.fullmatch(interval.label)]


def read_tiers(path: str | Path) -> list[tuple[str, list[Interval]]]:
    """Return the name and the labelled intervals of each interval tier."""
    try:
        return list(_tiers(read_text(path)))
    except (ValueError, IndexError):
        advice = "Open it in Praat and save it as a text file."
        raise InputError(f"{path} is not a complete TextGrid.", advice) from None


def _tiers(text: str) -> Iterator[tuple[str, list[Interval]]]:
    """The long form and the short are the same texts and numbers. All else in the file is comment.

    praatio's reader drops minus signs, refuses exponents, and takes `item [` in a label for a new tier.
    """
    values = deque(found for found in _VALUE.finditer(text) if found.lastgroup)

    def string() -> str:
        if (value := values.popleft()["string"]) is None:
            raise ValueError
        return value.replace('""', '"')

    def number() -> float:
        if not math.isfinite(value := float((values.popleft()["number"] or "").replace(",", "."))):
            raise ValueError
        return value

    _, kind, _, _, tiers = string(), string(), number(), number(), number()
    if kind != "TextGrid" or tiers < 1:
        raise ValueError
    while values or tiers > 0:
        kind, name, _, _, size = string(), string(), number(), number(), number()
        entries = []
        while values and values[0].lastgroup == "number":
            start = number()
            entries.append(Interval(start, number() if kind == "IntervalTier" else start, string().strip()))
        if len(entries) < size or kind not in ("IntervalTier", "TextTier"):
            raise ValueError
        if kind == "IntervalTier":
            yield name, [interval for interval in entries if interval.label]
        tiers -= 1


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
