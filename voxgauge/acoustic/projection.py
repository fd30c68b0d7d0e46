"""From a front end's frames to the features that Gaussians describe: splicing, then one affine transform.

LDA, MLLT and a speaker's fMLLR are all multiplied into that transform.
"""

from dataclasses import dataclass, replace

import numpy as np

from voxgauge.arrays import Floats


@dataclass(frozen=True, eq=False)
class Projection:
    matrix: Floats
    """(inputs + 1, outputs), with the bias last."""
    splice: int = 0
    """Take the first columns of this many frames on each side, in place of a frame's deltas."""

    @classmethod
    def identity(cls, dimension: int, splice: int = 0) -> "Projection":
        return cls(np.eye(dimension + 1, dimension, dtype=np.float32), splice)

    def arrays(self) -> dict[str, np.ndarray]:
        return {"matrix": self.matrix, "splice": np.array(self.splice)}

    @property
    def dimension(self) -> int:
        return self.matrix.shape[1]

    def then(self, affine: np.ndarray) -> "Projection":
        """Return the projection followed by another matrix of the same form."""
        matrix = self.matrix @ affine[:-1]
        matrix[-1] += affine[-1]
        return replace(self, matrix=matrix.astype(np.float32))

    def __call__(self, frames: Floats) -> Floats:
        if self.splice:
            columns = frames[:, : (len(self.matrix) - 1) // (2 * self.splice + 1)]
            nearby = np.arange(len(frames))[:, None] + np.arange(-self.splice, self.splice + 1)
            frames = columns.take(nearby, axis=0, mode="clip").reshape(len(frames), -1)
        return frames @ self.matrix[:-1] + self.matrix[-1]


def projected(frames: Floats, projection: Projection | None) -> Floats:
    return frames if projection is None else projection(frames)
