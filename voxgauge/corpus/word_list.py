"""A list of words that is read in one recording: a table with a row for each, and optionally its target in IPA."""

from pathlib import Path

from voxgauge.corpus.language import Language
from voxgauge.corpus.lexicon import Entries, Pronunciation
from voxgauge.corpus.listing import FILE_HEADINGS
from voxgauge.corpus.tables import column_key, read_grids, read_table
from voxgauge.corpus.transcript import split_words
from voxgauge.errors import InputError

_COLUMNS = {
    "word": ("words", "text", "targetword", "target", "prompt", "stimulus", "sentence", "item"),
    "ipa": ("targetipa", "ipatarget", "pronunciation", "phones", "phonemes"),
}


def is_word_list(path: str | Path) -> bool:
    """A table that names no files."""
    headings = {column_key(cell) for grid in read_grids(Path(path)) for _, cells in grid[:30] for cell in cells}
    return not headings & {"file", *FILE_HEADINGS}


def read_word_list(path: str | Path, language: Language) -> tuple[str, Language]:
    """Return the transcript, with a line for each item, and the language with the list's own pronunciations."""
    try:
        table = read_table(path, _COLUMNS, required=["word"])
    except InputError:
        grids = [grid for grid in read_grids(Path(path)) if grid]
        if not grids or any(any(cells[1:]) for grid in grids for _, cells in grid):
            raise
        return "\n".join(cells[0] for _, cells in grids[0]), language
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
