"""Sweeps of many chains at once. The chains are the inner axis, so every loop is vectorised."""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import inlined, kernel
from .._numba.elementary import exp_minus
from .._numba.splitmix import STEP, mixed
from ..arrays import Floats, Ints
from .terms import Terms


class Population(NamedTuple):
    terms: Terms
    ceiling: Floats  # per factor: the energy that stands in for a hard zero
    random: Ints  # the generator's state
    labels: Ints  # uint32 (variables, chains)
    energy: Floats  # per chain: of the terms whose variables have all been redrawn in this sweep
    local: Floats  # scratch (states, chains): the energy of the terms that hold a variable
    completed: Floats  # scratch: the same, of those in which it is the last to be redrawn
    entry: Ints  # scratch, per chain, as are the rest
    lowest: Floats
    total: Floats
    point: Floats
    shift: Floats

    @classmethod
    def of(cls, terms: Terms, chains: int, random: Ints) -> "Population":
        states = terms.flat.cardinalities
        labels, energy = np.zeros((states.size, chains), np.uint32), np.zeros(chains)
        local, completed = np.empty((2, states.max(initial=1), chains))
        entry, rows = np.empty(chains, np.uint32), np.empty((4, chains))
        return cls(terms, terms.highest.copy(), random, labels, energy, local, completed, entry, *rows)


@inlined
def _add_factor(chains: Population, factor: int, own: int, states: int) -> None:
    flat, labels, local, entry = chains.terms.flat, chains.labels, chains.local, chains.entry
    low, high, count = flat.scope_start[factor], flat.scope_start[factor + 1], entry.size
    weight, ceiling, other = flat.weights[factor], chains.ceiling[factor], low + (own == low)
    if high - low == 2 and flat.cardinalities[flat.scope_variables[other]] == 2:  # a choice, not a look-up
        neighbour = np.uint32(flat.scope_variables[other])
        for state in range(states):
            row = flat.table_start[factor] + state * flat.scope_strides[own]
            if_0 = min(weight * flat.tables[row], ceiling)
            if_1 = min(weight * flat.tables[row + flat.scope_strides[other]], ceiling)
            for chain in range(count):
                local[state, chain] += if_1 if labels[neighbour, chain] else if_0
        return
    for chain in range(count):
        entry[chain] = 0
    for slot in range(low, high):
        neighbour, stride = np.uint32(flat.scope_variables[slot]), np.uint32(flat.scope_strides[slot])
        for chain in range(count if slot != own else 0):
            entry[chain] += stride * labels[neighbour, chain]
    for state in range(states):
        first = np.uint64(flat.table_start[factor] + state * flat.scope_strides[own])
        for chain in range(count):
            energy = weight * flat.tables[first + entry[chain]]
            local[state, chain] += energy if energy < ceiling else ceiling


@inlined
def _move(chains: Population, variable: int, states: int, beta: float, looseness: float) -> None:
    """Lay the states' weights round a circle, take a point in the present one's arc, and turn the circle.

    Any turn keeps the conditional distribution. A uniform one, at a `looseness` of 1, is Gibbs sampling; one
    near half a circle leaves the present state more often, and so mixes faster (Suwa and Todo, 2010).
    """
    flat, labels, local, own = chains.terms.flat, chains.labels, chains.local, np.uint64(variable)
    lowest, total, point, shift = chains.lowest, chains.total, chains.point, chains.shift
    count, random = total.size, chains.random[0]
    for chain in range(count):
        random += STEP
        word = mixed(random)
        point[chain] = (np.int32(word >> np.uint64(33)) + 0.5) * 2.0**-31
        shift[chain] = 0.5 + looseness * (np.int32(word) + 0.5) * 2.0**-32
    chains.random[0] = random
    for chain in range(count):
        lowest[chain], total[chain] = local[0, chain], 0.0
    for state in range(1, states):
        for chain in range(count):
            energy = local[np.uint64(state), chain]
            lowest[chain] = energy if energy < lowest[chain] else lowest[chain]
    for state in range(states):
        allowed = flat.unary[flat.state_start[variable] + state] < np.inf
        for chain in range(count):
            weight = exp_minus(beta * (local[state, chain] - lowest[chain]) if allowed else np.inf)
            within, before = point[chain], total[chain]
            point[chain] = before + within * weight if labels[own, chain] == state else within
            local[state, chain] = total[chain] = before + weight
    for chain in range(count):
        turned = point[chain] + shift[chain] * total[chain]
        point[chain], labels[own, chain] = turned - total[chain] if turned > total[chain] else turned, 0
    for state in range(states - 1):
        for chain in range(count):
            labels[own, chain] += np.uint32(local[state, chain] < point[chain])


@inlined
def _flip(chains: Population, variable: int, beta: float, looseness: float) -> None:
    """The same for two states, in one loop: Gibbs's rule at a `looseness` of 1, and Metropolis's at 0."""
    labels, local, own, random = chains.labels, chains.local, np.uint64(variable), chains.random[0]
    for chain in range(chains.total.size):
        random += STEP
        uniform = (np.int32(mixed(random) >> np.uint64(33)) + 0.5) * 2.0**-31
        label, gap = labels[own, chain], beta * (local[1, chain] - local[0, chain])
        odds, uphill = exp_minus(abs(gap)), (gap > 0) == (label == 0)
        flips = uniform * (1 + looseness**2 * odds) < (odds if uphill else 1.0)
        labels[own, chain] = label ^ np.uint32(flips)
    chains.random[0] = random


@kernel(_nrt=False)
def redraw(chains: Population, begin: int, end: int, beta: float, looseness: float) -> None:
    """In every chain, update each of those variables in a way that keeps P(xᵢ | the rest) ∝ exp(−β E).

    A sweep adds up the energy afresh, since a running total would keep the rounding of any huge term.
    """
    flat, links, local, count = chains.terms.flat, chains.terms.incidence, chains.local, chains.energy.size
    for variable in range(begin, end):
        states = np.int64(flat.cardinalities[variable])
        for state in range(states):
            unary = flat.unary[flat.state_start[variable] + state]
            for chain in range(count):
                local[state, chain] = unary
        for waiting in range(2):  # first the factors that have no variable still to come
            for link in range(links.start[variable], links.start[variable + 1]):
                factor, later = np.int64(links.factors[link]), False
                for slot in range(flat.scope_start[factor], flat.scope_start[factor + 1]):
                    later |= flat.scope_variables[slot] > variable
                if later == waiting:
                    _add_factor(chains, factor, np.int64(links.slots[link]), states)
            for state in range(0 if waiting else states):
                for chain in range(count):
                    chains.completed[state, chain] = local[state, chain]
        if states == chains.terms.options[variable] == 2:
            _flip(chains, variable, beta, looseness)
        else:
            _move(chains, variable, states, beta, looseness)
        for chain in range(count):
            chains.energy[chain] += chains.completed[chains.labels[np.uint64(variable), chain], chain]
