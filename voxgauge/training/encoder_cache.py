"""The encoded frames of a corpus and its excerpts, stored once, so that heads train without the encoder."""

import logging
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Floats
from voxgauge.corpus.audio import read_audio
from voxgauge.corpus.ratings import Place
from voxgauge.corpus.records import Corpus, Failure, Utterance, apart
from voxgauge.errors import InputError, UsageError
from voxgauge.features.archive import FeatureArchive, Stored, audio_stamp
from voxgauge.features.encoded import Encoded
from voxgauge.features.encoder import RATE, Encoder
from voxgauge.features.extraction import fit_front_end
from voxgauge.features.mfcc import Mfcc
from voxgauge.jobs.spread import map_utterances, nothing_to_train_on
from voxgauge.model import Model
from voxgauge.training.distortions import IGNORED
from voxgauge.training.excerpts import Excerpt, excerpts_of
from voxgauge.training.frame_cache import open_cache, refresh_cache
from voxgauge.training.marked import Marked
from voxgauge.training.neural import CEPSTRA, labelled

log = logging.getLogger(__name__)

COMPONENTS = 512
_UTTERANCES_FOR_COMPONENTS, _SECONDS_FOR_COMPONENTS = 200, 5


class Source(NamedTuple):
    """An utterance to learn from."""

    utterance: Utterance
    speech: Marked
    excerpts: list[Excerpt]

    def key(self, index: int) -> str:
        return f"{self.utterance.name} {index}" if index else self.utterance.name

    def stamps(self) -> dict[str, str]:
        stamp = audio_stamp(self.utterance)
        made = (zlib.crc32(repr((x.sources.tolist(), x.seed, x.speed)).encode()) for x in self.excerpts)
        return {self.key(index): f"{stamp} {how}" if index else stamp for index, how in enumerate(made)}


class Cache(NamedTuple):
    archive: FeatureArchive
    sources: list[Source]
    failures: list[Failure]

    def frames(self, source: Source, index: int) -> Floats:
        return self.archive.read(source.key(index)).frames


def fill_cache(
    corpus: Corpus, aligner: Model, encoder: Encoder, folder: Path, correct: Mapping[Place, bool], jobs: int = 0
) -> Cache:
    """Encode whatever the folder lacks. `aligner` gives the labels, and says where excerpts are cut."""

    def source_of(utterance: Utterance) -> Source:
        speech = labelled(utterance, read_audio(utterance), aligner, {})
        excerpts = list(
            excerpts_of(utterance.name, speech)
        )  # before the ratings, so that new ones need no new cache
        for word, _, bounds in speech.words:
            for position, span in enumerate(zip(bounds, bounds[1:])):
                if not correct.get((utterance.name, word, position), True):
                    speech.states[slice(*span)] = IGNORED
        return Source(utterance, speech, excerpts)

    sources, failures = apart(map_utterances(source_of, corpus, jobs=jobs, label="Aligning"))
    if not sources:
        raise nothing_to_train_on(failures)
    old = open_cache(folder)
    if old and isinstance(old.front_end, Encoded) and old.front_end.encoder == encoder:
        front_end = replace(old.front_end, encoder=encoder)
    elif any(folder.glob("features.*of*.h5")):
        raise UsageError(
            f"{folder} holds other features than this encoder's.", "Give another folder with --cache."
        )
    else:
        front_end = _fitted(Corpus(tuple(source.utterance for source in sources)), encoder, jobs)

    def entries(source: Source) -> Iterator[Stored]:
        samples = read_audio(source.utterance).at(RATE)
        for (key, stamp), excerpt in zip(source.stamps().items(), source.excerpts):
            if old and old.stamp_of(key) == stamp:
                yield old.read(key)
                continue
            with suppress(InputError):  # a cut may be digital silence
                audio = excerpt.audio(samples)
                yield Stored(key, front_end(audio), audio.seconds, stamp)
                continue
            yield Stored(key, np.empty((0, front_end.dimension), np.float16), 0.0, stamp)

    return Cache(refresh_cache(folder, front_end, old, sources, Source.stamps, entries, jobs), sources, failures)


def _fitted(corpus: Corpus, encoder: Encoder, jobs: int) -> Encoded:
    def rows(utterance: Utterance) -> Floats:
        audio = read_audio(utterance)
        return np.concatenate(list(encoder.rows(audio.at(RATE)[: _SECONDS_FOR_COMPONENTS * RATE])))

    mfcc = fit_front_end(corpus, Mfcc(cepstra=CEPSTRA), jobs=jobs)
    sample = map_utterances(rows, corpus.at_most(_UTTERANCES_FOR_COMPONENTS), jobs=jobs, label="Components")
    return Encoded.fitted(encoder, mfcc, (x for x in sample if not isinstance(x, Failure)), COMPONENTS)
