"""Sequential tree-reweighted message passing, in energies. At temperature 0 it is TRW-S.

A pass visits the variables in order, inward to a root or outward from it. A visit to variable i makes

    m(xᵢ) = softmin at ρT, over a factor's other variables j, of E_f(x) + Σ n(xⱼ)    from each factor,
    b(xᵢ) = Eᵢ(xᵢ) + Σ m(xᵢ),
    n(xᵢ) = ρ b(xᵢ) − m(xᵢ)                                    for each factor with a variable still to come,

where the softmin at t of some energies is −t log Σ exp(−E/t), and at 0 is their minimum.

An inward pass is variable elimination in which i's terms are split among those factors, and i is summed out
of each share separately. While their ρ add up to at most 1, Hölder's inequality says that this can only
raise Z, whatever the older messages were. So every such pass ends with a bound on −T log Z.
"""

from typing import Any, NamedTuple

import numpy as np

from .._numba.compiling import helper, inlined, kernel
from .._numba.elementary import exp_minus, log_of
from ..arrays import Floats, Ints
from ..model import Flat, Incidence
from .terms import Terms

_FIRST, _MIDDLE, _LAST = range(3)  # when an inward pass reaches a variable, among those of a factor
_NEGLIGIBLE = 50.0  # exp(−50) is lost in rounding
_index = np.uint64  # spares a test for a negative index, which would keep a loop from being vectorised


class Messages(NamedTuple):
    """A slot holds m once its variable is the last of the factor to have been visited, and otherwise n."""

    terms: Terms
    order: Ints  # of the outward pass
    turn: Ints  # per slot: first, middle or last
    start: Ints  # per slot, in `values`. A pair needs one message at a time, so its slots share a place
    rho: Floats  # per factor: the chance that it is in a random tree
    values: Floats
    earlier: Floats  # above temperature 0: each outward m as it last was, for damping
    beliefs: Floats  # above temperature 0: b, less its minimum
    labels: Ints  # at temperature 0: chosen in the outward pass; −1 until then
    message: Floats  # scratch, per state, as are the next two
    sums: Floats
    belief: Floats
    digits: Ints  # scratch, per variable of a factor, as is the next
    partial: Floats

    @classmethod
    def of(cls, terms: Terms, summing: bool) -> "Messages":
        flat = terms.flat
        order = _connected_order(flat, terms.incidence)
        turn, start, rho, size = _lay_out(flat, order)
        states, arity = flat.cardinalities.max(initial=1), np.diff(flat.scope_start).max(initial=0)
        stores = np.zeros(size), np.zeros(size * summing), np.zeros(flat.unary.size * summing)
        scratch = *np.empty((3, states)), np.zeros(arity, np.int64), np.zeros(arity + 1)
        return cls(terms, order, turn, start, rho, *stores, np.full(order.size, -1, np.int32), *scratch)


@kernel
def _connected_order(flat: Flat, links: Incidence) -> Ints:
    """Each variable but a root follows a neighbour, so on a tree the reverse is a perfect elimination order.

    The search is breadth first, but runs on through consecutive variables, and so takes a grid row by row.
    """
    count = flat.cardinalities.size
    order, queue = np.empty(count, np.int32), np.empty(count, np.int32)
    seen, placed = np.zeros(count + 1, np.bool_), np.zeros(count + 1, np.bool_)
    head = tail = done = 0
    for root in range(count):
        if not seen[root]:
            seen[root], queue[tail], tail = True, root, tail + 1
        while head < tail:
            variable, head = np.int64(queue[head]), head + 1
            while seen[variable] and not placed[variable]:
                placed[variable], order[done], done = True, variable, done + 1
                for link in range(links.start[variable], links.start[variable + 1]):
                    factor = links.factors[link]
                    for slot in range(flat.scope_start[factor], flat.scope_start[factor + 1]):
                        other = flat.scope_variables[slot]
                        if not seen[other]:
                            seen[other], queue[tail], tail = True, other, tail + 1
                variable += 1
    return order


@kernel
def _lay_out(flat: Flat, order: Ints) -> tuple[Ints, Ints, Floats, int]:
    """A random tree joins each variable to one of its factors that lead inward, each with the same chance."""
    scopes, rank, inward = flat.scope_variables, np.empty_like(order), np.zeros_like(order)
    for position in range(order.size):
        rank[order[position]] = position
    turn, start, size = np.full(scopes.size, _MIDDLE, np.int8), np.empty(scopes.size, np.int64), 0
    for factor in range(flat.weights.size):
        low, high = flat.scope_start[factor], flat.scope_start[factor + 1]
        first = last = low
        for slot in range(low, high):
            first = slot if rank[scopes[slot]] > rank[scopes[first]] else first
            last = slot if rank[scopes[slot]] < rank[scopes[last]] else last
            start[slot] = start[low] if high - low == 2 and slot > low else size
            size = max(size, start[slot] + flat.cardinalities[scopes[slot]])
            inward[scopes[slot]] += 1
        turn[first], turn[last] = _FIRST, _LAST
        inward[scopes[last]] -= 1
    rho = np.ones(flat.weights.size)
    for factor in range(rho.size):
        for slot in range(flat.scope_start[factor], flat.scope_start[factor + 1]):
            if turn[slot] != _LAST:
                rho[factor] = min(rho[factor], 1 / inward[scopes[slot]])
    return turn, start, rho, size


