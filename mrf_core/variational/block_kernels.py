"""Belief propagation on pairs and parity checks, for a block of LANES factors of one shape at once.

Each variable keeps its total, the product of its own factor and all its messages. What it tells a factor is
that total over the factor's own message. Sum product holds probabilities, and max product energies over T.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._numba.compiling import helper, inlined, kernel
from .._numba.elementary import exp_minus, log_of
from .._numba.lanes import LANES, Lanes, differ, load, spread, store
from ..arrays import Floats, Ints
from ..model import Flat
from .semiring import over, plus, times

_kernel = kernel(_nrt=False)


class Group(NamedTuple):
    """Factors of one shape. A factor has a row for each state of each slot, and a row is LANES wide."""

    members: Ints  # (blocks, LANES): factors, and −1 in the first block's lanes that are left over
    slot_start: Ints  # (slots + 1,) rows
    places: Ints  # uint32 (blocks, rows · LANES), in the totals
    messages: Floats  # (blocks, rows · LANES), to the variables
    # (blocks, entries · LANES), or fewer if the last serves the rest. A check weighs an even and an odd sum.
    tables: Floats
    is_check: bool
    floor: float  # is added to every message, so that a total can be divided by it
    scratch: Floats  # (2, rows · LANES)


_HEARD, _SENT = range(2)


@inlined
def _row(group: Group, kind: int, row: int) -> Lanes:
    return load(group.scratch, (kind, row * LANES))


@inlined
def _keep(group: Group, kind: int, row: int, values: Lanes) -> None:
    store(group.scratch, (kind, row * LANES), values)


@inlined
def _scale(maximum: bool, group: Group, kind: int, slot: int, mass: float) -> Lanes:
    """What a slot's rows must be multiplied by to add up to `mass`, or to have a least energy of 0."""
    total = _row(group, kind, group.slot_start[slot])
    for row in range(group.slot_start[slot] + 1, group.slot_start[slot + 1]):
        total = plus(maximum, total, _row(group, kind, row))
    return over(maximum, spread(0.0 if maximum else mass), total)


@inlined
def _gather(maximum: bool, group: Group, block: int, totals: Floats) -> None:
    """The normalised messages from the variables."""
    for index in range(group.places.shape[1]):
        group.scratch[_HEARD, index] = totals[group.places[block, index]]
    for slot in range(group.slot_start.size - 1):
        for row in range(group.slot_start[slot], group.slot_start[slot + 1]):
            own = load(group.messages, (block, row * LANES))
            _keep(group, _HEARD, row, over(maximum, _row(group, _HEARD, row), own))
        scale = _scale(maximum, group, _HEARD, slot, np.float64(1))
        for row in range(group.slot_start[slot], group.slot_start[slot + 1]):
            _keep(group, _HEARD, row, times(maximum, _row(group, _HEARD, row), scale))


@inlined
def _through_pair(maximum: bool, group: Group, block: int) -> None:
    """m(x) = Σ ψ(x, y) n(y), in both directions."""
    table, middle, stop = min(block, len(group.tables) - 1), group.slot_start[1], group.slot_start[2]
    for row in range(stop):
        if row < middle:
            others, entry, stride = range(middle, stop), row * (stop - middle), 1
        else:
            others, entry, stride = range(middle), row - middle, stop - middle
        total = spread(np.inf if maximum else 0.0)
        for other in others:
            term = times(maximum, load(group.tables, (table, entry * LANES)), _row(group, _HEARD, other))
            total, entry = plus(maximum, total, term), entry + stride
        _keep(group, _SENT, row, total)


@inlined
def _add_bit(maximum: bool, even: Lanes, odd: Lanes, zero: Lanes, one: Lanes) -> tuple[Lanes, Lanes]:
    """The weights of an even and an odd sum, once one more bit is in it."""
    return (
        plus(maximum, times(maximum, even, zero), times(maximum, odd, one)),
        plus(maximum, times(maximum, even, one), times(maximum, odd, zero)),
    )


