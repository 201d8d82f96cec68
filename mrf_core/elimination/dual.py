"""A lower bound on the least energy, raised by moving energy between factors and their variables.

Every assignment x of live states keeps its energy, up to a constant:

    E(x) = bound + Σᵢ beliefs[i, xᵢ] + Σ_f (table_f(x) − floor_f + Σᵢ lent[f, i, xᵢ]).

No term is ever negative, so `bound` is a bound at all times. A state dies once its own term lifts the bound
to the cutoff, below which a better assignment than the best known would lie. Moves follow sequential
tree-reweighted message passing (Kolmogorov 2006, and 2015 for larger factors).
"""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import inlined, kernel
from ..arrays import Floats, Ints

_kernel, _inlined = kernel(lean=True, fastmath={"nsz"}), inlined(lean=True, fastmath={"nsz"})

FORWARD, BACKWARD, SPREAD, KEEP = 0, 1, 2, 3  # to which of its factors a variable lends its belief
ROUNDING = 2.0**-46  # energies that differ by less than this share are taken to tie
_PER_MESSAGE = 12  # work, in entries read


class Dual(NamedTuple):
    """A model's flat form and incidence, and then all that changes."""

    state_start: Ints
    scope_start: Ints
    scope_variables: Ints
    scope_strides: Ints
    table_start: Ints
    weights: Floats
    tables: Floats
    link_start: Ints  # variable i has links[link_start[i]:link_start[i + 1]]
    links: Ints  # rows: a factor, the variable's slot in it, and its sides (1 if others come before, 2 after)
    lent_start: Ints  # of each slot
    floor: Floats
    states: Ints  # each variable's, with the live ones first
    live: Ints  # how many
    settled: Ints  # whether a variable has one state, and its factors know it
    unsettled: Ints  # in each factor; with fewer than two it is spent, and all its energy is in a belief
    beliefs: Floats
    lent: Floats
    entries: Ints  # scratch for `_others`
    added: Floats


@_inlined
def _others(dual: Dual, factor: int, slot: int) -> int:
    """List the live joint states of a factor, but for `slot`: their entries, and what they lend."""
    entries, added, count = dual.entries, dual.added, 1
    entries[0], added[0] = dual.table_start[factor], 0.0
    for other in range(dual.scope_start[factor], dual.scope_start[factor + 1]):
        if other != slot:
            variable = np.uint64(dual.scope_variables[np.uint64(other)])
            stride = dual.scope_strides[np.uint64(other)]
            first, lent = dual.state_start[variable], dual.lent_start[np.uint64(other)]
            live = dual.live[variable]
            for back in range(count):
                old = count - 1 - back
                entry, energy = entries[np.uint64(old)], added[np.uint64(old)]
                for rank in range(live):
                    state, new = dual.states[np.uint64(first + rank)], np.uint64(old * live + rank)
                    entries[new] = entry + state * stride
                    added[new] = energy + dual.lent[np.uint64(lent + state)]
            count *= live
    return count


@_inlined
def _least(dual: Dual, factor: int, offset: int, count: int) -> float:
    """The min-marginal of one state, over what `_others` listed."""
    weight, floor, least = dual.weights[np.uint64(factor)], dual.floor[np.uint64(factor)], np.inf
    for other in range(count):
        energy = (weight * dual.tables[np.uint64(dual.entries[other] + offset)] - floor) + dual.added[other]
        least = energy if energy < least else least
    return least


