"""Graphs as arrays: building one from scopes, and searching it."""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Bools, Ints, frozen, spans, starts


class Graph(NamedTuple):
    """Vertex i is joined to neighbours[start[i]:start[i + 1]]."""

    start: Ints  # int64
    neighbours: Ints  # int32
    cardinalities: Ints  # int32


def graph_of_scopes(sizes: Ints, scope_start: Ints, variables: Ints) -> Graph:
    """Join the free variables that share a factor."""
    arities = scope_start[1:] - scope_start[:-1]
    neighbours = np.empty(int(arities @ arities) - variables.size, np.int32)
    start, kept_start, listed_by = np.zeros((3, sizes.size + 2), np.int64)
    kept = _join(sizes, scope_start, variables, start, kept_start, listed_by, neighbours)
    return Graph(kept_start[:-1], neighbours[:kept], sizes)


@kernel(lean=True)
def _join(
    sizes: Ints,
    scope_start: Ints,
    variables: Ints,
    start: Ints,
    kept_start: Ints,
    listed_by: Ints,
    neighbours: Ints,
) -> int:
    count, kept = sizes.size, 0  # `start` is shifted by one, so that filling leaves the true offsets
    for factor in range(scope_start.size - 1):
        for slot in range(scope_start[factor], scope_start[factor + 1]):
            start[variables[slot] + 2] += scope_start[factor + 1] - scope_start[factor] - 1
    for variable in range(count):
        start[variable + 2] += start[variable + 1]
    for factor in range(scope_start.size - 1):
        for slot in range(scope_start[factor], scope_start[factor + 1]):
            for other in range(scope_start[factor], scope_start[factor + 1]):
                if other != slot:
                    neighbours[start[variables[slot] + 1]] = variables[other]
                    start[variables[slot] + 1] += 1
    for variable in range(count):
        for position in range(start[variable], start[variable + 1]):
            other = neighbours[position]
            if sizes[variable] > 1 and sizes[other] > 1 and listed_by[other] != variable + 1:
                neighbours[kept], listed_by[other] = other, variable + 1
                kept += 1
        kept_start[variable + 1] = kept
    return kept


def subgraph(graph: Graph, kept: Ints) -> Graph:
    renamed = np.full(graph.cardinalities.size, -1, np.int32)
    renamed[kept] = np.arange(kept.size)
    degrees = graph.start[kept + 1] - graph.start[kept]
    neighbours = renamed[graph.neighbours[spans(graph.start[kept], degrees)]]
    inside = neighbours >= 0
    return Graph(starts(inside)[starts(degrees)], neighbours[inside], frozen(graph.cardinalities[kept]))


def breadth_first(start: Ints, neighbours: Ints, roots: Ints) -> tuple[Ints, Ints]:
    """The vertices that each root in turn reaches, nearest first; and every vertex's level, 1 at a root."""
    queue, level = np.zeros((2, start.size - 1), np.int64)
    return queue[: _visit(start, neighbours, roots.astype(np.int64), queue, level)], level


@kernel(lean=True)
def _visit(start: Ints, neighbours: Ints, roots: Ints, queue: Ints, level: Ints) -> int:
    done, end = 0, 0
    for root in roots:
        if not level[root]:
            level[root], queue[end] = 1, root
            end += 1
        while done < end:
            for position in range(start[queue[done]], start[queue[done] + 1]):
                other = neighbours[position]
                if not level[other]:
                    level[other], queue[end] = level[queue[done]] + 1, other
                    end += 1
            done += 1
    return end


def connected_parts(scope_start: Ints, scope_variables: Ints, joining: Bools, settled: Bools) -> Ints:
    """Union-find: the least variable that the `joining` factors connect each to. The `settled` stay apart."""
    part = np.arange(settled.size, dtype=np.int64)
    _unite(scope_start, scope_variables, np.flatnonzero(joining).astype(np.int64), settled, part)
    return part


@kernel(lean=True)
def _unite(scope_start: Ints, scope_variables: Ints, factors: Ints, settled: Bools, part: Ints) -> None:
    for position in range(factors.size):
        root = np.int64(-1)
        for slot in range(scope_start[factors[position]], scope_start[factors[position] + 1]):
            other = np.int64(scope_variables[slot])
            if not settled[other]:
                while part[other] != other:
                    part[other] = part[part[other]]
                    other = part[other]
                low, high = (other, other) if root < 0 else (root, other) if root < other else (other, root)
                part[high] = root = low
    for variable in range(part.size):
        part[variable] = part[part[variable]]
