"""Pronunciation lexicons: CMUdict, Kaldi and MFA files in, and a compact table to look words up in.

Words are matched in lower case, with composed accents and straight apostrophes.
"""

import bisect
import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxgauge.corpus.tables import column_key, read_grids, read_table
from voxgauge.corpus.textfile import composed, read_lines
from voxgauge.errors import InputError, UsageError

log = logging.getLogger(__name__)

SILENCE = "sil"

_NOT_SPEECH = frozenset({"sil", "sp", "spn", "nsn"})
_ARPABET_VOWELS = frozenset("AA AE AH AO AW AX AXR AY EH ER EY IH IX IY OW OY UH UW UX".split())
_APOSTROPHES = str.maketrans(dict.fromkeys("’‘ʼ`´′＇", "'") | dict.fromkeys("‐‑", "-"))
_HEADINGS = ("pronunciation", "pronunciations", "phones", "phonemes", "arpabet", "ipa", "sounds", "transcription")
_COLUMNS = {"word": ("words",), "probability": ("prob", "weight"), "pronunciation": _HEADINGS}
_HEADER = re.compile(r"\bwords?\b", re.IGNORECASE)
_SPREADSHEET_ROW = re.compile(r'"[^"]+"[,;\t]|[^\s,;]+[,;]')
_NUMBER = re.compile(r"\d+([.,]\d*)?([eE][-+]?\d+)?")


class Pronunciation(NamedTuple):
    phones: tuple[str, ...]
    probability: float = 1.0


Entries = dict[str, list[Pronunciation]]


def word_key(word: str) -> str:
    return composed(word.lower()).translate(_APOSTROPHES)


