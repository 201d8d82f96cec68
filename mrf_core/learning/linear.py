"""A sparse table of features, and a linear model's scores, gradient and update on only the rows it names."""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Floats, Ints, spans, starts

_kernel = kernel(fastmath={"contract", "reassoc"})


class Features(NamedTuple):
    """Token t has the features `column[start[t]:start[t + 1]]`, which name rows of the weights."""

    start: Ints
    column: Ints
    value: Floats

    def of(self, tokens: Ints) -> "Features":
        lengths = self.start[tokens + 1] - self.start[tokens]
        entries = spans(self.start[tokens], lengths)
        return Features(starts(lengths), self.column[entries], self.value[entries])


@_kernel
def linear_scores(weights: Floats, start: Ints, index: Ints, value: Floats) -> Floats:
    """features @ weights: (tokens, tags)."""
    scores = np.zeros((start.size - 1, weights.shape[1]))
    for token in range(len(scores)):
        total = scores[token]
        for entry in range(start[token], start[token + 1]):
            row, amount = weights[index[entry]], value[entry]
            for tag in range(total.size):
                total[tag] += amount * row[tag]
    return scores


@_kernel
def linear_gradient(
    by_score: Floats, rows: int, start: Ints, index: Ints, value: Floats
) -> tuple[Ints, Floats]:
    """featuresᵀ @ by_score, which has `rows` rows: those that any token names, and their values."""
    slots, named, count = np.full(rows, -1, np.int32), np.empty(index.size, np.int64), 0
    for row in index:
        if slots[row] < 0:
            slots[row], named[count] = count, row
            count += 1
    gradient = np.zeros((count, by_score.shape[1]))
    for token in range(len(by_score)):
        own = by_score[token]
        for entry in range(start[token], start[token + 1]):
            total, amount = gradient[slots[index[entry]]], value[entry]
            for tag in range(total.size):
                total[tag] += amount * own[tag]
    return named[:count], gradient


class AdaGrad:
    """w ← w − rate · g / √(Σ |g|² so far), with one sum for each row of the weights.

    It steps as if each feature were standardised, (x − centre) / unit, so that its scale and offset do not
    slow training. If any centre is not 0, the last row must be the bias, which makes up for them.
    """

    def __init__(self, rate: float, units: Floats, centres: Floats | None = None) -> None:
        self._rate, self._units, self._centres = rate, units, centres
        self._squares = np.full(units.size, 0.01)

    def moved(self, weights: Floats, rows: Ints, gradient: Floats) -> tuple[Floats, float]:
        """The new values of some rows, and the largest weight of a standardised feature among them."""
        if self._centres is None:
            moved = _step(weights, self._squares, rows, gradient, self._units, self._rate)
            return moved, np.abs(moved * self._units[rows, None]).max()
        centres, bias = self._centres[rows, None], rows == len(weights) - 1
        moved = _step(
            weights, self._squares, rows, gradient - centres * gradient[bias], self._units, self._rate
        )
        moved[bias] -= (centres * (moved - weights[rows])).sum(axis=0)
        return moved, np.abs(moved * self._units[rows, None])[~bias].max(initial=0)


@_kernel
def _step(
    weights: Floats, squares: Floats, rows: Ints, gradient: Floats, units: Floats, rate: float
) -> Floats:
    moved = np.empty(gradient.shape)
    for slot, row in enumerate(rows):
        old, new, slope, square = weights[row], moved[slot], gradient[slot], 0.0
        for tag in range(slope.size):
            square += slope[tag] * slope[tag]
        squares[row] += square / units[row] ** 2
        step = rate / (np.sqrt(squares[row]) * units[row] ** 2)
        for tag in range(slope.size):
            new[tag] = old[tag] - step * slope[tag]
    return moved
