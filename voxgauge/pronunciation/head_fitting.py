"""Training a neural model: the heads for phone states and for scores, on the cached frames of an encoder."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from threadpoolctl import threadpool_limits

from voxgauge.acoustic.convolution import Convolutions
from voxgauge.acoustic.scoring_heads import DILATIONS, GAP, ScoringHeads
from voxgauge.arrays import logistic
from voxgauge.corpus.preparation import speakers_of
from voxgauge.corpus.ratings import GradeMarks, Mark, Place, check_ratings, correct_in
from voxgauge.corpus.records import Corpus, Failure, apart
from voxgauge.errors import UsageError
from voxgauge.features.encoded import Encoded
from voxgauge.features.encoder import Encoder
from voxgauge.jobs.local import map_pieces
from voxgauge.jobs.spread import map_utterances
from voxgauge.model import Model
from voxgauge.pronunciation.fitting import MAX_UTTERANCES
from voxgauge.pronunciation.made_up import Transcripts
from voxgauge.pronunciation.mapping import embedding_columns
from voxgauge.pronunciation.trials import ALTERED, Trial, TrialMaker
from voxgauge.training.checkpoint import Checkpoint
from voxgauge.training.descent import Lesson, descend
from voxgauge.training.encoder_cache import Cache, Source, fill_cache
from voxgauge.training.encoder_head import train_state_head
from voxgauge.training.folds import Split, folds_by_owner
from voxgauge.training.mixtures import Trained

log = logging.getLogger(__name__)

_WIDTH, _BATCH, _RATE = 64, 640, 3e-3
_EMBEDDING_SCALE, _GRADE_WEIGHT = 0.6, 0.5
_HELD_OUT_STEPS = 0.4
_MIN_PHONES, _PHONES_IN_A_WORD = 200, 8


class _Recipe(NamedTuple):
    rated: tuple[float, ...]
    """How often each kind of trial is drawn, in rated speech."""
    unrated: tuple[float, ...]
    members: int
    steps: float
    """For each step of the state head."""
    jitter: float
    decay: float
    miss_costs: tuple[float, float] = (1.0, 1.0)
    """The weight of a known error in correct speech, for a word alone and for longer speech."""


_SOUNDS = _Recipe(
    (1, 0.3, 0.4, 0.02), (0.5, 1, 1.5, 0.02), 4, steps=0.8, jitter=0.18, decay=0.3, miss_costs=(2.2, 3.5)
)
_RATERS = _Recipe((1, 0.3, 0.01, 0.02), (0.02, 0.02, 0.01, 0.01), 6, steps=0.4, jitter=0.35, decay=1.0)


@threadpool_limits.wrap(1)
def train_heads(
    corpus: Corpus,
    aligner: Model,
    cache: str | Path,
    *,
    encoder: str = "openai/whisper-small",
    layers: Sequence[int] = (),
    ratings: Mapping[Place, Mark] | None = None,
    top_rating: float = 2.0,
    grades: GradeMarks | None = None,
    alter: bool = True,
    steps: int = 2500,
    checkpoint: Path | None = None,
    jobs: int = 0,
) -> Trained:
    """Train a model of the aligner's language. An utterance with no rating counts as said correctly.

    The scoring heads learn from speakers as they sound to a state head that has not heard them. `alter` adds
    errors made up by changing transcripts. Of a very large corpus, an even sample is used.
    """
    ratings, grades = ratings or {}, grades or {}
    if ratings:
        check_ratings(ratings, top_rating, {utterance.name for utterance in corpus.utterances})
    corpus = corpus.at_most(MAX_UTTERANCES)
    speakers_of(corpus)
    stored = fill_cache(
        corpus, aligner, Encoder.of(encoder, layers), Path(cache), correct_in(ratings, top_rating), jobs
    )
    like, utterances = aligner.bands[0], [source.utterance for source in stored.sources]
    texts = Transcripts(like, aligner.language, utterances, ratings, top_rating)
    trials, failures = list[Trial](), list(stored.failures)
    for heard, unheard in _halves(stored):
        half = train_state_head(stored, heard, like, steps=max(int(_HELD_OUT_STEPS * steps), 1), jobs=jobs)
        maker = TrialMaker(stored, half, aligner.language, texts, grades, alter=alter)
        made, failed = apart(_trials(maker, unheard, jobs))
        trials += (trial for own in made for trial in own)
        failures += failed
    components = cast(Encoded, stored.archive.front_end).components.shape[1]
    heads = fit_heads(trials, tuple(grades), embedding_columns(components), steps=steps, jobs=jobs)
    del trials, made
    band = train_state_head(
        stored, stored.sources, like, steps=steps, checkpoint=Checkpoint(checkpoint), jobs=jobs
    )
    hours = sum(len(source.speech.states) for source in stored.sources) / 360_000
    settings = {"steps": steps, "utterances": len(utterances), "hours": round(hours, 3), "altered": alter}
    return Trained(Model(aligner.language, (replace(band, heads=heads, settings=settings),)), failures)


def _halves(cache: Cache) -> list[Split[Source]]:
    speakers = sorted({str(source.utterance.speaker) for source in cache.sources})
    if len(speakers) < 2:
        raise UsageError(
            "the heads cannot be trained on one speaker.", "Give two or more, or use 'voxgauge adapt'."
        )
    return folds_by_owner(cache.sources, [source.utterance.speaker for source in cache.sources], speakers, 2)[::-1]


def _trials(maker: TrialMaker, sources: list[Source], jobs: int) -> Iterator[list[Trial] | Failure]:
    known = {source.utterance: source for source in sources}
    return map_utterances(lambda u: maker(known[u]), Corpus(tuple(known)), jobs=jobs, label="Examples")


def fit_heads(
    trials: Sequence[Trial], grades: tuple[str, ...], embeddings: int, *, steps: int, jobs: int = 0
) -> ScoringHeads:
    """The last `embeddings` inputs keep their relative sizes, so that minor components stay minor."""
    lengths = np.array([len(trial.targets) for trial in trials])
    if lengths.sum() < _MIN_PHONES:
        raise UsageError("there is too little speech to fit a scorer.", "Give at least a minute of speech.")
    sample = np.concatenate([trial.inputs for trial in trials[:: 1 + len(trials) // 5000]], dtype=np.float32)
    means, scales = sample.mean(axis=0), 1 / np.maximum(sample.std(axis=0), 0.3)
    scales[-embeddings:] = _EMBEDDING_SCALE
    noise = np.random.default_rng(0).standard_normal(1 << 21, np.float32)
    is_rated = any(trial.is_rated for trial in trials)

    def fit(task: tuple[_Recipe, int]) -> Convolutions:
        recipe, seed = task
        outputs, random = 1 + len(grades) * (recipe is _RATERS), np.random.default_rng(seed)
        shares = np.cumsum([(recipe.rated if t.is_rated else recipe.unrated)[t.kind] for t in trials])

        def lesson() -> Lesson:
            rows, done = np.zeros((_BATCH, len(means)), np.float32), GAP
            targets = np.full((_BATCH, outputs), np.nan, np.float32)
            weights = np.tile(np.array([1, *[_GRADE_WEIGHT] * (outputs - 1)], np.float32), (_BATCH, 1))
            while (room := _BATCH - GAP - done) > 0:
                trial = trials[np.searchsorted(shares, random.random() * shares[-1])]
                own = rows[done : done + min(len(trial.inputs), room)]
                own[:] = (trial.inputs[:room] - means) * scales
                own += recipe.jitter * noise[random.integers(len(noise) - own.size) :][: own.size].reshape(
                    own.shape
                )
                targets[done : done + len(own)] = trial.targets[:room, :outputs]
                if trial.kind == ALTERED and not trial.is_rated:
                    errors = done + np.flatnonzero(trial.targets[:room, 0] == 0)
                    weights[errors, 0] = recipe.miss_costs[len(trial.targets) > _PHONES_IN_A_WORD]
                done += len(own) + GAP
            return Lesson(rows, lambda logits: np.nan_to_num(logistic(logits) - targets) * weights)

        return descend(
            Convolutions.untrained(len(means), _WIDTH, DILATIONS, outputs, seed),
            iter(lambda: [lesson()], None),
            steps=max(int(recipe.steps * steps), 1),
            rate=_RATE,
            decay=recipe.decay,
            orthogonal=True,
            jobs=1,
            label=None,
        )

    log.info("Fitting the scoring heads to %d phones.", lengths.sum())
    tasks = [(recipe, seed) for recipe in (_SOUNDS, _RATERS)[: 1 + is_rated] for seed in range(recipe.members)]
    members = tuple(map_pieces(fit, tasks, jobs=jobs))
    return ScoringHeads(means, scales, members[: _SOUNDS.members], members[_SOUNDS.members :], grades * is_rated)
