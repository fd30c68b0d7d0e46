"""A study: measures, labels and metadata, with the groups that no two folds may share."""

import functools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from voxgauge.arrays import Doubles, Ints, Longs
from voxgauge.corpus.folder import list_some
from voxgauge.corpus.listing import label_key
from voxgauge.corpus.records import Failure
from voxgauge.errors import InputError, UsageError
from voxgauge.screening.duplicates import copied_recordings, copied_rows
from voxgauge.screening.labels import MISSING, Labels
from voxgauge.screening.samples import CHANNEL, Sample, Samples

MAX_RECORDINGS, MAX_CLASSES, MIN_PEOPLE = 5000, 12, 5
_NEGATIVE = frozenset(
    "0 no non not without n false neg negative healthy health control controls hc normal typical td "
    "real genuine bonafide bona human natural".split()
)
_MOST_CATEGORIES = 40
_NUMBER = re.compile(r"(-?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?) ?(?:y|yrs?|years?)?")


@dataclass(frozen=True, eq=False)
class Study:
    samples: list[Sample]
    speakers: list[str]
    values: Doubles
    sets: dict[str, list[str]]
    classes: tuple[str, ...]
    """Of two, the second is the positive one."""
    labels: Ints
    groups: Ints
    cells: dict[str, list[str]]
    """The other columns of the table of labels that were asked for, and the metadata."""
    metadata: dict[str, str]
    """Each column of metadata, and its heading."""
    corpora: Ints
    copies: list[tuple[str, str]]
    failures: list[Failure]
    has_prints: bool
    unmatched: list[str]
    """The rows of labels that have no recording."""

    @functools.cached_property
    def names(self) -> list[str]:
        return [sample.utterance.name for sample in self.samples]

    def columns(self, name: str) -> Longs:
        owners = np.array([own for own, columns in self.sets.items() for _ in columns])
        return np.flatnonzero(owners == name)

    @property
    def measured(self) -> list[str]:
        return [name for name in self.sets if name != CHANNEL]

    def numbers(self, name: str) -> Doubles | None:
        """Return a column as numbers, or None if it is mostly words. A few cells such as "unknown" become NaN."""
        cells = [_NUMBER.fullmatch(label_key(cell)) for cell in self.cells[name]]
        given = sum(cell.lower() not in MISSING for cell in self.cells[name])
        values = np.array([x[1].replace(",", ".") if x else "nan" for x in cells], float)
        return values if np.isfinite(values).sum() >= 0.8 * given else None

    def encoded(self, name: str) -> Doubles:
        """Return numbers as they are, and words as a column for each of the commonest."""
        if (numbers := self.numbers(name)) is not None and name != "site":
            return numbers[:, None]
        keys = list(map(label_key, self.cells[name]))
        return 1.0 * (np.array(keys)[:, None] == [key for key, _ in Counter(keys).most_common(_MOST_CATEGORIES)])

    def shuffled(self, seed: int = 0) -> "Study":
        """Give each group another's label."""
        firsts = np.unique(self.groups, return_index=True)[1]
        return replace(self, labels=np.random.default_rng(seed).permutation(self.labels[firsts])[self.groups])


def check_speakers(speakers: Sequence[str | None], one_per_person: bool) -> None:
    if not one_per_person and not all(speakers):
        advice = "Add a speaker column or --pattern. If no one is recorded twice, add --one-per-person."
        raise UsageError(
            f"who spoke is not known for {sum(not x for x in speakers)} recordings, so no folds can be made.",
            advice,
        )


