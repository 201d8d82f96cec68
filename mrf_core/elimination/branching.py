"""Depth-first branch and bound: try a variable's likeliest state, and then all its others."""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import inlined, kernel
from ..arrays import Floats, Ints
from .dual import BACKWARD, FORWARD, ROUNDING, Dual, kill, sweep

_STALLED = 0.15  # a node branches once two sweeps close less than this share of its gap
FINISHED, TOO_DEEP = -1, -2


class Path(NamedTuple):
    """The nodes from the root down. Row d of each stack is a copy of what changes in the dual at depth d."""

    wholes: Ints
    reals: Floats
    whole_stack: Ints
    real_stack: Floats
    bounds: Floats
    chosen: Ints
    everyone: Ints
    failures: Floats  # of the branches on each variable
    best: Ints


@inlined(lean=True)
def _copy(now: Floats, stack: Floats, depth: int, saving: bool) -> None:
    if saving:
        for item in range(now.size):
            stack[np.uint64(depth), item] = now[item]
    else:
        for item in range(now.size):
            now[item] = stack[np.uint64(depth), item]


@inlined(lean=True)
def _choose(dual: Dual, failures: Floats) -> int:
    """The variable with the most factors and failures for each state; -1 if none has a choice."""
    chosen, most = -1, -1.0
    for variable in range(failures.size):
        if dual.live[variable] > 1:
            degree = 0
            for link in range(dual.link_start[variable], dual.link_start[variable + 1]):
                degree += dual.unsettled[np.uint64(dual.links[np.uint64(link), 0])] > 1
            if degree * failures[variable] > most * dual.live[variable]:
                chosen, most = variable, degree * failures[variable] / dual.live[variable]
    return chosen


@kernel(lean=True, fastmath={"nsz"})
def branch(
    dual: Dual, path: Path, depth: int, bound: float, cutoff: float, margin: float, work: int
) -> tuple[int, float, float, int]:
    """Go on from a node for about so much work. Returns the same, as they then stand.

    The depth becomes FINISHED or TOO_DEEP at the end. An assignment below the cutoff goes to `path.best`,
    and the cutoff falls to `margin` below it.
    """
    last = -1
    while work > 0:
        before = bound
        for way in range(FORWARD, BACKWARD + 1):
            if bound < cutoff:
                rise, spent = sweep(dual, path.everyone, way, cutoff - bound)
                bound, work = bound + rise, work - spent
        work -= path.reals.size // 8
        if bound < cutoff:
            if bound - before > _STALLED * (cutoff - before):
                continue
            variable = last if last >= 0 and dual.live[last] > 1 else _choose(dual, path.failures)
            if variable >= 0:
                if depth == path.bounds.size:
                    return TOO_DEEP, bound, cutoff, work
                _copy(path.wholes, path.whole_stack, depth, True)
                _copy(path.reals, path.real_stack, depth, True)
                path.bounds[depth], path.chosen[depth], dual.live[variable] = bound, variable, 1
                depth, last = depth + 1, -1
                continue
            cutoff = bound - max(margin, ROUNDING * bound)  # all are settled, so the bound is their energy
            for variable in range(path.best.size):
                path.best[variable] = dual.states[dual.state_start[variable]]
        if depth == 0:
            return FINISHED, bound, cutoff, work
        depth -= 1
        _copy(path.wholes, path.whole_stack, depth, False)
        _copy(path.reals, path.real_stack, depth, False)
        bound, last = path.bounds[depth], path.chosen[depth]
        path.failures[last] += 1
        kill(dual.states, dual.live, last, dual.state_start[last], np.int64(0))
    return depth, bound, cutoff, work
