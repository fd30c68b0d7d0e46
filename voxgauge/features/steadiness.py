"""Telling a steady sound, such as hiss or hum, from one that rises and falls as speech does."""

import numpy as np

from voxgauge.corpus.audio import Audio
from voxgauge.features.framing import blocks_of

_BLOCK_SECONDS = 0.04
_STEADY_DB = 4.0
_MIN_BLOCKS = 8


def is_steady(audio: Audio) -> bool:
    whole = blocks_of(audio.samples, round(_BLOCK_SECONDS * audio.rate))
    # The first difference takes out rumble, which would make steady noise look as if it rose and fell.
    changes = (np.diff(blocks) for blocks in np.array_split(whole, 1 + len(whole) // 10_000))
    powers = np.sort(np.concatenate([np.einsum("bs,bs->b", blocks, blocks) for blocks in changes]))
    powers = powers[powers > 0]  # recorders pad with zeros
    return len(powers) >= _MIN_BLOCKS and powers[-2] < powers[1 + len(powers) // 20] * 10 ** (_STEADY_DB / 10)