@inlined
def _through_check(maximum: bool, group: Group, block: int) -> None:
    """Each bit is told the parity of those before it and those after it."""
    last = group.slot_start[-1] - 2
    even, odd = load(group.tables, (block, 0)), load(group.tables, (block, LANES))
    for row in range(0, last + 2, 2):
        _keep(group, _SENT, row, even)
        _keep(group, _SENT, row + 1, odd)
        even, odd = _add_bit(maximum, even, odd, _row(group, _HEARD, row), _row(group, _HEARD, row + 1))
    even, odd = _row(group, _HEARD, last), _row(group, _HEARD, last + 1)
    for row in range(last - 2, -2, -2):
        zero, one = _add_bit(maximum, even, odd, _row(group, _SENT, row), _row(group, _SENT, row + 1))
        _keep(group, _SENT, row, zero)
        _keep(group, _SENT, row + 1, one)
        even, odd = _add_bit(maximum, even, odd, _row(group, _HEARD, row), _row(group, _HEARD, row + 1))


def _composer(maximum: bool) -> Callable[[Group, int, Floats], None]:
    @helper
    def compose(group: Group, block: int, totals: Floats) -> None:
        _gather(maximum, group, block, totals)
        if group.is_check:
            _through_check(maximum, group, block)
        else:
            _through_pair(maximum, group, block)

    return compose


_sum_compose, _max_compose = _composer(False), _composer(True)


@inlined
def _deliver(
    maximum: bool, group: Group, block: int, totals: Floats, damping: float, tolerance: float, moved: bool
) -> bool:
    """Put the new messages in place of the old, in the totals too. True if any has moved yet."""
    messages, scratch = group.messages, group.scratch
    for slot in range(group.slot_start.size - 1):
        first, stop = group.slot_start[slot], group.slot_start[slot + 1]
        scale = _scale(maximum, group, _SENT, slot, np.float64(stop - first))  # so that totals stay near 1
        for row in range(first, stop):
            new = plus(maximum, times(maximum, _row(group, _SENT, row), scale), spread(group.floor))
            allowed = spread(tolerance) * (new + spread(1.0) if maximum else new)
            moved = moved or differ(new, load(messages, (block, row * LANES)), allowed)
            _keep(group, _SENT, row, new)
    if damping:  # of the energies, as in the general form
        for index in range(messages.shape[1]):
            new, old = scratch[_SENT, index], messages[block, index]
            damped = new + damping * (old - new) if maximum else new * exp_minus(damping * log_of(new / old))
            scratch[_SENT, index] = damped
    for row in range(group.slot_start[-1]):
        sent = _row(group, _SENT, row)
        _keep(group, _SENT, row, over(maximum, sent, load(messages, (block, row * LANES))))
        store(messages, (block, row * LANES), sent)
    for index in range(messages.shape[1]):
        place = group.places[block, index]
        totals[place] = times(maximum, totals[place], scratch[_SENT, index])
    return moved


def _sender(maximum: bool) -> Callable[[Group, int, int, bool, Floats, Floats, float, float], bool]:
    @_kernel
    def send(
        group: Group,
        first: int,
        stop: int,
        backwards: bool,
        read: Floats,
        written: Floats,
        damping: float,
        tolerance: float,
    ) -> bool:
        """Send the messages of some blocks. The two totals are one array unless the schedule is parallel."""
        moved = np.bool_(False)
        for step in range(first, stop):
            block = len(group.members) - 1 - step if backwards else step
            if maximum:
                _max_compose(group, block, read)
            else:
                _sum_compose(group, block, read)
            moved = _deliver(maximum, group, block, written, damping, tolerance, moved)
        return bool(moved)

    return send


sum_send, max_send = _sender(False), _sender(True)


