"""Belief propagation and mean field on the flat form.

Messages are energies with a minimum of 0. They are only ever added, never taken out of a total again, so
a hard zero or a huge energy cannot turn into NaN or swallow its neighbours.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._numba.compiling import helper, inlined, kernel
from .._numba.elementary import exp_minus, log_of
from ..arrays import Bools, Floats, Ints
from ..model import Flat, Incidence
from .parity import NO_CHECKS, Checks, ask_check, tell_check

_kernel = kernel(_nrt=False)

_LARGEST = 1e290  # around a loop of hard zeros a message can grow for ever, and must not become one itself
_SLICE = 2**23  # table entries read before Python gets a turn, and with it Ctrl-C


def slices(stop: int, cost: float, first: int = 0) -> Iterator[tuple[int, int]]:
    """Cut a range of steps, each of which reads up to `cost` table entries, into short pieces."""
    stride = max(1, _SLICE // (int(cost) + 16))
    return ((each, min(each + stride, stop)) for each in range(first, stop, stride))


class Workspace(NamedTuple):
    flat: Flat
    incidence: Incidence
    checks: Checks
    entries: Ints  # these two list the joint states of a factor's other variables
    values: Floats
    terms: Floats  # scratch of the same length
    energies: Floats  # one per state of the variable in hand

    @classmethod
    def of(cls, flat: Flat, incidence: Incidence, checks: Checks = NO_CHECKS) -> "Workspace":
        first = flat.scope_start[:-1]
        states = flat.cardinalities.max(initial=1)
        size = (flat.scope_strides[first] * flat.cardinalities[flat.scope_variables[first]]).max(
            initial=states
        )
        entries, values, terms = np.empty(size, np.int64), np.empty(size), np.empty(size)
        return cls(flat, incidence, checks, entries, values, terms, np.empty(states))

    def variable_cost(self) -> int:
        """The most table entries that updating one variable reads."""
        return self.entries.size * int(np.diff(self.incidence.start).max(initial=1))


class Messages(NamedTuple):
    """The two messages of slot s occupy [start[s], start[s + 1])."""

    start: Ints
    to_variable: Floats
    to_factor: Floats
    trees: Floats  # the parity checks' sums of `to_factor`


@inlined
def _list_others(work: Workspace, factor: int, slot: int, start: Ints, given: Floats, beliefs: bool) -> int:
    """List the possible joint states of the variables of `factor` besides `slot`, and count them.

    Each gets its table entry, and the product of its beliefs or else the sum of its messages.
    """
    flat, entries, values = work.flat, work.entries, work.values
    entries[0], values[0], count = flat.table_start[factor], 1.0 if beliefs else 0.0, 1
    for other in range(flat.scope_start[factor], flat.scope_start[factor + 1]):
        if other == slot:
            continue
        variable, stride = flat.scope_variables[other], flat.scope_strides[other]
        first, states = start[variable] if beliefs else start[other], flat.cardinalities[variable]
        absent, filled = 0.0 if beliefs else np.inf, 0
        for state in range(states):
            filled += count * (given[first + state] != absent)
        longer = filled
        for state in range(states):  # filled from the end, so that the old list is overwritten last
            value = given[first + state]
            if value != absent:
                filled -= count
                for old in range(count):
                    entries[filled + old] = entries[old] + state * stride
                    values[filled + old] = values[old] * value if beliefs else values[old] + value
        count = longer
    return count


@inlined
def _soft_minimum(energies: Floats, count: int, temperature: float) -> float:
    """−T log Σ exp(−E/T), which at T = 0 is the minimum."""
    lowest = np.inf
    for index in range(count):
        lowest = min(lowest, energies[index])
    if temperature == 0 or lowest == np.inf:
        return lowest
    total = 0.0
    for index in range(count):
        if energies[index] == lowest:
            total += 1.0
        else:
            total += exp_minus((energies[index] - lowest) / temperature)
    return lowest - temperature * log_of(total)


@inlined
def normalise(energies: Floats, count: int, temperature: float) -> None:
    """Turn energies, of which one is finite, into probabilities."""
    lowest, total = _soft_minimum(energies, count, 0.0), 0.0
    for state in range(count):
        energies[state] = exp_minus((energies[state] - lowest) / temperature)
        total += energies[state]
    for state in range(count):
        energies[state] /= total


@helper
def _factor_message(work: Workspace, messages: Messages, factor: int, slot: int, softness: float) -> int:
    """Put the message from `factor` to its `slot` in `work.energies`, and return its length."""
    flat = work.flat
    if factor >= work.checks.first:
        gap = ask_check(flat.scope_start, work.checks, messages.trees, factor, slot)
        work.energies[0], work.energies[1] = max(-gap, 0.0), max(gap, 0.0)
        return 2
    count = _list_others(work, factor, slot, messages.start, messages.to_factor, False)
    states, weight = flat.cardinalities[flat.scope_variables[slot]], flat.weights[factor]
    for state in range(states):
        offset = state * flat.scope_strides[slot]
        for index in range(count):
            work.terms[index] = (
                work.values[index] + weight * flat.tables[np.uint64(work.entries[index] + offset)]
            )
        work.energies[state] = _soft_minimum(work.terms, count, softness)
    return states


@inlined
def _tell_checks(work: Workspace, messages: Messages, variable: int) -> None:
    incidence = work.incidence
    for link in range(incidence.start[variable + 1] - 1, incidence.start[variable] - 1, -1):
        factor, slot = np.int64(incidence.factors[link]), np.int64(incidence.slots[link])
        if factor < work.checks.first:
            break
        zero, one = messages.to_factor[messages.start[slot]], messages.to_factor[messages.start[slot] + 1]
        gap = 0.0 if zero == one else one - zero
        tell_check(work.flat.scope_start, work.checks, messages.trees, factor, slot, gap)


@helper
def _variable_messages(work: Workspace, messages: Messages, variable: int) -> None:
    """Tell each factor of `variable` the sum of what came before it and what comes after it."""
    flat, incidence = work.flat, work.incidence
    for state in range(flat.cardinalities[variable]):
        total = flat.unary[flat.state_start[variable] + state]
        for link in range(incidence.start[variable], incidence.start[variable + 1]):
            place = np.uint64(messages.start[incidence.slots[link]] + state)
            messages.to_factor[place] = total
            total += messages.to_variable[place]
        total = 0.0
        for link in range(incidence.start[variable + 1] - 1, incidence.start[variable] - 1, -1):
            place = np.uint64(messages.start[incidence.slots[link]] + state)
            messages.to_factor[place] += total
            total += messages.to_variable[place]
    _tell_checks(work, messages, variable)


@_kernel
def tell_factors(work: Workspace, messages: Messages, afresh: bool) -> None:
    """Update every variable-to-factor message, or if not `afresh` only the checks' sums of them."""
    for variable in range(work.flat.cardinalities.size):
        if afresh:
            _variable_messages(work, messages, variable)
        else:
            _tell_checks(work, messages, variable)


