"""Phone scores summed up by word, utterance, session and sound. Shares are percentages.

`low` and `high` are Wilson's 95% interval, so few examples show as a wide range. It covers the number of examples
only, and not the model's own mistakes.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from voxgauge.corpus.ipa import is_vowel
from voxgauge.errors import UsageError
from voxgauge.pronunciation.doubts import MISMATCH, NO_SPEECH
from voxgauge.pronunciation.records import SKIPPED, PhoneScore, Scores
from voxgauge.pronunciation.sessions import by_name, sessions_in_order
from voxgauge.results import Cell

Spelling = Callable[[str], str]
Rows = Iterator[tuple[Cell, ...]]

PAUSE_SECONDS = 0.25
AMBIGUOUS = "left out: more than one attempt"
_POSITIONS = ("initial", "medial", "final")
_Z = 1.96


class Share(NamedTuple):
    count_: int
    correct: int
    percent: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, phones: Iterable[PhoneScore]) -> "Share":
        verdicts = [phone.verdict == "correct" for phone in phones if phone.counts]
        if not (count := len(verdicts)):
            return cls(0, 0, None, None, None)
        share, pull = sum(verdicts) / count, _Z**2 / count
        middle, spread = share + pull / 2, math.sqrt(pull * (share * (1 - share) + pull / 4))
        low, high = (abs(round(100 * (middle + side * spread) / (1 + pull), 1)) for side in (-1, 1))
        return cls(count, sum(verdicts), round(100 * share, 1), low, high)


def _consonants(phones: Iterable[PhoneScore]) -> Share:
    return Share.of(phone for phone in phones if not is_vowel(phone.phone))


def _mean(phones: Sequence[PhoneScore]) -> float | None:
    scores = [phone.score for phone in phones if phone.counts]
    return round(sum(scores) / len(scores), 3) if scores else None


def _why_left_out(phones: Sequence[PhoneScore]) -> str | None:
    return next((AMBIGUOUS if phone.attempts else SKIPPED for phone in phones if not phone.counts), None)


def _has(scores: Scores, doubt: str) -> bool:
    return doubt in (scores.phones[0].note or "")


def _who(scores: Scores) -> tuple[Cell, ...]:
    return scores.utterance.name, scores.utterance.speaker, scores.utterance.session


def _as_heard(phone: PhoneScore, spell: Spelling) -> list[str]:
    heard = {"correct": phone.phone, "substituted": phone.heard or "?", "distorted": "?"}.get(phone.verdict)
    return [spell(label) for label in (phone.inserted, heard) if label]


def grade_names(scored: Sequence[Scores], level: str) -> list[str]:
    """The columns that follow the summary's own."""
    return list({name: None for scores in scored for name in scores.grades_of(level)})


def by_word(scored: Sequence[Scores], spell: Spelling) -> Rows:
    graded = grade_names(scored, "word")
    for scores in scored:
        for word in scores.words:
            expected = " ".join(spell(phone.phone) for phone in word)
            heard = " ".join(label for phone in word for label in _as_heard(phone, spell))
            figures = _mean(word), min(phone.score for phone in word), len(word) - Share.of(word).correct
            place, note = (word[0].word_index, word[0].word, word[0].start, word[-1].end), _why_left_out(word)
            yield (
                *_who(scores),
                *place,
                *((None,) * 3 if note else figures),
                expected,
                None if note else heard,
                note,
                *map(({} if note else scores.grades_of("word", word[0].word_index)).get, graded),
            )


def by_utterance(scored: Sequence[Scores], spell: Spelling) -> Rows:
    graded = grade_names(scored, "utterance")
    for scores in scored:
        said = [phone for phone in scores.phones if phone.verdict != "deleted"]
        gaps = (round(after[0].start - word[-1].end, 3) for word, after in zip(scores.words, scores.words[1:]))
        pauses, syllables = [gap for gap in gaps if gap >= PAUSE_SECONDS], sum(is_vowel(p.phone) for p in said)
        seconds = scores.phones[-1].end - scores.phones[0].start
        rates = (
            round(syllables / span, 2) if said and span > 0 else None for span in (seconds, seconds - sum(pauses))
        )
        doubt = next(
            (doubt for doubt in (NO_SPEECH, MISMATCH) if _has(scores, doubt)), _why_left_out(scores.phones)
        )
        timing = (
            (*rates, len(pauses), round(sum(pauses), 3))
            if said and not any(p.attempts for p in scores.phones)
            else (None,) * 4
        )
        grades = map(scores.grades_of("utterance").get, graded)
        yield *_who(scores), _mean(scores.phones), *_consonants(scores.phones)[:3], *timing, doubt, *grades


def _by_speaker(scored: Sequence[Scores]) -> list[tuple[str, list[Scores]]]:
    if unknown := [scores.utterance.name for scores in scored if not scores.utterance.speaker]:
        advice = (
            "Run pv-score with a speaker column or --pattern '{speaker}/*'. For one person, pass --speaker NAME."
            if len(unknown) == len(scored)
            else "Fill in their speaker, and run pv-score again."
        )
        raise UsageError(f"who spoke is not known for {len(unknown)} recordings, such as {unknown[0]}.", advice)
    groups = defaultdict(list)
    for scores in scored:
        groups[str(scores.utterance.speaker)].append(scores)
    return [(speaker, groups[speaker]) for speaker in sorted(groups, key=by_name)]


