"""Adapting a model to a speaker or a task, without learning their errors as correct."""

import functools
import logging
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import cast, get_args

from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.acoustic.neural import NeuralEmissions
from voxgauge.corpus.audio import read_audio
from voxgauge.corpus.folder import list_some
from voxgauge.corpus.ratings import Place
from voxgauge.corpus.records import Corpus, Utterance, apart
from voxgauge.errors import InputError, UsageError
from voxgauge.jobs.spread import map_utterances
from voxgauge.model import Band, Model, mixtures_of
from voxgauge.observation import observe_audio
from voxgauge.pronunciation.attempts import Choice
from voxgauge.pronunciation.doubts import MISMATCH, NO_SPEECH
from voxgauge.pronunciation.scoring import Scorer
from voxgauge.training.adaptation import MAX_UTTERANCES, Heard, Method, adapt_emissions
from voxgauge.training.marked import align_marked
from voxgauge.training.mixtures import Trained

log = logging.getLogger(__name__)

_HABIT_SHARE = 0.4


def adapt_model(
    corpus: Corpus,
    model: Model,
    *,
    method: str = "mllr",
    correct: Mapping[Place, bool] | None = None,
    starts: Mapping[Place, float] | None = None,
    attempt: Choice | None = None,
    trust_transcripts: bool = False,
    jobs: int = 0,
) -> Trained:
    """Learn from the phones that are `correct`. For those that it does not list, the model's verdict counts.

    With `trust_transcripts`, they count as correct instead. Of a very large corpus, an even sample is used.
    An item that was said twice is learned from only if `starts` or `attempt` says which go is the speaker's.
    """
    if method not in get_args(Method):
        raise UsageError(f"'{method}' is not a method.", f"Choose from: {', '.join(get_args(Method))}.")
    kinds = GaussianMixtures if method in ("fmllr", "vtln") else GaussianMixtures | NeuralEmissions
    if not any(isinstance(band.emissions, kinds) for band in model.bands):
        mixtures_of(model.bands[0])  # refuses it
    if correct is not None and not {name for name, _, _ in correct} & {u.name for u in corpus.utterances}:
        raise UsageError("the table names no utterance of this input.", "Give the INPUT that pv-score was given.")
    corpus, usable = corpus.at_most(MAX_UTTERANCES), correct or {}
    began = dict(starts or {})
    if not trust_transcripts:
        corpus, usable = _judged(corpus, Scorer(model, attempt), usable, began, jobs)

    def hear(utterance: Utterance) -> tuple[int, Heard]:
        band, frames, _ = observe_audio(read_audio(utterance), model, utterance.text)
        marked = align_marked(utterance, model.language, band.emissions, frames, usable, began)
        return model.bands.index(band), Heard(frames, marked.states, functools.partial(read_audio, utterance))

    aligned, failures = apart(map_utterances(hear, corpus, jobs=jobs, label="Aligning"))
    speech = defaultdict(list)
    for index, heard in aligned:
        if (heard.states >= model.bands[index].emissions.topology.states_per_phone).any():
            speech[model.bands[index]].append(heard)
    if not speech:
        advice = (
            f"The first failure: {failures[0]}"
            if failures
            else "Check the transcripts. If items are said twice, pass --attempt."
        )
        raise UsageError("there is no correct speech to adapt to.", advice)

    def adapted(band: Band) -> Band:
        frames = sum(int((h.states >= band.emissions.topology.states_per_phone).sum()) for h in speech[band])
        step = {"method": method, "seconds": round(frames * band.emissions.front_end.frame_shift, 1)}
        log.info("Adapting to %s s of speech.", step["seconds"])
        settings = band.settings | {"adapted": [*band.settings.get("adapted", []), step]}
        return replace(
            band, emissions=adapt_emissions(band, speech[band], cast(Method, method), jobs=jobs), settings=settings
        )

    return Trained(replace(model, bands=tuple(adapted(b) if b in speech else b for b in model.bands)), failures)


def _judged(
    corpus: Corpus, scorer: Scorer, given: Mapping[Place, bool], starts: dict[Place, float], jobs: int
) -> tuple[Corpus, dict[Place, bool]]:
    """A phone that a speaker often gets wrong is left out wholly: the tries that passed may be missed errors.

    `starts` gains the times of the words that it lacks.
    """
    chosen = {place[:2] for place, right in given.items() if right and place in starts}

    def judge(utterance: Utterance) -> tuple[Utterance, dict[Place, tuple[str, bool | None]], dict[Place, float]]:
        scores = scorer(utterance)
        places = {(utterance.name, p.word_index, p.phone_index): p for p in scores.phones}
        if {MISMATCH, NO_SPEECH} & {*scores.doubts} and not any(given.get(place) for place in places):
            raise InputError("too little of it matches the transcript to learn from.", "Check the transcript.")
        verdicts = {
            place: (p.phone, given.get(place, p.verdict == "correct") if p.counts or place[:2] in chosen else None)
            for place, p in places.items()
        }
        return utterance, verdicts, {place: p.start for place, p in places.items() if p.phone_index == 0}

    scored, failures = apart(map_utterances(judge, corpus, jobs=jobs, label="Scoring"))
    judged = [(utterance, verdicts) for utterance, verdicts, _ in scored]
    starts |= {place: time for *_, times in scored for place, time in times.items() if place not in starts}
    tries = Counter((u.speaker, phone, right) for u, verdicts in judged for phone, right in verdicts.values())
    habits = {
        (who, phone)
        for (who, phone, right), n in tries.items()
        if right is False and n >= _HABIT_SHARE * (n + tries[who, phone, True])
    }
    if habits and len({u.speaker for u, _ in judged}) == 1:
        log.info("Often wrong, so not learned from: %s", list_some(sorted(phone for _, phone in habits)))
    usable = {
        place: right is True and (utterance.speaker, phone) not in habits
        for utterance, verdicts in judged
        for place, (phone, right) in verdicts.items()
    }
    return Corpus(tuple(utterance for utterance, _ in judged), tuple(failures)), usable
