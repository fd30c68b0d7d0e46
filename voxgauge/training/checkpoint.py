"""The state of a training run, kept so that a killed run goes on from its last pass."""

import hashlib
import logging
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from voxgauge import __version__
from voxgauge.corpus.ownership import new_file

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    path: Path | None = None
    """Without one, nothing is kept."""
    key: str = __version__

    def depending_on(self, *inputs: object) -> "Checkpoint":
        """A state is taken up only by a run with the same inputs: arrays, or values with a full `repr`."""
        digest = hashlib.sha256(self.key.encode())
        for value in inputs:
            digest.update(value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode())
        return replace(self, key=digest.hexdigest())

    def load(self, *, quietly: bool = False) -> tuple[int, dict[str, np.ndarray]]:
        """Return the number of passes that are done, and the arrays."""
        if self.path is not None:
            with (
                suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
                np.load(self.path) as stored,
            ):
                if stored["key"] == self.key:
                    log.log(logging.DEBUG if quietly else logging.INFO, "Going on after pass %d.", stored["done"])
                    return int(stored["done"]), dict(stored)
        return 0, {}

    def save(self, done: int, arrays: dict[str, np.ndarray]) -> None:
        if self.path is not None:
            with new_file(self.path, record=False) as draft, draft.open("wb") as file:
                np.savez(file, key=self.key, done=done, allow_pickle=False, **arrays)


NO_CHECKPOINT = Checkpoint()
