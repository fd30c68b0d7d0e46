"""Word recognition under an n-gram: best words, N-best lists and lattices."""

import functools
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from voxgauge.corpus.audio import Audio, read_audio
from voxgauge.corpus.folder import list_some
from voxgauge.corpus.language import ExpectedWord, Language
from voxgauge.corpus.records import Corpus, Failure, Interval, Utterance
from voxgauge.errors import InputError, UsageError
from voxgauge.features.archive import FeatureArchive
from voxgauge.features.contours import Prosody, measure_prosody
from voxgauge.jobs.spread import map_utterances
from voxgauge.model import Model, load_model
from voxgauge.observation import observe, observe_audio
from voxgauge.prosody.candidates import Candidates
from voxgauge.prosody.rescoring import boundary_bonuses
from voxgauge.results import IN_MEMORY, Cell, frame_times
from voxgauge.search.ngram import Ngrams
from voxgauge.search.word_lattice import WordLattice
from voxgauge.search.word_search import WordSearch

log = logging.getLogger(__name__)

View = Literal["words", "nbest", "lattice"]

COLUMNS: dict[View, tuple[str, ...]] = {
    "words": ("utt", "word_index", "word", "start", "end", "confidence"),
    "nbest": ("utt", "rank", "text", "score"),
    "lattice": ("utt", "word", "start", "end", "next_start", "acoustic", "posterior"),
}
MAX_WORDS = 50_000
_BEAMS = (16.0, 32.0, 200.0)
_LATTICE_BEAM = 8.0


@dataclass(frozen=True)
class Weights:
    """In natural logs, beside a language model weight of 1."""

    acoustic_scale: float = 0.15
    word_penalty: float = 1.0
    prosody: float = 2.0


@dataclass(frozen=True)
class Transcription:
    utterance: Utterance
    seconds: float
    words: tuple[Interval, ...]
    table: tuple[tuple[Cell, ...], ...]

    @property
    def text(self) -> str:
        return " ".join(word.label for word in self.words)

    def rows(self) -> list[tuple[Cell, ...]]:
        return [(self.utterance.name, *row) for row in self.table]

    def tiers(self) -> dict[str, list[Interval]]:
        return {"words": list(self.words)}


def _vocabulary(ngrams: Ngrams, language: Language) -> list[ExpectedWord]:
    if len(labels := ngrams.vocabulary) > MAX_WORDS:
        raise UsageError(f"the language model has over {MAX_WORDS:,} words.", "Limit its vocabulary.")
    words, unspeakable = [], []
    for label in labels:
        try:
            words.append(language.look_up(label))
        except InputError:
            unspeakable.append(label)
    if len(unspeakable) >= len(words):
        advice = "Use a --model of its language, or add them with --lexicon."
        raise UsageError(
            f"most words of the language model have no pronunciation: {list_some(unspeakable)}.", advice
        )
    if unspeakable:
        log.warning("These words have no pronunciation, so they cannot be recognised: %s", list_some(unspeakable))
    if guessed := [word.label for word in words if word.guessed]:
        log.warning("The pronunciations of these words are guessed: %s", list_some(guessed))
    return words


