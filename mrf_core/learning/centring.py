"""Coordinates for a pairwise model's tables, in which descent takes several times fewer steps."""

import numpy as np

from .._numba.compiling import inlined, kernel
from ..arrays import Floats, Ints, frozen
from ..copying import KeepsReadOnly
from ..model import FactorArrays, Model, Variables
from .tables import unary_table_starts, with_tables


class Centring(KeepsReadOnly):
    """Pair tables act on indicators less their means, so that a change in one barely moves the marginals.

    Many tables give one distribution, and a ridge is slow to choose among them. `least_norm` chooses for it.
    """

    def __init__(self, variables: Variables, frequencies: Floats, own_table: Ints, least_norm: bool) -> None:
        self._least_norm = least_norm
        self._arrays = variables.state_start, frozen(frequencies), frozen(own_table.astype(np.int64))

    def energies(self, factors: FactorArrays, centred: Floats) -> Floats:
        energies = centred.copy()
        _shift(factors, *self._arrays, energies, False)
        if self._least_norm:  # an orthogonal projection, which leaves the gradient as it is
            _least_norm(factors, self._arrays[0], self._arrays[2], energies)
        return energies

    def gradient(self, factors: FactorArrays, gradient: Floats) -> Floats:
        """By the centred coordinates, in place of that by the energies."""
        _shift(factors, *self._arrays, gradient, True)
        return gradient


def recentred(model: Model, frequencies: Floats) -> Model:
    """The same distribution, with each pair's mean effect on a variable moved to the variable's own table.

    Solvers start from those tables. Ones that only make up for the pairs would send them to the rare states.
    """
    factors = model.factor_arrays
    own_table, tables = unary_table_starts(factors, len(model.variables)), factors.tables.copy()
    _move_means(factors, model.variables.state_start, frequencies, own_table, tables)
    return with_tables(model, tables)


@kernel
def _move_means(
    factors: FactorArrays, state_start: Ints, means: Floats, own_table: Ints, tables: Floats
) -> None:
    for factor in range(factors.weights.size):
        first, start = factors.scope_start[factor], factors.table_start[factor]
        for axis in range(2 if factors.scope_start[factor + 1] - first == 2 else 0):
            i, j = factors.scope_variables[first + axis], factors.scope_variables[first + 1 - axis]
            states, others = state_start[i + 1] - state_start[i], state_start[j + 1] - state_start[j]
            for a in range(states if own_table[i] >= 0 else 0):
                row, stride, mean = start + a * (1 if axis else others), states if axis else 1, 0.0
                for b in range(others):
                    mean += tables[row + b * stride] * means[state_start[j] + b]
                if mean < np.inf:
                    _subtract(tables, row, stride, others, mean)
                    tables[own_table[i] + a] += mean


@kernel(fastmath={"reassoc"})
def _shift(
    factors: FactorArrays, state_start: Ints, means: Floats, own_table: Ints, values: Floats, transposed: bool
) -> None:
    """θᵢ(a) −= Σⱼ Σ_b θᵢⱼ(a, b) · mean_j(b), or the transpose of that map."""
    for factor in range(factors.weights.size):
        first = factors.scope_start[factor]
        if factors.scope_start[factor + 1] - first == 2:
            i, j = factors.scope_variables[first], factors.scope_variables[first + 1]
            states = np.uint64(state_start[j + 1] - state_start[j])
            own_j, mean_j = np.uint64(own_table[j]), np.uint64(state_start[j])
            for a in range(state_start[i + 1] - state_start[i]):
                row = np.uint64(factors.table_start[factor]) + np.uint64(a) * states
                mean, own, total = means[state_start[i] + a], values[own_table[i] + a], 0.0
                if transposed:
                    for b in range(states):
                        values[row + b] -= own * means[mean_j + b] + mean * values[own_j + b]
                else:
                    for b in range(states):
                        total += values[row + b] * means[mean_j + b]
                        values[own_j + b] -= mean * values[row + b]
                    values[own_table[i] + a] -= total


@kernel(fastmath={"reassoc"})
def _least_norm(factors: FactorArrays, state_start: Ints, own_table: Ints, values: Floats) -> None:
    """Move all row and column means to the unary tables, and share them out again so that Σθ² is least."""
    shares = np.ones(own_table.size)
    for back in range(2):
        for factor in range(factors.weights.size):
            first = factors.scope_start[factor]
            if factors.scope_start[factor + 1] - first < 2:
                continue
            i, j = factors.scope_variables[first], factors.scope_variables[first + 1]
            height, width = state_start[i + 1] - state_start[i], state_start[j + 1] - state_start[j]
            start = factors.table_start[factor]
            if not back:
                shares[i] += 1 / width
                shares[j] += 1 / height
            for a in range(height):
                mean = -values[own_table[i] + a] / width
                if not back:
                    mean = _mean(values, start + a * width, 1, width)
                    values[own_table[i] + a] += mean
                _subtract(values, start + a * width, 1, width, mean)
            for b in range(width):
                mean = -values[own_table[j] + b] / height
                if not back:
                    mean = _mean(values, start + b, width, height)
                    values[own_table[j] + b] += mean
                _subtract(values, start + b, width, height, mean)
        for i in range(0 if back else own_table.size):
            states = state_start[i + 1] - state_start[i]
            mean = _mean(values, own_table[i], 1, states)
            for a in range(states):
                values[own_table[i] + a] = (values[own_table[i] + a] - mean) / shares[i]


@inlined(fastmath={"reassoc"})
def _mean(values: Floats, start: int, stride: int, count: int) -> float:
    total = 0.0
    for k in range(count):
        total += values[np.uint64(start + k * stride)]
    return total / count


@inlined
def _subtract(values: Floats, start: int, stride: int, count: int, amount: float) -> None:
    for k in range(count):
        values[np.uint64(start + k * stride)] -= amount