@_kernel
def send(
    work: Workspace,
    messages: Messages,
    links: Ints,
    softness: float,
    temperature: float,
    damping: float,
    relay: bool,
) -> float:
    """Update the factor-to-variable message of each link, an index of `Incidence.slots`.

    If `relay`, the variable passes the news on at once.
    Returns the largest relative change before damping, or −1 if a message rules out every state.
    """
    flat, incidence, change = work.flat, work.incidence, 0.0
    for index in range(links.size):
        factor, slot = np.int64(incidence.factors[links[index]]), np.int64(incidence.slots[links[index]])
        states = _factor_message(work, messages, factor, slot, softness)
        lowest, floor = _soft_minimum(work.energies, states, 0.0), np.inf
        if lowest == np.inf:
            return -1.0
        first = messages.start[slot]
        for state in range(states):
            old, new = messages.to_variable[first + state], work.energies[state] - lowest
            if new < np.inf:
                new = min(new, _LARGEST, work.checks.ceiling if factor >= work.checks.first else np.inf)
            if new != old:
                change = max(change, abs(new - old) / (temperature + min(new, old)))
                if damping:
                    new += damping * (old - new) if new < np.inf else 0.0
            messages.to_variable[first + state] = new
            floor = min(floor, new)
        for state in range(states):
            messages.to_variable[first + state] -= floor
        variable = np.int64(flat.scope_variables[slot])
        last = index + 1 == links.size or flat.scope_variables[incidence.slots[links[index + 1]]] != variable
        if relay and last:
            _variable_messages(work, messages, variable)
    return change