def by_session(scored: Sequence[Scores], spell: Spelling) -> Rows:
    speakers = _by_speaker(scored)
    orders = sessions_in_order([scores.utterance for scores in own] for _, own in speakers)
    for (speaker, own), sessions in zip(speakers, orders):
        for session in None, *sessions:
            if not (group := [scores for scores in own if scores.utterance.session == session]):
                continue
            spoken = [scores for scores in group if not _has(scores, NO_SPEECH)]
            phones = [phone for scores in spoken for phone in scores.phones]
            counts = len(spoken), len(group) - len(spoken), sum(_has(scores, MISMATCH) for scores in spoken)
            left_out = sum(not word[0].counts for scores in spoken for word in scores.words)
            yield speaker, session, *counts, _mean(phones), *_consonants(phones), left_out


def positions_in(word: Sequence[PhoneScore]) -> Iterator[str]:
    """A consonant of a cluster counts as initial or final if no vowel lies between it and the word's edge."""
    vowels = [index for index, phone in enumerate(word) if is_vowel(phone.phone)] or [len(word)]
    for index in range(len(word)):
        initial, final = index == 0 or index < vowels[0], index == len(word) - 1 or index > vowels[-1]
        yield _POSITIONS[0 if initial else 2 if final else 1]


def _tries(scored: Iterable[Scores]) -> Iterator[tuple[PhoneScore, str]]:
    """Yield each phone that counts, and its position in its word."""
    for word in (word for scores in scored if not _has(scores, NO_SPEECH) for word in scores.words):
        yield from ((phone, position) for phone, position in zip(word, positions_in(word)) if phone.counts)


def _surest_first(phones: Sequence[PhoneScore]) -> tuple[bool, float | None]:
    """A single error may be a slip, the speaker's or the model's, so it comes after those that recur."""
    share = Share.of(phones)
    return share.count_ - share.correct < 2, share.high


def _usual_error(phones: Sequence[PhoneScore], spell: Spelling, where: str = "") -> str | None:
    errors = Counter(_error(phone, spell) for phone in phones if phone.verdict != "correct").most_common(1)
    return next((f"{spell(phones[0].phone)} {what}, {n} of {len(phones)}{where}" for what, n in errors), None)


def by_phone(scored: Sequence[Scores], spell: Spelling) -> Rows:
    for speaker, group in _by_speaker(scored):
        places = defaultdict(list)
        for phone, position in _tries(group):
            places[phone.phone, _POSITIONS.index(position)].append(phone)
        for (label, place), phones in sorted(places.items(), key=lambda item: (_surest_first(item[1]), item[0])):
            position = _POSITIONS[place]
            usual = _usual_error(phones, spell, f", word-{position}")
            yield speaker, spell(label), position, *Share.of(phones), usual


def by_class(scored: Sequence[Scores], spell: Spelling) -> Rows:
    tries, tried, erred = defaultdict(list), Counter[str](), Counter[str]()
    for _, group in _by_speaker(scored):
        own = [phone for phone, _ in _tries(group)]
        tried.update({phone.phone for phone in own})
        erred.update({phone.phone for phone in own if phone.verdict != "correct"})
        for phone in own:
            tries[phone.phone].append(phone)
    for label, phones in sorted(tries.items(), key=lambda item: (_surest_first(item[1]), item[0])):
        yield spell(label), tried[label], erred[label], *Share.of(phones), _usual_error(phones, spell)


def _error(phone: PhoneScore, spell: Spelling) -> str:
    if phone.verdict == "substituted" and phone.heard not in (None, phone.phone):
        return f"heard as {spell(str(phone.heard))}"
    return "left out" if phone.verdict == "deleted" else phone.verdict


_WHO = ("utt", "speaker", "session")
_PCC = ("consonants", "consonants_correct", "pcc")
_SOUND = ("count", "correct", "percent", "low", "high", "usual_error")
SUMMARIES: dict[str, tuple[tuple[str, ...], Callable[[Sequence[Scores], Spelling], Rows]]] = {
    "word": (
        (*_WHO, "word_index", "word", "start", "end", "score", "lowest", "wrong", "expected", "heard", "note"),
        by_word,
    ),
    "utterance": (
        (*_WHO, "score", *_PCC, "speaking_rate", "articulation_rate", "pauses", "pause_seconds", "note"),
        by_utterance,
    ),
    "session": (
        (
            "speaker",
            "session",
            "recordings",
            "silent",
            "doubtful",
            "score",
            *_PCC,
            "low",
            "high",
            "words_left_out",
        ),
        by_session,
    ),
    "phone": (("speaker", "phone", "position", *_SOUND), by_phone),
    "class": (("phone", "speakers", "speakers_wrong", *_SOUND), by_class),
}
