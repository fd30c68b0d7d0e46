"""Features for a whole corpus."""

import functools
from collections.abc import Iterator
from pathlib import Path

from voxgauge.corpus.audio import read_audio
from voxgauge.corpus.ownership import is_ours
from voxgauge.corpus.records import Corpus, Failure, Utterance, apart
from voxgauge.errors import UsageError
from voxgauge.features.archive import FeatureArchive, Stored, audio_stamp, shard_path, write_archive
from voxgauge.features.frontend import FrontEnd
from voxgauge.features.mfcc import Mfcc
from voxgauge.jobs.local import workers
from voxgauge.jobs.shards import shards_of
from voxgauge.jobs.spread import map_utterances, on_cluster, running_on, spread, task_count

_UTTERANCES_FOR_PRIORS = 150


def fit_front_end(corpus: Corpus, settings: Mfcc | None = None, *, jobs: int = 0) -> Mfcc:
    """Return the settings with this corpus's mean and variance, from an evenly spread sample of it."""
    mfcc = settings or Mfcc()
    sample = Corpus(corpus.utterances[:: max(1, len(corpus.utterances) // _UTTERANCES_FOR_PRIORS)])
    jobs = workers(jobs)
    with running_on("local"):
        raw, failures = apart(map_utterances(lambda u: mfcc.raw_cepstra(read_audio(u)), sample, jobs=jobs))
    if not raw:
        raise UsageError("no recording can be read.", f"The first: {[*failures, *corpus.failures, 'none'][0]}")
    return mfcc.fitted(raw)


def features_of(utterance: Utterance, front_end: FrontEnd, archive: FeatureArchive | None = None) -> Stored:
    """Take the features from the archive if they are there and current, and compute them otherwise."""
    if archive is not None and archive.front_end == front_end and (stored := archive.get(utterance)):
        return stored
    stamp, audio = audio_stamp(utterance), read_audio(utterance)
    return Stored(utterance.name, front_end(audio), audio.seconds, stamp)


def store_features(
    corpus: Corpus, folder: str | Path, front_end: FrontEnd, *, jobs: int = 0, overwrite: bool = False
) -> list[Failure]:
    """Write the corpus, or this shard of it, and return what failed. Frames that are still current are kept."""
    try:
        old = FeatureArchive(folder)
    except UsageError:
        old = None

    def write(part: Corpus, jobs: int = 1) -> list[Failure]:
        failures = []

        def computed() -> Iterator[Stored]:
            compute = functools.partial(features_of, front_end=front_end, archive=old)
            for outcome in map_utterances(compute, part, jobs=jobs, label="Features"):
                if isinstance(outcome, Failure):
                    failures.append(outcome)
                else:
                    yield outcome

        path = shard_path(Path(folder), part.part[:2] if part.part else (1, 1))
        if (
            old
            and old.front_end == front_end
            and old.holds(path, {u.name: audio_stamp(u) for u in part.utterances})
        ):
            return list(part.failures)
        write_archive(path, front_end, computed(), overwrite=overwrite)
        return failures

    if on_cluster() and not corpus.part:  # each task writes its own file
        count = task_count(jobs)
        failures = [x for own in spread(write, shards_of(corpus, count), jobs=count) for x in own]
    else:
        count, failures = corpus.part.count_ if corpus.part else 1, write(corpus, jobs)
    for path in Path(folder).glob("features.*of*.h5"):
        if not path.name.endswith(f"of{count}.h5") and is_ours(path):  # an earlier run, split another way
            path.unlink(missing_ok=True)
    return failures
