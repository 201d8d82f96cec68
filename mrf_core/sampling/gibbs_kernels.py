"""The Gibbs rule: draw xᵢ with probability ∝ exp(−E(xᵢ, the rest) / T)."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._numba import splitmix
from .._numba.compiling import inlined, kernel
from .._numba.elementary import exp_minus, log_of
from ..arrays import Floats, Ints
from .blocks import Blocks, draw_block
from .modes import Jumps, jump
from .sites import Sites, draw_state, energy_change, local_energies, record

_LARGEST = np.finfo(np.float64).max
_ONE_BITS, _LOG_PER_BIT = np.float64(1).view(np.uint64), math.log(2) / 2**20
_ROUGHNESS = 0.06  # a float's bits, read as a whole number, are its logarithm to within 0.0597


@inlined
def _logit(uniform: float) -> float:
    """State 1 has probability 1 / (1 + exp(ΔE/T)), which is the chance that ΔE/T is below this."""
    return log_of(uniform / (1 - uniform))


@inlined
def draw_logits(random: Ints, logits: Floats) -> Any:
    """A sweep's draws to within `_ROUGHNESS`, in a loop that is vectorised. Returns the state before them."""
    before = state = random[0]
    for visit in range(logits.size):
        state += splitmix.STEP
        uniform = np.uint64(splitmix.mixed(state) >> np.uint64(12) | _ONE_BITS).view(np.float64) - (
            1 - 2.0**-53
        )
        bits = np.float64(uniform).view(np.int64) - np.float64(1 - uniform).view(np.int64)
        logits[visit] = np.int32(bits >> 32) * _LOG_PER_BIT
    random[0] = state
    return before


@inlined
def below_logit(value: float, logits: Floats, before: Any, visit: int) -> bool:
    """Whether it is below that visit's exact logit, which is seldom needed to tell."""
    if abs(value - logits[visit]) < _ROUGHNESS:
        return value < _logit(splitmix.uniform_of(before + splitmix.STEP * np.uint64(visit + 1)))
    return value < logits[visit]


@inlined
def inverse(temperature: float) -> float:
    """1/T, but finite, so that it can multiply 0."""
    return min(1 / temperature, _LARGEST)


@kernel(_nrt=False)
def updates(
    sites: Sites, blocks: Blocks | None, random: Ints, temperature: float, position: int, count: int
) -> float:
    """Redraw `count` free variables in turn, from `position` on. Returns ΔE, without that of any block."""
    beta, total = inverse(temperature), 0.0
    for _ in range(count):
        variable = np.int64(sites.free[np.uint64(position)])
        position = position + 1 if position + 1 < sites.free.size else 0
        states, previous = sites.flat.cardinalities[variable], sites.labels[variable]
        if blocks is not None and blocks.block_of[variable] >= 0:
            draw_block(sites, blocks, blocks.block_of[variable], random, temperature)
        elif states == 2:
            change = energy_change(sites, variable, 0, 1)
            sites.labels[variable] = beta * change < _logit(splitmix.uniform(random))
            total += (np.float64(sites.labels[variable]) - previous) * (
                change if abs(change) < np.inf else 0.0
            )
        else:
            lowest = local_energies(sites, variable)
            for state in range(states):
                sites.weights[state] = exp_minus(beta * (sites.energies[state] - lowest))
            sites.labels[variable] = draw_state(sites.weights, states, splitmix.uniform(random))
            total += sites.energies[sites.labels[variable]] - sites.energies[previous]
    return total


@kernel(_nrt=False)
def sweeps(
    sites: Sites,
    blocks: Blocks | None,
    jumps: Jumps | None,
    random: Ints,
    temperature: float,
    position: int,
    count: int,
    samples: Ints,
    counts: Ints,
) -> None:
    for sweep in range(count):
        updates(sites, blocks, random, temperature, position, sites.free.size)
        if jumps is not None:
            jump(sites, jumps, random, temperature)
        record(sites, sweep, samples, counts)


class Flips(NamedTuple):
    """For a binary pairwise model, what state 1 costs over state 0, term by term, in the order of visits."""

    stop: Ints  # uint32: where each visit's links end; a link that costs nothing makes their count even
    unary: Floats
    neighbours: Ints  # uint32
    costs: Floats  # four per two links: their sum, for each joint state of the two neighbours
    logits: Floats  # scratch: a sweep's draws

    @classmethod
    def of(cls, sites: Sites) -> "Flips | None":
        if not sites.binary_pairwise:
            return None
        visits = sites.free.size
        links = sites.links.size + visits
        flips = cls(
            np.empty(visits, np.uint32),
            np.empty(visits),
            np.empty(links, np.uint32),
            np.empty(2 * links),
            np.empty(visits),
        )
        _fill_flips(sites, flips)
        return flips


@kernel(_nrt=False)
def _fill_flips(sites: Sites, flips: Flips) -> None:
    flat, filled = sites.flat, 0
    for visit in range(sites.free.size):
        variable = np.int64(sites.free[visit])
        flips.unary[visit] = flat.unary[2 * variable + 1] - flat.unary[2 * variable]
        for index in range(sites.link_start[variable], sites.link_start[variable + 1]):
            link = sites.links[index]
            flips.neighbours[filled] = link.other
            for state in range(2):  # inf − inf arises only for a state that the neighbour can never be in
                entry = link.table + state * link.other_stride
                cost = link.weight * (flat.tables[entry + link.stride] - flat.tables[entry])
                flips.costs[2 * filled + state] = cost
            filled += 1
        if filled % 2:
            flips.neighbours[filled], flips.costs[2 * filled], flips.costs[2 * filled + 1] = 0, 0.0, 0.0
            filled += 1
        flips.stop[visit] = filled
    costs = flips.costs
    for at in range(0, 2 * filled, 4):
        a, b, c, d = costs[at], costs[at + 1], costs[at + 2], costs[at + 3]
        costs[at], costs[at + 1], costs[at + 2], costs[at + 3] = a + c, a + d, b + c, b + d


@kernel(_nrt=False)
def binary_sweeps(
    sites: Sites, flips: Flips, random: Ints, temperature: float, count: int, samples: Ints, counts: Ints
) -> None:
    """`sweeps` from position 0, on differences worked out in advance."""
    labels, logits, beta = sites.labels, flips.logits, inverse(temperature)
    for sweep in range(count):
        before, link = draw_logits(random, logits), np.uint64(0)
        for visit in range(logits.size):
            change = flips.unary[visit]
            while link < flips.stop[visit]:
                first, second = labels[flips.neighbours[link]], labels[flips.neighbours[link + np.uint64(1)]]
                change += flips.costs[np.uint64(2) * (link + first) + second]
                link += np.uint64(2)
            labels[sites.free[visit]] = below_logit(beta * change, logits, before, visit)
        record(sites, sweep, samples, counts)
