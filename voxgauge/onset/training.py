"""From transcribed speech to an onset model."""

from voxgauge.alignment import align_observation
from voxgauge.corpus.audio import read_audio
from voxgauge.corpus.records import Corpus, Failure, Utterance, apart
from voxgauge.errors import UsageError
from voxgauge.features.levels import RATE
from voxgauge.jobs.spread import map_utterances
from voxgauge.model import Model
from voxgauge.observation import observe_audio
from voxgauge.onset.fitting import fit_detector
from voxgauge.onset.labelling import Clip, cut_clips
from voxgauge.onset.model import OnsetModel

MAX_UTTERANCES = 10_000
_MIN_CLIPS = 20


def train_onsets(
    corpus: Corpus, aligner: Model, *, steps: int, seed: int = 0, jobs: int = 0
) -> tuple[OnsetModel, list[Failure]]:
    """Train a detector on the corpus, or an even sample of a large one."""

    def clips_of(utterance: Utterance) -> list[Clip]:
        audio = read_audio(utterance)
        words, seen = aligner.language.expected_words(utterance), observe_audio(audio, aligner, utterance.text)
        return cut_clips(align_observation(utterance, words, seen, aligner), audio.at(RATE))

    sample = corpus.at_most(MAX_UTTERANCES)
    labelled, failures = apart(map_utterances(clips_of, sample, jobs=jobs, label="Labelling"))
    clips = [clip for own in labelled for clip in own]
    if len(clips) < _MIN_CLIPS:
        advice = f"The first failure: {failures[0]}" if failures else "Give more speech, with less noise."
        raise UsageError("there are too few clean onsets to learn from.", advice)
    settings = {"utterances": len(labelled), "clips": len(clips), "steps": steps, "seed": seed}
    return OnsetModel(fit_detector(clips, steps=steps, seed=seed, jobs=jobs), settings=settings), failures
