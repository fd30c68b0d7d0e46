"""Writing a copy of a corpus, with each recording changed."""

import io
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from voxgauge.corpus.audio import Audio, read_audio
from voxgauge.corpus.augmentation import perturb, seeded_by
from voxgauge.corpus.datadir import write_data_directory
from voxgauge.corpus.ownership import check_folder_replaceable, new_folder
from voxgauge.corpus.records import Corpus, Failure, Recording, Utterance
from voxgauge.jobs.spread import map_utterances


def augment_corpus(
    corpus: Corpus,
    folder: Path,
    *,
    clean_share: float = 0.4,
    seed: int = 0,
    jobs: int = 0,
    overwrite: bool = False,
) -> list[Failure]:
    def changed(utterance: Utterance, audio: Audio) -> Audio:
        random = seeded_by(utterance.name, seed)
        return audio if random.random() < clean_share else perturb(audio, random)

    return copy_corpus(corpus, folder, changed, jobs=jobs, overwrite=overwrite)


def copy_corpus(
    corpus: Corpus,
    folder: Path,
    change: Callable[[Utterance, Audio], Audio],
    *,
    jobs: int = 0,
    overwrite: bool = False,
) -> list[Failure]:
    """Write a copy of the corpus, with the same names, as `folder/audio` and the data directory `folder/data`."""
    numbers = {utterance.name: number for number, utterance in enumerate(corpus.utterances)}
    inputs = [*corpus.files, *(utterance.recording.source for utterance in corpus.utterances)]
    for part in "audio", "data":
        check_folder_replaceable(folder / part, overwrite=overwrite, inputs=inputs)
    with new_folder(folder / "audio", overwrite=overwrite) as draft:

        def copy(utterance: Utterance) -> Utterance:
            audio = change(utterance, read_audio(utterance))
            file = f"{numbers[utterance.name]:06}.wav"
            # Through memory, because libsndfile does not say that a disk is full.
            soundfile.write(content := io.BytesIO(), np.clip(audio.samples, -1, 1), audio.rate, format="WAV")
            (draft / file).write_bytes(content.getbuffer())
            return replace(
                utterance, recording=Recording(utterance.name, str(folder / "audio" / file)), start=0, end=None
            )

        copied = Corpus.of(map_utterances(copy, corpus, jobs=jobs, label="Copying"))
    write_data_directory(copied.utterances, folder / "data", overwrite=overwrite)
    return list(copied.failures)
