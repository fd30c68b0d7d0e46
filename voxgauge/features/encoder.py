"""Pretrained speech encoders: finding their files, and running their first layers.

A row lasts 20 ms, and row r is centred on (r + 0.5) * 20 ms. Weights are safetensors, so they run no code.
"""

import functools
import json
import logging
import math
import threading
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from voxgauge.arrays import Floats
from voxgauge.errors import UsageError
from voxgauge.features.framing import blocks_of
from voxgauge.features.spectra import triangular_weights
from voxgauge.jobs.local import SPARE_JOBS, map_pieces

log = logging.getLogger(__name__)

RATE, HOP = 16000, 320
DEFAULT_ENCODER, FOLDER_VARIABLE = "openai/whisper-small", "VOXGAUGE_ENCODER"
KINDS = ("whisper", "wav2vec2", "hubert")
_FILES = ("config.json", "model.safetensors")
_MAX_ROWS, _CONTEXT_ROWS = 750, 50
"""Attention costs the square of its length, so longer audio goes in chunks that overlap by the context."""
_LEVEL = 0.15
_WINDOW = 400
_opening = threading.Lock()


class _Opened(NamedTuple):
    session: Any
    config: dict[str, Any]
    fingerprint: str
    weights: list[Any]
    """The session reads these in place, so they must live as long as it does."""


