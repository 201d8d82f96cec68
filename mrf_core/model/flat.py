"""The flat form: a model as a few read-only arrays, which every general kernel reads."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Floats, Ints, energies_of, frozen, starts


class FactorArrays(NamedTuple):
    """Factors of any arity as they were added. Tables hold energies, with the last variable fastest."""

    scope_start: Ints  # int64 (factors + 1,)
    scope_variables: Ints  # int32 (slots,)
    table_start: Ints  # int64 (factors,); factors may share a table
    weights: Floats  # (factors,) multiplies the table; never 0
    tables: Floats

    @classmethod
    def pack(cls, arities: Ints, scope_variables: Ints, table_sizes: Ints, tables: Floats) -> "FactorArrays":
        """Factors whose scopes and tables lie end to end."""
        scopes = np.asarray(scope_variables, dtype=np.int32)
        return cls(starts(arities), scopes, starts(table_sizes)[:-1], np.ones(len(arities)), tables)

    @classmethod
    def of_rows(cls, unary: Floats) -> "FactorArrays":
        """One factor for each variable, whose energies lie along the last axis of `unary`."""
        states = unary.shape[-1]
        scope_start = np.arange(unary.size // states + 1, dtype=np.int64)
        each = scope_start[:-1]
        return cls(scope_start, each.astype(np.int32), each * states, np.ones(each.size), unary.ravel())

    @classmethod
    def join(cls, parts: Sequence["FactorArrays"]) -> "FactorArrays":
        """The factors of all `parts`, in order."""
        if len(parts) == 1:
            return parts[0]
        scope_start: list[Ints] = [np.zeros(1, np.int64)]
        table_start, slots, entries = [], 0, 0
        for part in parts:
            scope_start.append(part.scope_start[1:] + slots)
            table_start.append(part.table_start + entries)
            slots, entries = slots + part.scope_variables.size, entries + part.tables.size
        _, variables, _, weights, tables = zip(*parts, strict=True)
        return cls._make(map(np.concatenate, (scope_start, variables, table_start, weights, tables)))

    def sizes(self, cardinalities: Ints) -> Ints:
        """The entries of each factor's table."""
        first = self.scope_start[:-1].astype(np.intp)
        states = np.append(cardinalities[self.scope_variables], 1)
        return np.where(first < self.scope_start[1:], np.multiply.reduceat(states, first, dtype=np.int64), 1)

    def frozen(self) -> "FactorArrays":
        """The same arrays, made read-only."""
        return FactorArrays._make(map(frozen, self))


class PairTerms(NamedTuple):
    """The energies of a model from `pairwise`."""

    unary: Floats  # (variables, K)
    pairs: FactorArrays

    def edges(self) -> FactorArrays:
        return self.pairs


class FactorBuffer:
    """Factors added one at a time, kept as raw numbers, since an object for each would be far slower."""

    def __init__(self) -> None:
        self._scope_start, self._variables = array("q", [0]), array("i")
        self._table_start, self._tables = array("q"), array("d")
        self._are_potentials = array("b")  # their logs are taken together, which is far quicker

    def __len__(self) -> int:
        return len(self._table_start)

    def append(self, scope: list[int], table: Floats, potentials: bool) -> None:
        self._variables.fromlist(scope)
        self._scope_start.append(len(self._variables))
        self._table_start.append(len(self._tables))
        self._tables.frombytes(table.tobytes())
        self._are_potentials.append(potentials)

    def arrays(self) -> FactorArrays:
        table_start, tables = np.array(self._table_start), np.array(self._tables)
        if any(self._are_potentials):
            sizes = np.append(table_start[1:], tables.size) - table_start
            chosen = np.array(self._are_potentials, np.bool_).repeat(sizes)
            tables[chosen] = energies_of(tables[chosen])
        scopes = np.array(self._scope_start), np.array(self._variables)
        return FactorArrays(*scopes, table_start, np.ones(len(self)), tables)


class Flat(NamedTuple):
    """E(x) = constant + Σᵢ unary[state_start[i] + xᵢ] + Σ_f weights[f] · tables[table_start[f] + Σ stride·x]

    Factors here have two or more variables: smaller ones, and the evidence, are folded into `unary` and
    `constant`. A slot is one variable's place in one factor's scope. An energy of +inf is a hard zero, and
    its factor has a positive weight.
    """

    cardinalities: Ints  # int32 (variables,)
    state_start: Ints  # int64 (variables + 1,)
    unary: Floats  # (states of all variables,)
    constant: float
    scope_start: Ints  # int64 (factors + 1,): factor f owns slots [scope_start[f], scope_start[f + 1])
    scope_variables: Ints  # int32 (slots,)
    scope_strides: Ints  # int32 (slots,)
    table_start: Ints  # int64 (factors,)
    weights: Floats  # (factors,)
    tables: Floats


