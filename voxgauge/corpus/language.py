"""What a model knows about its language: phones, lexicon, letter-to-sound and number rules."""

import functools
import math
import re
import unicodedata
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from voxgauge.corpus.ipa import is_vowel, read_ipa
from voxgauge.corpus.letter_to_sound import LetterToSound, train_letter_to_sound
from voxgauge.corpus.lexicon import SILENCE, Entries, Lexicon, Pronunciation, read_lexicon, word_key
from voxgauge.corpus.records import Utterance
from voxgauge.corpus.textfile import composed
from voxgauge.corpus.transcript import check_letters, split_words
from voxgauge.errors import InputError, UsageError

_IPA = re.compile(r"(?<!\S)/([^/\s][^/]*)/(?!\w)")

MAX_PHONES = 1000
MAX_TRANSCRIPT_CHARACTERS = 300_000


class Variant(NamedTuple):
    phones: tuple[int, ...]
    log_weight: float = 0.0


class ExpectedWord(NamedTuple):
    label: str
    variants: tuple[Variant, ...]
    guessed: bool = False
    opens_line: bool = False


def line_bounds(words: Sequence[ExpectedWord]) -> list[int]:
    """Return the index at which each line starts, followed by the number of words."""
    return [0, *(index for index in range(1, len(words)) if words[index].opens_line), len(words)]


@dataclass(frozen=True)
class Language:
    phones: tuple[str, ...]
    """Phone 0 is silence."""
    lexicon: Lexicon
    letter_to_sound: LetterToSound
    code: str | None = None
    """The language whose number rules apply, such as `en`."""
    overrides: Entries = field(default_factory=dict)
    non_rhotic: bool = False

    @classmethod
    def from_lexicon(cls, path: str | Path) -> "Language":
        entries = read_lexicon(path)
        phones = sorted(
            {phone for variants in entries.values() for variant in variants for phone in variant.phones}
        )
        if len(phones) > MAX_PHONES:
            cause = f"{path} uses {len(phones)} different phones, and the limit is {MAX_PHONES}."
            raise UsageError(cause, "Check that a space stands between the phones of each word.")
        return cls((SILENCE, *phones), Lexicon.of(entries), train_letter_to_sound(entries))

    def with_lexicon(self, path: str | Path) -> "Language":
        """Return the language with the words of this file replacing, or added to, its own."""
        return self.with_entries(read_lexicon(path, resolve=self.resolve))

    def with_entries(self, entries: Entries) -> "Language":
        return replace(self, overrides=self.overrides | entries)

    def resolve(self, written: str) -> str:
        try:
            return self.phones[self.phone_index(written)]
        except InputError:
            if written.isascii() and written[0] not in "/[" and not re.fullmatch("[a-z]", written):
                raise
            return " ".join(read_ipa(written, self.phones[1:]))

    def with_accent(self, accent: str) -> "Language":
        """Return the language with the accent's pronunciations accepted beside its own."""
        if accent != "non-rhotic" or not {"R", "ER", "AH"} <= set(self.phones):
            raise UsageError(
                f"this model has no accent '{accent}'.", "English has non-rhotic. Use --lexicon for others."
            )
        return replace(self, non_rhotic=True)

    @functools.cached_property
    def pronunciations(self) -> Mapping[str, list[Pronunciation]]:
        return ChainMap[str, Any](self.overrides, self.lexicon)  # type: ignore[arg-type]  # never written to

    @functools.cached_property
    def _phone_indexes(self) -> dict[str, int]:
        return {phone: index for index, phone in enumerate(self.phones)}

    @functools.cached_property
    def _words(self) -> dict[str, ExpectedWord]:
        return {}

    def phone_index(self, phone: str) -> int:
        """Find a phone. A stress digit is dropped, and ARPAbet's case ignored, unless the model has that form."""
        if index := self._phone_indexes.get(phone):
            return index
        bare = re.sub(r"(?<=\D)[012]$", "", composed(phone))
        capitals = all(known.isupper() for known in self.phones[1:])
        if index := self._phone_indexes.get(composed(phone)) or self._phone_indexes.get(
            bare.upper() if capitals else bare
        ):
            return index
        raise InputError(f"the model has no phone '{phone}'.", f"Its phones are: {' '.join(self.phones[1:])}.")

    def expected_words(self, utterance: Utterance) -> list[ExpectedWord]:
        """Return what the utterance should say."""
        text = utterance.text
        if text is None:
            advice = "Put what is said in a .txt file of the same name, in a table's text column, or in --text."
            raise InputError("the recording has no transcript.", advice)
        if len(text) > MAX_TRANSCRIPT_CHARACTERS:
            cause = f"the transcript has {len(text)} characters, and the limit is {MAX_TRANSCRIPT_CHARACTERS}."
            raise InputError(cause, "Check that it belongs to this recording, or cut both into segments.")
        check_letters(utterance, self.code)
        if utterance.phones is not None:
            return [
                ExpectedWord(word_key(label), (Variant(tuple(map(self.phone_index, phones))),))
                for label, phones in zip(text.split(), utterance.phones, strict=True)
            ]
        lines = [words for words in map(self._line, text.splitlines()) if words]
        if not lines:
            raise InputError("the transcript has no words.", "Type what should be said; put IPA between slashes.")
        return [word for first, *rest in lines for word in (first._replace(opens_line=True), *rest)]

    def _line(self, text: str) -> list[ExpectedWord]:
        words = []
        for index, part in enumerate(_IPA.split(text)):
            words += (
                [f"/{x}/" for x in part.split()]
                if index % 2
                else split_words(part, self.pronunciations, self.code)
            )
        return [self._words.get(word) or self._words.setdefault(word, self.look_up(word)) for word in words]

    def look_up(self, word: str) -> ExpectedWord:
        listed = variants = self.pronunciations.get(word)
        if not variants and word[0] == word[-1] == "/":
            listed = variants = [Pronunciation(tuple(read_ipa(word, self.phones[1:])))]
        if not variants and self.code == "en":  # English accents are optional, as in naïve
            listed = variants = self.pronunciations.get(
                re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
            )
        if not variants:
            if not (guess := self.letter_to_sound.guess(word)):
                cause = f"'{word[:80]}' is not in the lexicon, and its spelling gives no pronunciation."
                raise InputError(cause, "Correct it, add it with --lexicon, or use a --model of its language.")
            variants = [Pronunciation(guess)]
        if self.non_rhotic:
            forms = {form: p for phones, p in variants for form in (phones, *_without_r(phones))}
            variants = [Pronunciation(*pair) for pair in forms.items()]
        top = max(variant.probability for variant in variants)
        weighted = (Variant(tuple(map(self.phone_index, phones)), math.log(p / top)) for phones, p in variants)
        return ExpectedWord(word, tuple(weighted), guessed=not listed)


def _without_r(phones: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Where no vowel follows, R goes or becomes a schwa, as in "here", and ER loses its colour."""
    for glide in False, True:
        form: list[str] = []
        for phone, following in zip(phones, [*phones[1:], "sil"]):
            if phone not in ("R", "ER") or is_vowel(following):
                form.append(phone)
            elif phone == "ER" or not form or (glide and form[-1] not in ("AA", "AO")):
                form.append("AH")
        yield tuple(form)
