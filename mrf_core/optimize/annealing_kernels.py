"""Gibbs sweeps along a schedule, which follow the energy by its changes and keep the best state."""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import inlined, kernel
from ..arrays import Floats, Ints
from ..model.flat import total_energy
from ..sampling.gibbs_kernels import below_logit, draw_logits, inverse, updates
from ..sampling.sites import Sites, energy_change

_MOST_CANCELLED = 1e6  # a sum that is this much smaller than its terms is added up afresh


class Record(NamedTuple):
    energies: Floats  # of the present state, and of the best
    labels: Ints  # the best


class Fields(NamedTuple):
    """For a binary pairwise model, what state 1 costs over state 0, kept up to date as neighbours flip.

    A cool chain seldom flips a variable, so most visits then read no link at all.
    """

    costs: Floats  # per variable
    neighbours: Ints  # uint32, per link
    couplings: Floats  # per link: what the neighbour's cost gains when the variable goes from 0 to 1
    logits: Floats  # scratch: a sweep's draws

    @classmethod
    def of(cls, sites: Sites, coldest: float) -> "Fields | None":
        """None for any other model, and where huge couplings would leave their rounding in the costs."""
        if not sites.binary_pairwise:
            return None
        links = sites.links.size
        fields = cls(
            np.empty(sites.labels.size),
            np.empty(links, np.uint32),
            np.empty(links),
            np.empty(sites.free.size),
        )
        _fill_fields(sites, fields)
        return fields if np.abs(fields.couplings).max(initial=0) / _MOST_CANCELLED < coldest else None


@kernel(_nrt=False)
def _fill_fields(sites: Sites, fields: Fields) -> None:
    tables = sites.flat.tables
    for variable in range(fields.costs.size):
        fields.costs[variable] = energy_change(sites, variable, 0, 1)
    for index in range(sites.links.size):
        link = sites.links[index]
        low, high = link.table, link.table + link.other_stride
        coupling = (tables[high + link.stride] - tables[high]) - (tables[low + link.stride] - tables[low])
        fields.neighbours[index], fields.couplings[index] = link.other, link.weight * coupling


@inlined
def _flip_sweep(sites: Sites, fields: Fields, random: Ints, temperature: float) -> float:
    """What `updates` does in a sweep, with the same draws. Returns the change of energy."""
    costs, beta, change = fields.costs, inverse(temperature), 0.0
    before = draw_logits(random, fields.logits)
    for visit in range(sites.free.size):
        variable = sites.free[visit]
        state = np.uint32(below_logit(beta * costs[variable], fields.logits, before, visit))
        if state != sites.labels[variable]:
            sites.labels[variable], sign = state, 2.0 * state - 1.0
            change += sign * costs[variable]
            for link in range(
                np.uint64(sites.link_start[variable]), np.uint64(sites.link_start[variable + 1])
            ):
                costs[fields.neighbours[link]] += sign * fields.couplings[link]
    return change


@kernel(_nrt=False)
def cool(
    sites: Sites, fields: Fields | None, random: Ints, temperatures: Floats, position: int, record: Record
) -> None:
    """One sweep at each temperature. With `fields`, the position must be 0."""
    energy, lowest, terms = record.energies[0], record.energies[1], 0.0
    for temperature in temperatures:
        if fields is None:
            change = updates(sites, None, random, temperature, position, sites.free.size)
        else:
            change = _flip_sweep(sites, fields, random, temperature)
        energy, terms = energy + change, terms + abs(change)
        if not terms <= _MOST_CANCELLED * abs(energy):
            energy, terms = total_energy(sites.flat, sites.labels), 0.0
        if energy < lowest:
            lowest = energy
            for variable in range(sites.labels.size):
                record.labels[variable] = sites.labels[variable]
    record.energies[0], record.energies[1] = energy, lowest
