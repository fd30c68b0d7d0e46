"""Numbers as spreadsheets show them, and the rows of totals that people put under them."""

import math
import re
import statistics
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal

_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?P<mark>[ ,.'’])\d{3}(?:(?P=mark)\d{3})*(?:(?!(?P=mark))[.,]\d+)?")
_AMBIGUOUS = re.compile(r"[-+−]?[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL = re.compile(r"[-+−]?(?:\d*|\d[\d\s,.'’]*(?=[.,](?!\d{3}\Z)))([.,])\d+")

_STATISTICS: dict[str, Callable[[list[float]], float]] = {
    **dict.fromkeys(["total", "totals", "grand total", "sum", "summe", "gesamt", "somme", "suma"], sum),
    **dict.fromkeys(["mean", "average", "avg", "mittelwert", "moyenne", "media"], statistics.mean),
    **dict.fromkeys(["sd", "std", "stdev", "standard deviation"], statistics.stdev),
    "median": statistics.median,
}
_FOOT_TITLES = {*_STATISTICS, "min", "max", "minimum", "maximum", "n", "count", "range", "se", "variance"}
_LONGEST_FOOT = 12


def _plain(cell: str) -> str:
    if not cell.isascii():  # full-width digits and no-break spaces, but 10² is not 102
        cell = "".join(c if c.isdigit() else unicodedata.normalize("NFKC", c) for c in cell).replace("−", "-")
    if (grouped := _GROUPED.fullmatch(cell)) and not _AMBIGUOUS.fullmatch(cell):
        cell = cell.replace(grouped["mark"], "")
    return cell.replace(",", ".")


def parse_number(cell: str) -> float | None:
    """Read `1200.5`, `1200,5` or `1,200.5`. A lone mark is a decimal one. Return None for anything else."""
    try:
        value = float(cell)
    except ValueError:
        try:
            value = float(_plain(cell))
        except ValueError:
            return None
    return value if math.isfinite(value) and "_" not in cell else None


def doubtful_mark(cell: str) -> str | None:
    """Return the mark of a number like `1,250`, which could set off thousands or decimals."""
    return found[1] if (found := _AMBIGUOUS.fullmatch(cell)) else None


def decimal_mark(cell: str) -> str | None:
    """Return the mark of a number like `0,5`, which can only set off decimals."""
    return found[1] if (found := _DECIMAL.fullmatch(cell)) and not doubtful_mark(cell) else None


def _title(cells: Sequence[str]) -> str | None:
    """Return a row's one word, if all else in it is numbers."""
    words = [cell for cell in cells if any(map(str.isalpha, cell)) and parse_number(cell) is None]
    return words[0].lower().strip(":. ") if len(words) == 1 else None


def is_titled_as_total(cells: Sequence[str]) -> bool:
    return _title(cells) in _STATISTICS and any(map(parse_number, cells))


def _sums_up(cells: Sequence[str], above: Sequence[Sequence[str]]) -> bool:
    if (statistic := _STATISTICS.get(_title(cells) or "")) is None:
        return False
    agreements = []
    for place, cell in enumerate(cells):
        if value := parse_number(cell):
            column = [x for row in above if place < len(row) and (x := parse_number(row[place])) is not None]
            last_digit = 10.0 ** min(int(Decimal(_plain(cell)).as_tuple().exponent), 0)
            slack = min(
                last_digit * (len(column) if statistic is sum else 1), 0.05 * abs(value)
            )  # all are rounded
            try:
                agreements.append(len(set(column)) > 1 and math.isclose(statistic(column), value, abs_tol=slack))
            except OverflowError:
                return False
    return 2 * sum(agreements) > len(agreements)


def rows_of_data(rows: Sequence[Sequence[str]]) -> int:
    """Count the rows above a foot of totals or means.

    "Total" and "mean" are also words that people record, so a foot counts as one only if its arithmetic holds.
    """
    first = len(rows)
    while first > len(rows) - _LONGEST_FOOT and first and _title(rows[first - 1]) in _FOOT_TITLES:
        first -= 1
    return next((k for k in range(first, len(rows)) if _sums_up(rows[k], rows[:k])), len(rows))