@_kernel
def bethe_terms(group: Group, first: int, stop: int, totals: Floats, sums: Floats) -> None:
    """Fill each block's row of `sums` with the Z of its factors, and then those of their links."""
    for block in range(first, stop):
        _sum_compose(group, block, totals)
        total = spread(0.0)
        for row in range(group.slot_start[1]):
            total = total + _row(group, _HEARD, row) * _row(group, _SENT, row)
        store(sums, (block, 0, 0), total)
        for slot in range(group.slot_start.size - 1):
            total = spread(0.0)
            for row in range(group.slot_start[slot], group.slot_start[slot + 1]):
                total = total + _row(group, _HEARD, row) * load(group.messages, (block, row * LANES))
            store(sums, (block, slot + 1, 0), total)


@_kernel
def measure(flat: Flat, least: Floats, loads: Floats, excess: Floats) -> tuple[float, float]:
    """Find each pair's `least` energy, the sum of their ranges at each variable, and each state's `excess`
    over its variable's best. Returns the sum of all that was taken out, and the greatest finite excess."""
    offset, widest, low, high = flat.constant, 0.0, 0.0, 0.0
    for pair in range(least.size):
        first, second = flat.scope_variables[2 * pair], flat.scope_variables[2 * pair + 1]
        table, weight = flat.table_start[pair], flat.weights[pair]
        if not pair or table != flat.table_start[pair - 1]:
            low, high = np.inf, -np.inf
            for energy in flat.tables[table : table + flat.cardinalities[first] * flat.cardinalities[second]]:
                low, high = min(low, energy), max(high, energy)
        least[pair] = min(weight * low, weight * high)
        offset += least[pair]
        loads[first] += abs(weight) * (high - low)
        loads[second] += abs(weight) * (high - low)
    for variable in range(loads.size):
        low = np.inf
        for state in range(np.uint64(flat.state_start[variable]), np.uint64(flat.state_start[variable + 1])):
            low = min(low, flat.unary[state])
        for state in range(np.uint64(flat.state_start[variable]), np.uint64(flat.state_start[variable + 1])):
            excess[state] = flat.unary[state] - low
            widest = max(widest, excess[state] if excess[state] < np.inf else 0.0)
        offset += low
    return offset, widest


@_kernel
def fill_places(group: Group, scope_start: Ints, scope_variables: Ints, state_start: Ints) -> None:
    """A lane that is left over has one spare total, after the states', for all its rows."""
    for block in range(len(group.members)):
        for slot in range(group.slot_start.size - 1):
            for lane in range(LANES):
                factor, place = group.members[block, lane], state_start[-1]
                if factor >= 0:
                    place = state_start[np.uint32(scope_variables[np.uint64(scope_start[factor] + slot)])]
                for row in range(group.slot_start[slot], group.slot_start[slot + 1]):
                    group.places[block, np.uint64(row * LANES + lane)] = place
                    place += factor >= 0


@_kernel
def fill_tables(group: Group, flat: Flat, least: Floats, temperature: float, maximum: bool) -> None:
    for block in range(len(group.tables)):
        tables = group.tables[block]
        for lane in range(LANES):
            pair = group.members[block, lane]
            if pair >= 0:
                weight, low, energies = flat.weights[pair], least[pair], flat.tables[flat.table_start[pair] :]
                for entry in range(tables.size // LANES):
                    tables[entry * LANES + lane] = weight * energies[entry] - low
        for index in range(tables.size):
            tables[index] = tables[index] / temperature if maximum else exp_minus(tables[index] / temperature)


@_kernel
def fill_beliefs(state_start: Ints, weights: Floats, beliefs: Floats, sums: Floats) -> None:
    for variable in range(sums.size):
        first, stop, total = np.uint64(state_start[variable]), np.uint64(state_start[variable + 1]), 0.0
        for state in range(first, stop):
            total += weights[state]
        for state in range(first, stop):
            beliefs[state] = weights[state] / total
        sums[variable] = total
