"""The phone error rate."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from voxgauge.corpus.language import Language
from voxgauge.corpus.records import Corpus
from voxgauge.corpus.tables import read_table
from voxgauge.errors import InputError, UsageError
from voxgauge.metrics.bootstrap import with_interval
from voxgauge.metrics.edits import count_edits
from voxgauge.results import Cell

COLUMNS = ("utterances", "missing", "phones", "substituted", "deleted", "inserted", "error_rate", "low", "high")


def read_recognised(path: str | Path) -> dict[str, list[str]]:
    """Read the phones of each utterance from a table of best phones, or of confusion networks."""
    columns = ["utt", "phone", "slot", "posterior", "start", "end", "verdict"]
    table = read_table(path, dict.fromkeys(columns, ()), required=["utt", "phone"])
    overlaps = (
        table.text(a, "utt") == table.text(b, "utt")
        and (table.number(b, "start") or 0) < (table.number(a, "end") or 0) - 0.02
        for a, b in zip(table.rows, table.rows[1:])
    )
    if "verdict" in table.positions or ("slot" not in table.positions and any(overlaps)):
        raise UsageError(f"{path} holds scores or a lattice.", "Give a table from 'voxgauge phones recognize'.")
    slots: dict[str, dict[object, tuple[float, str]]] = {}
    for row in table.rows:
        rivals, slot = slots.setdefault(table.text(row, "utt"), {}), table.text(row, "slot") or row.line
        entry = table.number(row, "posterior") or 0.0, table.text(row, "phone")
        rivals[slot] = max(rivals.get(slot, entry), entry)
    return {
        name: [phone for _, phone in best.values() if phone not in ("", "<eps>")] for name, best in slots.items()
    }


def phone_error_row(
    recognised: Mapping[str, Sequence[str]], corpus: Corpus, language: Language
) -> tuple[Cell, ...]:
    """Compare with each word's first pronunciation. A missing utterance counts as wholly deleted."""
    if not recognised.keys() & {utterance.name for utterance in corpus.utterances}:
        raise UsageError(
            "the table names no utterance of this corpus.", "For segments, pass --tier to both commands."
        )
    counts = []
    for utterance in corpus.utterances:
        try:
            words = language.expected_words(utterance)
        except InputError as error:
            raise UsageError(f"{utterance.name}: {error.cause}", error.advice) from None
        reference = [language.phones[phone] for word in words for phone in word.variants[0].phones]
        counts.append((len(reference), *count_edits(reference, recognised.get(utterance.name, []))))
    table = np.array(counts)
    speakers = [utterance.speaker or "" for utterance in corpus.utterances]
    rate = with_interval(lambda i: table[i, 1:].sum() / table[i, 0].sum(), speakers)
    missing = sum(utterance.name not in recognised for utterance in corpus.utterances)
    return len(table), missing, *table.sum(axis=0).tolist(), *rate
