"""The word error rate, and the difference between two recognisers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from voxgauge.corpus.records import Corpus
from voxgauge.corpus.tables import read_table
from voxgauge.corpus.transcript import split_words
from voxgauge.errors import InputError, UsageError
from voxgauge.metrics.bootstrap import with_interval
from voxgauge.metrics.edits import count_edits
from voxgauge.results import Cell

COLUMNS = ("table", "utterances", "missing", "words", "figure", "value", "low", "high")


def read_words(path: Path) -> dict[str, list[str]]:
    table = read_table(
        path, dict.fromkeys(["utt", "word", "word_index"], ()), required=["utt", "word", "word_index"]
    )
    words = defaultdict(list)
    for row in table.rows:
        words[table.text(row, "utt")].append(
            (table.number(row, "word_index") or 0, table.text(row, "word").lower())
        )
    return {name: [word for _, word in sorted(found) if word] for name, found in words.items()}


def word_error_rows(
    tables: Mapping[str, Mapping[str, Sequence[str]]], corpus: Corpus, language: str | None
) -> list[tuple[Cell, ...]]:
    """Each table after the first is also compared with the first. A missing utterance counts as wholly deleted."""
    known = {word for table in tables.values() for words in table.values() for word in words}
    try:
        truth = [split_words(utterance.text or "", known, language) for utterance in corpus.utterances]
    except InputError as error:
        raise UsageError(error.cause, "Pass --language, or write the number in words.") from None
    names, speakers = [u.name for u in corpus.utterances], [u.speaker or "" for u in corpus.utterances]
    lengths, rows, first = np.array([len(words) for words in truth]), [], None
    for title, table in tables.items():
        if not table.keys() & set(names) or not lengths.any():
            raise UsageError(
                f"{title} names no transcribed utterance of this corpus.", "Check that they belong together."
            )
        edits = np.array([count_edits(words, table.get(name, [])) for name, words in zip(names, truth)])
        errors, right = edits.sum(axis=1), lengths - edits[:, :2].sum(axis=1)
        ratios = {"word_error_rate": (errors, lengths), "words_right": (right, lengths)}
        if first is not None:
            ratios |= {
                "error_rate_change": (errors - first[0], lengths),
                "more_words_right": (right - first[1], first[1]),
            }
        first = first or (errors, right)
        for figure, (top, bottom) in ratios.items():
            value = with_interval(lambda i: top[i].sum() / max(bottom[i].sum(), 1), speakers)  # noqa: B023
            rows.append(
                (title, len(names), sum(name not in table for name in names), int(lengths.sum()), figure, *value)
            )
    return list(rows)
