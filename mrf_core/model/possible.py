"""The states and assignments that meet no hard zero, by constraint propagation and a bounded search."""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import helper, inlined, kernel
from ..arrays import Bools, Floats, Ints
from ..errors import Refusal
from ..slices import SLICE, turns
from .flat import Flat, Incidence, total_energy
from .model import Model

# The search may read this many table entries, plus an allowance for a few passes over a large model.
SEARCH_BUDGET = 50_000_000
PASSES_ALLOWED = 20

_FOUND, _IMPOSSIBLE, _GAVE_UP, _PAUSED = range(4)


def best_unary(model: Model) -> Ints:
    """Each variable's state of lowest unary energy; the first on a tie."""
    return lowest_states(model.flat.state_start, model.flat.unary)


def hard_table_sizes(flat: Flat) -> Ints:
    """The size of each factor's table if it holds a hard zero, and 0 otherwise."""
    return _hard_table_sizes(flat) if np.isinf(flat.tables).any() else np.zeros(flat.weights.size, np.int64)


def arc_consistent_states(model: Model, sizes: Ints) -> Bools | None:
    """Which states survive arc consistency, as every possible one does; None if it shows that Z = 0."""
    search = _Search.of(model, sizes)
    for _ in turns():
        search.counters[_PAUSE] = search.counters[_BUDGET] - SLICE
        if not _propagate(search):
            return None
        if search.counters[_HEAD] == search.counters[_TAIL]:
            break
    return search.live


def fixed_states(model: Model) -> Ints:
    """Each variable's only possible state, by the evidence or by the zeros that it meets, or else −1."""
    known, tables = model.known_states(), model.factor_arrays.tables
    if not tables.size or tables.item(tables.argmax()) < np.inf:
        return known
    live, state_start = arc_consistent_states(model, hard_table_sizes(model.flat)), model.flat.state_start
    if live is None:  # Z = 0, whichever states are taken
        return known.clip(0)
    options = np.add.reduceat(live, state_start[:-1].astype(np.intp), dtype=np.int64)
    return np.where((known < 0) & (options <= 1), lowest_states(state_start, np.where(live, 0.0, 1.0)), known)


def find_possible(model: Model, preferred: Ints) -> Ints | None:
    """A possible assignment that follows `preferred` where it can, or None if the search gives up.

    It refuses once it has shown that there is none.
    """
    flat, labels = model.flat, preferred.astype(np.int32)
    if total_energy(flat, labels) < np.inf:
        return labels
    fallback = best_unary(model)
    if flat.constant == np.inf or np.isinf(flat.unary[flat.state_start[:-1] + fallback]).any():
        raise model.impossible()
    sizes = hard_table_sizes(flat)
    if not sizes.any():
        return np.where(np.isinf(flat.unary[flat.state_start[:-1] + labels]), fallback, labels)
    search, choices = _Search.of(model, sizes), np.empty((3, labels.size), np.int64)
    place = [0, 0, -1]
    for _ in turns():
        outcome, *place = _search(search, labels, *choices, *place)
        if outcome != _PAUSED:
            break
    if outcome == _IMPOSSIBLE:
        raise model.impossible()
    return labels if outcome == _FOUND else None


def possible_state(model: Model, preferred: Ints) -> Ints:
    labels = find_possible(model, preferred)
    if labels is None:
        raise Refusal(
            "No possible state was found: every assignment tried meets a hard zero, and the model or its "
            "evidence may have probability zero. Pass a possible assignment as start, or use exact."
        )
    return labels


@kernel
def lowest_states(state_start: Ints, unary: Floats) -> Ints:
    labels = np.zeros(state_start.size - 1, np.int32)
    for variable in range(labels.size):
        first, best = state_start[variable], state_start[variable]
        for state in range(first + 1, state_start[variable + 1]):
            if unary[state] < unary[best]:
                best = state
        labels[variable] = best - first
    return labels


@kernel
def _hard_table_sizes(flat: Flat) -> Ints:
    sizes = np.zeros(flat.weights.size, np.int64)
    for factor in range(sizes.size):
        table, slot = flat.table_start[factor], flat.scope_start[factor]
        if factor and table == flat.table_start[factor - 1]:
            sizes[factor] = sizes[factor - 1]
            continue
        size = flat.scope_strides[slot] * flat.cardinalities[flat.scope_variables[slot]]
        for entry in range(table, table + size):
            if flat.tables[entry] == np.inf:
                sizes[factor] = size
                break
    return sizes


def odometer(flat: Flat) -> Ints:
    """Room for `turn`: a state for each place of a scope, and the offset in the table of those before it."""
    return np.zeros((2, np.diff(flat.scope_start).max(initial=0) + 1), np.int64)


@inlined
def turn(flat: Flat, live: Bools, factor: int, wheels: Ints, begin: bool) -> int:
    """Go to the factor's first, or next, entry of live states, whose offset is then `wheels[1, arity]`.

    Returns the first place in the scope whose state has changed, or -1 if no entry is left.
    """
    first = flat.scope_start[factor]
    arity = flat.scope_start[factor + 1] - first
    place = changed = 0 if begin else arity - 1
    if begin:
        wheels[0, 0] = -1
    while 0 <= place < arity:
        variable, state = flat.scope_variables[first + place], wheels[0, place] + 1
        while state < flat.cardinalities[variable] and not live[flat.state_start[variable] + state]:
            state += 1
        if state < flat.cardinalities[variable]:
            wheels[0, place], wheels[0, place + 1] = state, -1
            wheels[1, place + 1] = wheels[1, place] + state * flat.scope_strides[first + place]
            place += 1
        else:
            place -= 1
            changed = min(changed, place)
    return changed


