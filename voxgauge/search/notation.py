"""Grammars in HTK's notation: `a b` in turn, `a | b` either, `[a]` optional, `{a}` any number, `<a>` at least one.

Each mention of a label becomes one unit, and a link joins it to every unit that may follow (Glushkov's
construction).
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.errors import UsageError
from voxgauge.search.graph import Grammar

_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_MAX_TOKENS = 300


class _Part(NamedTuple):
    firsts: frozenset[int]
    lasts: frozenset[int]
    may_be_empty: bool


def parse_grammar(text: str, labels: Sequence[str]) -> Grammar:
    """A unit's phone is its label's index. Put a label that holds a space in double quotes."""
    tokens = re.findall(r'"[^"]*"|[][(){}<>|]|[^][(){}<>|\s]+', text)[::-1]
    malformed = UsageError(f"the grammar '{text}' is not understood.", "Check its brackets: [sil] <a | b [sil]>")
    indexes = {label.lower(): index for index, label in enumerate(labels)}
    units: list[int] = []
    links: set[tuple[int, int]] = set()

    def item(token: str) -> _Part:
        if token not in _CLOSERS:
            label = token.strip('"')
            if label not in labels and label.lower() not in indexes:
                raise UsageError(f"the model has no class '{label}'.", f"Its classes are: {', '.join(labels)}.")
            units.append(labels.index(label) if label in labels else indexes[label.lower()])
            return _Part(frozenset([len(units) - 1]), frozenset([len(units) - 1]), False)
        inner = choice()
        if not tokens or tokens.pop() != _CLOSERS[token]:
            raise malformed
        if token in "{<":
            links.update((last, first) for last in inner.lasts for first in inner.firsts)
        return inner._replace(may_be_empty=inner.may_be_empty or token in "[{")

    def choice() -> _Part:
        part = _Part(frozenset(), frozenset(), True)
        while tokens and tokens[-1] not in (*_CLOSERS.values(), "|"):
            then = item(tokens.pop())
            links.update((last, first) for last in part.lasts for first in then.firsts)
            part = _Part(
                part.firsts | then.firsts if part.may_be_empty else part.firsts,
                part.lasts | then.lasts if then.may_be_empty else then.lasts,
                part.may_be_empty and then.may_be_empty,
            )
        if not part.firsts:
            raise malformed
        if tokens and tokens[-1] == "|":
            tokens.pop()
            other = choice()
            part = _Part(
                part.firsts | other.firsts, part.lasts | other.lasts, part.may_be_empty or other.may_be_empty
            )
        return part

    if len(tokens) > _MAX_TOKENS:
        raise UsageError(f"the grammar has over {_MAX_TOKENS} parts.", "Shorten it.")
    whole = choice()
    if tokens:
        raise malformed
    initial, final = np.full((2, len(units)), -np.inf, np.float32)
    initial[list(whole.firsts)] = final[list(whole.lasts)] = 0
    sources, targets = np.array(sorted(links), np.int32).reshape(-1, 2).T.copy()
    return Grammar(np.array(units, np.int32), initial, final, sources, targets, np.zeros(len(links), np.float32))
