"""The examples in a corpus: which word each recording says, and its frames."""

import itertools
import os
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from voxgauge.arrays import Floats
from voxgauge.corpus.audio import read_audio
from voxgauge.corpus.listing import label_key
from voxgauge.corpus.records import Corpus, Failure, Recording, Utterance, apart
from voxgauge.errors import InputError, UsageError
from voxgauge.jobs.spread import map_utterances
from voxgauge.words.frames import MAX_SECONDS, Listener, hear_word, sounds_in
from voxgauge.words.model import UNKNOWN

MAX_EXAMPLES = 50_000


class Example(NamedTuple):
    utterance: Utterance
    word: str
    frames: Floats

    @property
    def voice(self) -> int:
        return -1 if self.utterance.speaker is None else zlib.crc32(self.utterance.speaker.encode()) % 251


def with_words(corpus: Corpus, inputs: Sequence[Path] = ()) -> Corpus:
    """A recording with no transcript says the name of its sub-folder. Folders that all share are passed over.

    So are those of the `inputs` that the corpus was loaded from, where they hold sub-folders.
    """
    roots = [os.path.abspath(path) + os.sep for path in inputs]

    def folders_of(recording: Recording) -> list[str]:
        parts, source = recording.name.split("/")[:-1], os.path.abspath(recording.source)
        depths = [source.removeprefix(root).count(os.sep) for root in roots if source.startswith(root)]
        return parts[-max(min(depths, default=len(parts)), 1) :]

    paths = {u: folders_of(u.recording) for u in corpus.utterances if not (u.text or "").strip()}
    folders = [path for path in paths.values() if path]
    common = list(itertools.takewhile(lambda names: len(set(names)) == 1, zip(*folders)))
    shared = min(len(common), min(map(len, folders), default=1) - 1)
    if deep := [u.name for u, path in paths.items() if len(path) > shared + 1]:
        advice = "Say which is the word, as in --pattern '{speaker}/{text}/*' or --pattern '{text}/**'."
        raise UsageError(f"{deep[0]} lies in folders within folders, and has no transcript.", advice)

    def labelled(utterance: Utterance) -> Utterance | Failure:
        if utterance not in paths:
            return replace(utterance, text=" ".join(str(utterance.text).split()))
        if paths[utterance] and paths[utterance][-1] not in (utterance.speaker, utterance.session):
            return replace(utterance, text=paths[utterance][-1])
        advice = "Put it in a folder named after the word, give it a transcript, or use --text or --pattern."
        return Failure.of(utterance, InputError("nothing says which word this is.", advice))

    return Corpus.of([*corpus.failures, *map(labelled, corpus.utterances)], corpus.files)


def hear_examples(corpus: Corpus, listener: Listener, jobs: int = 0) -> tuple[list[Example], list[Failure]]:
    if len(corpus.utterances) > MAX_EXAMPLES:
        raise UsageError(f"there are over {MAX_EXAMPLES:,} examples.", "Give fewer: 100 of a word are plenty.")

    def hear(utterance: Utterance) -> Example:
        if label_key(word := str(utterance.text)) == UNKNOWN:
            raise InputError(f"'{UNKNOWN}' is the answer for a word that was not taught.", "Give it another name.")
        spans = sounds_in(audio := read_audio(utterance, max_seconds=MAX_SECONDS), listener)
        if not spans or (heard := hear_word(audio, spans[0], listener)) is None:
            raise InputError("no speech was found in it.", "Listen to it, and record it again.")
        return Example(utterance, word, heard.frames)

    return apart(map_utterances(hear, with_words(corpus), jobs=jobs, label="Listening"))