@inlined
def _least(values: Floats, start: int, count: int) -> float:
    """Two running minima, so that each comparison need not wait for the one before."""
    even = odd = values[_index(start + count - 1)]
    for pair in range(count // 2):
        first, second = values[_index(start + 2 * pair)], values[_index(start + 2 * pair + 1)]
        even, odd = first if first < even else even, second if second < odd else odd
    return even if even < odd else odd


@inlined
def _best(belief: Floats, states: int) -> int:
    state: Any = np.int64(0)  # a plain 0 would compile `_least` once more
    least = _least(belief, state, states)
    while belief[_index(state)] > least:
        state += 1
    return state


@inlined
def _from_pair(graph: Messages, factor: int, slot: int, states: int, heat: float) -> None:
    terms, flat, message, sums = graph.terms, graph.terms.flat, graph.message, graph.sums
    other = 2 * flat.scope_start[factor] + 1 - slot
    count, start = np.int64(flat.cardinalities[flat.scope_variables[other]]), graph.start[slot]
    own_stride, stride = np.int64(flat.scope_strides[slot]), np.int64(flat.scope_strides[other])
    if terms.symmetric[factor]:  # so that it can be read along its rows
        own_stride, stride = np.int64(1), np.int64(states)
    table, weight, tables = flat.table_start[factor], flat.weights[factor], flat.tables
    # A state that is worse than the best by more than the table can make up adds nothing.
    cutoff = _least(graph.values, start, count) + terms.span[factor] + _NEGLIGIBLE * heat
    cutoff = np.inf if terms.hard[factor] else cutoff
    for state in range(states):
        message[state] = np.inf
    for source in range(count):
        n, row = graph.values[_index(start + source)], table + source * stride
        if n > cutoff:
            continue
        if own_stride == 1:
            for state in range(states):
                energy = n + weight * tables[_index(row + state)]
                message[state] = energy if energy < message[state] else message[state]
        else:
            for state in range(states):
                energy = n + weight * tables[_index(row + state * own_stride)]
                message[state] = energy if energy < message[state] else message[state]
    if heat > 0:
        for state in range(states):
            sums[state] = 0.0
        for source in range(count):
            n, row = graph.values[_index(start + source)], table + source * stride
            for state in range(states if n <= cutoff else 0):
                energy = n + weight * tables[_index(row + state * own_stride)]
                sums[state] += exp_minus((energy - message[state]) / heat)


@helper
def _from_factor(graph: Messages, factor: int, own: int, states: int, heat: float, given: bool) -> None:
    """If `given`, the variables that have labels are held at them."""
    flat, message, digits, partial = graph.terms.flat, graph.message, graph.digits, graph.partial
    low, table, weight = flat.scope_start[factor], flat.table_start[factor], flat.weights[factor]
    arity = flat.scope_start[factor + 1] - low
    for state in range(states):
        message[state], graph.sums[state] = np.inf, 0.0
    for summing in range(2 if heat > 0 else 1):
        changed = 0  # `digits` counts through the table, and `partial` has the running sums of their n
        for entry in range(table, table + graph.terms.size[factor]):
            for axis in range(changed, arity):
                n, label = 0.0, graph.labels[flat.scope_variables[low + axis]] if given else -1
                if label >= 0:
                    n = 0.0 if digits[axis] == label else np.inf
                elif low + axis != own:
                    n = graph.values[graph.start[low + axis] + digits[axis]]
                partial[axis + 1] = partial[axis] + n
            energy, state = partial[arity] + weight * flat.tables[entry], digits[own - low]
            if not summing:
                message[state] = min(message[state], energy)
            elif energy < np.inf:
                graph.sums[state] += exp_minus((energy - message[state]) / heat)
            for changed in range(arity - 1, -1, -1):
                digits[changed] += 1
                if digits[changed] < flat.cardinalities[flat.scope_variables[low + changed]]:
                    break
                digits[changed] = 0


@inlined
def _receive(graph: Messages, factor: int, slot: int, states: int, heat: float, damping: float) -> None:
    """Put m in its slot."""
    scope_start, message, start = graph.terms.flat.scope_start, graph.message, graph.start[slot]
    if scope_start[factor + 1] - scope_start[factor] == 2:
        _from_pair(graph, factor, slot, states, heat)
    else:
        _from_factor(graph, factor, slot, states, heat, np.bool_(False))
    if heat > 0:
        for state in range(states):
            message[state] -= heat * log_of(graph.sums[state] if message[state] < np.inf else 1.0)
    for state in range(states):
        graph.values[_index(start + state)] = message[state]
    if heat > 0 and graph.turn[slot] != _LAST:
        for place in range(start, start + states):
            if max(graph.values[place], graph.earlier[place]) < np.inf:
                graph.values[place] += damping * (graph.earlier[place] - graph.values[place])
            graph.earlier[place] = graph.values[place]


@inlined
def _choose(graph: Messages, variable: int, states: int) -> None:
    """The best state given the labels so far, with messages standing in for the variables to come."""
    flat, links, belief = graph.terms.flat, graph.terms.incidence, graph.belief
    first = flat.state_start[variable]
    for state in range(states):
        belief[state] = flat.unary[_index(first + state)]
    for link in range(links.start[variable], links.start[variable + 1]):
        factor, slot = np.int64(links.factors[link]), np.int64(links.slots[link])
        if graph.turn[slot] == _LAST:
            start = graph.start[slot]
            for state in range(states):
                belief[state] += graph.values[_index(start + state)]
        elif flat.scope_start[factor + 1] - flat.scope_start[factor] == 2:
            other = 2 * flat.scope_start[factor] + 1 - slot
            row = graph.labels[flat.scope_variables[other]] * flat.scope_strides[other]
            row, stride = row + flat.table_start[factor], flat.scope_strides[slot]
            weight = flat.weights[factor]
            for state in range(states):
                belief[state] += weight * flat.tables[_index(row + state * stride)]
        else:
            _from_factor(graph, factor, slot, states, 0.0, np.bool_(True))
            for state in range(states):
                belief[state] += graph.message[state]
    graph.labels[variable] = _best(belief, states)


@kernel(_nrt=False)
def visit(
    graph: Messages, begin: int, end: int, inward: bool, temperature: float, damping: float
) -> tuple[float, float]:
    """Make those visits of a pass. Returns their part of the bound, and the greatest change in a belief.

    The bound is inf if no assignment is possible.
    """
    flat, links, values, belief = graph.terms.flat, graph.terms.incidence, graph.values, graph.belief
    opening, closing = (_FIRST, _LAST) if inward else (_LAST, _FIRST)
    bound = change = 0.0
    for position in range(begin, end):
        variable = np.int64(graph.order[graph.order.size - 1 - position if inward else position])
        first, states = flat.state_start[variable], np.int64(flat.cardinalities[variable])
        if temperature == 0 and not inward:
            _choose(graph, variable, states)

        for state in range(states):
            belief[state] = flat.unary[_index(first + state)]
        behind = ahead = 0
        for link in range(links.start[variable], links.start[variable + 1]):
            factor, slot = np.int64(links.factors[link]), np.int64(links.slots[link])
            turn, start = graph.turn[slot], graph.start[slot]
            behind, ahead = behind + (turn != opening), ahead + (turn != closing)
            if turn != opening:  # otherwise the last pass left m here, and it is still right
                _receive(graph, factor, slot, states, graph.rho[factor] * temperature, damping)
            for state in range(states):
                belief[state] += values[_index(start + state)]
        best = _best(belief, states)
        least = belief[best]
        if least == np.inf:
            return least, change
        bound += least

        # A minimum can be split in any shares. Kolmogorov's never lower the bound; a tree's are exact.
        share, kept = 1.0 if ahead <= 1 else 1 / max(behind, ahead), 1.0
        for link in range(links.start[variable], links.start[variable + 1]):
            slot = links.slots[link]
            start = graph.start[slot]
            # Messages are measured from the best state. A hopeless one's may be huge, of either sign.
            level = values[start + best]
            if graph.turn[slot] == closing:
                for state in range(states):
                    values[_index(start + state)] -= level
                continue
            share = graph.rho[links.factors[link]] if temperature > 0 else share
            kept, bound = kept - share, bound - level
            for state in range(states):
                n = share * (belief[state] - least) - (values[_index(start + state)] - level)
                values[_index(start + state)] = n if belief[state] < np.inf else np.inf

        if temperature > 0:
            total = 0.0
            for state in range(states):
                old, new = graph.beliefs[first + state], belief[state] - least
                if old != new:
                    change = max(change, abs(new - old) / (temperature + min(old, new)))
                graph.beliefs[first + state] = new
                total += exp_minus(new / temperature)
            bound -= kept * temperature * log_of(total)  # the share that went to no factor
    return bound, change
