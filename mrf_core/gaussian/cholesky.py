"""Q = LLᵀ for a sparse Q. This is variable elimination, with a dense block for each clique."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._numba.compiling import inlined, kernel
from ..arrays import Floats, Ints, starts
from ..elimination.ordering import TooWide
from ..errors import Refusal
from .matrix import Matrix
from .ordering import minimum_degree

_WIDTH = 48  # columns of a block, so that it stays in the cache
_WORK_PER_CALL = 2**28
_SINGULAR = 1e-14  # an eigenvalue, once the diagonal is scaled to 1


class Improper(Refusal):
    """The precision is not positive definite."""


class _TooMuchFill(TooWide):
    def __str__(self) -> str:
        return (
            f"This field is too wide to eliminate: its cliques reach {self.width + 1:,} variables, and need "
            f"more than max_memory, {self.limit:,.0f} bytes. Allow more, or estimate with gibbs."
        )


class Blocks(NamedTuple):
    """Block b holds the columns of L from first[b] up to first[b + 1], one after another.

    They share the rising rows `rows[row_start[b] : row_end[b]]`, which begin with the block's own columns.
    """

    first: Ints
    row_start: Ints
    row_end: Ints
    rows: Ints
    entry_start: Ints
    block_of: Ints  # each column's


class Cholesky:
    """The factor of a positive definite matrix. Its vectors are in the matrix's own order."""

    def __init__(self, matrix: Matrix, max_memory: float) -> None:
        n, most = matrix.diagonal.size, int(min(max_memory / 16, 2**62))  # the variances take as much again
        fronts, front_start, pivots = minimum_degree(matrix, most)
        lengths = np.diff(front_start)
        if pivots.sum() < n or (pivots * (lengths - pivots / 2)).sum() > most:
            raise _TooMuchFill(int(lengths.max()) - 1, np.inf, max_memory)
        front = np.arange(pivots.size, dtype=np.int64).repeat(lengths.astype(np.intp))
        self._order = fronts[np.arange(fronts.size) < (front_start[:-1] + pivots)[front]]
        self._place = np.empty(n, np.int32)
        self._place[self._order] = np.arange(n)
        rows = (np.sort(front << 32 | self._place[fronts]) & 2**32 - 1).astype(np.int32)

        owner = np.arange(pivots.size).repeat(pivots.astype(np.intp))
        within = np.arange(n) - starts(pivots)[owner]
        first = np.flatnonzero(opens := within % _WIDTH == 0)
        row_start, row_end = front_start[owner[first]] + within[first], front_start[owner[first] + 1]
        first = np.append(first, n).astype(np.int64)
        sizes = np.diff(first) * (row_end - row_start)
        self._blocks = Blocks(
            first, row_start, row_end, rows, starts(sizes), opens.cumsum(dtype=np.int64) - 1
        )
        self._work = starts(sizes * (row_end - row_start)) // _WORK_PER_CALL

        self._entries = np.zeros(sizes.sum())
        for span in self._spans():
            if not _factorise(self._blocks, self._entries, matrix, self._order, self._place, *span):
                raise Improper
        # Rounding can leave a singular matrix positive pivots, so estimate its least eigenvalue too.
        scale, probe = np.sqrt(matrix.diagonal), np.cos(np.arange(n, dtype=float) ** 2)
        for _ in range(2 if n else 0):
            probe = scale * self.solve(scale * probe / np.linalg.norm(probe))
            if not np.linalg.norm(probe) < 1 / _SINGULAR:
                raise Improper

    def log_det(self) -> float:
        return 2 * float(np.log(self._diagonal(self._entries)).sum())

    def solve(self, shift: Floats) -> Floats:
        """Q⁻¹h."""
        x = shift[self._order]
        _forward(self._blocks, self._entries, x)
        return self.colour(x[None])[0]

    def colour(self, noise: Floats) -> Floats:
        """L⁻ᵀz for each row z, which it overwrites. That has covariance Q⁻¹ if z is white."""
        step = 1 + _WORK_PER_CALL // (1 + self._entries.size)
        for row in range(0, len(noise), step):
            _backward(self._blocks, self._entries, noise[row : row + step])
        return noise[:, self._place]

    def variances(self) -> Floats:
        """The diagonal of Q⁻¹."""
        covariances = np.zeros_like(self._entries)
        for span in reversed(list(self._spans())):
            _invert(self._blocks, self._entries, covariances, *span)
        return self._diagonal(covariances)[self._place]

    def _spans(self) -> Iterator[tuple[int, int]]:
        """Runs of blocks that take a moment each, so that Ctrl-C is heard."""
        return pairwise(sorted({0, *np.flatnonzero(np.diff(self._work)).tolist(), self._work.size - 1}))

    def _diagonal(self, entries: Floats) -> Floats:
        first, row_start, row_end, _, entry_start, block = self._blocks
        within = np.arange(block.size) - first[block]
        return entries[entry_start[block] + within * (row_end - row_start + 1)[block]]


@inlined
def _rows(blocks: Blocks, block: int) -> slice:
    return slice(blocks.row_start[block], blocks.row_end[block])


@inlined
def _column(blocks: Blocks, column: int) -> slice:
    block = blocks.block_of[column]
    height = blocks.row_end[block] - blocks.row_start[block]
    start = blocks.entry_start[block] + (column - blocks.first[block]) * height
    return slice(start, start + height)


@inlined
def _locate(blocks: Blocks, rows: Ints, r: int, places: Ints) -> None:
    """Where rows[r:] lie in the column rows[r]. The columns of one block share the answer."""
    if r and blocks.block_of[rows[r - 1]] == blocks.block_of[rows[r]]:
        return
    target, place = blocks.rows[_rows(blocks, blocks.block_of[rows[r]])], 0
    for s in range(r, rows.size):
        while target[place] != rows[s]:
            place += 1
        places[s] = place


