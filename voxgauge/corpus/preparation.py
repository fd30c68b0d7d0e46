"""A corpus's speakers, and parts of it that share none."""

import random
import zlib
from dataclasses import replace

from voxgauge.corpus.records import Corpus, Utterance
from voxgauge.errors import UsageError


def speakers_of(corpus: Corpus) -> list[str]:
    """Return the speakers in order, or raise if an utterance has none."""
    if unknown := [utterance.name for utterance in corpus.utterances if utterance.speaker is None]:
        advice = "Give speakers in utt2spk, in a table's speaker column, or with --pattern '{speaker}/*'."
        raise UsageError(f"who spoke is not known for {len(unknown)} utterances, such as {unknown[0]}.", advice)
    return sorted({str(utterance.speaker) for utterance in corpus.utterances})


def fold_of(utterance: Utterance, folds: int) -> int:
    """Return the speaker's fold, counting from 1. It depends on the name alone, so no model need hold a list."""
    return 1 + zlib.crc32(str(utterance.speaker).encode()) % folds


def split_by_speaker(corpus: Corpus, *, test_share: float = 0.2, seed: int = 0) -> tuple[Corpus, Corpus]:
    """Return training and test parts that share no speaker."""
    speakers = speakers_of(corpus)
    if len(speakers) < 2 or not 0 < test_share < 1:
        raise UsageError("the corpus cannot be split.", "It needs two speakers, and a share between 0 and 1.")
    count = min(max(round(test_share * len(speakers)), 1), len(speakers) - 1)
    held_out = set(random.Random(seed).sample(speakers, count))
    train, test = (
        replace(corpus, utterances=tuple(u for u in corpus.utterances if (u.speaker in held_out) == is_test))
        for is_test in (False, True)
    )
    return train, test
