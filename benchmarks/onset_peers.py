"""Mark a folder of 16 kHz trials with Silero VAD, or with the tests' plain statement of Chronset's formulas.

usage: onset_peers.py SILERO_ONNX|formulas FOLDER OUT
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile

CHUNK, CONTEXT = 512, 64


def silero(model: str) -> Callable[[np.ndarray], float]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def onset(samples: np.ndarray) -> float:
        padded, state, speech = np.pad(samples, (CONTEXT, CHUNK))[None], np.zeros((2, 1, 128), np.float32), []
        for first in range(0, len(samples), CHUNK):
            inputs = {"input": padded[:, first : first + CONTEXT + CHUNK], "state": state, "sr": np.array(16000)}
            probability, state = session.run(None, inputs)
            speech.append(probability.item() > 0.5)
        return speech.index(True) * CHUNK / 16 if any(speech) else np.nan

    def onset_in_one_call(samples: np.ndarray) -> float:
        chunks = np.lib.stride_tricks.sliding_window_view(np.pad(samples, (CONTEXT, CHUNK)), CONTEXT + CHUNK)
        state = np.zeros((1, 1, 128), np.float32)
        speech = session.run(["speech_probs"], {"input": chunks[::CHUNK].copy(), "h": state, "c": state})[0] > 0.5
        return speech.argmax() * CHUNK / 16 if speech.any() else np.nan

    return onset_in_one_call if "sequence" in Path(model).name else onset


def formulas(samples: np.ndarray) -> float:
    sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
    from chronset_reference import reference_features, reference_onset

    from voxgauge.onset.published import THRESHOLDS

    return reference_onset(reference_features(samples, 16000), THRESHOLDS["spanish"])


if __name__ == "__main__":
    peer, folder, out = sys.argv[1:]
    find = formulas if peer == "formulas" else silero(peer)
    rows = (
        f"{path.name}\t{find(soundfile.read(path, dtype='float32')[0])}\n"
        for path in sorted(Path(folder).iterdir())
    )
    Path(out).write_text("file\tonset_ms\n" + "".join(rows))
