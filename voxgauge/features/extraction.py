"""Features for a whole corpus."""

import functools
from collections.abc import Iterator
from pathlib import Path

from voxgauge.corpus.audio import read_audio
from voxgauge.corpus.ownership import is_ours
from voxgauge.corpus.records import Corpus, Failure, Utterance
from voxgauge.errors import UsageError
from voxgauge.features.archive import FeatureArchive, Stored, audio_stamp, shard_path, write_archive
from voxgauge.features.frontend import FrontEnd
from voxgauge.features.mfcc import Mfcc
from voxgauge.jobs.local import map_utterances

_UTTERANCES_FOR_PRIORS = 150


def fit_front_end(corpus: Corpus, settings: Mfcc | None = None, *, jobs: int = 0) -> Mfcc:
    """Return the settings with this corpus's mean and variance, from an evenly spread sample of it."""
    mfcc = settings or Mfcc()
    sample = Corpus(corpus.utterances[:: max(1, len(corpus.utterances) // _UTTERANCES_FOR_PRIORS)])
    outcomes = list(map_utterances(lambda utterance: mfcc.raw_cepstra(read_audio(utterance)), sample, jobs=jobs))
    if not (raw := [outcome for outcome in outcomes if not isinstance(outcome, Failure)]):
        raise UsageError("no recording can be read.", f"The first: {[*outcomes, *corpus.failures, 'none'][0]}")
    return mfcc.fitted(raw)


def features_of(utterance: Utterance, front_end: FrontEnd, archive: FeatureArchive | None = None) -> Stored:
    """Take the features from the archive if they are there and current, and compute them otherwise."""
    if archive is not None and archive.front_end == front_end and (stored := archive.get(utterance)):
        return stored
    stamp, audio = audio_stamp(utterance), read_audio(utterance)
    return Stored(utterance.name, front_end(audio), audio.seconds, stamp)


def store_features(
    corpus: Corpus,
    folder: str | Path,
    front_end: FrontEnd,
    *,
    shard: tuple[int, int] = (1, 1),
    jobs: int = 0,
    overwrite: bool = False,
) -> list[Failure]:
    """Write one shard of the corpus to `folder`, and return the utterances that failed."""
    failures = []

    def computed() -> Iterator[Stored]:
        compute = functools.partial(features_of, front_end=front_end)
        for outcome in map_utterances(compute, corpus.shard(*shard), jobs=jobs, label="Features"):
            if isinstance(outcome, Failure):
                failures.append(outcome)
            else:
                yield outcome

    write_archive(shard_path(Path(folder), shard), front_end, computed(), overwrite=overwrite)
    for path in Path(folder).glob("features.*of*.h5"):
        if not path.name.endswith(f"of{shard[1]}.h5") and is_ours(path):  # an earlier run, split another way
            path.unlink(missing_ok=True)
    return failures
