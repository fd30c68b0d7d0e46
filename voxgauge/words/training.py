"""Training a model of words, or adding to one."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from voxgauge.acoustic.neural import NeuralEmissions
from voxgauge.corpus.folder import list_some
from voxgauge.corpus.listing import label_key
from voxgauge.corpus.records import Corpus, Failure
from voxgauge.errors import InputError, UsageError
from voxgauge.features.mfcc import Mfcc
from voxgauge.jobs.spread import nothing_to_train_on
from voxgauge.model import load_model
from voxgauge.model_folder import kind_of
from voxgauge.words.chains import train_chains
from voxgauge.words.confidence import FOR_EXAMPLES, calibrate
from voxgauge.words.examples import MAX_EXAMPLES, Example, hear_examples
from voxgauge.words.frames import CEPSTRA, Listener
from voxgauge.words.matching import CANDIDATES
from voxgauge.words.model import WordModel, load_word_model
from voxgauge.words.validation import Answer, best_of, cross_validate

log = logging.getLogger(__name__)

MAX_WORDS = 2000
_SUSPECT_LEAD = 0.4
"""An example is suspect if another word leads by this share of a right word's usual lead."""


class TrainedWords(NamedTuple):
    model: WordModel
    failures: list[Failure]
    suspects: dict[str, str]
    """The examples that look mislabelled, each with the word that it sounds like."""


def bundled_listener(filterbank: Mfcc | None = None) -> Listener:
    return Listener(cast(NeuralEmissions, load_model().bands[0].emissions), filterbank)


def train_words(
    corpus: Corpus,
    *,
    method: str | None = None,
    add_to: WordModel | None = None,
    filterbank: Mfcc | None = None,
    jobs: int = 0,
) -> TrainedWords:
    """`method` is auto, dtw or hmm. With `add_to`, its examples are kept, and their audio is not needed."""
    if (method := method or (add_to.asked if add_to else "auto")) not in CANDIDATES:
        raise UsageError(f"'{method}' is not a method.", f"Choose from: {', '.join(CANDIDATES)}.")
    if add_to and filterbank not in (None, add_to.listener.filterbank):
        raise UsageError("the model's examples were heard through other filters.", "Leave --filterbank out.")
    listener = add_to.listener if add_to else bundled_listener(filterbank)
    examples, failures = hear_examples(corpus, listener, jobs)
    old = zip(add_to.frames, add_to.labels) if add_to else ()
    known = {hash(x.tobytes()): add_to.words[label] for x, label in old if add_to}
    fresh, again = list[Example](), list[str]()
    for example in examples:
        if (key := hash(example.frames.tobytes())) not in known:
            known[key] = example.word
            fresh.append(example)
        elif label_key(known[key]) == label_key(example.word):
            again.append(example.utterance.name)
        else:
            error = InputError(
                f"the same recording is already an example of '{known[key]}'.", "Remove one of them."
            )
            failures.append(Failure.of(example.utterance, error))
    if again:
        log.warning("These are copies of other examples, and count once: %s", list_some(again))
    if not fresh and not (add_to and again):
        raise nothing_to_train_on(failures)
    model, suspects = model_of(fresh, listener, method, add_to, jobs)
    counts = Counter(model.labels.tolist())
    checked = "" if model.accuracy is None else f", right on {model.accuracy:.1%} in cross-validation"
    log.info("%d words, %d examples: %s%s.", len(counts), len(model.labels), model.method.title, checked)
    if few := [word for label, word in enumerate(model.words) if counts[label] < 3]:
        log.warning("These words have fewer than three examples, so their confidence is rough: %s", list_some(few))
    for name, word in suspects.items():
        log.warning("%s may be mislabelled: it sounds like '%s'. Listen to it.", name, word)
    return TrainedWords(model, failures, suspects)


def check_nothing_is_lost(folder: Path, model: WordModel) -> None:
    """A model may hold the only trace of its examples. So a word, or most of them, may not be dropped unasked."""
    if kind_of(folder) != "words":
        return
    old, words = load_word_model(folder), set(map(label_key, model.words))
    kept = {hash(x[:, 2 * CEPSTRA :].tobytes()) for x in model.frames}
    dropped = sum(hash(x[:, 2 * CEPSTRA :].tobytes()) not in kept for x in old.frames)
    advice = "Pass --add to keep them, or --overwrite to start again."
    if lost := [word for word in old.words if label_key(word) not in words]:
        raise UsageError(f"{folder} knows words that would be lost: {list_some(lost)}.", advice)
    if 2 * dropped > len(old.frames):
        raise UsageError(f"{folder} holds {dropped} examples that would be lost.", advice)


def model_of(
    examples: Sequence[Example], listener: Listener, asked: str, old: WordModel | None = None, jobs: int = 0
) -> tuple[WordModel, dict[str, str]]:
    """Return the model, and those of `examples` that look mislabelled."""
    said = (
        [*(old.words[label] for label in old.labels), *(x.word for x in examples)]
        if old
        else [x.word for x in examples]
    )
    spellings = {label_key(word): word for word in reversed(said)}
    numbers = {key: number for number, key in enumerate(sorted(spellings))}
    if len(numbers) > MAX_WORDS or len(said) > MAX_EXAMPLES:
        advice = "For sentences or a large vocabulary, see 'voxgauge decode'."
        raise UsageError(f"a model holds at most {MAX_WORDS:,} words and {MAX_EXAMPLES:,} examples.", advice)
    words, labels = (
        tuple(map(spellings.__getitem__, numbers)),
        np.array([numbers[label_key(x)] for x in said], np.int32),
    )
    frames = (*(old.frames if old else ()), *(example.frames for example in examples))
    voices = np.array([*(old.voices if old else ()), *(example.voice for example in examples)], np.int32)
    results = cross_validate(frames, labels, voices, CANDIDATES[asked], jobs)
    answers = results[method := best_of(results)]
    calibration = calibrate([answer.trial for answer in answers], FOR_EXAMPLES)
    chains = train_chains(frames, labels, len(words)) if method.hmm_weight else None
    accuracy = round(float(np.mean([answer.trial.is_right for answer in answers])), 4) if answers else None
    first = len(said) - len(examples)
    suspects = {
        examples[x.example - first].utterance.name: words[x.word] for x in _suspects(answers) if x.example >= first
    }
    return WordModel(
        listener, words, frames, labels, voices, asked, method, calibration, chains, accuracy
    ), suspects


def _suspects(answers: Sequence[Answer]) -> list[Answer]:
    leads = [answer.lead for answer in answers if answer.trial.is_right]
    return [x for x in answers if leads and not x.has_company and x.lead < -_SUSPECT_LEAD * np.median(leads)]
