"""A list of words that is read in one recording: a table with a row for each, and optionally its target in IPA."""

import itertools
import logging
import re
from dataclasses import replace
from pathlib import Path

from voxgauge.corpus.folder import is_audio_name
from voxgauge.corpus.language import Language
from voxgauge.corpus.lexicon import Entries, Pronunciation
from voxgauge.corpus.listing import FILE_HEADINGS
from voxgauge.corpus.tables import Table, column_key, read_grids, read_table
from voxgauge.corpus.transcript import split_words
from voxgauge.errors import InputError

log = logging.getLogger(__name__)

_PLAINLY_WORDS = ("word", "words", "wordlist", "targetword", "targetwords")
_WORDS = (*_PLAINLY_WORDS, "text", "target", "prompt", "stimulus", "sentence", "picture", "item")
_FILES = {"file", *FILE_HEADINGS}


def _only_column(path: Path) -> list[str] | None:
    grids = [grid for grid in read_grids(path) if grid]
    if not grids or any(any(cells[1:]) for grid in grids for _, cells in grid):
        return None
    return [" ".join(cells[0].split()) for _, cells in grids[0]]


def is_word_list(path: str | Path) -> bool:
    """A table that names no files."""
    if cells := _only_column(Path(path)):
        return column_key(cells[0]) not in _FILES and not any(map(is_audio_name, cells))
    try:
        return not _FILES & set(map(column_key, read_table(path, {"word": _WORDS}, required=["word"]).header))
    except InputError:
        return False


def _table(path: Path) -> Table:
    header = read_table(path, {"word": _WORDS}, required=["word"]).header
    targets = [name for name in header if re.search(r"(?<![a-z])ipa(?![a-z])|^pronunciation$", name.lower())]
    if len(targets := [name for name in targets if "target" in name.lower()] or targets) > 1:
        raise InputError(f"{path} has several columns of IPA: {', '.join(targets)}.", "Call one 'target IPA'.")
    table = read_table(path, {"word": _WORDS, **dict.fromkeys(targets, ())}, required=["word"])
    positions = {"ipa" if name in targets else name: place for name, place in table.positions.items()}
    if unused := [name for place, name in enumerate(header) if name and place not in positions.values()]:
        used = " and ".join(header[place] for place in positions.values())
        log.warning(
            "Of %s, %s is read, and not: %s. Targets go under the heading IPA.", path, used, ", ".join(unused)
        )
    heading, cells = header[positions["word"]], [table.text(row, "word") for row in table.rows]
    if unused and column_key(heading) not in _PLAINLY_WORDS and all(map(str.isdecimal, cells)):
        raise InputError(f"{path}: the column {heading} holds only numbers.", "Call the words' column 'word'.")
    return replace(table, positions=positions)


def read_word_list(path: str | Path, language: Language) -> tuple[str, Language]:
    """Return the transcript, with a line for each item, and the language with the list's own pronunciations."""
    if cells := _only_column(Path(path)):  # any item could look like a heading, so one counts only at the top
        cells = list(itertools.dropwhile(lambda cell: cell.startswith("# "), cells)) or cells  # an export's notes
        keys = [column_key(cell) for cell in cells[:2]]
        first = 2 if keys[1:] and keys[1] in _PLAINLY_WORDS else int(keys[0] in _WORDS)
        return "\n".join(cells[first:]), language
    table = _table(Path(path))
    lines, entries = [], Entries()
    for row in table.rows:
        text, target = table.text(row, "word"), table.text(row, "ipa").strip("/[] ")
        if table.overflows(row) or (target and not text):
            raise InputError(
                f"{path}, line {row.line}: a cell is missing, or one is too many.", "Correct the row."
            )
        words = split_words(text, language.pronunciations, language.code) if target else []
        for word, written in zip(words, target.split() if len(words) > 1 else [target]):
            try:
                if 1 < len(words) != len(target.split()):
                    raise InputError("the words and their IPA differ in number.", "Put a space between words.")
                spelled = written.split() if written.isascii() and written.isupper() else [f"/{written}/"]
                variant = Pronunciation(tuple(" ".join(map(language.resolve, spelled)).split()))
            except InputError as error:
                raise InputError(f"{path}, line {row.line}: {error.cause}", error.advice) from None
            entries[word] = list(dict.fromkeys([*entries.get(word, []), variant]))
        lines.append(" ".join(text.split()))
    if not any(lines):
        raise InputError(f"{path} lists no words.", "Put one in each row, under the heading word.")
    return "\n".join(lines), language.with_entries(entries)
