"""A symmetric matrix as its graph, which is how every Gaussian kernel reads a precision."""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Bools, Floats, Ints, frozen, starts
from ..elimination.graph import breadth_first

_MARGIN = 1e-6  # by which a row is dominant beyond any rounding


class Matrix(NamedTuple):
    """Row i also has `couplings[k]` in column `neighbours[k]`, for start[i] ≤ k < start[i + 1]."""

    diagonal: Floats
    start: Ints  # int64
    neighbours: Ints  # int32, rising within a row
    couplings: Floats  # never 0

    @classmethod
    def of(cls, diagonal: Floats, rows: Ints, columns: Ints, couplings: Floats) -> "Matrix":
        """From distinct entries off the diagonal, sorted by row and then by column."""
        start = starts(np.bincount(rows.astype(np.intp), minlength=diagonal.size))
        return cls._make(map(frozen, (diagonal, start, columns.astype(np.int32), couplings)))

    def rows(self) -> Ints:
        return np.arange(self.diagonal.size, dtype=np.int32).repeat(np.diff(self.start).astype(np.intp))

    def mirror(self) -> Ints:
        """For each entry (i, j), the place of (j, i)."""
        return np.argsort(self.neighbours, kind="stable")

    def dense(self) -> Floats:
        matrix = np.diag(self.diagonal)
        matrix[self.rows(), self.neighbours] = self.couplings
        return matrix

    def among(self, kept: Bools) -> "Matrix":
        """Only those rows and columns."""
        rows, place = self.rows(), kept.cumsum() - 1
        inside = kept[rows] & kept[self.neighbours]
        entries = place[rows[inside]], place[self.neighbours[inside]], self.couplings[inside]
        return Matrix.of(self.diagonal[kept], *entries)

    def pull(self) -> Floats:
        """Σⱼ |Qᵢⱼ| / Qᵢᵢ for each row. The row is diagonally dominant if that is at most 1."""
        sizes = self._replace(
            diagonal=frozen(np.zeros_like(self.diagonal)), couplings=frozen(abs(self.couplings))
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            return product(sizes, np.ones(self.diagonal.size)) / np.maximum(self.diagonal, 0)

    def is_dominant(self) -> bool:
        """Whether every row is dominant and has a path to one that is strictly so, which proves Q ≻ 0."""
        pull = self.pull()
        if not (pull <= 1 + 4 * np.finfo(float).eps).all():
            return False
        strict = pull < 1 - _MARGIN
        return bool(strict.all()) or self.reached_from(np.flatnonzero(strict)).size == strict.size

    def reached_from(self, roots: Ints) -> Ints:
        """Every variable that has a path to a root, each after the one that it was reached from."""
        return breadth_first(self.start, self.neighbours, roots)[0]


@kernel
def product(matrix: Matrix, x: Floats) -> Floats:
    result = np.empty(x.size)
    for i in range(x.size):
        total = matrix.diagonal[i] * x[i]
        for k in range(np.uint64(matrix.start[i]), np.uint64(matrix.start[i + 1])):
            total += matrix.couplings[k] * x[np.uint32(matrix.neighbours[k])]
        result[i] = total
    return result
