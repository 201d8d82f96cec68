"""What passes over a list of edges can do for a cut, since they cost far less than a search does.

Any flow along the edges leaves the minimum cuts as they are, if it is taken off the capacities and moved
between the nodes' excesses.
"""

import math
from typing import NamedTuple

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Floats, Ints
from .maxflow import Arcs

_WORTH_REPEATING = 0.85  # a pass of `_shrink` that keeps less than this share of the edges
_EDGES_PER_SEARCH = 80  # passing over so many costs about as much as the search that one conflict leads to
_SHARE = 15 / 16  # of the difference between two excesses; 1/2 would level them, and more is quicker


class Edges(NamedTuple):
    """A network whose first so many edges are in use."""

    ends: Ints  # uint32 (edges, 2)
    capacities: Floats  # (edges, 2): forward and back
    excess: Floats  # per node, as in `Network`


def simplify(edges: Edges, count: int) -> int:
    """Leave an easier network with the same minimum cuts, and return its count of edges."""
    load, before = np.empty(edges.excess.size), math.inf
    while load.size // 16 < count < _WORTH_REPEATING * before:
        before, count = count, _shrink(edges, count, load)
    # Flows are multiples of a power of two, so that whole-number energies stay exact, and so do their ties.
    sizes = np.sort(np.abs(edges.excess[edges.ends[: count : 1 + count // 64, 0]]))
    sizes = sizes[(sizes > 0) & (sizes < 1e290)]
    rounder = math.ldexp(1.5, 36 + math.frexp(sizes[sizes.size // 2] if sizes.size else 1)[1])
    passes = 1
    while count / _EDGES_PER_SEARCH < _diffuse(edges, count, rounder) < count / passes:
        passes += 1  # until few conflicts are left, or they fall too slowly
    return count


@kernel(_nrt=False)
def _diffuse(edges: Edges, count: int, rounder: float) -> int:
    """Even out the excesses, so that noise cancels and whole regions take the sign of their side of the cut.

    This is over-relaxed coordinate descent on the sum of their squares, the dual of total-variation denoising
    (Chambolle, 2005). Returns the count of conflicts: edges that carried flow between opposite signs.
    """
    ends, capacities, excess = edges
    conflicts = 0
    for edge in range(count):
        i, j = ends[edge, 0], ends[edge, 1]
        first, second, forward, backward = excess[i], excess[j], capacities[edge, 0], capacities[edge, 1]
        flow = (_SHARE * (first - second) + rounder) - rounder
        flow = max(min(flow if abs(flow) < np.inf else 0.0, forward), -backward)
        excess[i], excess[j] = first - flow, second + flow
        capacities[edge, 0], capacities[edge, 1] = forward - flow, backward + flow
        conflicts += (first * second < 0) & (flow != 0)
    return conflicts


@kernel(_nrt=False)
def _shrink(edges: Edges, count: int, load: Floats) -> int:
    """Drop the edges of the nodes that need no search, and return how many are left. `load` is scratch.

    A node whose excess outweighs all its arcs is on that terminal's side of every minimum cut. An infinite
    excess marks it, and its arcs become terminal arcs of its neighbours, which may decide them in turn.
    """
    ends, capacities, excess = edges
    load[:] = 0.0
    for edge in range(count):  # send the flow that crosses one edge; it changes the sign of no excess
        i, j = ends[edge, 0], ends[edge, 1]
        first, second, forward, backward = excess[i], excess[j], capacities[edge, 0], capacities[edge, 1]
        flow = max(min(first, -second, forward), 0.0) - max(min(-first, second, backward), 0.0)
        forward, backward = forward - flow, backward + flow
        excess[i], excess[j] = first - flow, second + flow
        capacities[edge, 0], capacities[edge, 1] = forward, backward
        load[i] += forward if first > 0 else backward
        load[j] += backward if second > 0 else forward
    for node in range(excess.size):
        excess[node] *= np.inf if abs(excess[node]) > load[node] else 1.0
    kept = np.uint64(0)
    for edge in range(count):
        i, j = ends[edge, 0], ends[edge, 1]
        first, second, forward, backward = excess[i], excess[j], capacities[edge, 0], capacities[edge, 1]
        excess[i] += (backward if second == np.inf else 0.0) - (forward if second == -np.inf else 0.0)
        excess[j] += (forward if first == np.inf else 0.0) - (backward if first == -np.inf else 0.0)
        ends[kept, 0], ends[kept, 1], capacities[kept, 0], capacities[kept, 1] = i, j, forward, backward
        kept += np.uint64(max(abs(first), abs(second)) < np.inf)  # a branch would be mispredicted
    return np.int64(kept)  # type: ignore[return-value]


@kernel
def lay_out(edges: Edges, count: int, arcs: Arcs, residual: Floats, nodes: Ints) -> int:
    """Fill in the arcs of the nodes that still have an edge, and list those nodes. Returns their count."""
    ends, start = edges.ends, arcs.start
    number, used, filled = np.zeros(edges.excess.size, np.uint32), 0, 0
    for edge in range(count):
        number[ends[edge, 0]] += 1
        number[ends[edge, 1]] += 1
    start[0] = 0
    for node in range(number.size):  # `start` is shifted by one, so that filling leaves the true offsets
        degree = number[node]
        number[node], nodes[used], start[used + 1] = used, node, filled
        used, filled = used + (degree > 0), filled + degree
    for edge in range(count):
        i, j = np.int64(number[ends[edge, 0]]), np.int64(number[ends[edge, 1]])
        out, back = start[np.uint64(i + 1)], start[np.uint64(j + 1)]
        start[np.uint64(i + 1)], start[np.uint64(j + 1)] = out + 1, back + 1
        arcs.step[out], arcs.twin[out], residual[out] = j - i, back - out, edges.capacities[edge, 0]
        arcs.step[back], arcs.twin[back], residual[back] = i - j, out - back, edges.capacities[edge, 1]
    return used
