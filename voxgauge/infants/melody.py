"""The book's learner of melodies: a bandit for each note guesses the next by its upper confidence bound."""

import numpy as np

from voxgauge.arrays import Doubles, Longs
from voxgauge.errors import InputError
from voxgauge.kernels.cache import kernel

COLUMNS = ("epoch", "accuracy", "accuracy_so_far", "best_fixed_rule", "commonest_note")
NOTES = 128
_REWARD, _PENALTY, _CURIOSITY = 9.0, -2.0, 2.0


def learning_curve(notes: np.ndarray, epochs: int = 500) -> list[tuple[int | float, ...]]:
    """A row for each hearing. `best_fixed_rule` always gives the commonest follower of the note before."""
    notes = np.asarray(notes, np.int64)
    if len(notes) < 2 or not 0 <= notes.min() <= notes.max() < NOTES:
        raise InputError("these are not the notes of a melody.", f"Give two or more numbers under {NOTES}.")
    pairs = np.bincount(notes[:-1] * NOTES + notes[1:], minlength=NOTES**2).reshape(NOTES, NOTES) / (
        len(notes) - 1
    )
    shares = _hear(notes, epochs)
    columns = (
        shares,
        np.cumsum(shares) / np.arange(1, epochs + 1),
        [pairs.max(axis=1).sum()] * epochs,
        [pairs.sum(axis=0).max()] * epochs,
    )
    return [(epoch, *row) for epoch, row in enumerate(np.round(columns, 4).T.tolist(), 1)]


@kernel
def _hear(notes: Longs, epochs: int) -> Doubles:
    values, tries, heard, shares = (
        np.zeros((NOTES, NOTES)),
        np.zeros((NOTES, NOTES)),
        np.zeros(NOTES),
        np.zeros(epochs),
    )
    for epoch in range(epochs):
        for k in range(1, len(notes)):
            before, guess, best = notes[k - 1], 0, -np.inf
            heard[before] += 1
            doubt = _CURIOSITY * np.sqrt(np.log(heard[before]))
            for note in range(NOTES):
                bound = (
                    values[before, note] + doubt / np.sqrt(tries[before, note]) if tries[before, note] else np.inf
                )
                if bound >= best:
                    guess, best = note, bound
            tries[before, guess] += 1
            reward = _REWARD if guess == notes[k] else _PENALTY
            values[before, guess] += (reward - values[before, guess]) / tries[before, guess]
            shares[epoch] += (guess == notes[k]) / (len(notes) - 1)
    return shares
