"""The rows that a study or a prediction is about: measures of recordings, taken now or read from a table."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles
from voxgauge.corpus.audio import read_audio
from voxgauge.corpus.loader import load_corpus
from voxgauge.corpus.records import Corpus, Failure, Recording, Utterance, apart
from voxgauge.corpus.tables import TABLE_SUFFIXES, Table, column_key, read_table
from voxgauge.errors import InputError, UsageError
from voxgauge.features.mfcc import Mfcc
from voxgauge.jobs.spread import map_utterances
from voxgauge.measures.sets import SETS, AnySet, MeasureSet, measure_sound, sets_named
from voxgauge.measures.sound import MFCC, Sound
from voxgauge.measures.wavrx import WAVRX
from voxgauge.screening import mixtures
from voxgauge.screening.duplicates import Print
from voxgauge.screening.mixtures import FRAMES

CHANNEL, OWN = "channel", "own"
"""The set that is only ever a baseline, and the name for a table's columns that are in no set of ours."""
DEFAULT_SETS = ("voice", "mfcc")
_OWN_PREFIX = "measure_"


class Sample(NamedTuple):
    utterance: Utterance
    values: Doubles
    print_: Print | None = None
    seconds: float = 0.0
    stamp: str = ""
    """A digest of the sound."""


class Samples(NamedTuple):
    rows: list[Sample]
    sets: dict[str, list[str]]
    """The names of the columns, set by set."""
    failures: list[Failure]
    files: frozenset[str]


def load_samples(
    source: str | Path | Corpus,
    sets: Sequence[str] = (),
    *,
    made: Mapping[str, AnySet],
    for_study: bool = True,
    pattern: str | None = None,
    run_commands: bool = False,
    filterbank: Mfcc | None = None,
    jobs: int = 0,
) -> Samples:
    """`source` is any INPUT, or a table from `voxgauge measure`. A study also needs the channel and the prints."""
    if not isinstance(source, Corpus):
        if (table := _measures_table(Path(source))) is not None:
            return _read(table, sets, for_study)
        source = load_corpus(source, pattern=pattern, run_commands=run_commands, transcripts=False)
    chosen = chosen_sets([*(sets or DEFAULT_SETS), *[CHANNEL] * for_study], made)

    def measure(utterance: Utterance) -> Sample:
        sound = Sound(read_audio(utterance), mfcc=filterbank or MFCC)
        if not for_study:
            return Sample(utterance, measure_sound(sound, chosen))
        stamp = f"{sound.trimmed.rate} {hashlib.sha256(sound.trimmed.samples.data).hexdigest()[:16]}"
        return Sample(utterance, measure_sound(sound, chosen), Print.of(sound.audio), sound.trimmed.seconds, stamp)

    rows, failures = apart(map_utterances(measure, source, jobs=jobs, label="Measuring"))
    return Samples(rows, {name: list(own.columns) for name, own in chosen.items()}, failures, source.files)


def chosen_sets(names: Sequence[str], made: Mapping[str, AnySet]) -> dict[str, AnySet]:
    """`made` holds the sets that come from a model."""
    if OWN in names:
        raise UsageError("your own measures cannot be taken from recordings.", "Give a table that holds them.")
    if WAVRX in names and WAVRX not in made:
        cause = "the set wavrx came from a table, which does not say what encoder made it."
        raise UsageError(cause, "Give a table that was measured in the same way.")
    if FRAMES in names and set(names) - {FRAMES, CHANNEL}:
        raise UsageError(f"the set {FRAMES} has a classifier of its own, and joins no other.", "Run it alone.")
    return sets_named(names, {FRAMES: MeasureSet(mixtures.COLUMNS, mixtures.frames_of), **made})


def is_measures_table(source: str | Path) -> bool:
    return _measures_table(Path(source)) is not None


def _sets_in(table: Table) -> dict[str, list[str]]:
    keys = set(map(column_key, table.header))
    found = {name: [x for x in own.columns if column_key(x) in keys] for name, own in SETS.items()}
    for name, prefix in (WAVRX, f"{WAVRX}_"), (OWN, _OWN_PREFIX):
        found[name] = [heading.lower() for heading in table.header if heading.lower().startswith(prefix)]
    return {name: columns for name, columns in found.items() if columns}


def _measures_table(path: Path) -> Table | None:
    if path.suffix.lower() not in (*TABLE_SUFFIXES, ".json") or not path.is_file():
        return None
    try:
        table = read_table(path, {"utt": ("file",), "speaker": ()}, required=["utt"])
    except InputError:
        return None
    # A table of recordings may have a column that happens to be called f1.
    return table if any(name == OWN or len(own) > 2 for name, own in _sets_in(table).items()) else None


def _read(table: Table, sets: Sequence[str], for_study: bool) -> Samples:
    found = _sets_in(table)
    if missing := [name for name in sets if name not in found]:
        raise UsageError(f"{table.path} lacks the set {missing[0]}.", f"It has: {', '.join(found)}.")
    chosen = {name: found[name] for name in [*(sets or found), *[CHANNEL] * for_study] if name in found}
    columns, keys = (
        [column for own in chosen.values() for column in own],
        {column_key(x): k for k, x in reversed(list(enumerate(table.header)))},
    )
    table.positions.update({column: keys[column_key(column)] for column in columns})
    rows, failures = dict[str, Sample](), []
    for row in table.rows:
        name, where = table.text(row, "utt"), f"{table.path}, line {row.line}"
        try:
            if not name or name in rows or table.overflows(row):
                raise InputError("the row has no name, another row's name, or too many cells.", "Correct it.")
            utterance = Utterance(name, Recording(name, where), speaker=table.text(row, "speaker") or None)
            rows[name] = Sample(utterance, np.array([table.number(row, column) for column in columns], float))
        except InputError as error:
            failures.append(Failure(name, where, error.cause, error.advice))
    return Samples(list(rows.values()), chosen, failures, frozenset([str(table.path)]))
