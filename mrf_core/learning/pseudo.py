"""The pseudo-likelihood of data, whose missing values are drawn from the model as it is fitted."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Bools, Floats, Ints, frozen
from ..model import FactorArrays, Model, Variables
from ..model.flat import Flat, Incidence
from .data import MISSING
from .regressions import Regressions
from .statistics import batches, count_entries, entry_of

Loss = Callable[[FactorArrays], tuple[float, Floats]]

_FORBIDDEN = 1e4  # a hard zero's energy while drawing, so that a chain can leave an impossible start
DRAWN_CELLS = 200_000  # a table larger than this averages out the noise of a single draw
_COLUMN_ERROR = 1 / 16  # the share of its first error that a fine fit leaves the emptiest column


class Completed:
    """Rows whose gaps hold draws from a model, given what was seen: stochastic EM.

    A row with gaps comes after the whole ones, `draws` times its share, and each copy is a Gibbs chain.
    """

    def __init__(self, rows: Ints, shares: Floats, draws: int) -> None:
        gaps = rows == MISSING
        gappy = gaps.any(axis=1)
        self.whole = len(rows) - int(gappy.sum())
        copies = np.where(gappy, np.ceil(shares * draws * (1 - 1e-9)), 1).astype(np.intp)
        order = np.argsort(gappy, kind="stable")
        self.origin = order.repeat(copies[order])
        self.rows, self.seen = rows[self.origin], ~gaps[self.origin]
        self.shares = (shares / copies)[self.origin]
        # Each round of EM leaves about the missing fraction of the error.
        self.fraction = float(shares @ gaps.mean(axis=1)) if gappy.any() else 0.0
        self._worst = float((shares[gappy] @ gaps[gappy]).max(initial=0))  # in one column
        self.rows[~self.seen] = 0

    def regressions(self, variables: Variables) -> Regressions:
        return Regressions(variables, self.rows, self.seen, self.shares)

    def rounds(self, error: float) -> int:
        """How many times to draw and fit, to be left with this share of the first error."""
        if not self.fraction:
            return 0
        rounds = math.log(error, min(self.fraction, 0.9))
        if error < _COLUMN_ERROR:  # a column's edges settle at its own pace, however complete the others are
            rounds = max(rounds, math.log(_COLUMN_ERROR, min(self._worst, 0.8)))
        return math.ceil(rounds)

    def draw(self, model: Model, sweeps: int, rng: np.random.Generator) -> None:
        rows, seen = self.rows[self.whole :], self.seen[self.whole :]
        for batch in batches(len(rows), model.flat.scope_variables.size):
            for _ in range(sweeps):
                uniforms = rng.random(np.count_nonzero(~seen[batch]))
                _gibbs(model.flat, model.incidence, rows[batch], seen[batch], uniforms)


def count_draws(rows: Ints, most_copies: int) -> int:
    """The `draws` of a `Completed` that has as many copies of each row as `DRAWN_CELLS` allows."""
    return len(rows) * int(np.clip(DRAWN_CELLS // rows.size, 1, most_copies))


def frequencies(variables: Variables, rows: Ints, shares: Floats, prior: float) -> Floats:
    """Each state's share of its column's seen cells, after adding `prior` to its weight."""
    first = variables.state_start[:-1].astype(np.intp)
    columns = zip(rows.T, variables.cardinalities, strict=True)
    counts = prior + np.concatenate(
        [np.bincount(cells + 1, shares, states + 1)[1:] for cells, states in columns]
    )
    return counts / np.add.reduceat(counts, first).repeat(variables.cardinalities)


def pseudo_loss(model: Model, data: Completed, at: Ints) -> tuple[Loss, Floats]:
    """−Σᵢ log P(xᵢ | the rest) over the seen cells with its gradient, for any tables on `model`'s scopes.

    Also each entry's weight in the data. `at` holds the rows' numbers, to name one that is impossible.
    """
    factors = model.factor_arrays
    if is_dense(model, len(data.rows)):
        regressions = data.regressions(model.variables)
        return regressions, regressions.counts(factors)
    counts = count_entries(factors, model.variables, data.rows, data.shares, at[data.origin])
    return partial(_factor_by_factor, model, data), counts


def is_dense(model: Model, rows: int) -> bool:
    """Whether the model is pairwise, with so many edges that a matrix of all pairs is the quicker."""
    factors, variables = model.factor_arrays, model.variables
    arities = np.diff(factors.scope_start)
    if model.observed or not arities.size or not 1 <= arities.min() <= arities.max() <= 2:
        return False
    entries = int(factors.sizes(variables.cardinalities).sum())
    matrix = int(variables.state_start[-1] - len(variables)) ** 2
    return 0 < matrix < min(rows, 32) * entries and bool(factors.tables.max() < np.inf)


def pinned(model: Model, data: Completed) -> Ints:
    """The variables that vary in the data, though in every row the hard zeros leave them just one state."""
    variables, count = model.variables, len(model.variables)
    probes = np.random.default_rng(0).random(variables.state_start[-1])  # only a certainty has no gradient
    own = FactorArrays.pack(np.ones(count, np.int64), np.arange(count), variables.cardinalities, probes)
    gradient = _factor_by_factor(model, data, FactorArrays.join([own, model.factor_arrays]).frozen())[1]
    is_free = np.logical_or.reduceat(gradient[: probes.size] != 0, own.table_start.astype(np.intp))
    return np.flatnonzero(~is_free & data.seen.any(axis=0) & (np.ptp(data.rows, axis=0) > 0))


def _factor_by_factor(model: Model, data: Completed, factors: FactorArrays) -> tuple[float, Floats]:
    variables, gradient, loss = model.variables, np.zeros(factors.tables.size), 0.0
    evidence = np.zeros(variables.state_start[-1])
    for index, state in model.observed.items():
        first, end = variables.state_start[index : index + 2]
        evidence[first:end] = np.where(np.arange(end - first) == state, 0, np.inf)
    states = variables.cardinalities, variables.state_start, frozen(evidence)
    for batch in batches(len(data.rows), factors.scope_variables.size + evidence.size):
        loss += _conditionals(
            factors, *states, data.rows[batch], data.seen[batch], data.shares[batch], gradient
        )
    return loss, gradient


@kernel
def _conditionals(
    factors: FactorArrays,
    cardinalities: Ints,
    state_start: Ints,
    evidence: Floats,
    rows: Ints,
    seen: Bools,
    shares: Floats,
    gradient: Floats,
) -> float:
    """Return the loss, and add to its gradient. `evidence` is 0 for each state, or +inf to rule it out."""
    scope_start, variables, tables = factors.scope_start, factors.scope_variables, factors.tables
    loss, local = 0.0, np.empty(evidence.size)
    firsts, strides = np.empty(variables.size, np.int64), np.empty(variables.size, np.int64)
    for index in range(len(rows)):
        row = rows[index]
        for state in range(local.size):
            local[state] = evidence[state]
        for factor in range(scope_start.size - 1):
            entry, stride = entry_of(factors, cardinalities, factor, row), 1
            for slot in range(scope_start[factor + 1] - 1, scope_start[factor] - 1, -1):
                variable = variables[slot]
                first, own = entry - stride * row[variable], state_start[variable]
                for state in range(cardinalities[variable]):
                    local[own + state] += factors.weights[factor] * tables[first + stride * state]
                firsts[slot], strides[slot] = first, stride
                stride *= cardinalities[variable]
        for variable in range(cardinalities.size):  # energies become share · (indicator − probability)
            begin, end = state_start[variable], state_start[variable + 1]
            lowest, z, energy = np.inf, 0.0, local[begin + row[variable]]
            share = shares[index] * seen[index, variable]
            for state in range(begin, end):
                lowest = min(lowest, local[state])
            for state in range(begin, end):
                local[state] = np.exp(lowest - local[state])
                z += local[state]
            for state in range(begin, end):
                local[state] *= -share / z
            local[begin + row[variable]] += share
            loss += share * (energy - lowest + np.log(z))
        for factor in range(scope_start.size - 1):
            for slot in range(scope_start[factor], scope_start[factor + 1]):
                first, stride, own = firsts[slot], strides[slot], state_start[variables[slot]]
                for state in range(cardinalities[variables[slot]]):
                    gradient[first + stride * state] += factors.weights[factor] * local[own + state]
    return loss


@kernel
def _gibbs(flat: Flat, incidence: Incidence, rows: Ints, seen: Bools, uniforms: Floats) -> None:
    """Draw each cell that was not seen from P(x | the rest of its row)."""
    local, drawn = np.empty(flat.unary.size), 0
    for row in range(len(rows)):
        for variable in range(rows.shape[1]):
            if seen[row, variable]:
                continue
            states, lowest, z = flat.cardinalities[variable], np.inf, 0.0
            for state in range(states):
                local[state] = min(flat.unary[flat.state_start[variable] + state], _FORBIDDEN)
            for place in range(incidence.start[variable], incidence.start[variable + 1]):
                factor, own = incidence.factors[place], incidence.slots[place]
                first, stride = flat.table_start[factor], flat.scope_strides[own]
                for slot in range(flat.scope_start[factor], flat.scope_start[factor + 1]):
                    first += (slot != own) * flat.scope_strides[slot] * rows[row, flat.scope_variables[slot]]
                for state in range(states):
                    local[state] += min(
                        flat.weights[factor] * flat.tables[first + stride * state], _FORBIDDEN
                    )
            for state in range(states):
                lowest = min(lowest, local[state])
            for state in range(states):
                z += np.exp(lowest - local[state])
                local[state] = z
            state = 0
            while state < states - 1 and local[state] <= uniforms[drawn] * z:
                state += 1
            rows[row, variable], drawn = state, drawn + 1
