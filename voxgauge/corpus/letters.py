"""A lexicon in which letters stand for phones."""

import re
import unicodedata

from voxgauge.corpus.lexicon import word_key
from voxgauge.corpus.records import Corpus, Failure
from voxgauge.corpus.transcript import check_language, check_letters, split_words
from voxgauge.errors import InputError, UsageError


def letter_lexicon(
    corpus: Corpus, *, units: str = "", language: str | None = None
) -> tuple[dict[str, list[str]], list[Failure]]:
    """Spell out every word of the transcripts. `units` lists spellings of one sound, as in `ch rz=ż x=k+s`."""
    if language is not None:
        check_language(language)
    rules = dict((word_key(unit).split("=") * 2)[:2] for unit in units.replace(",", " ").split())
    if not all(rules):
        raise UsageError(f"the units '{units}' are not understood.", "Write them as in 'ch rz=ż x=k+s'.")
    pattern = re.compile("|".join([*map(re.escape, sorted(rules, key=len, reverse=True)), "."]))
    words: set[str] = set()
    failures = list(corpus.failures)
    for utterance in corpus.utterances:
        try:
            if not utterance.text:
                raise InputError("the recording has no transcript.", "Add one, or remove the recording.")
            check_letters(utterance, language)
            words.update(split_words(utterance.text, (), language))
        except InputError as error:
            failures.append(Failure.of(utterance, error))

    def spell(word: str) -> list[str]:
        phones: list[str] = []
        for unit in pattern.findall(word):
            if unit in rules:
                phones += filter(None, rules[unit].split("+"))
            elif phones and unicodedata.combining(unit):
                phones[-1] += unit
            elif unit != "'":
                phones.append(unit)
        return phones

    if not words:
        raise UsageError("no transcript holds a word.", f"The first failure: {failures[0]}" if failures else "")
    return {word: phones for word in sorted(words) if (phones := spell(word))}, failures