def build_study(
    parts: Sequence[tuple[Samples, Labels]],
    label: str,
    *,
    others: Sequence[str] = (),
    metadata: Sequence[str] = (),
    positive: str | None = None,
    one_per_person: bool = False,
) -> Study:
    """Each part is a corpus. A recording with no label is a failure."""
    rows, cells, corpora, failures = [], list[dict[str, str]](), list[int](), list[Failure]()
    unmatched = list[str]()
    for number, (samples, table) in enumerate(parts):
        if samples.sets != parts[0][0].sets:
            raise UsageError("the two corpora have different measures.", "Measure both with the same sets.")
        failures += samples.failures
        matches, spare = table.match([sample.utterance for sample in samples.rows], samples.failures)
        unmatched += spare
        for sample, own in zip(samples.rows, matches):
            if not isinstance(own, Failure) and own[label].lower() in MISSING:
                error = InputError(f"its {label} is empty in {table.path}.", "Fill it in, or remove the row.")
                own = Failure.of(sample.utterance, error)
            if isinstance(own, Failure):
                failures.append(own)
                continue
            rows.append(sample)
            cells.append(own)
            corpora.append(number)
    if not rows:
        raise UsageError("no recording has a label.", f"The first: {[*failures, 'none'][0]}")
    if len(rows) > MAX_RECORDINGS:
        raise UsageError(f"a study holds at most {MAX_RECORDINGS:,} recordings.", "Give fewer of each speaker.")
    names, given = (
        [x.utterance.name for x in rows],
        [own.get("speaker") or x.utterance.speaker for x, own in zip(rows, cells)],
    )
    check_speakers(given, one_per_person)
    speakers = [
        who or f"{x.utterance.recording.name}{' ' * number}" for who, x, number in zip(given, rows, corpora)
    ]
    values, prints = np.array([sample.values for sample in rows]), [x.print_ for x in rows if x.print_ is not None]
    is_measure = [name != CHANNEL for name, columns in parts[0][0].sets.items() for _ in columns]
    pairs = sorted(
        (copied_rows(values[:, is_measure]) if any(is_measure) else set())
        | (copied_recordings(prints) if len(prints) == len(rows) else set())
    )
    # The input may name the speakers too, and a person stays whole under either naming.
    firsts: dict[tuple[int, str], int] = {}
    named = ((k, (corpora[k], x.utterance.speaker)) for k, x in enumerate(rows) if x.utterance.speaker)
    namesakes = [(k, firsts.setdefault(key, k)) for k, key in named]
    groups, (classes, labels) = (
        _groups(speakers, [*pairs, *namesakes]),
        _classes([own[label] for own in cells], positive),
    )
    people = {name: len(set(groups[labels == k].tolist())) for k, name in enumerate(classes)}
    if few := [name for name, count in people.items() if count < MIN_PEOPLE]:
        advice = (
            f"Each label needs {MIN_PEOPLE}, and dozens for a figure to trust. Check its spelling, or remove it."
        )
        raise UsageError(f"too few people have the label {list_some(few)}.", advice)
    shown = {name: parts[0][1].headings[name] for name in (*parts[0][1].metadata, *metadata)}
    shown = {
        name: heading for heading, name in {heading: name for name, heading in reversed(shown.items())}.items()
    }
    columns = {name: [own.get(name, "") for own in cells] for name in (*shown, *others)}
    copies = [(names[a], names[b]) for a, b in pairs if label_key(speakers[a]) != label_key(speakers[b])]
    return Study(
        rows,
        speakers,
        values,
        parts[0][0].sets,
        classes,
        labels,
        groups,
        columns,
        dict(reversed(shown.items())),
        np.array(corpora, np.int32),
        copies,
        failures,
        len(prints) == len(rows),
        unmatched,
    )


def _groups(speakers: Sequence[str], copies: Sequence[tuple[int, int]]) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    owners = np.unique([label_key(name).lstrip("0") for name in speakers], return_inverse=True)[1]
    ends = owners[np.array(copies, int).reshape(-1, 2)].T
    links = coo_array((np.ones(len(copies)), tuple(ends)), shape=(owners.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][owners]


def _classes(cells: Sequence[str], positive: str | None) -> tuple[tuple[str, ...], Ints]:
    spellings = {label_key(cell): cell for cell in reversed(cells)}
    if not 2 <= len(spellings) <= MAX_CLASSES:
        cause = f"a study needs 2 to {MAX_CLASSES} labels, and these are: {list_some(sorted(spellings))}."
        raise UsageError(cause, "Name the column of labels with --label-column.")
    if positive is not None and (label_key(positive) not in spellings or len(spellings) > 2):
        raise UsageError(f"--positive must be one of two labels, and these are: {list_some(sorted(spellings))}.")
    keys = sorted(
        spellings,
        key=lambda key: (
            key == label_key(positive or "\0"),
            _NEGATIVE.isdisjoint(re.findall(r"[^\W_]+", key)),
            key,
        ),
    )
    return tuple(spellings[key] for key in keys), np.array(
        [keys.index(label_key(cell)) for cell in cells], np.int32
    )
