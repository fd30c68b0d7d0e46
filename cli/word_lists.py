"""A table of the words that are said: `--list`, or the last of the inputs."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from voxgauge.errors import UsageError

if TYPE_CHECKING:
    from voxgauge.corpus.records import Corpus
    from voxgauge.model import Model


def inputs_and_list(source: Sequence[str | Path], given: Path | None) -> tuple[list[Path], Path | None]:
    from voxgauge.corpus.tables import TABLE_SUFFIXES
    from voxgauge.corpus.word_list import is_word_list

    *others, last = map(Path, source)
    may_be_list = given is None and others and last.suffix.lower() in TABLE_SUFFIXES and os.path.isfile(last)
    return (others, last) if may_be_list and is_word_list(last) else ([*others, last], given)


def with_word_list(model: "Model", path: Path | None, text: str | None) -> tuple["Model", str | None]:
    """Return the model and the text, as a word list has them if there is one."""
    if path is None:
        return model, text
    if text is not None:
        raise UsageError("both a text and a word list say what is said.", "Give one of them.")
    from voxgauge.corpus.word_list import read_word_list

    text, language = read_word_list(path, model.language)
    return replace(model, language=language), text


def protecting(corpus: "Corpus", path: Path | None) -> "Corpus":
    """Count the list among the files that no output may replace."""
    return corpus if path is None else replace(corpus, files=corpus.files | {str(path)})