@inlined
def _belief_energies(work: Workspace, messages: Messages, variable: int) -> int:
    flat, incidence, states = work.flat, work.incidence, work.flat.cardinalities[variable]
    for state in range(states):
        work.energies[state] = flat.unary[flat.state_start[variable] + state]
        for link in range(incidence.start[variable], incidence.start[variable + 1]):
            work.energies[state] += messages.to_variable[messages.start[incidence.slots[link]] + state]
    return states


@_kernel
def fill_beliefs(work: Workspace, messages: Messages, temperature: float, beliefs: Floats) -> bool:
    """False if some variable has no possible state."""
    for variable in range(work.flat.cardinalities.size):
        states = _belief_energies(work, messages, variable)
        if _soft_minimum(work.energies, states, 0.0) == np.inf:
            return False
        normalise(work.energies, states, temperature)
        for state in range(states):
            beliefs[work.flat.state_start[variable] + state] = work.energies[state]
    return True


@_kernel
def bethe_energy(work: Workspace, messages: Messages, temperature: float, begin: int, stop: int) -> float:
    """The free energies of the variables and of the factors, less those of the links between them.

    It sums a range of them, in which the factors are numbered after the variables.
    """
    flat, count, total = work.flat, work.flat.cardinalities.size, 0.0
    for variable in range(begin, min(stop, count)):
        total += _soft_minimum(work.energies, _belief_energies(work, messages, variable), temperature)
    for factor in range(max(begin - count, 0), stop - count):
        first = flat.scope_start[factor]
        states = _factor_message(work, messages, factor, first, temperature)
        if factor >= work.checks.first:  # its message has only the odds, so restore the others' weight
            total -= _soft_minimum(work.energies, states, temperature)
            for slot in range(first + 1, flat.scope_start[factor + 1]):
                total += _soft_minimum(messages.to_factor[messages.start[slot] :], states, temperature)
        for state in range(states):
            work.energies[state] += messages.to_factor[messages.start[first] + state]
        total += _soft_minimum(work.energies, states, temperature)
        for slot in range(first, flat.scope_start[factor + 1]):
            states = flat.cardinalities[flat.scope_variables[slot]]
            for state in range(states):
                place = messages.start[slot] + state
                work.energies[state] = messages.to_factor[place] + messages.to_variable[place]
            total -= _soft_minimum(work.energies, states, temperature)
    return total


@_kernel
def decode(work: Workspace, messages: Messages, order: Ints, labels: Ints) -> None:
    """Fix each variable given those before it, so that ties are broken alike. Overwrites `to_factor`."""
    flat, incidence = work.flat, work.incidence
    for variable in order:
        states = flat.cardinalities[variable]
        for link in range(incidence.start[variable], incidence.start[variable + 1]):
            slot = np.int64(incidence.slots[link])
            _factor_message(work, messages, np.int64(incidence.factors[link]), slot, 0.0)
            for state in range(states):
                messages.to_variable[messages.start[slot] + state] = work.energies[state]
        _belief_energies(work, messages, variable)
        best = 0
        for state in range(states):
            if work.energies[state] < work.energies[best]:
                best = state
        labels[variable] = best
        for link in range(incidence.start[variable], incidence.start[variable + 1]):
            for state in range(states):
                messages.to_factor[messages.start[incidence.slots[link]] + state] = (
                    0.0 if state == best else np.inf
                )
        _tell_checks(work, messages, variable)


