"""From a transcript as someone typed it to the words that are said.

The lexicon has the first say, so an apostrophe, hyphen, full stop or tone digit stays wherever it lists the
word that way. Numbers and symbols are read aloud only by the rules of the model's own language.
"""

import re
import unicodedata
from collections.abc import Container, Iterator

from voxgauge.corpus.lexicon import word_key
from voxgauge.corpus.records import Utterance
from voxgauge.errors import InputError, UsageError

_ANNOTATION = re.compile(r"\[[^\[\]]*\]|<[^<>\s]*>")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_ENGLISH_SYMBOLS = {"&": "and", "%": "percent", "+": "plus", "=": "equals", "@": "at", "°": "degrees"}
_ENGLISH_MONEY = {"$": ("dollar", "cent"), "£": ("pound", "penny"), "€": ("euro", "cent")}
_MAX_DIGITS = 15
_WESTERN = ("ca", "da", "de", "dk", "en", "es", "fi", "fr", "id", "is", "it", "nl", "no", "pt", "sv")


def check_language(language: str) -> None:
    from num2words import CONVERTER_CLASSES

    if language not in CONVERTER_CLASSES:
        advice = f"Leave --language out and write numbers as words, or choose from: {' '.join(CONVERTER_CLASSES)}."
        raise UsageError(f"there are no number rules for the language '{language}'.", advice)


def check_letters(utterance: Utterance, language: str | None) -> None:
    """Refuse a transcript that was read as Windows-1252, unless that is how its language is saved."""
    if utterance.read_as_western and (language or "").partition("_")[0] not in _WESTERN:
        cause = f"its transcript is not saved as UTF-8, so its accents may be misread: '{utterance.text!s:.60}'."
        raise InputError(cause, "Save the file as UTF-8; Excel calls that CSV UTF-8.")


def split_words(text: str, known: Container[str], language: str | None) -> list[str]:
    """Return the words of `text` in lower case."""
    text = word_key(text).translate(_INVISIBLE)
    text = _ANNOTATION.sub(lambda found: found[0] if found[0] in known else " ", text)
    return [word for token in text.split() for word in _read(token, known, language)]


def _is_letter(character: str) -> bool:
    return character.isalnum() or unicodedata.category(character)[0] == "M"


def _trim(token: str, keep: str = "") -> str:
    inside = [index for index, character in enumerate(token) if _is_letter(character) or character in keep]
    return token[inside[0] : inside[-1] + 1] if inside else ""


def _read(token: str, known: Container[str], language: str | None) -> Iterator[str]:
    if token.isalpha():
        yield token
        return
    english = language is not None and language.startswith("en")
    if english and (spoken := _spell_english(token)) != token:
        for part in spoken.split():
            yield from _read(part, known, language)
        return
    bare, with_apostrophes = _trim(token), _trim(token, "'")
    if not bare:
        return
    # A full stop that ends the sentence must not turn "in." into the lexicon's abbreviation.
    forms = [bare] if token.count("'") > 1 and token.startswith("'") else [with_apostrophes, bare]
    listed = next((form for form in (*forms, bare + ".", token) if form in known), None)
    if listed is not None:
        yield listed
        return
    if re.fullmatch(r"\d+([.,]\d+)*", bare):
        yield from _number(bare, known, language)
        return
    parts = "".join(c if _is_letter(c) or c == "'" else " " for c in bare).split()
    if len(parts) == 1 and language is not None:
        parts = re.findall(r"\d+|\D+", bare)
    if len(parts) == 1:
        yield bare
    else:
        for part in parts:
            yield from _read(part, known, language)


def _say(number: int | str, language: str, kind: str = "cardinal") -> str:
    from num2words import num2words

    return str(num2words(number, lang=language, to=kind)).lower()


def _number(digits: str, known: Container[str], language: str | None) -> Iterator[str]:
    advice = "Write it in words, as it was said."
    if language is None:
        raise InputError(f"this model has no rules for reading the number {digits}.", advice)
    if not digits.isdigit() or len(digits) > _MAX_DIGITS:
        raise InputError(f"the number {digits} can be read in several ways.", advice)
    groups = list(digits) if digits.startswith("0") else [digits]
    try:
        spoken = " ".join(_say(int(group), language) for group in groups)
    except (OverflowError, NotImplementedError):
        raise InputError(f"the number {digits} is too large to read aloud.", advice) from None
    yield from split_words(spoken.replace("-", " "), known, None)


def _spell_english(token: str) -> str:
    """Rewrite the forms that English reads in its own way, and leave plain numbers for `_number`."""

    def money(found: re.Match[str]) -> str:
        unit, small = _ENGLISH_MONEY[found[1]]
        said = f" {found[2]} {unit}{'' if found[2] == '1' else 's'} "
        if cents := int((found[3] or "0").ljust(2, "0")):
            said += f"{cents} {small if cents == 1 else 'pence' if small == 'penny' else 'cents'} "
        return said

    def clock(found: re.Match[str]) -> str:
        minutes = int(found[2])
        return f" {int(found[1])} " + ("o'clock " if minutes == 0 else f"{'oh ' * (minutes < 10)}{minutes} ")

    def plural(found: re.Match[str]) -> str:
        return re.sub("ys$", "ies", _say(int(found[1]), "en", "year") + "s")

    def grouped(found: re.Match[str]) -> str:
        return _say(int(found[0].replace(",", "")), "en").replace(",", "")

    rules = [
        (r"([$£€])(\d[\d,]*)(?:\.(\d\d?))?", money),
        (r"(?<![\d.,])\d{1,3}(,\d{3}){1,4}(?![\d,])", grouped),
        (r"(?<![\d:])(\d\d?):([0-5]\d)(?![\d:])", clock),
        (r"(?<![\d.])(\d*)\.(\d+)(?!\.?\d)", lambda found: f" {found[1]} point {' '.join(found[2])} "),
        (r"(?<!\d)(\d{1,9})(st|nd|rd|th)\b", lambda found: " " + _say(int(found[1]), "en", "ordinal")),
        (r"(?<!\d)(\d{1,3}0)'?s\b", plural),
        (r"(?<!\d)(1[1-9]\d\d|20\d\d)(?!\d)", lambda found: f" {_say(int(found[1]), 'en', 'year')} "),
        ("[&%+=@°]", lambda found: f" {_ENGLISH_SYMBOLS[found[0]]} "),
    ]
    spoken = token
    for pattern, rule in rules:
        spoken = re.sub(pattern, rule, spoken)
    return token if spoken == token else spoken.replace("-", " ")