@kernel(fastmath={"contract"})
def _factorise(
    blocks: Blocks, entries: Floats, matrix: Matrix, order: Ints, place: Ints, start: int, stop: int
) -> bool:
    """Lᵢⱼ = (Qᵢⱼ − Σₖ LᵢₖLⱼₖ) / Lⱼⱼ, over k < j. A finished block subtracts its terms from later columns."""
    n = order.size
    sums, given, places = np.empty(n), np.zeros(n), np.empty(n, np.uint32)
    for block in range(start, stop):
        rows, first = blocks.rows[_rows(blocks, block)], blocks.first[block]
        width, height = blocks.first[block + 1] - first, rows.size
        panel = entries[blocks.entry_start[block] : blocks.entry_start[block + 1]]
        for r in range(height):
            total = sums[: height - r]
            total[:] = 0.0
            _add_products(total, panel[r:], height, min(r, width))
            _locate(blocks, rows, r, places)
            column, below = entries[_column(blocks, rows[r])], places[r:height]
            for s in range(total.size):
                column[below[s]] -= total[s]
            if r < width:
                variable = order[rows[r]]
                for k in range(matrix.start[variable], matrix.start[variable + 1]):
                    given[place[matrix.neighbours[k]]] = matrix.couplings[k]
                pivot = column[r] + matrix.diagonal[variable]
                if not pivot > 0:
                    return False
                column[r] = np.sqrt(pivot)
                for s in range(r + 1, height):
                    column[s] = (column[s] + given[rows[s]]) / column[r]
                    given[rows[s]] = 0.0
    return True


@inlined(fastmath={"contract"})
def _add_products(total: Floats, panel: Floats, height: int, columns: int) -> None:
    """Add each column times its own first entry. Four at a time, or memory would set the pace."""
    for k in range(0, columns - 3, 4):
        a, b = panel[k * height :], panel[(k + 1) * height :]
        c, d = panel[(k + 2) * height :], panel[(k + 3) * height :]
        at_a, at_b, at_c, at_d = a[0], b[0], c[0], d[0]
        for s in range(total.size):
            total[s] += at_a * a[s] + at_b * b[s] + at_c * c[s] + at_d * d[s]
    for k in range(columns - columns % 4, columns):
        a = panel[k * height :]
        at_a = a[0]
        for s in range(total.size):
            total[s] += at_a * a[s]


@kernel
def _forward(blocks: Blocks, entries: Floats, x: Floats) -> None:
    for j in range(x.size):
        rows, column = blocks.rows[_rows(blocks, blocks.block_of[j])], entries[_column(blocks, j)]
        r = j - rows[0]
        x[j] = solved = x[j] / column[r]
        for s in range(r + 1, rows.size):
            x[np.uint32(rows[s])] -= column[s] * solved


@kernel(fastmath={"reassoc", "contract"})
def _backward(blocks: Blocks, entries: Floats, vectors: Floats) -> None:
    for x in vectors:
        for j in range(x.size - 1, -1, -1):
            rows, column = blocks.rows[_rows(blocks, blocks.block_of[j])], entries[_column(blocks, j)]
            r, total = j - rows[0], x[j]
            for s in range(r + 1, rows.size):
                total -= column[s] * x[np.uint32(rows[s])]
            x[j] = total / column[r]


@kernel(fastmath={"reassoc", "contract"})
def _invert(blocks: Blocks, entries: Floats, covariances: Floats, start: int, stop: int) -> None:
    """Σ = Q⁻¹ wherever L has an entry, from the last column back.

    Σᵢⱼ = (δᵢⱼ/Lⱼⱼ − the sum of ΣᵢₖLₖⱼ over k > j) / Lⱼⱼ.
    Takahashi, Fagan and Chen (1973); Rue and Held (2005), Gaussian Markov Random Fields, section 2.3.
    """
    known, places = np.empty(blocks.block_of.size), np.empty(blocks.block_of.size, np.uint32)
    for block in range(stop - 1, start - 1, -1):
        rows, first = blocks.rows[_rows(blocks, block)], blocks.first[block]
        width = blocks.first[block + 1] - first
        for r in range(width, rows.size):  # the terms of the later blocks, which are finished
            _locate(blocks, rows, r, places)
            later = covariances[_column(blocks, rows[r])]
            for s in range(r, rows.size):
                known[s] = later[places[s]]
            for j in range(first, first + width):
                _gather(covariances[_column(blocks, j)][r:], entries[_column(blocks, j)][r:], known[r:])
        for j in range(first + width - 1, first - 1, -1):
            r, column, factor = j - first, covariances[_column(blocks, j)], entries[_column(blocks, j)]
            for k in range(r + 1, width):
                _gather(column[k:], factor[k:], covariances[_column(blocks, first + k)][k:])
            total = 1 / factor[r]
            for s in range(r + 1, rows.size):
                column[s] /= -factor[r]
                total -= column[s] * factor[s]
            column[r] = total / factor[r]


@inlined(fastmath={"reassoc", "contract"})
def _gather(sums: Floats, factor: Floats, known: Floats) -> None:
    """Add the terms of ΣL that one column of Σ gives, from its diagonal down, and its mirror image too."""
    leading, total = factor[0], known[0] * factor[0]
    below, factors, knowns = sums[1:], factor[1:], known[1:]
    for s in range(below.size):
        below[s] += knowns[s] * leading
        total += knowns[s] * factors[s]
    sums[0] += total