@_kernel
def plan(flat: Flat, incidence: Incidence, seen: Bools, parents: Ints, order: Ints, links: Ints) -> int:
    """Order the variables breadth first, and the links from the leaves in and then out again.

    That sends every message once, and on a tree sends none before those that it depends on.
    `seen` starts as False for each variable and `parents` as −1 for each factor. Returns the count of roots.
    """
    roots, found, visited, inward, outward = 0, 0, 0, parents.size, parents.size
    for root in range(order.size):
        if not seen[root]:
            seen[root], order[found] = True, root
            roots, found = roots + 1, found + 1
        while visited < found:
            variable = order[visited]
            visited += 1
            for link in range(incidence.start[variable], incidence.start[variable + 1]):
                factor = incidence.factors[link]
                if parents[factor] >= 0:
                    links[outward] = link
                    outward += 1
                    continue
                inward -= 1
                parents[factor], links[inward] = variable, link
                for slot in range(flat.scope_start[factor], flat.scope_start[factor + 1]):
                    other = flat.scope_variables[slot]
                    if not seen[other]:
                        seen[other], order[found] = True, other
                        found += 1
    return roots


@inlined
def _add_expected_energies(work: Workspace, beliefs: Floats, factor: int, slot: int) -> None:
    flat = work.flat
    count = _list_others(work, factor, slot, flat.state_start, beliefs, True)
    for state in range(flat.cardinalities[flat.scope_variables[slot]]):
        offset, total = state * flat.scope_strides[slot], 0.0
        for index in range(count):
            energy = flat.tables[np.uint64(work.entries[index] + offset)]
            total += energy if energy == np.inf else energy * work.values[index]  # which may have underflowed
        work.energies[state] += flat.weights[factor] * total


@inlined
def _add_pair_energies(work: Workspace, beliefs: Floats, factor: int, slot: int, other: int) -> None:
    """The same for a pair, which needs no list."""
    flat = work.flat
    theirs, stride = np.uint64(flat.scope_variables[other]), flat.scope_strides[slot]
    first, weight = flat.state_start[theirs], flat.weights[factor]
    for given in range(flat.cardinalities[theirs]):
        belief = beliefs[np.uint64(first + given)]
        entry = flat.table_start[factor] + given * flat.scope_strides[other]
        if belief != 0:
            for state in range(flat.cardinalities[np.uint64(flat.scope_variables[slot])]):
                work.energies[state] += belief * (weight * flat.tables[np.uint64(entry + state * stride)])


@_kernel
def update_beliefs(work: Workspace, beliefs: Floats, first: int, stop: int, temperature: float) -> float:
    """Mean-field updates of the variables from `first` to `stop`; returns the largest change."""
    flat, incidence, change = work.flat, work.incidence, 0.0
    for variable in range(first, stop):
        start, states = flat.state_start[variable], flat.cardinalities[variable]
        for state in range(states):
            work.energies[state] = flat.unary[start + state]
        for link in range(incidence.start[variable], incidence.start[variable + 1]):
            factor, slot = np.int64(incidence.factors[link]), np.int64(incidence.slots[link])
            begin = flat.scope_start[factor]
            if flat.scope_start[factor + 1] - begin == 2:
                _add_pair_energies(work, beliefs, factor, slot, 2 * begin + 1 - slot)
            else:
                _add_expected_energies(work, beliefs, factor, slot)
        normalise(work.energies, states, temperature)
        for state in range(states):
            change = max(change, abs(work.energies[state] - beliefs[start + state]))
            beliefs[start + state] = work.energies[state]
    return change


@_kernel
def expected_energy(work: Workspace, beliefs: Floats, first: int, stop: int) -> float:
    """Of the factors from `first` to `stop`."""
    flat, total = work.flat, 0.0
    for factor in range(first, stop):
        slot = flat.scope_start[factor]
        variable = flat.scope_variables[slot]
        for state in range(flat.cardinalities[variable]):
            work.energies[state] = 0.0
        _add_expected_energies(work, beliefs, factor, slot)
        for state in range(flat.cardinalities[variable]):
            if beliefs[flat.state_start[variable] + state]:
                total += beliefs[flat.state_start[variable] + state] * work.energies[state]
    return total