class Lexicon(Mapping[str, list[Pronunciation]]):
    """Sorted lines of `word, probability, phones`, searched in place: 135,000 words open in a millisecond."""

    def __init__(self, lines: bytes) -> None:
        self.lines = lines
        self._starts = np.concatenate([[0], np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n")) + 1]).data

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Lexicon, (self.lines,)

    @classmethod
    def of(cls, entries: Mapping[str, Sequence[Pronunciation]]) -> "Lexicon":
        lines = (
            f"{word}\t{probability:.3g}\t{' '.join(phones)}\n"
            for word in sorted(entries, key=str.encode)
            for phones, probability in entries[word]
        )
        return cls("".join(lines).encode())

    def _word_at(self, start: int) -> bytes:
        return self.lines[start : self.lines.index(b"\t", start)]

    def __getitem__(self, word: str) -> list[Pronunciation]:
        key, count, found = word.encode(errors="replace"), len(self._starts) - 1, []
        line = bisect.bisect_left(self._starts, key, hi=count, key=self._word_at)
        while line < count and self._word_at(self._starts[line]) == key:
            _, probability, phones = self.lines[self._starts[line] : self._starts[line + 1]].decode().split("\t")
            found.append(Pronunciation(tuple(phones.split()), float(probability)))
            line += 1
        if not found:
            raise KeyError(word)
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(self._word_at(start).decode() for start in self._starts[:-1]))

    def __len__(self) -> int:
        return sum(1 for _ in self)


_Lines = Sequence[tuple[int | str, str]]


def _under_header(path: Path) -> _Lines | None:
    """Return the lines of a table that names its columns, whatever their order and whatever others it has."""
    try:
        table = read_table(path, _COLUMNS, required=["word", "pronunciation"])
    except InputError:
        return None
    first = table.positions["pronunciation"]  # phones may run on, one to a cell, up to the next heading
    last = next((place for place, name in enumerate(table.header) if place > first and name.strip()), None)
    if unused := [
        name for at, name in enumerate(table.header) if name.strip() and at not in table.positions.values()
    ]:
        log.warning("These columns of %s are not read: %s", path, ", ".join(unused))
    lines = []
    for row in table.rows:
        if not table.text(row, "word") or (last is not None and table.overflows(row)):
            raise InputError(
                f"{path}, line {row.line}: a cell is missing, or one is too many.", "Correct the row."
            )
        cells = table.text(row, "word"), table.text(row, "probability"), " ".join(row.cells[first:last])
        lines.append((row.line, "\t".join(" ".join(cell.split()) for cell in cells if cell.strip())))
    return lines


def _lines(path: Path) -> _Lines:
    is_sheet = path.suffix.lower() in (".csv", ".xlsx")
    lines = [] if is_sheet else read_lines(path)
    may_have_header = is_sheet or any(_HEADER.search(line) for _, line in lines[:5])
    if may_have_header and (headed := _under_header(path)) is not None:
        return headed
    if not is_sheet and not (lines and all(_SPREADSHEET_ROW.match(line) for _, line in lines)):
        return lines
    grid = max(read_grids(path), key=lambda grid: sum(len(cells) > 1 for _, cells in grid), default=[])
    return [(number, "\t".join(filter(str.strip, cells))) for number, cells in grid]


def _without_phrases(lines: _Lines, path: Path) -> _Lines:
    """Where tabs part the columns, "ice cream" is one entry, and not the word "ice" with a phone "cream"."""
    if not all("\t" in line for _, line in lines):
        return lines
    firsts = {number: line.partition("\t")[0].split() for number, line in lines}
    phrases = {n: " ".join(words) for n, words in firsts.items() if words[1:] and not _NUMBER.fullmatch(words[1])}
    if phrases:
        shown = "; ".join(list(phrases.values())[:10])
        log.warning("%s: entries of several words are left out, so give each word its own line: %s", path, shown)
    return [(number, line) for number, line in lines if number not in phrases]


def _parse(path: Path) -> Iterator[tuple[int | str, str, float, list[str]]]:
    lines: _Lines = [(number, re.sub(r"\s#\s.*", "", line)) for number, line in _lines(path)]
    lines = [
        (number, line) for number, line in lines if line.strip() and not line.startswith((";;;", "# ", "```"))
    ]
    for index, (_, line) in enumerate(lines[:5]):
        if column_key(line.split()[0]) in ("word", "words") and column_key(line.split()[-1]) in _HEADINGS:
            lines = lines[index + 1 :]
            break
    lines = _without_phrases(lines, path)
    # X-SAMPA has phones that are digits, so a whole number is a probability only where the layout says so.
    all_weighted = all(_NUMBER.fullmatch([*line.split(), ""][1]) for _, line in lines)
    for number, line in lines:
        word, *fields = composed(line).split()
        columns = [cell for cell in line.split("\t") if cell.strip()]
        weights: list[float] = []
        while fields[1:] and _NUMBER.fullmatch(fields[0]):
            if fields[0].isdigit() and len(weights) >= max(len(columns) - 2, all_weighted):
                break
            weights.append(float(fields.pop(0).replace(",", ".")))
        if not fields:
            raise InputError(f"{path}, line {number}: '{word}' has no phones.", "Write the word, then its phones.")
        yield number, re.sub(r"(?<=.)\(\d+\)$", "", word), weights[0] if weights else 1.0, fields


def read_lexicon(path: str | Path, *, resolve: Callable[[str], str] | None = None) -> Entries:
    """Read a lexicon. `resolve` maps each phone to a model's phones, and raises `InputError` for an unknown one.

    Without it, ARPAbet loses its stress digits. Any other phone set keeps its digits, which may be tones.
    """
    entries: dict[str, dict[tuple[str, ...], float]] = {}
    try:
        parsed = list(_parse(Path(path)))
    except InputError as error:
        raise UsageError(error.cause, error.advice) from None
    numbered = {phone for *_, phones in parsed for phone in phones if phone[-1].isdigit()}
    if resolve is None and all(phone[:-1] in _ARPABET_VOWELS and phone[-1] in "012" for phone in numbered):
        resolve = lambda phone: phone.rstrip("012")  # noqa: E731
    for number, word, probability, phones in parsed:
        try:
            spoken = tuple(" ".join((resolve or str)(x) for x in phones if x.lower() not in _NOT_SPEECH).split())
        except InputError as error:
            raise UsageError(f"{path}, line {number}: {error.cause}", error.advice) from None
        if spoken:
            variants = entries.setdefault(word_key(word), {})
            variants[spoken] = max(variants.get(spoken, 0.0), min(probability, 1.0), 1e-3)
    if not entries:
        raise UsageError(f"{path} holds no pronunciation.", "Write one word on each line, followed by its phones.")
    return {word: [Pronunciation(*pair) for pair in variants.items()] for word, variants in entries.items()}
