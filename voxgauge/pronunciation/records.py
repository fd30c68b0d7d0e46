"""The scores of one recording."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from voxgauge.corpus.records import Interval, Utterance
from voxgauge.results import Cell

Verdict = Literal["correct", "substituted", "distorted", "deleted"]

PASS_MARK = 0.5
SKIPPED = "the word was not said"
REPEATED = "said more than once"
OTHER_SPEECH = "other speech beside it may be another attempt"


class PhoneScore(NamedTuple):
    word_index: int
    word: str
    phone_index: int
    phone: str
    start: float
    end: float
    score: float
    verdict: Verdict
    heard: str | None
    inserted: str | None
    note: str | None
    posterior: float
    gop: float
    attempts: str | None = None
    """The times of each attempt, while it is not known which one is the speaker's."""

    def noting(self, note: str) -> "PhoneScore":
        return self._replace(note=f"{self.note}; {note}" if self.note else note)

    @property
    def counts(self) -> bool:
        """Whether it tells how the speaker says this sound."""
        return not self.attempts and not (self.verdict == "deleted" and SKIPPED in (self.note or ""))


COLUMNS = ("utt", *PhoneScore._fields[:-1], "speaker", "session", "attempts")


def words_in(phones: Iterable[PhoneScore]) -> list[list[PhoneScore]]:
    return [list(word) for _, word in itertools.groupby(phones, key=lambda phone: phone.word_index)]


class Attempt(NamedTuple):
    """One go at a word or a run of words."""

    start: float
    end: float
    phones: tuple[PhoneScore, ...]

    @property
    def mean(self) -> float:
        return sum(phone.score for phone in self.phones) / len(self.phones)


@dataclass(frozen=True)
class Scores:
    utterance: Utterance
    seconds: float
    phones: tuple[PhoneScore, ...]
    doubts: tuple[str, ...]
    """Reasons to distrust the recording as a whole. Each phone's note repeats them."""
    attempts: tuple[tuple[Attempt, ...], ...] = ()
    """For each item that may have been said more than once, every attempt in order of time."""
    other_speech: tuple[Interval, ...] = ()
    inventory: tuple[str, ...] = ()
    """The model's phones."""
    grades: Mapping[str, Mapping[int, float | None]] = field(default_factory=dict)
    """From a neural model, 0 to 1, by word index: its own `word_` grades and the shared `utterance_` ones."""

    @property
    def mean(self) -> float:
        return sum(phone.score for phone in self.phones) / len(self.phones)

    @property
    def words(self) -> list[list[PhoneScore]]:
        return words_in(self.phones)

    def row(self, phone: PhoneScore) -> tuple[Cell, ...]:
        said, grades = self.utterance, (values[phone.word_index] for values in self.grades.values())
        return said.name, *phone[:-1], said.speaker, said.session, phone.attempts, *grades

    def grades_of(self, level: str, word_index: int | None = None) -> dict[str, float | None]:
        """`level` is `word`, which needs the index, or `utterance`."""
        index = self.phones[0].word_index if word_index is None else word_index
        return {name: values[index] for name, values in self.grades.items() if name.startswith(f"{level}_")}

    def rows(self) -> Iterator[tuple[Cell, ...]]:
        return map(self.row, self.phones)

    def tiers(self) -> dict[str, list[Interval]]:
        said = [phone for phone in self.phones if phone.end > phone.start]
        tiers = {
            "words": [Interval(w[0].start, w[-1].end, w[0].word) for w in self.words if w[-1].end > w[0].start],
            "phones": [Interval(p.start, p.end, p.phone) for p in said],
            "scores": [Interval(p.start, p.end, f"{p.score:.2f}") for p in said],
            "errors": [
                Interval(p.start, p.end, f"heard {p.heard}" if p.heard else p.verdict)
                for p in said
                if p.verdict != "correct"
            ],
        }
        attempts = [
            Interval(attempt.start, attempt.end, f"attempt {number}")
            for item in self.attempts
            for number, attempt in enumerate(item, 1)
        ]
        return tiers | {name: x for name, x in (("attempts", attempts), ("other", list(self.other_speech))) if x}
