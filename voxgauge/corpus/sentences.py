"""Text to learn a language model from."""

from collections.abc import Sequence
from pathlib import Path

from voxgauge.corpus.language import Language
from voxgauge.corpus.loader import load_corpus
from voxgauge.corpus.records import Failure, Recording, Utterance
from voxgauge.corpus.textfile import read_lines
from voxgauge.corpus.transcript import split_words
from voxgauge.errors import InputError


def read_sentences(
    sources: Sequence[Path], language: Language, *, tier: str | None = None, pattern: str | None = None
) -> tuple[list[list[str]], list[Failure]]:
    """Return the words of each line of a `.txt` file, and of each transcript of any other source."""
    utterances: list[Utterance] = []
    failures: list[Failure] = []
    for source in sources:
        if source.suffix.lower() == ".txt":
            utterances += [
                Utterance(f"line {n}", Recording("", str(source)), line) for n, line in read_lines(source)
            ]
        else:
            corpus = load_corpus(source, tier=tier, pattern=pattern, run_commands=True)  # no audio is read
            utterances += corpus.utterances
            failures += corpus.failures
    sentences = []
    for utterance in utterances:
        try:
            if not (words := split_words(utterance.text or "", language.pronunciations, language.code)):
                raise InputError("there are no words.", "Add a transcript, or leave it out.")
            sentences.append(words)
        except InputError as error:
            failures.append(Failure.of(utterance, error))
    return sentences, failures
