"""The review page for onsets: one HTML file that opens offline.

The table and the program come first, then each trial's audio from the least confident on. So the page can be used
while the browser is still reading it, and only the trial in view is ever decoded or drawn.
"""

import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from voxgauge import __version__
from voxgauge.corpus.audio import read_audio
from voxgauge.corpus.records import Failure
from voxgauge.errors import InputError
from voxgauge.onset.marking import Onset
from voxgauge.onset.response import channel_of
from voxgauge.reports.media import RATE, flac_base64
from voxgauge.reports.templating import template

MAX_AUDIO_CHARACTERS = 400_000_000
"""About seven hours. The most confident trials past this keep their row, without sound."""

_BEFORE_SECONDS, _LONGEST_SECONDS = 4.0, 8.0


def _sound(onset: Onset) -> tuple[dict[str, float], str]:
    audio = channel_of(read_audio(onset.utterance, channels=True), onset.channel)
    into = 0.0 if onset.onset_ms is None else onset.onset_ms / 1000 - onset.utterance.start
    skip = int(max(min(into - _BEFORE_SECONDS, audio.seconds - _LONGEST_SECONDS), 0) * RATE)
    samples = audio.at(RATE)[skip : skip + int(_LONGEST_SECONDS * RATE)]
    place = {
        "start": round(1000 * (onset.utterance.start + skip / RATE), 2),
        "peak": float(f"{abs(samples).max():.3g}"),
    }
    return place, flac_base64(samples)


@contextmanager
def review_page(
    stream: TextIO, failures: Sequence[Failure], columns: Sequence[str]
) -> Iterator[Callable[[Onset], None]]:
    """Yield a function that adds a trial. `failures` is read at the end, so it may grow meanwhile."""
    trials: list[dict[str, Any]] = []
    sounds: list[tuple[float, int, int, int]] = []

    def add(onset: Onset) -> None:
        # Inline audio is in the page once already, and `file` says which row of the export holds it.
        inline = onset.utterance.recording.inline
        cells = [None if inline and cell is inline else cell for cell in next(onset.rows())]
        trials.append({"cells": cells, "text": onset.trial.utterance.text})
        if onset.confidence is not None:
            try:
                place, flac = _sound(onset)
            except InputError:  # the file has gone since it was marked
                place, flac = {"start": 0, "peak": 0}, ""
            trials[-1] |= place
            sounds.append((onset.confidence, len(trials) - 1, store.tell(), store.write(flac.encode())))

    with tempfile.TemporaryFile() as store:
        yield add
        sounds.sort()
        data = {"columns": list(columns), "trials": trials, "order": [index for _, index, *_ in sounds]}
        key = f"voxgauge-review-{zlib.crc32(repr(data).encode(errors='replace')):08x}"
        stream.write(
            template("review.html").render(data=data | {"key": key}, failures=failures, version=__version__)
        )
        room = MAX_AUDIO_CHARACTERS
        for _, index, position, size in sounds:
            if size and (room := room - size) >= 0:
                store.seek(position)
                stream.write(f'<script type="text/plain" id="s{index}">{store.read(size).decode()}</script>\n')
        stream.write("</body>\n</html>\n")
