"""How often each table entry occurs in data: counted where it was seen, and else expected under the model."""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import helper, kernel
from ..arrays import Floats, Ints, frozen
from ..copying import KeepsReadOnly
from ..elimination import TooWide
from ..elimination.tree import Tree
from ..errors import Refusal
from ..model import FactorArrays, Model, Variables
from .data import MISSING

_BATCH = 2**21  # table entries that a batch of rows may touch


class ImpossibleRow(Refusal):
    """A row that has probability zero."""


def batches(count: int, work: int) -> list[slice]:
    """Runs of rows that each take a moment, if one row takes `work` steps."""
    size = max(1, _BATCH // max(1, int(work)))
    return [slice(first, first + size) for first in range(0, count, size)]


@helper
def entry_of(factors: FactorArrays, cardinalities: Ints, factor: int, row: Ints) -> int:
    """Where in `factors.tables` this row's states fall, or -1 if one of them is missing."""
    offset = 0
    for slot in range(factors.scope_start[factor], factors.scope_start[factor + 1]):
        variable = factors.scope_variables[slot]
        if row[variable] == MISSING:
            return -1
        offset = offset * cardinalities[variable] + row[variable]
    return factors.table_start[factor] + offset


def count_entries(
    factors: FactorArrays, variables: Variables, rows: Ints, shares: Floats, at: Ints
) -> Floats:
    """Each entry's weight in the rows that show all of its scope. `at` holds the rows' numbers."""
    totals = np.zeros(factors.tables.size)
    for batch in batches(len(rows), factors.weights.size):
        row, factor = _count(factors, variables.cardinalities, rows[batch], shares[batch], totals)
        if row >= 0:
            columns = factors.scope_variables[factors.scope_start[factor] : factors.scope_start[factor + 1]]
            raise ImpossibleRow(
                f"Row {at[batch][row]}, columns {columns.tolist()} is impossible: it meets a zero in the "
                f"table on {[variables[column] for column in columns]!r}. A fit keeps hard zeros, "
                "so drop such rows, or give that entry any potential above 0."
            )
    return totals


@kernel
def _count(
    factors: FactorArrays, cardinalities: Ints, rows: Ints, shares: Floats, totals: Floats
) -> tuple[int, int]:
    """Returns the first row and factor that meet a hard zero, or -1."""
    for index in range(len(rows)):
        row = rows[index]
        for factor in range(factors.table_start.size):
            entry = entry_of(factors, cardinalities, factor, row)
            if entry >= 0:
                if factors.tables[entry] == np.inf:
                    return index, factor
                totals[entry] += shares[index] * factors.weights[factor]
    return -1, -1


class _Gaps(NamedTuple):
    """One model of all the missing cells of some rows: each factor, cut down to the cells that it touches.

    Entry `targets[k]` of its tables takes `weights[k]` times entry `sources[k]` of the whole model's.
    """

    scope_start: Ints
    scope_variables: Ints
    table_start: Ints  # with the end of the last
    sources: Ints
    targets: Ints
    weights: Floats


class _Forest(Tree):
    def weighted_log_z(self, of_factors: Floats, of_variables: Floats) -> float:
        """Σ weight · log Z over the unconnected parts, given the weight of the part that each item is in."""
        return -float(self._tables.shift.sum(axis=0) @ np.append(of_factors, of_variables))


class Expectation(KeepsReadOnly):
    """The E step of EM. All rows' missing cells are summed out at once, as unconnected parts of a model."""

    def __init__(
        self, factors: FactorArrays, variables: Variables, rows: Ints, shares: Floats, at: Ints, memory: float
    ) -> None:
        self._factors, self._cardinalities, self._max_memory = factors, variables.cardinalities, memory
        self._seen = count_entries(factors, variables, rows, shares, at)
        self._entries = int(factors.sizes(variables.cardinalities).sum() + variables.state_start[-1])
        gappy = np.flatnonzero((rows == MISSING).any(axis=1))
        self._rows, self._shares, self._at = rows, shares, at
        self._batches = [self._batch(gappy[batch]) for batch in batches(gappy.size, self._entries)]

    def __call__(self, tables: Floats, moments: bool = True) -> tuple[float, Floats]:
        """The mean of log Σ exp(−E) over each row's completions; and each entry's expected weight."""
        counts, done = self._seen.copy(), 0
        total = -float(counts @ np.where(tables == np.inf, 0, tables))
        while done < len(self._batches):
            members, gaps, cells, shares = self._batches[done]
            energies = np.bincount(gaps.targets, gaps.weights * tables[gaps.sources], gaps.table_start[-1])
            parts = gaps.table_start[:-1], np.ones(gaps.table_start.size - 1), energies.astype(float)
            model = Model.from_arrays(cells, FactorArrays(gaps.scope_start, gaps.scope_variables, *parts))
            try:
                forest = _Forest(model, 1.0, self._max_memory / (1 if members.size == 1 else 16))
            except Refusal as refusal:
                if members.size > 1:  # until they fit, or the row at fault is alone
                    self._batches[done : done + 1] = map(self._batch, np.array_split(members, 2))
                    continue
                if isinstance(refusal, TooWide):
                    raise
                raise ImpossibleRow(
                    f"Row {self._at[members[0]]} is impossible: whatever its missing values are, it meets a "
                    "zero in some table. A fit keeps hard zeros, so drop such rows."
                ) from None
            of_factors = shares[gaps.scope_variables[gaps.scope_start[:-1]]]
            total += forest.weighted_log_z(of_factors, shares)
            if moments:
                expected = forest.marginals(0)[1] * of_factors.repeat(
                    np.diff(gaps.table_start).astype(np.intp)
                )
                counts += np.bincount(gaps.sources, gaps.weights * expected[gaps.targets], counts.size)
            done += 1
        return total, counts

    def _batch(self, members: Ints) -> tuple[Ints, _Gaps, Variables, Floats]:
        rows = self._rows[members]
        row, column = np.nonzero(rows == MISSING)
        cells = Variables(self._cardinalities[column])
        gaps = _cut(self._factors, self._cardinalities, rows, cells.state_start, len(rows) * self._entries)
        kinds = np.int64, np.int32, np.int64, np.intp, np.intp, float  # the copies let go of the spare room
        gaps = _Gaps._make(frozen(each.astype(kind)) for each, kind in zip(gaps, kinds, strict=True))
        return members, gaps, cells, self._shares[members][row]


@kernel
def _cut(factors: FactorArrays, cardinalities: Ints, rows: Ints, cell_start: Ints, room: int) -> _Gaps:
    """The first tables are the cells' own. They gather the factors that touch no other missing cell."""
    cells, most = cell_start.size - 1, len(rows) * factors.weights.size
    scope_start, table_start = np.zeros(cells + most + 1, np.int64), np.zeros(cells + most + 1, np.int64)
    scopes = np.empty(cells + len(rows) * factors.scope_variables.size, np.int32)
    sources, targets, weights = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
    for cell in range(cells):
        scopes[cell], scope_start[cell + 1], table_start[cell + 1] = cell, cell + 1, cell_start[cell + 1]
    cell_of, cell, made, end = np.empty(cardinalities.size, np.int64), 0, cells, 0
    for index in range(len(rows)):
        row = rows[index]
        for variable in range(row.size):
            cell_of[variable] = cell
            cell += row[variable] == MISSING
        for factor in range(factors.weights.size):
            sources[end], size, arity, first = 0, 1, 0, scope_start[made]
            for slot in range(factors.scope_start[factor], factors.scope_start[factor + 1]):
                variable = factors.scope_variables[slot]
                states, spread = cardinalities[variable], 1
                if row[variable] == MISSING:
                    scopes[first + arity], arity, spread = cell_of[variable], arity + 1, states
                for k in range(size * spread - 1, -1, -1):
                    sources[end + k] = sources[end + k // spread] * states + max(row[variable], k % spread)
                size *= spread
            if arity:
                target = table_start[made] if arity > 1 else cell_start[scopes[first]]
                for k in range(size):
                    sources[end + k] += factors.table_start[factor]
                    targets[end + k], weights[end + k] = target + k, factors.weights[factor]
                end += size
                if arity > 1:
                    made += 1
                    scope_start[made], table_start[made] = first + arity, target + size
    structure = scope_start[: made + 1], scopes[: scope_start[made]], table_start[: made + 1]
    return _Gaps(structure[0], structure[1], structure[2], sources[:end], targets[:end], weights[:end])
