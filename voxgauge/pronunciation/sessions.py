"""Who spoke and when, from the names that people typed: one spelling for each, and sessions in order of time."""

import logging
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from voxgauge.corpus.folder import list_some
from voxgauge.corpus.records import Corpus, Utterance
from voxgauge.corpus.spellings import Spellings, spelling_key
from voxgauge.errors import UsageError

log = logging.getLogger(__name__)

_NUMBER = re.compile(r"(\d+)")
_YEAR_FIRST = re.compile(r"\D*\d{4}\D\d\d?\D\d\d?\b.*")
_YEAR_LAST = re.compile(r"\D*(\d\d?)\D(\d\d?)\D(\d{4})\D*")


def said_by(speaker: str, inputs: Iterable[Sequence[Utterance]]) -> list[Utterance | None]:
    """Return the inputs' utterances, with None for each that is not this speaker's.

    An input that names no speaker at all is taken to be theirs.
    """
    named = [
        utterance if names_any else replace(utterance, speaker=speaker)
        for own in inputs
        for names_any in [any(utterance.speaker for utterance in own)]
        for utterance in own
    ]
    chosen = [u if u.speaker and spelling_key(u.speaker) == spelling_key(speaker) else None for u in named]
    if named and not any(chosen):
        known = sorted({u.speaker for u in map(Spellings(), named) if u.speaker})
        raise UsageError(f"there is no speaker called {speaker}.", f"Choose one of: {list_some(known)}.")
    if unknown := [utterance.name for utterance in named if not utterance.speaker]:
        log.warning("These recordings name no speaker, so they are left out: %s", list_some(unknown))
    return chosen


def of_speaker(corpus: Corpus, speaker: str) -> Corpus:
    """The corpus's failures stay, as they do not say whose they are."""
    return replace(corpus, utterances=tuple(filter(None, said_by(speaker, [corpus.utterances]))))


def by_name(text: str | None) -> list[tuple[int, str]]:
    """A key under which week2 comes before week10."""
    return [
        (int(part[:99]), "") if part.isdecimal() else (-1, part)
        for part in _NUMBER.split(spelling_key(text or ""))
    ]


def _by_date(names: list[str]) -> list[str] | None:
    """Sort dates that end in their year, unless it matters and is not clear whether day or month comes first."""
    dates = {name: tuple(map(int, found.groups())) for name in names if (found := _YEAR_LAST.fullmatch(name))}
    orders = []
    for day, month in ((0, 1), (1, 0)) if len(dates) == len(names) else ():
        with suppress(ValueError):
            orders.append(sorted(names, key=lambda x: date(dates[x][2], dates[x][month], dates[x][day])))
    return orders[0] if orders and orders[0] == orders[-1] else None


def _in_order(utterances: Sequence[Utterance]) -> tuple[list[str], bool]:
    """Also return whether the order rests on nothing but the alphabet."""
    names = list(dict.fromkeys(utterance.session for utterance in utterances if utterance.session))
    shapes = {_NUMBER.sub("0", spelling_key(name)) for name in names}
    if (len(shapes) == 1 and min(shapes).count("0") == 1) or all(map(_YEAR_FIRST.fullmatch, names)):
        return sorted(names, key=by_name), False
    if dated := _by_date(names):
        return dated, False
    # Folders and files come in the alphabet's order, which nobody chose.
    from_paths = all(u.session in u.name or u.session in u.recording.source for u in utterances if u.session)
    if from_paths and names == sorted(names):
        return sorted(names, key=by_name), len(shapes) > 1
    return names, False


def sessions_in_order(speakers: Iterable[Sequence[Utterance]]) -> list[list[str]]:
    """Order each speaker's sessions by their numbers or dates, and otherwise as they come."""
    orders = list(map(_in_order, speakers))
    if unsure := next((names for names, is_alphabetical in orders if is_alphabetical), None):
        log.warning(
            "Sessions are in the order of their names: %s. If that is wrong, number them.", list_some(unsure)
        )
    return [names for names, _ in orders]
