"""Measure speech. These are the library's public names; each loads when it is first used."""

import importlib
import types
from typing import Any

__version__ = "0.1.0"

_MODULES = {
    "alignment": ["Alignment", "align_corpus"],
    "in_memory": ["align_samples", "score_samples"],
    "corpus.audio": ["Audio", "read_audio"],
    "copying": ["copy_corpus"],
    "corpus.datadir": ["write_data_directory"],
    "corpus.folder": ["is_audio_name"],
    "corpus.listing": ["read_labels"],
    "corpus.loader": ["load_corpus"],
    "corpus.preparation": ["split_by_speaker"],
    "corpus.records": ["Corpus", "Failure", "Interval", "Recording", "Utterance"],
    "cough.detector": ["load_cough_model"],
    "cough.finding": ["Coughs", "detect_coughs", "find_coughs"],
    "features.mcadams": ["mcadams_samples"],
    "measures.sets": ["Measures", "measure_corpus", "measure_samples"],
    "decoding": ["Transcription", "decode_corpus", "decode_samples"],
    "errors": ["InputError", "UsageError", "VoxgaugeError"],
    "infants.cries": ["Cries", "analyse_cries", "find_cries"],
    "infants.melody": ["learning_curve"],
    "features.stored_filterbank": ["load_filterbank"],
    "jobs.spread": ["running_on", "spread"],
    "metrics.bootstrap": ["with_interval"],
    "metrics.detection": ["equal_error_rate"],
    "model": ["Model", "load_language", "load_model", "save_model"],
    "onset.in_memory": ["find_onset"],
    "onset.marking": ["Onset", "mark_trials"],
    "onset.model": ["OnsetModel", "load_onset_model"],
    "onset.trial_tables": ["load_trials"],
    "pronunciation.adapting": ["adapt_model"],
    "pronunciation.fitting": ["train_scorer"],
    "pronunciation.head_fitting": ["train_heads"],
    "corpus.ratings": ["read_correct", "read_grades", "read_marks"],
    "pronunciation.records": ["PhoneScore", "Scores"],
    "pronunciation.scoring": ["score_corpus"],
    "prosody.in_memory": ["find_boundaries", "find_pitch"],
    "prosody.model": ["ProsodyModel", "load_prosody_model"],
    "recognition": ["Recognition", "find_phones", "recognize_phones"],
    "reports.outputs": ["Outputs", "write_table"],
    "screening.model": ["ScreeningModel", "screen_samples"],
    "screening.running": ["screen", "train_screening"],
    "screening.storage": ["load_screening_model", "load_wavrx", "save_screening_model"],
    "scripts": ["run_script"],
    "search.ngram": ["read_arpa"],
    "training.monophones": ["train_monophones"],
    "words.adapting": ["adapt_to_speaker"],
    "words.model": ["WordModel", "load_word_model", "save_word_model"],
    "words.recognition": ["RecognizedWord", "recognize_samples", "recognize_words"],
    "words.training": ["train_words"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'voxgauge' has no attribute '{name}'")
    found = getattr(importlib.import_module(f"voxgauge.{_HOMES[name]}"), name)
    if isinstance(found, types.FunctionType):
        from voxgauge.arguments import taking_names

        found = taking_names(found)
    return globals().setdefault(name, found)


def __dir__() -> list[str]:
    return __all__
