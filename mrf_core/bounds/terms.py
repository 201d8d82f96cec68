"""A model's factors without the loops that are only apparent, and the range of each one's energies."""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Bools, Floats, Ints, starts
from ..model import FactorArrays, Flat, Incidence, Model
from ..model.flat import flatten, incidence


class Terms(NamedTuple):
    """The same energy, but no factor holds a variable with one allowed state, or repeats another's scope."""

    flat: Flat
    incidence: Incidence
    options: Ints  # per variable: its states of finite unary energy
    size: Ints  # per factor, as are the rest: of its table
    highest: Floats  # its greatest finite energy
    span: Floats  # from its least to that
    hard: Bools  # it has a hard zero
    symmetric: Bools  # it is a pair whose table equals its transpose

    @classmethod
    def of(cls, model: Model) -> "Terms":
        flat, links = model.flat, model.incidence
        options, labels = _options(flat)
        free = options != 1
        host, arity, size = _hosts(flat, links, free)
        kept = host == np.arange(host.size)
        slots = np.diff(flat.scope_start).astype(np.intp)
        changed = ~kept | (arity != slots)
        if changed.any():
            rebuilt = np.bincount(host[changed].astype(np.intp), minlength=host.size) > 0
            places = flat.tables.size + starts(size * rebuilt)
            tables = np.concatenate([flat.tables, np.zeros(places[-1] - flat.tables.size)])
            _add_to_hosts(flat, free, labels, host, places, tables)
            factors = FactorArrays(
                starts(arity[kept]),
                flat.scope_variables[free[flat.scope_variables] & kept.repeat(slots)],
                np.where(rebuilt, places[:-1], flat.table_start)[kept],
                np.where(rebuilt, 1.0, flat.weights)[kept],
                tables,
            )
            merged = flatten(flat.cardinalities, flat.state_start, factors, flat.unary.copy())
            flat = merged._replace(constant=merged.constant + flat.constant)
            links, options = incidence(flat), _options(flat)[0]
        if flat.constant == np.inf or not options.all():
            raise model.impossible()
        return cls(flat, links, options, *_ranges(flat))

    def work(self) -> Ints:
        """For each variable, its states and the entries of its factors' tables."""
        return (
            np.diff(starts(self.size[self.incidence.factors])[self.incidence.start]) + self.flat.cardinalities
        )


@kernel
def _options(flat: Flat) -> tuple[Ints, Ints]:
    """Each variable's count of allowed states; and its state if it has only one, or else 0."""
    options, labels = np.zeros(flat.cardinalities.size, np.int32), np.zeros(flat.cardinalities.size, np.int32)
    for variable in range(options.size):
        for state in range(flat.cardinalities[variable]):
            if flat.unary[flat.state_start[variable] + state] < np.inf:
                options[variable] += 1
                labels[variable] = state if options[variable] == 1 else 0
    return options, labels


@kernel
def _hosts(flat: Flat, links: Incidence, free: Bools) -> tuple[Ints, Ints, Ints]:
    """For each factor: the one that takes it in, its count of free variables, and their joint states.

    The host is the largest factor on its first two free variables, if that has its others too.
    """
    start, scopes, count = flat.scope_start, flat.scope_variables, flat.weights.size
    host, arity, size = np.empty(count, np.int64), np.zeros(count, np.int64), np.ones(count, np.int64)
    for factor in range(count):
        host[factor] = factor
        for slot in range(start[factor], start[factor + 1]):
            if free[scopes[slot]]:
                arity[factor] += 1
                size[factor] *= flat.cardinalities[scopes[slot]]
    largest, met_by = np.zeros(free.size, np.int64), np.full(free.size, -1, np.int64)
    for variable in range(free.size):
        for link in range(links.start[variable], links.start[variable + 1]):
            factor = links.factors[link]
            for slot in range(start[factor], start[factor + 1]):
                other = scopes[slot]
                if met_by[other] != variable or arity[factor] > arity[largest[other]]:
                    met_by[other], largest[other] = variable, factor
        for link in range(links.start[variable], links.start[variable + 1]):
            factor, seen, shared, candidate = links.factors[link], 0, 1, 0
            for slot in range(start[factor], start[factor + 1]):
                if free[scopes[slot]]:
                    seen += 1
                    if seen == 1 and scopes[slot] != variable:
                        break
                    if seen == 2:
                        candidate = largest[scopes[slot]]
                    for other in range(start[candidate], start[candidate + 1] if seen > 1 else 0):
                        shared += scopes[other] == scopes[slot]
            if shared == arity[factor] > 1:
                host[factor] = candidate
    return host, arity, size


@kernel(_nrt=False)
def _add_to_hosts(flat: Flat, free: Bools, labels: Ints, host: Ints, places: Ints, tables: Floats) -> None:
    """`labels` counts through the joint states of the host's free variables, and so comes back to 0."""
    start, scopes = flat.scope_start, flat.scope_variables
    for factor in range(host.size):
        for place in range(places[host[factor]], places[host[factor] + 1]):
            entry = flat.table_start[factor]
            for slot in range(start[factor], start[factor + 1]):
                entry += flat.scope_strides[slot] * labels[scopes[slot]]
            tables[place] += flat.weights[factor] * flat.tables[entry]
            for slot in range(start[host[factor] + 1] - 1, start[host[factor]] - 1, -1):
                variable = scopes[slot]
                if free[variable]:
                    labels[variable] += 1
                    if labels[variable] < flat.cardinalities[variable]:
                        break
                    labels[variable] = 0


@kernel
def _ranges(flat: Flat) -> tuple[Ints, Floats, Floats, Bools, Bools]:
    count = flat.weights.size
    size, highest, span = np.empty(count, np.int64), np.zeros(count), np.zeros(count)
    hard, symmetric = np.empty(count, np.bool_), np.empty(count, np.bool_)
    table, low, high, infinite, mirrored = -1, 0.0, 0.0, False, False
    for factor in range(count):
        slot, weight = flat.scope_start[factor], flat.weights[factor]
        rows, columns = flat.cardinalities[flat.scope_variables[slot]], flat.scope_strides[slot]
        size[factor] = rows * columns
        if flat.table_start[factor] != table:  # a shared table is read once
            table, low, high, infinite = flat.table_start[factor], np.inf, -np.inf, False
            mirrored = rows == columns and flat.scope_start[factor + 1] - slot == 2
            for row in range(rows):
                for column in range(columns):
                    energy = flat.tables[table + row * columns + column]
                    mirrored = mirrored and energy == flat.tables[table + column * columns + row]
                    if energy < np.inf:
                        low, high = min(low, energy), max(high, energy)
                    else:
                        infinite = True
        hard[factor], symmetric[factor] = infinite, mirrored
        if low <= high:
            highest[factor], span[factor] = max(weight * low, weight * high), abs(weight) * (high - low)
    return size, highest, span, hard, symmetric
