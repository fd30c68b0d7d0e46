"""What the values in a `model.json` may be.

A checksum guards the arrays, and each part of a model checks its own shapes. The description is text that anyone
can edit, and its numbers size the kernels' buffers, so it is checked before anything is built from it.
"""

from collections.abc import Callable, Mapping
from typing import Any

import h5py

Rule = Callable[[Any], bool] | Mapping[str, "Rule"] | list["Rule"]
"""A test of a value, rules for an object's keys, or one rule for a list's items. A key with `?` may be absent."""


def _number(low: float = -1e6, high: float = 1e6) -> Callable[[Any], bool]:
    return lambda value: type(value) in (int, float) and low <= value <= high


def _whole(low: int, high: int) -> Callable[[Any], bool]:
    return lambda value: type(value) is int and low <= value <= high


def _numbers(count: int) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and len(value) == count and all(map(_number(), value))


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and all(map(_is_text, value)) and len(set(value)) == len(value)


def _are_layers(value: Any) -> bool:
    return isinstance(value, list) and 0 < len(value) <= 1000 and all(map(_whole(0, 1000), value))


_SETTINGS: Rule = {}
_MFCC: dict[str, Rule] = {
    "sample_rate": _whole(2000, 192_000),
    "frame_shift": _number(0.001, 1),
    "frame_length": _number(0.001, 1),
    "bands": _whole(1, 1000),
    "cepstra": _whole(1, 1000),
    "min_frequency": _number(),
    "max_frequency": _number(),
    "floor_db": _number(1, 200),
    "mean_prior_frames": _number(0, 1e12),
    "variance_prior_frames": _number(0, 1e12),
    "prior_mean": [_number()],
    "prior_variance": [_number(0)],
    "warp?": _number(),
}
_FRONT_ENDS: dict[str, Rule] = {
    "mfcc": _MFCC,
    "learned": _MFCC | {"taps": [_number()], "frame_shift": _number(0.01, 0.01), "frame_length": _number(0.01, 1)},
    "imported": {"dimension": _whole(1, 1 << 20), "frame_shift": _number(1e-6), "max_frequency": _number()},
    "encoded": {"name": _is_text, "layers": _are_layers, "fingerprint": _is_text, "mfcc": _MFCC},
}


def _is_front_end(value: Any) -> bool:
    if not isinstance(value, dict) or value.get("kind") not in list(_FRONT_ENDS):
        return False
    _check(value, _FRONT_ENDS[value["kind"]], "front_end")
    mfcc = value.get("mfcc", value)
    priors = {len(mfcc.get(name, ())) for name in ("prior_mean", "prior_variance")}
    return priors in ({0}, {mfcc.get("cepstra")})


def _is_filterbank(value: Any) -> bool:
    return value is None or (_is_front_end(value) and value["kind"] in ("mfcc", "learned"))


def _none_or(rule: Rule, name: str) -> Callable[[Any], bool]:
    def holds(value: Any) -> bool:
        if value is not None:
            _check(value, rule, name)
        return True

    return holds


def _are_shares(value: Any) -> bool:
    return isinstance(value, list) and all(map(_number(1e-12, 1), value)) and abs(sum(value) - 1) < 1e-3


def _are_sets(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and all(map(_are_names, value.values()))


def _is_heard(value: Any) -> bool:
    if value != {"kind": "tensorgram"}:
        _check(value, _LAYERS, "front_end")
    return True


def _is_patch(value: Any) -> bool:
    """Its first band and rate, of the tensorgram's 23 and 8."""
    return _numbers(2)(value) and _whole(0, 22)(value[0]) and _whole(0, 7)(value[1])


_LAYERS: Rule = {
    "kind": ["layers"].__contains__,
    "name": _is_text,
    "layers": _are_layers,
    "fingerprint": _is_text,
    "width": _whole(1, 1 << 14),
}
_NETWORK: Rule = {
    "kind": _is_text,
    "front_end": _is_heard,
    "classes": _whole(2, 1000),
    "span": _whole(8, 1000),
    "patches": [_is_patch],
}
_CONTOUR_HMMS: Rule = {
    "labels": _are_names,
    "contours": {"energy_frames": _whole(1, 1000), "delta_reach": _whole(1, 1000)},
    "calibration": _numbers(2),
}
_KINDS: dict[str, Rule] = {
    "phones": {
        "language": lambda value: value is None or _is_text(value),
        "phones": _are_names,
        "bands": [{"front_end": _is_front_end, "settings": _SETTINGS, "grades?": _are_names}],
    },
    "onsets": {
        "thresholds": lambda value: value is None or _numbers(6)(value),
        "shift_ms": _number(),
        "settings": _SETTINGS,
    },
    "prosody": {
        "detector?": {"calibration": _numbers(2)},
        "phrases?": _CONTOUR_HMMS,
        "clauses?": _CONTOUR_HMMS,
        "modality?": {"labels": _are_names},
        "settings": _SETTINGS,
    },
    "words": {
        "words": _are_names,
        "asked": _is_text,
        "method": {
            "view": ["cepstra", "sounds", "voice"].__contains__,
            "votes": _whole(0, 1000),
            "hmm_weight": _number(0, 1),
        },
        "calibration": {"weights": _numbers(3), "threshold": _number(0, 1)},
        "accuracy": lambda value: value is None or _number(0, 1)(value),
        "front_end": _is_front_end,
        "filterbank": _is_filterbank,
    },
    "filterbank": {"front_end": _is_front_end},
    "screening": {
        "classes": lambda value: _are_names(value) and all(value),
        "shares": _are_shares,
        "finding": _is_text,
        "sets": _are_sets,
        "filterbank": _is_filterbank,
        "layers?": _none_or(_LAYERS, "layers"),
        "network?": _none_or(_NETWORK, "network"),
    },
}


def _check(value: Any, rule: Rule, name: str) -> None:
    if isinstance(rule, Mapping) and isinstance(value, dict):
        for written, inner in rule.items():
            if (key := written.rstrip("?")) in value:
                _check(value[key], inner, key)
            elif key == written:
                raise ValueError(f"model.json lacks {key}")
    elif isinstance(rule, list) and isinstance(value, list):
        for item in value:
            _check(item, rule[0], name)
    elif not (callable(rule) and rule(value)):
        raise ValueError(f"{name} in model.json cannot be {value!r:.60}")


def check_description(description: dict[str, Any], parameters: h5py.File) -> None:
    """Raise `ValueError` for a value that is missing, of the wrong type or out of range."""
    _check(description, _KINDS.get(description["kind"], {}), "the model")
    for weights in parameters.get("modality", {}).values():
        if weights.shape[1] != len(description["modality"]["labels"]):
            raise ValueError("its labels do not match its parameters")
