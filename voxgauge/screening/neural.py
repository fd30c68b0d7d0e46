"""Networks as a study's systems. Each is three, that each leave out a third of the speakers for calibration."""

import shutil
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Floats, Longs
from voxgauge.corpus.audio import Audio, read_audio
from voxgauge.errors import UsageError
from voxgauge.features.archive import FeatureArchive, Stored
from voxgauge.features.frontend import describe
from voxgauge.features.layers import Layers
from voxgauge.features.periodicity import RATE
from voxgauge.jobs.local import map_pieces
from voxgauge.measures.sound import Sound
from voxgauge.networks.design import CRNN, MASKED_CRNN, Design, Heard
from voxgauge.screening.classifier import calibration, group_weights, softmax
from voxgauge.screening.folds import splits_of
from voxgauge.screening.samples import Sample
from voxgauge.screening.study import Study
from voxgauge.training.frame_cache import refresh_cache

if TYPE_CHECKING:
    from voxgauge.networks.ensemble import Ensemble
    from voxgauge.networks.saliency import Saliency

MEMBERS, HEARD_SECONDS = 3, 30
_SALIENT_ROWS = 64
_SPAN_SHARE, _LEAST_SPAN_SECONDS = 0.5, 1.0
_MOST_SPAN_SECONDS, _MOST_ENCODED_SPAN_SECONDS = 10.0, 3.0


def frames_heard(front_end: Heard, sound: Sound) -> Floats:
    return front_end(Audio(sound.samples[: HEARD_SECONDS * RATE], RATE))


class Recordings(NamedTuple):
    """The frames of a study's rows."""

    archive: FeatureArchive
    keys: list[str]

    def frames(self, rows: Longs) -> Iterator[Floats]:
        return (self.archive.read(self.keys[row]).frames for row in rows)


def cached(study: Study, front_end: Heard, cache: Path, jobs: int) -> Recordings:
    """Make whichever of the study's frames `cache` lacks. Each front end has a folder there."""
    keys = [f"{corpus} {name}" for corpus, name in zip(study.corpora, study.names)]
    folder = cache / f"{zlib.crc32(repr(describe(front_end)).encode()):08x}"
    try:
        # Training reads parts of recordings, which have no checksum, so each is read whole first.
        old: FeatureArchive | None = FeatureArchive(folder)
        whole = {entry.name: entry.stamp for entry in old or ()}
    except UsageError:
        whole, old = {}, None
        shutil.rmtree(folder, ignore_errors=True)

    def entries(item: tuple[str, Sample]) -> Iterator[Stored]:
        key, sample = item
        if old and whole.get(key) == sample.stamp:
            yield old.read(key)
        else:
            frames = frames_heard(front_end, Sound(read_audio(sample.utterance)))
            yield Stored(key, frames, sample.seconds, sample.stamp)

    items = list(zip(keys, study.samples))
    return Recordings(
        refresh_cache(folder, front_end, old, items, lambda x: {x[0]: x[1].stamp}, entries, jobs), keys
    )


class NeuralClassifier(NamedTuple):
    ensemble: "Ensemble"
    slope: float
    biases: Doubles

    def __call__(self, odds: Doubles) -> Doubles:
        """From what `ensemble.odds` gave, to probabilities, were all classes equally common."""
        return softmax(self.slope * odds + self.biases)


@dataclass(frozen=True, eq=False)
class NeuralSystem:
    title: str
    front_end: Heard
    trained: Recordings
    tested: Recordings
    cache: Path
    epochs: int | None
    seed: int

    is_baseline = False

    def fitted(self, study: Study, rows: Longs, jobs: int = 1) -> tuple[NeuralClassifier, "Saliency | None"]:
        """The saliency is that of the whole tensorgram, on an even sample of each label's training rows."""
        from voxgauge.networks.saliency import Saliency

        lengths = [self.trained.archive.length_of(self.trained.keys[row]) for row in rows]
        most = _MOST_ENCODED_SPAN_SECONDS if isinstance(self.front_end, Layers) else _MOST_SPAN_SECONDS
        seconds = np.clip(_SPAN_SHARE * np.median(lengths) * self.front_end.frame_shift, _LEAST_SPAN_SECONDS, most)
        kind = CRNN if self.title == MASKED_CRNN else self.title
        design = Design(kind, self.front_end, len(study.classes), round(seconds / self.front_end.frame_shift))
        classifier = self._fitted(design, study, rows, jobs)
        if kind != CRNN:
            return classifier, None
        labelled = (rows[study.labels[rows] == label] for label in range(design.classes))
        some = np.concatenate([own[:: 1 + len(own) // _SALIENT_ROWS] for own in labelled])
        saliency = Saliency.of(classifier.ensemble, self.trained.frames(some), study.labels[some])
        if self.title == MASKED_CRNN:
            classifier = self._fitted(
                replace(design, kind=MASKED_CRNN, patches=saliency.patches()), study, rows, jobs
            )
        return classifier, saliency

    def _fitted(self, design: Design, study: Study, rows: Longs, jobs: int) -> NeuralClassifier:
        from voxgauge.networks.ensemble import Ensemble
        from voxgauge.networks.fitting import Examples, fit_network

        labels, weights = study.labels[rows], group_weights(study.groups[rows])
        splits, held_out = (
            splits_of(labels, study.groups[rows], MEMBERS, self.seed),
            np.zeros((len(rows), design.classes)),
        )

        def member(number: int) -> Ensemble:
            train, test = splits[number]
            examples = Examples(self.trained.archive, [self.trained.keys[k] for k in rows[train]], labels[train])
            own = Ensemble(
                design,
                (
                    fit_network(
                        design, examples, MEMBERS * self.seed + number, self.epochs, self.cache / "training"
                    ),
                ),
            )
            held_out[test] = [own.odds(frames) for frames in self.trained.frames(rows[test])]
            return own

        members = tuple(own.members[0] for own in map_pieces(member, range(len(splits)), jobs=jobs))
        return NeuralClassifier(Ensemble(design, members), *calibration(held_out, labels, weights))

    def held_out(self, study: Study, train: Longs, test: Longs) -> tuple[Doubles, "Saliency | None"]:
        classifier, saliency = self.fitted(study, train)
        return classifier(np.array([classifier.ensemble.odds(x) for x in self.tested.frames(test)])), saliency