@_inlined
def _collect(dual: Dual, variable: int, factor: int, slot: int) -> int:
    """Move a factor's min-marginals into a variable's belief. Returns the work done."""
    at, factor_at, own = np.uint64(slot), np.uint64(factor), np.uint64(variable)
    first, live = dual.state_start[own], dual.live[own]
    lent, stride = dual.lent_start[at], dual.scope_strides[at]
    start, end = dual.scope_start[factor_at], dual.scope_start[np.uint64(factor + 1)]
    if end - start == 2:  # a pair needs no list, which halves the time
        at = np.uint64(start + end - 1 - slot)
        other, other_lent = np.uint64(dual.scope_variables[at]), dual.lent_start[at]
        other_stride = dual.scope_strides[at]
        other_first, count = dual.state_start[other], dual.live[other]
        table, weight, floor = dual.table_start[factor_at], dual.weights[factor_at], dual.floor[factor_at]
    else:
        count = _others(dual, factor, slot)
    for rank in range(live):
        state, least = dual.states[np.uint64(first + rank)], np.inf
        if end - start == 2:
            for other_rank in range(count):
                met = dual.states[np.uint64(other_first + other_rank)]
                energy = weight * dual.tables[np.uint64(table + state * stride + met * other_stride)] - floor
                energy += dual.lent[np.uint64(other_lent + met)]
                least = energy if energy < least else least
        else:
            least = _least(dual, factor, state * stride, count)
        dual.beliefs[np.uint64(first + state)] += least + dual.lent[np.uint64(lent + state)]
        dual.lent[np.uint64(lent + state)] = -least
    return (count + 1) * (live + 1) + _PER_MESSAGE


@_inlined
def kill(states: Ints, live: Ints, variable: int, first: int, rank: int) -> None:
    live[variable] -= 1
    last = first + live[variable]
    states[first + rank], states[last] = states[last], states[first + rank]


@_kernel
def level(dual: Dual) -> None:
    """Set each factor's floor to its least live energy, so that no huge constant swallows a small energy."""
    for factor in range(dual.floor.size):
        least = _least(dual, factor, np.int64(0), _others(dual, factor, np.int64(-1)))
        dual.floor[factor] = least if least < np.inf else 0.0


@_kernel
def sweep(dual: Dual, order: Ints, way: int, gap: float) -> tuple[float, int]:
    """Visit variables whose bound is `gap` below the cutoff. Returns the bound's rise, and the work done.

    Each collects from its factors, gives the bound its least belief, and lends the rest on. Its likeliest
    state is left first. The rise is inf if nothing lies below the cutoff.
    """
    states, live, beliefs, links, unsettled = dual.states, dual.live, dual.beliefs, dual.links, dual.unsettled
    behind, ahead = (
        (1, 2) if way == FORWARD else (2, 1) if way == BACKWARD else (3, 3 if way == SPREAD else 0)
    )
    rise, work = 0.0, order.size
    for position in range(order.size):
        variable = order[order.size - 1 - position if way == BACKWARD else position]
        if dual.settled[variable]:
            continue
        first, givers, takers = dual.state_start[variable], 0, 0
        first_link, end_link = dual.link_start[variable], dual.link_start[variable + 1]
        for link in range(first_link, end_link):
            factor, sides = links[np.uint64(link), 0], links[np.uint64(link), 2]
            if unsettled[np.uint64(factor)] > 1:
                takers += (sides & ahead) > 0
                if sides & behind and (live[variable] > 1 or way == KEEP):
                    work, givers = work + _collect(dual, variable, factor, links[link, 1]), givers + 1
        work += end_link - first_link + _PER_MESSAGE

        for rank in range(1, live[variable]):
            if beliefs[first + states[first + rank]] < beliefs[first + states[first]]:
                states[first], states[first + rank] = states[first + rank], states[first]
        least = beliefs[first + states[first]]
        rise += least
        if not rise < gap:
            return np.inf, work
        for rank in range(live[variable] - 1, -1, -1):
            beliefs[first + states[first + rank]] -= least
            if rise + beliefs[first + states[first + rank]] >= gap:
                kill(states, live, variable, first, rank)

        if live[variable] == 1 and way != KEEP:
            work += _settle(dual, variable)
        elif takers:
            share = 1 / (takers + 1 if way == SPREAD else givers if givers > takers else takers)
            for link in range(first_link, end_link):
                if unsettled[np.uint64(links[np.uint64(link), 0])] > 1 and links[np.uint64(link), 2] & ahead:
                    lent = dual.lent_start[np.uint64(links[np.uint64(link), 1])]
                    for rank in range(1, live[variable]):
                        state = states[np.uint64(first + rank)]
                        dual.lent[np.uint64(lent + state)] += share * beliefs[np.uint64(first + state)]
            for rank in range(1, live[variable]):
                beliefs[first + states[first + rank]] *= 1 - share * takers
    return rise, work


