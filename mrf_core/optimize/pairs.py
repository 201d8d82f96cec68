"""A pairwise model as a list of edges, with its evidence taken in."""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Floats, Ints, frozen, starts
from ..errors import Refusal
from ..model import Flat, Model


class Unfit(Refusal):
    """The model is sound, but this solver cannot take it."""


OTHER_SOLVERS = "Use most_probable for the exact minimum of a small model, or anneal or icm for a large one."


class Pairs(NamedTuple):
    """Edge e joins (i, j) = ends[e], and costs weights[e] · tables[offsets[e] + strides[e] · (xᵢ, xⱼ)]."""

    cardinalities: Ints
    unary: Floats
    ends: Ints  # int32 (edges, 2)
    strides: Ints  # int32 (edges, 2)
    offsets: Ints
    weights: Floats
    tables: Floats

    @classmethod
    def of(cls, model: Model, solver: str) -> "Pairs":
        flat, count = model.flat, model.flat.weights.size
        if flat.scope_variables.size == 2 * count and not model.observed and (flat.cardinalities > 1).all():
            ends, strides = flat.scope_variables.reshape(-1, 2), flat.scope_strides.reshape(-1, 2)
            return cls(flat.cardinalities, flat.unary, ends, strides, *flat[-3:])
        ends, strides = np.empty((2, count, 2), np.int32)
        unary, offsets = flat.unary.copy(), flat.table_start.copy()
        if (wide := _condition(flat, model.known_states(), unary, ends, strides, offsets)) >= 0:
            scope = flat.scope_variables[flat.scope_start[wide] : flat.scope_start[wide + 1]]
            raise Unfit(
                f"{solver} needs a pairwise model, but the factor on {[model.variables[i] for i in scope]!r} "
                f"joins more than two variables. {OTHER_SOLVERS}"
            )
        kept = np.flatnonzero(ends[:, 1] >= 0)
        edges = (frozen(each.take(kept, axis=0)) for each in (ends, strides, offsets, flat.weights))
        return cls._make((flat.cardinalities, frozen(unary), *edges, flat.tables))

    def summed(self) -> "Pairs":
        """With one edge for each pair of variables, since a pair's factors need only suit a solver in sum."""
        keys = np.sort(self.ends).astype(np.int64) @ [2**32, 1]
        _, leaders, group, members = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        ends, strides = self.ends[leaders], self.strides[leaders]
        offsets, weights = self.offsets[leaders], self.weights[leaders]
        rows, columns = self.cardinalities[ends[members > 1]].T
        fresh = self.tables.size + starts(rows.astype(np.int64) * columns)
        tables = np.concatenate([self.tables, np.zeros(fresh[-1] - self.tables.size)])
        strides[members > 1] = np.column_stack([columns, np.ones_like(columns)])
        offsets[members > 1], weights[members > 1] = fresh[:-1], 1
        _add_up(self, np.flatnonzero(members[group] > 1), ends[group, 0], offsets[group], tables)
        return Pairs._make((*self[:2], *map(frozen, (ends, strides, offsets, weights, tables))))


@kernel
def _condition(flat: Flat, known: Ints, unary: Floats, ends: Ints, strides: Ints, offsets: Ints) -> int:
    """Slice each factor at the known variables. Returns a factor that keeps three others, or -1."""
    for factor in range(flat.weights.size):
        left, ends[factor, 1] = 0, -1
        for slot in range(flat.scope_start[factor], flat.scope_start[factor + 1]):
            variable, stride = flat.scope_variables[slot], flat.scope_strides[slot]
            if known[variable] >= 0:
                offsets[factor] += stride * known[variable]
            elif left == 2:
                return factor
            else:
                ends[factor, left], strides[factor, left] = variable, stride
                left += 1
        if left == 1:
            for state in range(flat.cardinalities[ends[factor, 0]]):
                energy = flat.weights[factor] * flat.tables[offsets[factor] + strides[factor, 0] * state]
                unary[flat.state_start[ends[factor, 0]] + state] += energy
    return -1


@kernel
def _add_up(pairs: Pairs, repeated: Ints, firsts: Ints, targets: Ints, tables: Floats) -> None:
    """Add each repeated edge to the table at its target, whose rows are the states of `firsts[edge]`."""
    for edge in repeated:
        turned, entry = int(pairs.ends[edge, 0] != firsts[edge]), targets[edge]
        for row in range(pairs.cardinalities[firsts[edge]]):
            source = pairs.offsets[edge] + pairs.strides[edge, turned] * row
            for column in range(pairs.cardinalities[pairs.ends[edge, 1 - turned]]):
                term = pairs.weights[edge] * pairs.tables[source + pairs.strides[edge, 1 - turned] * column]
                tables[entry] += term
                if abs(tables[entry]) < 1e-15 * abs(term):  # all that is left is rounding
                    tables[entry] = 0.0
                entry += 1
