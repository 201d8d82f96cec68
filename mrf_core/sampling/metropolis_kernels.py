"""The Metropolis rule: propose another state for a random variable, and accept with min(1, exp(−ΔE/T))."""

from typing import Any

import numpy as np

from .._numba.compiling import inlined, kernel
from .._numba.elementary import exp_minus
from .._numba.memory import prefetch
from .._numba.splitmix import STEP, uniform, uniform_of
from ..arrays import Ints
from .blocks import Blocks, draw_block
from .modes import Jumps, jump
from .sites import Sites, energy_change, record

_FIT_IN_CACHE = 2**14  # variables


@kernel(_nrt=False)
def updates(
    sites: Sites, blocks: Blocks | None, random: Ints, temperature: float, count: int
) -> tuple[Any, Any, Any, float, int]:
    """Returns the last move's variable, state, proposal and energy change, and how many were accepted."""
    variable = previous = proposal = np.int64(0)
    change, accepted = 0.0, 0
    for _ in range(count):
        if sites.free.size > _FIT_IN_CACHE:
            _prefetch_coming_moves(sites, random)
        variable = np.int64(sites.free[np.uint64(uniform(random) * sites.free.size)])
        previous, states = np.int64(sites.labels[variable]), sites.flat.cardinalities[variable]
        if blocks is not None and blocks.block_of[variable] >= 0:
            # Hastings' ratio is 1 for a proposal that is drawn from the conditional distribution.
            draw_block(sites, blocks, blocks.block_of[variable], random, temperature)
            proposal, change, accepted = np.int64(sites.labels[variable]), 0.0, accepted + 1
            continue
        proposal = previous + 1
        if states > 2:
            proposal += int(uniform(random) * (states - 1))
        proposal -= states * (proposal >= states)
        change = energy_change(sites, variable, previous, proposal)
        accept = uniform(random) < exp_minus(max(change, 0.0) / temperature)
        sites.labels[variable] = previous + accept * (proposal - previous)  # a branch would be mispredicted
        accepted += accept
    return variable, previous, proposal, change, accepted


@kernel(_nrt=False)
def sweeps(
    sites: Sites,
    blocks: Blocks | None,
    jumps: Jumps | None,
    random: Ints,
    temperature: float,
    count: int,
    samples: Ints,
    counts: Ints,
    length: int,
) -> tuple[int, int]:
    """Sweeps of `length` moves, or one more. Returns the counts of moves proposed and accepted."""
    proposed, accepted = 0, 0
    for sweep in range(count):
        # Were every flip accepted, sweeps of one length would only ever show states of one parity.
        moves = length + (uniform(random) < 0.5) if sites.free.size else 0
        proposed += moves
        accepted += updates(sites, blocks, random, temperature, moves)[4]
        if jumps is not None:
            jump(sites, jumps, random, temperature)
        record(sites, sweep, samples, counts)
    return proposed, accepted


@inlined
def _prefetch_coming_moves(sites: Sites, random: Ints) -> None:
    """Ask memory early for what later moves will read. It changes no result, and halves a large model's time.

    Each read of a move depends on the one before, so each is asked for at its own distance. A move takes two
    draws, or three with more than two states, so a multiple of six is usually the start of one.
    """
    flat = sites.flat
    prefetch(sites.free, (_pick_after(sites, random, 36),))
    later = (sites.free[_pick_after(sites, random, 24)],)
    prefetch(sites.link_start, later)
    prefetch(sites.labels, later)
    prefetch(flat.state_start, later)
    prefetch(flat.cardinalities, later)
    soon = np.int64(sites.free[_pick_after(sites, random, 12)])
    prefetch(flat.unary, (flat.state_start[soon] + sites.labels[soon],))
    for link in range(sites.link_start[soon], sites.link_start[soon + 1]):
        prefetch(sites.links, (link,))


@inlined
def _pick_after(sites: Sites, random: Ints, draws: int) -> Any:
    """The place in `free` that a move would pick, if it began that many draws from now."""
    return np.uint64(uniform_of(random[0] + STEP * np.uint64(draws + 1)) * sites.free.size)
