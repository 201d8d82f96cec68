"""The pseudo-likelihood of a dense pairwise model, as one logistic regression for each variable.

With X the rows' indicators and W all the tables as one matrix, the conditionals' energies are X W, and the
gradient is Xᵀ (X − P). X is sparse, since each variable's commonest state is the baseline and has no column.
"""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import helper, inlined, kernel
from .._numba.elementary import exp_minus, log_of
from .._numba.lanes import LANES, load, spread, store
from .._numba.memory import aligned
from ..arrays import Bools, Floats, Ints, frozen, starts
from ..copying import KeepsReadOnly
from ..model import FactorArrays, Variables

_LOWEST = -600.0  # a conditional's energy, below which exp would overflow


class _Columns(NamedTuple):
    """The columns of X: every variable's first state, then every second, and so on; and last a column of 1.

    Variables are ranked by falling count of states, so that a loop over one level of states is vectorised.
    """

    state_start: Ints
    column: Ints  # of each state, or -1 for a baseline
    baseline: Ints  # of each variable
    level_start: Ints
    rank: Ints  # of each column's variable


class _Sparse(NamedTuple):
    """Row r of a matrix of 0 and 1 has its ones at ones[start[r]:start[r + 1]]."""

    start: Ints
    ones: Ints

    @classmethod
    def of(cls, matrix: Bools) -> "_Sparse":
        flat, width = np.flatnonzero(matrix).astype(np.uint32), np.uint32(matrix.shape[1])
        start = np.searchsorted(flat, np.arange(len(matrix) + 1, dtype=np.uint32) * width)
        return cls(start.astype(np.int64), flat - flat // width * width)


class _Batch(NamedTuple):
    x: _Sparse
    transposed: _Sparse
    seen: Bools  # by rank
    shares: Floats


class Regressions(KeepsReadOnly):
    """For complete `rows`, of which only the `seen` cells are predicted."""

    def __init__(self, variables: Variables, rows: Ints, seen: Bools, shares: Floats) -> None:
        cardinalities, state_start = variables.cardinalities, variables.state_start
        states = rows + state_start[:-1].astype(np.int32)
        counts = np.bincount(states.ravel(), minlength=state_start[-1])
        owner = np.repeat(np.arange(len(variables)), cardinalities)
        level = np.argsort(np.lexsort((-counts, owner))) - state_start[owner] - 1
        order = np.argsort(-cardinalities, kind="stable")
        self._rank = np.argsort(order)
        level_start = starts(np.bincount(level[level >= 0].astype(np.intp)))
        column = np.where(level < 0, -1, level_start[level] + self._rank[owner])
        count = int(level_start[-1])
        rank = np.zeros(count + 1, np.int64)
        rank[column] = self._rank[owner]
        baseline = np.flatnonzero(level < 0) - state_start[:-1]
        self._columns = _Columns._make(map(frozen, (state_start, column, baseline, level_start, rank)))
        width = (-(-count // LANES) | 1) * LANES  # odd, so that the rows share the cache evenly
        size = min(max(count, 256), 1024, len(rows))
        self._couplings, self._slopes = aligned((2, count + 1, width), 0.0)
        self._local, self._surprises = aligned((size, width), 0.0), np.empty((size, len(variables)))
        self._batches = []
        for first in range(0, len(rows), size):
            batch = slice(first, first + size)
            x = np.zeros((len(rows[batch]), count + 1), bool)
            x[np.arange(len(x))[:, None], column[states[batch]]] = True  # baselines fill the last column
            x[:, -1] = True
            predicted = np.ascontiguousarray(seen[batch][:, order])
            self._batches.append(_Batch(_Sparse.of(x), _Sparse.of(x.T), predicted, shares[batch].copy()))

    def __call__(self, factors: FactorArrays) -> tuple[float, Floats]:
        """−Σ share · Σᵢ log P(xᵢ | the rest), and its gradient by each entry of the tables."""
        _as_matrix(self._columns, factors, self._couplings)
        loss = 0.0
        for index, batch in enumerate(self._batches):
            loss += self._predict(batch)
            _multiply(batch.transposed, self._local, self._slopes, index > 0)
        return loss, _as_tables(self._columns, factors, self._slopes)

    def surprises(self, factors: FactorArrays) -> Floats:
        """−log P(xᵢ | the rest) for each cell."""
        _as_matrix(self._columns, factors, self._couplings)
        parts = []
        for batch in self._batches:
            self._predict(batch)
            parts.append(self._surprises[: len(batch.seen), self._rank])
        return np.concatenate(parts)

    def counts(self, factors: FactorArrays) -> Floats:
        """As `count_entries`, but from XᵀX, which is several times quicker."""
        for index, (x, transposed, _, shares) in enumerate(self._batches):
            row = np.repeat(np.arange(shares.size), np.diff(x.start).astype(np.intp))
            kept = x.ones < len(self._slopes) - 1
            self._local.fill(0)
            self._local[row[kept], x.ones[kept]] = shares[row[kept]]
            _multiply(transposed, self._local, self._slopes, index > 0)
        self._slopes[:-1] /= 2  # each pair is there twice
        counts = _as_tables(self._columns, factors, self._slopes)
        first, last = (
            factors.scope_variables[at] for at in (factors.scope_start[:-1], factors.scope_start[1:] - 1)
        )
        baseline, states = self._columns.baseline, np.diff(self._columns.state_start)
        corners = factors.table_start + baseline[last] + (first != last) * baseline[first] * states[last]
        np.add.at(counts, corners.astype(np.intp), factors.weights)
        return counts

    def _predict(self, batch: _Batch) -> float:
        _multiply(batch.x, self._couplings, self._local, False)
        return _residuals(self._columns, batch.x, batch.seen, batch.shares, self._local, self._surprises)


@kernel
def _multiply(sparse: _Sparse, dense: Floats, product: Floats, add: bool) -> None:
    """A strip of columns at a time, which stays in the cache while its sums stay in registers."""
    start, ones = sparse
    for strip in range(0, dense.shape[1], LANES):
        for row in range(start.size - 1):
            total = load(product, (row, strip)) if add else spread(0.0)
            for position in range(start[row], start[row + 1]):
                total = total + load(dense, (ones[np.uint64(position)], strip))
            store(product, (row, strip), total)


@kernel(fastmath={"contract"})
def _residuals(
    columns: _Columns, x: _Sparse, seen: Bools, shares: Floats, local: Floats, surprises: Floats
) -> float:
    """Turn the energies in `local` into share · (X − P), and return the loss."""
    level_start, rank = columns.level_start, columns.rank
    loss, z = 0.0, np.empty(seen.shape[1])
    for row in range(len(seen)):
        share, ones = shares[row], x.ones[x.start[row] : x.start[row + 1] - 1]
        for variable in range(z.size):
            z[variable], surprises[row, variable] = 1.0, 0.0
        for column in ones:
            surprises[row, np.uint64(rank[column])] = max(local[row, column], _LOWEST)
        for column in range(level_start[-1]):
            local[row, column] = exp_minus(max(local[row, column], _LOWEST))
        for level in range(level_start.size - 1):
            first = np.uint64(level_start[level])
            for variable in range(level_start[level + 1] - level_start[level]):
                z[variable] += local[row, first + np.uint64(variable)]
        for variable in range(z.size):
            surprises[row, variable] += log_of(z[variable])
            z[variable] = -share * seen[row, variable] / z[variable]
        loss += share * _sum_where(surprises, seen, row)
        for level in range(level_start.size - 1):
            first = np.uint64(level_start[level])
            for variable in range(level_start[level + 1] - level_start[level]):
                local[row, first + np.uint64(variable)] *= z[variable]
        for column in ones:
            local[row, column] += share * seen[row, np.uint64(rank[column])]
    return loss


@helper(fastmath={"reassoc"})
def _sum_where(values: Floats, chosen: Bools, row: int) -> float:
    total = 0.0
    for column in range(values.shape[1]):
        total += values[row, column] * chosen[row, column]
    return total


@inlined
def _states(columns: _Columns, variable: int) -> tuple[int, int, int]:
    """A variable's first state among all, its count of states, and its baseline."""
    first = columns.state_start[variable]
    return first, columns.state_start[variable + 1] - first, columns.baseline[variable]


@helper
def _add_transpose(matrix: Floats) -> None:
    """To all but the last row, in bands that stay in the cache."""
    size = len(matrix) - 1
    for band in range(0, size, 16):
        for column in range(band, size):
            for row in range(band, min(band + 16, column)):
                i, j = np.uint64(row), np.uint64(column)
                matrix[i, j] = matrix[j, i] = matrix[i, j] + matrix[j, i]


@kernel
def _as_matrix(columns: _Columns, factors: FactorArrays, couplings: Floats) -> None:
    """Each table, less its baselines' row and column. Those go to the last row of W, the intercepts."""
    couplings.fill(0.0)
    table, column = factors.tables, columns.column
    for factor in range(factors.weights.size):
        start, weight = factors.table_start[factor], factors.weights[factor]
        first, last = factors.scope_start[factor], factors.scope_start[factor + 1] - 1
        i, height, base_i = _states(columns, factors.scope_variables[first])
        j, width, base_j = _states(columns, factors.scope_variables[last])
        base = start + base_i * width if first < last else start
        for b in range(width):
            if b != base_j:
                couplings[-1, column[j + b]] += weight * (table[base + b] - table[base + base_j])
        for a in range(height if first < last else 0):
            if a != base_i:
                own = table[start + a * width + base_j] - table[base + base_j]
                couplings[-1, column[i + a]] += weight * own
                for b in range(width):
                    if b != base_j:
                        coupling = weight * (table[start + a * width + b] - table[base + b] - own)
                        couplings[column[i + a], column[j + b]] += coupling
    _add_transpose(couplings)


@kernel
def _as_tables(columns: _Columns, factors: FactorArrays, slopes: Floats) -> Floats:
    """The chain rule through `_as_matrix`. It overwrites `slopes`."""
    _add_transpose(slopes)
    table, column = np.zeros(factors.tables.size), columns.column
    for factor in range(factors.weights.size):
        start, weight = factors.table_start[factor], factors.weights[factor]
        first, last = factors.scope_start[factor], factors.scope_start[factor + 1] - 1
        i, height, base_i = _states(columns, factors.scope_variables[first])
        j, width, base_j = _states(columns, factors.scope_variables[last])
        base = start + base_i * width if first < last else start
        for b in range(width):
            if b != base_j:
                table[base + b] += weight * slopes[-1, column[j + b]]
                table[base + base_j] -= weight * slopes[-1, column[j + b]]
        for a in range(height if first < last else 0):
            if a != base_i:
                own = weight * slopes[-1, column[i + a]]
                for b in range(width):
                    if b != base_j:
                        slope = weight * slopes[column[i + a], column[j + b]]
                        table[start + a * width + b] += slope
                        table[base + b] -= slope
                        own -= slope
                table[start + a * width + base_j] += own
                table[base + base_j] -= own
    return table
