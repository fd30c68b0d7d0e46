"""Errors with a known truth: correct speech is scored against a transcript in which one phone has been changed.

The changed word is another real word wherever the lexicon has one, as "wed" is for "red". Such pairs are drawn
in both directions alike, so neither spelling nor the phone's identity gives the change away.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from voxgauge.corpus.audio import read_audio
from voxgauge.corpus.augmentation import Random, seeded_by
from voxgauge.corpus.ipa import is_vowel, to_ipa
from voxgauge.corpus.language import ExpectedWord, Language, Variant
from voxgauge.corpus.records import Corpus, Failure, Utterance, apart
from voxgauge.errors import InputError
from voxgauge.jobs.spread import map_utterances
from voxgauge.metrics.bootstrap import with_interval
from voxgauge.model import Model
from voxgauge.observation import observe_audio
from voxgauge.pronunciation.scoring import Scorer
from voxgauge.results import Cell

COLUMNS = ("figure", "trials", "value", "low", "high")
_FIGURES = (
    "changed phones flagged",
    "substitutions flagged",
    "additions flagged",
    "close substitutions flagged",
    "swapped pairs flagged",
    "heard is right, of flagged substitutions",
    "untouched phones flagged",
    "phones flagged with no change",
    "right transcript beats another",
)
_CLOSE = "ɹ-w l-w l-ɹ s-θ f-θ s-ʃ s-t k-t ɡ-d ð-d v-b v-w z-s p-b t-d k-ɡ n-m ŋ-n tʃ-ʃ i-ɪ ɛ-æ u-ʊ"
"""Pairs that children and learners confuse. They are counted apart from the other changes."""


class Change(NamedTuple):
    word: int
    position: int
    phones: tuple[int, ...]
    said: int | None
    """The phone that is really there, or None where one was added."""


class Changer:
    def __init__(self, language: Language) -> None:
        index = {phone: number for number, phone in enumerate(language.phones)}
        self._real = {
            tuple(index[phone] for phone in variants[0].phones)
            for word, variants in language.pronunciations.items()
            if word.isalpha()
        }
        self._vowels = [is_vowel(phone) for phone in language.phones]
        symbols = {to_ipa(phone): number for phone, number in index.items()}
        pairs = ([symbols.get(symbol, 0) for symbol in pair.split("-")] for pair in _CLOSE.split())
        self._close = {(a, b) for pair in pairs if all(pair) for a, b in itertools.permutations(pair)}

    def __call__(
        self, kind: str, words: Sequence[ExpectedWord], said: Sequence[tuple[int, ...]], random: Random
    ) -> Change | None:
        """`kind` is substitution, close or addition. Longer words are preferred, as they are said more fully."""
        lengths = np.minimum([len(phones) for phones in said], 4) ** 2
        word = int(random.choice(len(words), p=lengths / lengths.sum()))
        accepted = {variant.phones for variant in words[word].variants}
        changes = [change for change in self._changes(kind, word, said) if change.phones not in accepted]
        changes = [change for change in changes if change.phones in self._real] or changes
        return changes[random.integers(len(changes))] if changes else None

    def swaps(
        self, words: Sequence[ExpectedWord], said: Sequence[tuple[int, ...]]
    ) -> list[tuple[int, int, tuple[int, ...]]]:
        """Each way to exchange two neighbours, as in "aks" for "ask". No training makes up this kind."""
        return [
            (index, at, phones)
            for index, own in enumerate(said)
            for at in range(len(own) - 1 if len(own) > 2 else 0)
            if (phones := (*own[:at], own[at + 1], own[at], *own[at + 2 :]))
            not in {variant.phones for variant in words[index].variants}
        ]

    def _changes(self, kind: str, word: int, said: Sequence[tuple[int, ...]]) -> Iterator[Change]:
        own = said[word]
        around = (said[word - 1][-1] if word else 0, *own, said[word + 1][0] if word + 1 < len(said) else 0)
        for at, new in itertools.product(range(len(own) + 1), range(1, len(self._vowels))):
            if kind == "addition":
                if new not in around[at : at + 2]:  # a doubled phone could be either of the two
                    yield Change(word, at, (*own[:at], new, *own[at:]), None)
            elif at < len(own) and new != own[at]:
                alike = self._vowels[new] == self._vowels[own[at]]
                if (own[at], new) in self._close if kind == "close" else alike:
                    yield Change(word, at, (*own[:at], new, *own[at + 1 :]), own[at])


def known_error_rows(
    corpus: Corpus, model: Model, *, jobs: int = 0
) -> tuple[list[tuple[Cell, ...]], list[Failure]]:
    """The corpus must be correct speech. A recording gets two changes of each kind and a swap, one by one."""
    language, scorer, changer = model.language, Scorer(model), Changer(model.language)

    def trials(utterance: Utterance) -> tuple[str, dict[str, list[bool]]]:
        audio, words, random = read_audio(utterance), language.expected_words(utterance), seeded_by(utterance.name)
        seen, found = observe_audio(audio, model, utterance.text), defaultdict[str, list[bool]](list)
        right = scorer(utterance, audio, words, seen)
        said = [tuple(language.phone_index(phone.phone) for phone in word) for word in right.words]
        found["phones flagged with no change"] = [phone.verdict != "correct" for phone in right.phones]
        for kind in ("substitution", "addition", "close") * 2:
            if (change := changer(kind, words, said, random)) is None:
                continue
            changed = list(words)
            changed[change.word] = words[change.word]._replace(variants=(Variant(change.phones),))
            with suppress(InputError):  # an added phone may not fit
                rows = {(p.word_index, p.phone_index): p for p in scorer(utterance, audio, changed, seen).phones}
                row = rows.pop(change[:2])
                flagged = row.verdict != "correct"
                if kind == "close":
                    found["close substitutions flagged"].append(flagged)
                    continue
                found["changed phones flagged"].append(flagged)
                found[f"{kind}s flagged"].append(flagged)
                found["untouched phones flagged"] += [phone.verdict != "correct" for phone in rows.values()]
                if flagged and change.said:
                    found["heard is right, of flagged substitutions"].append(
                        row.heard == language.phones[change.said]
                    )
        others = (corpus.utterances[k] for k in random.integers(len(corpus.utterances), size=50))
        for other in (other for other in others if other.text != utterance.text):
            with suppress(InputError):  # one that is too long is refused, which would be too easy a win
                wrong = scorer(utterance, audio, language.expected_words(other), seen)
                found["right transcript beats another"].append(right.mean > wrong.mean)
                break
        if swaps := changer.swaps(words, said):
            index, at, phones = swaps[random.integers(len(swaps))]
            changed = [*words[:index], words[index]._replace(variants=(Variant(phones),)), *words[index + 1 :]]
            pair = scorer(utterance, audio, changed, seen).words[index][at : at + 2]
            found["swapped pairs flagged"].append(any(phone.verdict != "correct" for phone in pair))
        return utterance.speaker or "", found

    done, failures = apart(map_utterances(trials, corpus, jobs=jobs, label="Changing phones"))
    rows: list[tuple[Cell, ...]] = []
    for figure in _FIGURES:
        if pairs := [(speaker, hit) for speaker, found in done for hit in found[figure]]:
            speakers, hits = [speaker for speaker, _ in pairs], np.array([hit for _, hit in pairs])
            rows.append((figure, len(hits), *with_interval(lambda i: hits[i].mean(), speakers)))  # noqa: B023
    return rows, failures
