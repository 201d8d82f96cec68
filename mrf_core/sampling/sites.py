"""One variable's energies given all the others, which Gibbs, Metropolis and ICM each decide on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._numba.compiling import inlined, kernel
from ..arrays import Floats, Ints
from ..model import Flat, Incidence, Model

# One factor as one of its variables sees it. With three or more variables, `other_stride` is 0 and
# `other` is the factor.
_LINK = np.dtype(
    [("weight", "f8"), ("table", "u4"), ("stride", "u4"), ("other", "u4"), ("other_stride", "u4")], align=True
)


class Sites(NamedTuple):
    """A model arranged for visiting one variable at a time, with the state that the visits change.

    Indices are unsigned, here and in the kernels, which spares every look-up a test for a negative one.
    """

    flat: Flat
    link_start: Ints
    links: NDArray[Any]  # in the order of `Incidence`
    free: Ints  # uint32: the variables to visit
    labels: Ints  # uint32
    energies: Floats  # scratch: one per state of the variable in hand
    weights: Floats  # scratch: its unnormalised probabilities

    @classmethod
    def of(cls, model: Model, labels: Ints) -> "Sites":
        flat, incidence = model.flat, model.incidence
        links = np.empty(incidence.slots.size, _LINK)
        _fill_links(flat, incidence, links)
        movable = model.known_states() < 0
        free = np.flatnonzero(movable) if movable.any() else np.arange(movable.size)
        scratch = np.empty((2, flat.cardinalities.max(initial=2)))
        return cls(flat, incidence.start, links, free.astype(np.uint32), labels.astype(np.uint32), *scratch)

    @property
    def binary_pairwise(self) -> bool:
        return self.links.size == 2 * self.flat.weights.size and bool((self.flat.cardinalities == 2).all())


@kernel(_nrt=False)
def _fill_links(flat: Flat, incidence: Incidence, links: NDArray[Any]) -> None:
    for index in range(links.size):
        link, factor, slot = links[index], incidence.factors[index], incidence.slots[index]
        link.weight, link.table = flat.weights[factor], flat.table_start[factor]
        link.stride = flat.scope_strides[slot]
        first = flat.scope_start[factor]
        if flat.scope_start[factor + 1] - first == 2:
            other = 2 * first + 1 - slot
            link.other, link.other_stride = flat.scope_variables[other], flat.scope_strides[other]
        else:
            link.other, link.other_stride = factor, 0


@inlined
def first_entry(sites: Sites, link: Any, variable: int) -> Any:
    """Where the link's table has state 0 of `variable` and the present states of the others."""
    if link.other_stride:
        return link.table + link.other_stride * sites.labels[link.other]
    flat, entry = sites.flat, np.uint64(link.table)
    # Inwards from each end of the scope: the compiler would vectorise a counted loop, at a loss.
    for side in range(2):
        slot = flat.scope_start[link.other + side] - side
        while flat.scope_variables[slot] != variable:
            entry += np.uint64(flat.scope_strides[slot] * sites.labels[flat.scope_variables[slot]])
            slot += 1 - 2 * side
    return entry


@inlined
def energy_change(sites: Sites, variable: int, old: int, new: int) -> float:
    """E(variable = new) − E(variable = old), with the others as they are."""
    flat = sites.flat
    first = flat.state_start[variable]
    before, after = flat.unary[np.uint64(first + old)], flat.unary[np.uint64(first + new)]
    for index in range(sites.link_start[variable], sites.link_start[variable + 1]):
        link = sites.links[np.uint64(index)]
        entry = first_entry(sites, link, variable)
        before += link.weight * flat.tables[entry + link.stride * np.uint64(old)]
        after += link.weight * flat.tables[entry + link.stride * np.uint64(new)]
    return after - before


@inlined(fastmath=False)  # a fused multiply-add would break ties that ICM must keep
def _plus_six(sums: Any, weight: float, values: Floats, first: Any, stride: Any, count: int) -> Any:
    """Add up to six evenly spaced values to six sums, which as a tuple stay in registers."""
    a, b, c, d, e, f = sums
    return (
        a + weight * values[first],
        b + weight * values[first + stride] if count > 1 else b,
        c + weight * values[first + stride * np.uint64(2)] if count > 2 else c,
        d + weight * values[first + stride * np.uint64(3)] if count > 3 else d,
        e + weight * values[first + stride * np.uint64(4)] if count > 4 else e,
        f + weight * values[first + stride * np.uint64(5)] if count > 5 else f,
    )


@kernel(_nrt=False, forceinline=True)
def local_energies(sites: Sites, variable: int) -> float:
    """Fill `sites.energies` with the sum of the terms that hold `variable`, by state. Returns the lowest."""
    flat, lowest = sites.flat, np.inf
    for low in range(0, flat.cardinalities[variable], 6):
        first, left = np.uint64(flat.state_start[variable] + low), flat.cardinalities[variable] - low
        sums = _plus_six((0.0, 0.0, 0.0, 0.0, 0.0, 0.0), 1.0, flat.unary, first, np.uint32(1), left)
        for index in range(sites.link_start[variable], sites.link_start[variable + 1]):
            link = sites.links[np.uint64(index)]
            first = first_entry(sites, link, variable) + link.stride * np.uint64(low)
            sums = _plus_six(sums, link.weight, flat.tables, first, link.stride, left)
        for state in range(6):
            if state < left:
                sites.energies[np.uint64(low + state)] = sums[state]
                lowest = sums[state] if sums[state] < lowest else lowest
    return lowest


@inlined
def draw_state(weights: Floats, count: int, uniform: float) -> int:
    """One of the first `count` indices, in proportion to its weight."""
    total = 0.0
    for state in range(count):
        total += weights[state]
    chosen, cumulative = 0, 0.0
    for state in range(count - 1):
        cumulative += weights[state]
        chosen += cumulative < uniform * total
    return chosen


@inlined
def record(sites: Sites, sweep: int, samples: Ints, counts: Ints) -> None:
    """Note the present state in each of `samples` and `counts` that is not empty."""
    if samples.size:
        for variable in range(sites.labels.size):
            samples[sweep, variable] = sites.labels[variable]
    if counts.size:
        for variable in range(sites.labels.size):
            counts[np.uint64(sites.flat.state_start[variable] + sites.labels[variable])] += 1
