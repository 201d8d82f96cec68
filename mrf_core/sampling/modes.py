"""Modes that changes of one variable cannot pass between: chains that find them, and jumps among them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._numba.compiling import helper
from .._numba.elementary import exp_minus
from .._numba.splitmix import uniform
from ..arrays import Bools, Floats, Ints, starts
from ..elimination.graph import connected_parts
from ..model import Model, Variables
from ..model.flat import total_energy
from ..model.possible import find_possible
from .blocks import Lists
from .sites import Sites, draw_state

MOST_STATES = 1000  # of all the variables; with more, no simple distribution is near enough to a mode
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


def stuck_states(marginals: Floats) -> Bools:
    pooled = marginals.mean(axis=0)
    return marginals.var(axis=0) > _STUCK * pooled * (1 - pooled) + 1e-3


class Jumps(NamedTuple):
    """To propose a group's states, pick a chain at random and draw each variable from its marginals."""

    groups: Lists  # each connected set of stuck variables, and then all the variables
    marginals: Floats  # (chains, states)
    previous: Ints  # scratch, per variable

    @classmethod
    def of(cls, model: Model, runs: Ints) -> "Jumps | None":
        """None if the runs, of shape (chains, sweeps, variables), agree."""
        flat, marginals = model.flat, chain_marginals(model.variables, runs)
        stuck = np.logical_or.reduceat(stuck_states(marginals), flat.state_start[:-1].astype(np.intp))
        if not stuck.any():
            return None
        part = connected_parts(
            flat.scope_start, flat.scope_variables, np.ones(flat.weights.size, bool), ~stuck
        )
        groups = [np.flatnonzero(part == root) for root in np.unique(part[stuck])] + [np.arange(stuck.size)]
        lists = Lists(starts(np.array([*map(len, groups)])), np.concatenate(groups).astype(np.int64))
        return cls(lists, marginals, np.empty(stuck.size, np.uint32))


@helper
def _proposal(sites: Sites, jumps: Jumps, group: Ints) -> float:
    """log q, up to a constant, of the group's present states. With at most `MOST_STATES`, floats hold q."""
    total = 0.0
    for chain in range(len(jumps.marginals)):
        product = 1.0
        for variable in group:
            product *= jumps.marginals[chain, sites.flat.state_start[variable] + sites.labels[variable]]
        total += product
    return math.log(total) if total else -np.inf


@helper
def jump(sites: Sites, jumps: Jumps, random: Ints, temperature: float) -> None:
    """Metropolis–Hastings moves of whole groups, accepted with min(1, exp(−ΔE/T) · q(old) / q(new))."""
    flat, labels, (start, items) = sites.flat, sites.labels, jumps.groups
    energy = total_energy(flat, labels)
    for _ in range(min(start.size - 1, _MOST_JUMPS)):
        index, chain = int(uniform(random) * (start.size - 1)), int(uniform(random) * len(jumps.marginals))
        group = items[start[index] : start[index + 1]]
        before = _proposal(sites, jumps, group)
        for variable in group:
            shares = jumps.marginals[chain, flat.state_start[variable] :]
            jumps.previous[variable] = labels[variable]
            labels[variable] = draw_state(shares, flat.cardinalities[variable], uniform(random))
        proposed = total_energy(flat, labels)
        cost = (proposed - energy) / temperature + _proposal(sites, jumps, group) - before
        if cost <= 0 or (cost < np.inf and uniform(random) < exp_minus(cost)):
            energy = proposed
        else:
            for variable in group:
                labels[variable] = jumps.previous[variable]