@dataclass(frozen=True)
class Encoder:
    name: str
    """On the Hugging Face hub. It is empty for one that came from a folder, because a model holds no paths."""
    layers: tuple[int, ...]
    fingerprint: str = ""
    folder: str | None = field(default=None, compare=False)

    @classmethod
    def of(
        cls, source: str, layers: Sequence[int] = (), depths: Sequence[float] = (0.42, 0.58, 0.83)
    ) -> "Encoder":
        """`source` is a folder or a hub name. With no `layers`, those at these shares of the stack are read."""
        found = cls("", (), folder=source) if Path(source).is_dir() else cls(source, ())
        depth = _config(found._files()[0])["depth"]
        layers = tuple(sorted({*layers} or {round(depth * share) for share in depths}))
        if not 0 <= layers[0] <= layers[-1] <= depth:
            raise UsageError(f"{source} has no such layer.", f"Choose from 0 to {depth}.")
        found = replace(found, layers=layers)
        return replace(found, fingerprint=found.open().fingerprint)

    def open(self) -> _Opened:
        """Load the weights, once in each process. They are downloaded if they are not on this computer."""
        with _opening:
            opened = _open(self.name, self.folder, self.layers)
        if self.fingerprint not in ("", opened.fingerprint):
            cause = f"{self.folder or self.name} is not the encoder that this model was trained on."
            raise UsageError(cause, f"Give --encoder a folder that holds {self.name or 'that one'}.")
        return opened

    def rows(self, samples: Floats) -> Iterator[Floats]:
        """Yield (rows, layers * width) in chunks, for samples at 16 kHz. Their gain does not matter."""
        opened, count = self.open(), -(-len(samples) // HOP)
        whole = blocks_of(samples, HOP)
        levels = np.concatenate([part.std(axis=1) for part in np.array_split(whole, 1 + count // 10_000)])
        gain = np.float32(_LEVEL / max(np.quantile(levels, 0.97), 0.02 * levels.max(), 1e-9))
        chunks = 1 if count <= _MAX_ROWS else math.ceil(count / (_MAX_ROWS - 2 * _CONTEXT_ROWS))
        edges = np.linspace(0, count, chunks + 1).astype(int).tolist()

        def encode(span: tuple[int, int]) -> Floats:
            first, last = max(span[0] - _CONTEXT_ROWS, 0), min(span[1] + _CONTEXT_ROWS, count)
            own, margin = samples[first * HOP : last * HOP], (_WINDOW - HOP) // 2
            padded = np.pad((own - own.mean()) * gain, (margin, margin + (last - first) * HOP - len(own)))
            rows = opened.session.run(None, {"input": encoder_input(padded, opened.config)})[0][0]
            return rows[span[0] - first : span[1] - first]

        return map_pieces(encode, list(zip(edges, edges[1:])), jobs=SPARE_JOBS.get())

    def _files(self) -> list[Path]:
        if missing := [x for x in ("onnx", "onnxruntime", "huggingface_hub", "safetensors") if not find_spec(x)]:
            advice = 'Install voxgauge again as you did before, with [neural] after it: pip install ".[neural]"'
            raise UsageError(f"this model needs the neural extra ({missing[0]} is not installed).", advice)
        if self.folder is None:
            return _from_hub(self.name)
        paths = [Path(self.folder, name) for name in _FILES]
        if not all(path.is_file() for path in paths):
            advice = f"It must hold {' and '.join(_FILES)}. Pickled weights (.bin) are never loaded."
            raise UsageError(f"{self.folder} does not hold an encoder.", advice)
        return paths


def _from_hub(name: str) -> list[Path]:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if not name:
        raise UsageError("this model was trained on an encoder from a folder.", "Give that folder with --encoder.")
    try:
        cached = [try_to_load_from_cache(name, file) for file in _FILES]
        if all(isinstance(path, str) for path in cached):
            return [Path(str(path)) for path in cached]
        _config(config := Path(hf_hub_download(name, _FILES[0])))
        log.info("Downloading the encoder %s, once. No audio is sent.", name)
        return [config, Path(hf_hub_download(name, _FILES[1]))]
    except UsageError:
        raise
    except Exception as error:  # the hub's client passes on those of its HTTP library
        advice = (
            f"Check the name and the connection. Or, on a computer that is online, run\n"
            f"    hf download {name} {' '.join(_FILES)} --local-dir encoder\n"
            f"  copy that folder here, and add --encoder encoder"
        )
        cause = f"the encoder {name} is not on this computer, and cannot be downloaded ({type(error).__name__})."
        raise UsageError(cause, advice) from None


def _config(path: Path) -> dict[str, Any]:
    try:
        config = dict(json.loads(path.read_bytes()))
        if (kind := config["model_type"]) not in KINDS:
            raise UsageError(f"the encoder is of the kind {kind}.", f"Give one of these: {', '.join(KINDS)}.")
        if kind != "whisper" and math.prod(config["conv_stride"]) != HOP:
            raise UsageError("the encoder's frames are not 20 ms apart.", "Give another encoder.")
        depth, width = ("encoder_layers", "d_model") if kind == "whisper" else ("num_hidden_layers", "hidden_size")
        return config | {"depth": config[depth], "width": config[width]}
    except (ValueError, KeyError, TypeError) as error:
        raise UsageError(f"{path} is damaged ({error}).", "Download the encoder again.") from None


@functools.lru_cache(maxsize=2)
def _open(name: str, folder: str | None, layers: tuple[int, ...]) -> _Opened:
    config_path, weights_path = Encoder(name, layers, folder=folder)._files()
    import onnxruntime
    from safetensors import SafetensorError, safe_open

    from voxgauge.features.encoder_graph import Builder

    onnxruntime.disable_telemetry_events()
    config, fingerprint = _config(config_path), 0
    on_gpu = "CUDAExecutionProvider" in onnxruntime.get_available_providers()

    def weight(key: str) -> Floats | None:
        nonlocal fingerprint
        if key not in keys:
            return None
        with safe_open(weights_path, "np") as file:  # each time, so that the mapped pages are given back
            array = file.get_tensor(keys[key]).astype(np.float32, copy=False)
        fingerprint = zlib.crc32(array.ravel()[:: 1 + array.size // 1000].tobytes(), fingerprint)
        return array

    try:
        with safe_open(weights_path, "np") as file:
            names = file.keys()
        keys = {name.removeprefix("model.").removeprefix(f"{config['model_type']}."): name for name in names}
        builder = Builder(config, weight, int8=not on_gpu)
        graph = builder.graph(layers)
    except (SafetensorError, KeyError, TypeError) as error:
        raise UsageError(f"{weights_path} is damaged ({error}).", "Download the encoder again.") from None
    if on_gpu:
        onnxruntime.preload_dlls()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3  # our workers each run a recording
    options.enable_mem_pattern = False  # no two recordings are the same length
    weights = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in builder.arrays.values()]
    options.add_external_initializers(list(builder.arrays), weights)
    providers = ["CUDAExecutionProvider"] * on_gpu + ["CPUExecutionProvider"]
    return _Opened(onnxruntime.InferenceSession(graph, options, providers), config, f"{fingerprint:08x}", weights)


def encoder_input(samples: Floats, config: dict[str, Any]) -> Floats:
    """What the encoder's own preprocessor would give it, without padding."""
    if config["model_type"] != "whisper":
        return ((samples - samples.mean()) / np.sqrt(samples.var() + 1e-7))[None, None]
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, (0, HOP // 2)), _WINDOW)[:: HOP // 2]
    spectra = np.fft.rfft(frames * np.hanning(_WINDOW + 1)[:-1].astype(np.float32))
    logs = np.log10(np.maximum(_mel_weights(config["num_mel_bins"]) @ (np.abs(spectra) ** 2).T, 1e-10))
    return ((np.maximum(logs, logs.max() - 8) + 4) / 4)[None]


@functools.cache
def _mel_weights(bands: int) -> Floats:
    """Slaney's scale: 15 mels up to 1 kHz, then 27 for each factor of 6.4. The triangles have equal areas."""
    mels = np.linspace(0, 15 + 27 * math.log(RATE / 2000, 6.4), bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))
    weights = triangular_weights(edges, np.fft.rfftfreq(_WINDOW, 1 / RATE))
    return (weights * 2 / (edges[2:] - edges[:-2])[:, None]).astype(np.float32)
