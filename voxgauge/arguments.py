"""Lets each public call take a name or a path for a model or a corpus, as the commands do.

An argument's annotation says what it needs. Anything else in its place is a `UsageError` that says what to give.
"""

import functools
import importlib
import inspect
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from voxgauge.errors import UsageError


class _Kind(NamedTuple):
    module: str
    loader: str
    paths: str
    """What the loader takes, in words."""
    is_input: bool = False
    """Recordings, which may be several paths and are looked for again on each call."""


_MODEL, _INPUT = "a model's name or folder", "the path of audio files, their folder or a table of them"
# By the names of the classes in an annotation, so that none of them need be imported.
_KINDS = {
    ("Corpus",): _Kind("corpus.loader", "load_corpus", _INPUT, is_input=True),
    ("Trials",): _Kind("onset.trial_tables", "load_trials", _INPUT, is_input=True),
    ("Model",): _Kind("model", "load_model", _MODEL),
    ("WordModel",): _Kind("words.model", "load_word_model", "a model's folder"),
    ("WordModel", "Model"): _Kind("words.recognition", "load_recogniser", _MODEL),
    ("OnsetModel",): _Kind("onset.model", "load_onset_model", _MODEL),
    ("ProsodyModel",): _Kind("prosody.model", "load_prosody_model", _MODEL),
    ("Convolutions",): _Kind("cough.detector", "load_cough_model", _MODEL),
    ("ScreeningModel",): _Kind("screening.storage", "load_screening_model", "a model's folder"),
    ("WavRxSet",): _Kind("screening.storage", "load_wavrx", "a screening model's folder"),
    ("Mfcc",): _Kind("features.stored_filterbank", "load_filterbank", "a filterbank's folder"),
    ("FeatureArchive",): _Kind("features.archive", "FeatureArchive", "the folder of stored features"),
    ("Language",): _Kind("model", "load_language", f"a lexicon's path, {_MODEL}"),
    ("Ngrams",): _Kind("search.ngram", "read_arpa", "an ARPA file's path"),
}
_NEED_NO_WORDS = "analyse_cries decode_corpus detect_coughs measure_corpus recognize_phones recognize_words"
"""As their commands do, these take whole recordings, whatever TextGrids lie beside them."""


def _load(kind: _Kind, source: Any, **options: Any) -> Any:
    return getattr(importlib.import_module(f"voxgauge.{kind.module}"), kind.loader)(source, **options)


@functools.lru_cache(maxsize=4)
def _kept(kind: _Kind, source: str | Path, version: tuple[object, ...]) -> Any:
    return _load(kind, source)


def _stored(kind: _Kind, source: str | Path) -> Any:
    """A loop over samples loads its model once, and again if it is trained anew."""
    file = os.path.join(source, "model.json") if os.path.isdir(source) else source
    if os.path.isfile(file):
        status = os.stat(file)
        return _kept(kind, source, (os.path.abspath(file), status.st_ino, status.st_mtime_ns, status.st_size))
    return _load(kind, source) if os.path.isdir(source) else _kept(kind, source, ())


def _as_needed(value: Any, classes: tuple[str, ...], call: str, argument: str) -> Any:
    kind = _KINDS[classes]
    if any(base.__name__ in classes for base in type(value).__mro__):
        return value
    paths = value if kind.is_input and isinstance(value, list | tuple) else [value]
    if not (paths and all(isinstance(path, str | Path) for path in paths)):
        loaders = [own.loader for key, own in _KINDS.items() if len(key) == 1 and key[0] in classes]
        advice = f"Give {kind.paths}" + (
            f", or what {' or '.join(loaders)} returns." if kind.loader.islower() else "."
        )
        if kind.is_input and type(value).__name__ != "Corpus":
            advice += " Samples go to the calls named find_... and ..._samples."
        raise UsageError(f"{call} cannot take a value of type {type(value).__name__} as '{argument}'.", advice)
    if not kind.is_input:
        return _stored(kind, value)
    return _load(kind, value, **({"transcripts": False} if call in _NEED_NO_WORDS.split() else {}))


def taking_names(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return the function with its models and corpora loaded for it, or as it is if it takes none."""
    signature, needs = inspect.signature(function), {}
    for name, parameter in signature.parameters.items():
        words = re.findall(r"(\w+)(?![\w.])", inspect.formatannotation(parameter.annotation))
        classes = tuple(word for word in words if word not in ("None", "Sequence"))
        if classes in _KINDS:
            needs[name] = classes, "None" in words, words[0] == "Sequence"

    @functools.wraps(function)
    def loading(*arguments: Any, **options: Any) -> Any:
        try:
            bound = signature.bind(*arguments, **options)
        except TypeError:
            return function(*arguments, **options)  # Python's own message names the function
        for name, (classes, is_optional, is_many) in needs.items():
            if name in bound.arguments and not (bound.arguments[name] is None and is_optional):
                value = bound.arguments[name]
                values = value if is_many and isinstance(value, list | tuple) else [value]
                loaded = [_as_needed(each, classes, function.__name__, name) for each in values]
                bound.arguments[name] = loaded if is_many else loaded[0]
        return function(*bound.args, **bound.kwargs)

    loading.__module__ = "voxgauge"  # where pickle, and so a pool of processes, will find it
    return loading if needs else function