class _Search(NamedTuple):
    flat: Flat
    incidence: Incidence
    hard: Bools  # per factor
    live: Bools  # per state: not yet ruled out
    supported: Bools  # per state: scratch
    trail: Ints  # the states ruled out, in order, so that a choice can be undone
    queue: Ints  # a ring of the factors to look at again
    queued: Bools
    counters: Ints
    wheels: Ints

    @classmethod
    def of(cls, model: Model, sizes: Ints) -> "_Search":
        live, hard = model.flat.unary < np.inf, sizes > 0
        queue, trail = np.empty(hard.size + 1, np.int64), np.empty(live.size, np.int64)
        queue[: hard.sum()] = np.flatnonzero(hard)
        budget = SEARCH_BUDGET + PASSES_ALLOWED * (sizes.sum() + len(model.variables))
        counters, supported = np.array([0, hard.sum(), 0, budget, 0], np.int64), np.zeros_like(live)
        scratch = supported, trail, queue, hard.copy(), counters, odometer(model.flat)
        return cls(model.flat, model.incidence, hard, live, *scratch)


_HEAD, _TAIL, _TRAIL, _BUDGET, _PAUSE = range(5)  # the slice ends when the budget falls to the last
_kernel = kernel(_nrt=False)


@helper
def _rule_out(search: _Search, variable: int, state: int) -> None:
    counters = search.counters
    search.live[state] = False
    search.trail[counters[_TRAIL]] = state
    counters[_TRAIL] += 1
    for index in range(search.incidence.start[variable], search.incidence.start[variable + 1]):
        factor = search.incidence.factors[index]
        if search.hard[factor] and not search.queued[factor]:
            search.queued[factor] = True
            search.queue[counters[_TAIL] % search.queue.size] = factor
            counters[_TAIL] += 1


@helper
def _revise(search: _Search, factor: int) -> bool:
    """Rule out the states that no allowed entry of `factor` uses; False if it has no such entry."""
    flat = search.flat
    first, stop = flat.scope_start[factor], flat.scope_start[factor + 1]
    wheels, arity, satisfiable = search.wheels, stop - first, False
    changed = unmarked = turn(flat, search.live, factor, wheels, True)
    while changed >= 0:
        search.counters[_BUDGET] -= 4
        unmarked = min(unmarked, changed)
        if flat.tables[flat.table_start[factor] + wheels[1, arity]] < np.inf:
            for place in range(unmarked, arity):
                search.supported[flat.state_start[flat.scope_variables[first + place]] + wheels[0, place]] = (
                    True
                )
            unmarked, satisfiable = arity, True
        changed = turn(flat, search.live, factor, wheels, False)
    for slot in range(first, stop):
        variable = np.int64(flat.scope_variables[slot])
        search.counters[_BUDGET] -= flat.cardinalities[variable]
        for state in range(flat.state_start[variable], flat.state_start[variable + 1]):
            if satisfiable and search.live[state] and not search.supported[state]:
                _rule_out(search, variable, state)
            search.supported[state] = False
    return satisfiable


@_kernel
def _propagate(search: _Search) -> bool:
    """False at a dead end. Otherwise the queue is left empty, unless the slice has ended."""
    counters, consistent = search.counters, True
    while counters[_HEAD] < counters[_TAIL] and (counters[_BUDGET] > counters[_PAUSE] or not consistent):
        factor = search.queue[counters[_HEAD] % search.queue.size]
        counters[_HEAD] += 1
        consistent = consistent and _revise(search, factor)
        search.queued[factor] = False
    return consistent


@_kernel
def _search(
    search: _Search,
    labels: Ints,
    chosen: Ints,
    marks: Ints,
    cursors: Ints,
    depth: int,
    cursor: int,
    culprit: int,
) -> tuple[int, int, int, int]:
    """Fix variables in order, but after a dead end go first to the one that met it, which finds its cause.

    Returns the outcome, and the last three arguments for the next slice.
    """
    flat, live, counters = search.flat, search.live, search.counters
    counters[_PAUSE] = counters[_BUDGET] - SLICE
    while counters[_BUDGET] > 0 or depth == 0:
        if not _propagate(search):
            if depth == 0:
                return _IMPOSSIBLE, depth, cursor, culprit
            depth -= 1
            while counters[_TRAIL] > marks[depth]:
                counters[_TRAIL] -= 1
                live[search.trail[counters[_TRAIL]]] = True
            variable, cursor = chosen[depth], cursors[depth]
            culprit = variable if culprit < 0 else culprit
            _rule_out(search, variable, flat.state_start[variable] + labels[variable])
            continue
        if counters[_BUDGET] <= counters[_PAUSE]:
            return _PAUSED, depth, cursor, culprit
        if cursor == labels.size:
            return _FOUND, depth, cursor, culprit
        counters[_BUDGET] -= 1
        variable = culprit if culprit >= 0 else cursor
        first, stop = flat.state_start[variable], flat.state_start[variable + 1]
        preferred, best, options = first + labels[variable], -1, 0
        for state in range(first, stop):
            if live[state]:
                options += 1
                if best < 0 or flat.unary[state] < flat.unary[best]:
                    best = state
        best = preferred if live[preferred] else best
        labels[variable] = best - first
        if options > 1:
            chosen[depth], marks[depth], cursors[depth] = variable, counters[_TRAIL], cursor
            depth += 1
            for state in range(first, stop):
                if live[state] and state != best:
                    _rule_out(search, variable, state)
        elif culprit >= 0:
            culprit = -1
        else:
            cursor += 1
    return _GAVE_UP, depth, cursor, culprit
