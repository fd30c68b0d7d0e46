"""Reasons to distrust a recording, found in its samples."""

import numpy as np

from voxgauge.corpus.audio import Audio
from voxgauge.features.bandwidth import bandwidth
from voxgauge.model import Model

NO_SPEECH = "no speech: only a steady sound"
MISMATCH = "little matches the transcript"
NARROW = "telephone-band audio: sounds like s, sh, f and th are less certain"
CLIPPED = "clipped: recorded too loud"

_BLOCK_SECONDS = 0.04
_STEADY_DB = 4.0
_MIN_BLOCKS = 8
_CLIPPED_SHARE = 0.01


def is_steady(audio: Audio) -> bool:
    samples, size = audio.samples, round(_BLOCK_SECONDS * audio.rate)
    # The first difference takes out rumble, which would make steady noise look as if it rose and fell.
    whole = samples[: len(samples) // size * size].reshape(-1, size)
    changes = (np.diff(blocks) for blocks in np.array_split(whole, 1 + len(whole) // 10_000))
    powers = np.sort(np.concatenate([np.einsum("bs,bs->b", blocks, blocks) for blocks in changes]))
    powers = powers[powers > 0]  # recorders pad with zeros
    return len(powers) >= _MIN_BLOCKS and powers[-2] < powers[1 + len(powers) // 20] * 10 ** (_STEADY_DB / 10)


def recording_doubts(audio: Audio, model: Model) -> list[str]:
    if is_steady(audio):
        return [NO_SPEECH]
    samples, doubts = audio.samples, []
    if bandwidth(audio) < model.bands[0].emissions.front_end.max_frequency:
        doubts.append(NARROW)
    limit = 0.99 * max(samples.max(), -samples.min())
    if np.count_nonzero(samples > limit) + np.count_nonzero(samples < -limit) > _CLIPPED_SHARE * len(samples):
        doubts.append(CLIPPED)
    return doubts
