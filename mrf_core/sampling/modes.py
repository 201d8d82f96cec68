"""Modes that changes of one variable cannot pass between: chains that find them, and jumps among them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._numba.compiling import helper
from .._numba.elementary import exp_minus, log_of
from .._numba.splitmix import uniform
from ..arrays import Bools, Floats, Ints, starts
from ..elimination.graph import connected_parts
from ..model import Model, Variables
from ..model.flat import total_energy
from ..model.possible import find_possible
from .blocks import Lists
from .sites import Sites, draw_state, local_energies

MOST_STATES = 5000  # of the unobserved variables; in larger models, few jumps would be accepted
_SCOUTS, _UNANIMOUS = 12, 7  # far starts, and the most of them that give every variable the same state
_STUCK = 0.25  # of some state's variance, between the chains
_MOST_JUMPS = 8  # after one sweep


def far_starts(model: Model, usual: Ints, rng: np.random.Generator) -> Iterator[Ints]:
    """Possible assignments unlike `usual`: all in one state, each in another state, and at random."""
    states = model.variables.cardinalities
    unanimous = np.unique(np.linspace(0, states.max() - 1, _UNANIMOUS).round().astype(int))
    wanted = [*np.minimum.outer(unanimous, states - 1), (usual + 1) % states]
    for preferred in [*wanted, *rng.integers(states, size=(_SCOUTS - len(wanted), states.size))]:
        if (labels := find_possible(model, preferred)) is None:
            return  # the search has run out, and would again
        yield labels


def chain_marginals(variables: Variables, runs: Ints) -> Floats:
    """Each state's frequency in each chain, as if the chain had one more sample, shared with all the rest."""
    first, states = variables.state_start[:-1].astype(np.intp), int(variables.state_start[-1])
    counts = np.array([np.bincount((run + first).ravel(), minlength=states) for run in runs])
    return (counts + counts.mean(axis=0) / runs.shape[1]) / (runs.shape[1] + 1)


def stuck_variables(variables: Variables, marginals: Floats) -> Bools:
    pooled = marginals.mean(axis=0)
    differs = marginals.var(axis=0) > _STUCK * pooled * (1 - pooled) + 1e-3
    return np.logical_or.reduceat(differs, variables.state_start[:-1].astype(np.intp))


class Jumps(NamedTuple):
    """To propose a group's states, set them as in some anchor, and make one Gibbs sweep of the group."""

    groups: Lists  # each connected set of stuck variables, and then all the variables
    anchors: Ints  # (chains, variables): where each chain ended
    previous: Ints  # scratch, per variable

    @classmethod
    def of(cls, model: Model, stuck: Bools, anchors: Ints) -> "Jumps":
        flat = model.flat
        every_factor = np.ones(flat.weights.size, bool)
        part = connected_parts(flat.scope_start, flat.scope_variables, every_factor, ~stuck)
        groups = [np.flatnonzero(part == root) for root in np.unique(part[stuck])] + [np.arange(stuck.size)]
        lists = Lists(starts(np.array([*map(len, groups)])), np.concatenate(groups).astype(np.int64))
        return cls(lists, anchors.astype(np.uint32), np.empty(stuck.size, np.uint32))


@helper
def _sweep_from_anchor(
    sites: Sites, jumps: Jumps, group: Ints, random: Ints, temperature: float, backwards: bool
) -> float:
    """The log probability of the states that it draws or, `backwards`, of its drawing the previous ones."""
    anchor, log_chance = int(uniform(random) * len(jumps.anchors)), 0.0
    for variable in group:
        sites.labels[variable] = jumps.anchors[anchor, variable]
    for variable in group:
        lowest, states, total = local_energies(sites, variable), sites.flat.cardinalities[variable], 0.0
        if lowest == np.inf:
            return -np.inf
        for state in range(states):
            sites.weights[state] = exp_minus((sites.energies[state] - lowest) / temperature)
            total += sites.weights[state]
        drawn = jumps.previous[variable] if backwards else draw_state(sites.weights, states, uniform(random))
        sites.labels[variable] = drawn
        log_chance -= (sites.energies[sites.labels[variable]] - lowest) / temperature + log_of(total)
    return log_chance


@helper
def jump(sites: Sites, jumps: Jumps, random: Ints, temperature: float) -> None:
    """Metropolis–Hastings moves of whole groups, accepted with min(1, exp(−ΔE/T) · q(old) / q(new))."""
    flat, labels, (start, items) = sites.flat, sites.labels, jumps.groups
    energy = total_energy(flat, labels)
    for _ in range(min(start.size - 1, _MOST_JUMPS)):
        index = int(uniform(random) * (start.size - 1))
        group = items[start[index] : start[index + 1]]
        for variable in group:
            jumps.previous[variable] = labels[variable]
        back = _sweep_from_anchor(sites, jumps, group, random, temperature, np.bool_(True))
        forth = _sweep_from_anchor(sites, jumps, group, random, temperature, np.bool_(False))
        proposed = total_energy(flat, labels)
        cost = (proposed - energy) / temperature + forth - back
        if forth > -np.inf and cost < np.inf and uniform(random) < exp_minus(max(cost, 0.0)):
            energy = proposed
        else:
            for variable in group:
                labels[variable] = jumps.previous[variable]