def _decoder(
    model: Model,
    ngrams: Ngrams,
    view: View,
    nbest: int,
    weights: Weights | None,
    boundaries: Callable[[Prosody], Candidates] | None = None,
    features: FeatureArchive | None = None,
) -> Callable[..., Transcription]:
    chosen, words = weights or Weights(), _vocabulary(ngrams, model.language)
    searches = {
        band: WordSearch(
            words, band.emissions.topology, ngrams, penalty=chosen.word_penalty, scale=chosen.acoustic_scale
        )
        for band in model.bands
    }

    def decode(utterance: Utterance, audio: Audio | None = None) -> Transcription:
        audio = audio or (read_audio(utterance) if boundaries else None)
        band, frames, seconds = (
            observe_audio(audio, model) if audio and not features else observe(utterance, model, features)
        )
        search, shift, bonuses = searches[band], band.emissions.front_end.frame_shift, None
        log_likelihoods = band.emissions.log_likelihoods(frames, search.states)
        tries = (search(log_likelihoods, beam=beam, lattice_beam=_LATTICE_BEAM) for beam in _BEAMS)
        if (arcs := next(filter(None, tries), None)) is None:
            raise InputError("the recording is too short to hold a word.", "Record it again.")
        if boundaries and audio:
            bonuses = (
                chosen.prosody
                * (arcs.words > 0)
                * boundary_bonuses(
                    boundaries(measure_prosody(audio)), arcs.starts * shift, arcs.spoken_ends * shift
                )
            )
        lattice = WordLattice(arcs, search.labels, ngrams, penalty=chosen.word_penalty, bonuses=bonuses)
        starts, ends, nexts = (frame_times(x.tolist(), shift, utterance, seconds) for x in arcs[1:4])
        spoken = list(map(Interval, starts, ends, (search.labels[word] for word in arcs.words.tolist())))
        hypotheses = lattice.best(nbest)
        table: list[tuple[Cell, ...]]
        if view == "nbest":
            table = [
                (rank, " ".join(spoken[arc].label for arc in path), round(score, 3))
                for rank, (score, path) in enumerate(hypotheses)
            ]
        elif view == "lattice":
            figures = np.round([arcs.acoustics, lattice.posteriors()], 4).T.tolist()
            table = [
                (label, start, end, after, *rest)
                for (start, end, label), after, rest in zip(spoken, nexts, figures)
            ]
        else:
            posteriors, table = lattice.posteriors(), []
            for index, arc in enumerate(hypotheses[0].arcs):
                middle = (arcs.starts[arc] + arcs.spoken_ends[arc]) // 2
                same = (arcs.words == arcs.words[arc]) & (arcs.starts <= middle) & (middle < arcs.spoken_ends)
                table.append((index, spoken[arc].label, *spoken[arc][:2], round(float(posteriors[same].sum()), 3)))
        best = tuple(spoken[arc] for arc in hypotheses[0].arcs)
        # A recording in which nothing was heard keeps a row, so that it does not vanish from the table.
        return Transcription(utterance, seconds, best, tuple(table or [(None,) * (len(COLUMNS[view]) - 1)]))

    return decode


def decode_corpus(
    corpus: Corpus,
    model: Model,
    ngrams: Ngrams,
    *,
    view: View = "words",
    nbest: int = 1,
    weights: Weights | None = None,
    boundaries: Callable[[Prosody], Candidates] | None = None,
    features: FeatureArchive | None = None,
    jobs: int = 0,
) -> Iterator[Transcription | Failure]:
    """Yield a transcription or a failure for every input. With `boundaries`, the lattices are rescored by them."""
    decode = _decoder(model, ngrams, view, nbest, weights, boundaries, features)
    return map_utterances(decode, corpus, jobs=jobs, label="Decoding")


@dataclass(frozen=True, eq=False)
class _Same:
    """A cache's key for an object that has no hash."""

    ngrams: Ngrams

    def __hash__(self) -> int:
        return id(self.ngrams)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.ngrams is self.ngrams


@functools.lru_cache(maxsize=1)
def _kept_decoder(
    model: Model | None, same: _Same, view: View, nbest: int, weights: Weights | None
) -> Callable[..., Transcription]:
    return _decoder(model or load_model(), same.ngrams, view, nbest, weights)


def decode_samples(
    samples: np.ndarray,
    rate: int,
    ngrams: Ngrams,
    *,
    model: Model | None = None,
    view: View = "words",
    nbest: int = 1,
    weights: Weights | None = None,
) -> Transcription:
    """Decode samples shaped (samples,) or (samples, channels), by default with the bundled English model."""
    return _kept_decoder(model, _Same(ngrams), view, nbest, weights)(IN_MEMORY, Audio.from_array(samples, rate))
