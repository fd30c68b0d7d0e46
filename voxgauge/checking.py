"""Checking and summarising a corpus."""

from collections import Counter
from dataclasses import dataclass

from voxgauge.corpus.audio import MAX_LONG_SECONDS, read_audio
from voxgauge.corpus.language import Language
from voxgauge.corpus.records import Corpus, Failure, Utterance
from voxgauge.errors import InputError
from voxgauge.jobs.spread import map_utterances

_MIN_SECONDS_PER_PHONE = 0.03


@dataclass(frozen=True)
class Checked:
    utterance: Utterance
    seconds: float
    rate: int
    words: int
    guessed: tuple[str, ...]


def check_corpus(corpus: Corpus, language: Language | None = None, *, jobs: int = 0) -> list[Checked | Failure]:
    """Read every recording. With a `language`, every one must also have a transcript that it could hold."""
    transcribed = any(utterance.text for utterance in corpus.utterances)

    def check(utterance: Utterance) -> Checked:
        audio = read_audio(utterance, max_seconds=MAX_LONG_SECONDS)
        if not audio.samples.any():
            raise InputError("the recording is digital silence.", "Check that the microphone was on.")
        if transcribed and not utterance.text:
            raise InputError("the recording has no transcript, though others do.", "Add one, or remove it.")
        if language is None:
            return Checked(utterance, audio.seconds, audio.rate, len((utterance.text or "").split()), ())
        words = language.expected_words(utterance)
        phones = sum(min(len(variant.phones) for variant in word.variants) for word in words)
        if audio.seconds < phones * _MIN_SECONDS_PER_PHONE:
            cause = f"the recording lasts {audio.seconds:.1f} s, too short for its {phones} phones."
            raise InputError(cause, "Check that the transcript belongs to this recording.")
        guessed = tuple(word.label for word in words if word.guessed)
        return Checked(utterance, audio.seconds, audio.rate, len(words), guessed)

    return list(map_utterances(check, corpus, jobs=jobs, label="Checking"))


def summarise(outcomes: list[Checked | Failure]) -> list[tuple[str, str | int | float | None]]:
    good = [outcome for outcome in outcomes if isinstance(outcome, Checked)]
    seconds = sorted(checked.seconds for checked in good)
    guessed = Counter(word for checked in good for word in checked.guessed)
    return [
        ("utterances", len(good)),
        ("failures", len(outcomes) - len(good)),
        ("recordings", len({checked.utterance.recording for checked in good})),
        ("speakers", len({checked.utterance.speaker for checked in good} - {None}) or None),
        ("hours", round(sum(seconds) / 3600, 4)),
        ("shortest_seconds", round(seconds[0], 2) if good else None),
        ("median_seconds", round(seconds[len(good) // 2], 2) if good else None),
        ("longest_seconds", round(seconds[-1], 2) if good else None),
        ("sample_rates", " ".join(map(str, sorted({checked.rate for checked in good})))),
        ("words", sum(checked.words for checked in good)),
        ("words_not_in_lexicon", " ".join(word for word, _ in guessed.most_common()) or None),
    ]