@_inlined
def _settle(dual: Dual, variable: int) -> int:
    """Empty each factor that this leaves one unsettled variable into that one's belief."""
    dual.settled[variable], work = 1, 0
    for link in range(dual.link_start[variable], dual.link_start[variable + 1]):
        factor = dual.links[link, 0]
        dual.unsettled[factor] -= 1
        if dual.unsettled[factor] == 1:
            slot = dual.scope_start[factor]
            while dual.settled[dual.scope_variables[slot]]:
                slot += 1
            work += _collect(dual, np.int64(dual.scope_variables[slot]), factor, slot)
    return work


@_kernel
def round_off(dual: Dual, scores: Floats) -> None:
    """Leave each variable in turn one live state: its best, given those before. `scores` is scratch."""
    for variable in range(dual.live.size):
        first, live, best = dual.state_start[variable], dual.live[variable], 0
        for rank in range(live):
            scores[rank] = dual.beliefs[first + dual.states[first + rank]]
        for link in range(dual.link_start[variable], dual.link_start[variable + 1]):
            factor, slot = dual.links[link, 0], dual.links[link, 1]
            if live > 1 and dual.unsettled[factor] > 1:
                count = _others(dual, factor, slot)
                for rank in range(live):
                    state = dual.states[first + rank]
                    least = _least(dual, factor, state * dual.scope_strides[slot], count)
                    scores[rank] += least + dual.lent[dual.lent_start[slot] + state]
        for rank in range(live):
            best = rank if scores[rank] < scores[best] else best
        dual.states[first], dual.states[first + best] = dual.states[first + best], dual.states[first]
        dual.live[variable] = 1


@_kernel
def end_dead_ends(dual: Dual, margins: Floats) -> None:
    """Kill each state that is no better than its variable's first, whatever the others do (Goldstein)."""
    for variable in range(dual.live.size):
        first, live = dual.state_start[variable], dual.live[variable]
        rival = dual.states[first]
        for rank in range(1, live):
            margins[rank] = dual.beliefs[first + dual.states[first + rank]] - dual.beliefs[first + rival]
        for link in range(dual.link_start[variable], dual.link_start[variable + 1]):
            factor, slot = dual.links[link, 0], dual.links[link, 1]
            if live > 1 and dual.unsettled[factor] > 1:
                count, stride = _others(dual, factor, slot), dual.scope_strides[slot]
                lent = dual.lent_start[slot]
                for rank in range(1, live):
                    state, least = dual.states[first + rank], np.inf
                    for other in range(count):
                        own = dual.tables[dual.entries[other] + state * stride]
                        loss = dual.weights[factor] * (
                            own - dual.tables[dual.entries[other] + rival * stride]
                        )
                        least = loss if loss < least else least  # never the NaN of two infinities
                    margins[rank] += least + (dual.lent[lent + state] - dual.lent[lent + rival])
        for rank in range(live - 1, 0, -1):
            if margins[rank] >= 0:
                kill(dual.states, dual.live, variable, first, rank)


@_kernel
def write_terms(dual: Dual, factors: Ints, terms: Floats) -> None:
    """The terms of some factors at all their live states, as tables laid end to end."""
    end = 0
    for position in range(factors.size):
        factor = factors[position]
        weight, floor = dual.weights[factor], dual.floor[factor]
        for other in range(_others(dual, factor, np.int64(-1))):
            terms[end] = (weight * dual.tables[dual.entries[other]] - floor) + dual.added[other]
            end += 1