class Incidence(NamedTuple):
    """Variable i sits in `slots[k]` of `factors[k]`, for each k in [start[i], start[i + 1])."""

    start: Ints  # int64 (variables + 1,)
    factors: Ints  # int32
    slots: Ints  # int32


def flatten(cardinalities: Ints, state_start: Ints, factors: FactorArrays, unary: Floats) -> Flat:
    """Fold `factors` into the flat form, adding the unary ones to `unary` in place."""
    constant, *coupled = _fold(cardinalities, state_start, factors.frozen(), unary)
    scope_start, variables, strides, table_start, weights = map(frozen, coupled)
    arrays = scope_start, variables, strides, table_start, weights, factors.tables
    return Flat(cardinalities, state_start, frozen(unary), constant, *arrays)


def flatten_pairs(cardinalities: Ints, state_start: Ints, pairs: FactorArrays, unary: Floats) -> Flat:
    """The same without a copy, where every factor is a pair and all variables have equally many states."""
    scope_start, variables, table_start, weights, tables = pairs.frozen()
    strides = frozen(np.tile(np.array([cardinalities[0], 1], np.int32), weights.size))
    arrays = scope_start, variables, strides, table_start, weights, tables
    return Flat(cardinalities, state_start, frozen(unary), 0.0, *arrays)


@kernel
def _fold(
    cardinalities: Ints, state_start: Ints, factors: FactorArrays, unary: Floats
) -> tuple[float, Ints, Ints, Ints, Ints, Floats]:
    count = factors.weights.size
    scope_start = np.zeros(count + 1, np.int64)
    variables = np.empty(factors.scope_variables.size, np.int32)
    strides = np.empty(variables.size, np.int32)
    table_start = np.empty(count, np.int64)
    weights = np.empty(count)
    constant, kept, slots = 0.0, 0, 0
    for factor in range(count):
        first, table = factors.scope_start[factor], factors.table_start[factor]
        weight = factors.weights[factor]
        arity = factors.scope_start[factor + 1] - first
        if arity == 0:
            constant += weight * factors.tables[table]
        elif arity == 1:
            variable = factors.scope_variables[first]
            for state in range(cardinalities[variable]):
                unary[state_start[variable] + state] += weight * factors.tables[table + state]
        else:
            stride = 1
            for position in range(arity - 1, -1, -1):
                variable = factors.scope_variables[first + position]
                variables[slots + position], strides[slots + position] = variable, stride
                stride *= cardinalities[variable]
            table_start[kept], weights[kept] = table, weight
            kept, slots = kept + 1, slots + arity
            scope_start[kept] = slots
    return (
        constant,
        scope_start[: kept + 1],
        variables[:slots],
        strides[:slots],
        table_start[:kept],
        weights[:kept],
    )


def incidence(flat: Flat) -> Incidence:
    arrays = _index_slots(flat.cardinalities.size, flat.scope_start, flat.scope_variables)
    return Incidence(*map(frozen, arrays))


@kernel
def _index_slots(count: int, scope_start: Ints, scope_variables: Ints) -> tuple[Ints, Ints, Ints]:
    start = np.zeros(count + 2, np.int64)  # shifted by one, so that filling leaves the true offsets
    for variable in scope_variables:
        start[variable + 2] += 1
    for variable in range(count):
        start[variable + 2] += start[variable + 1]
    factors = np.empty(scope_variables.size, np.int32)
    slots = np.empty(scope_variables.size, np.int32)
    for factor in range(scope_start.size - 1):
        for slot in range(scope_start[factor], scope_start[factor + 1]):
            after = scope_variables[slot] + 1
            factors[start[after]], slots[start[after]] = factor, slot
            start[after] += 1
    return start[:-1], factors, slots


@kernel
def total_energy(flat: Flat, labels: Ints) -> float:
    """E(x) for a one-dimensional int32 array of valid state indices."""
    energy = flat.constant
    for variable in range(labels.size):
        energy += flat.unary[flat.state_start[variable] + labels[variable]]
    for factor in range(flat.weights.size):
        entry = flat.table_start[factor]
        for slot in range(flat.scope_start[factor], flat.scope_start[factor + 1]):
            entry += flat.scope_strides[slot] * labels[flat.scope_variables[slot]]
        energy += flat.weights[factor] * flat.tables[entry]
    return energy
