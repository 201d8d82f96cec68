"""An elimination order of little fill, by approximate minimum degree.

Eliminating a variable joins its neighbours into a clique. Its edges are never written out: the clique takes
the variable's place in each neighbour's list. Variables whose lists become equal are merged into a group.
Amestoy, Davis and Duff (1996), SIAM Journal on Matrix Analysis and Applications 17, 886.
"""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import inlined, kernel
from ..arrays import Ints
from .matrix import Matrix


class _Graph(NamedTuple):
    """Node i lists the groups and cliques that it touches, in `lists[start[i] : end[i]]`."""

    start: Ints
    end: Ints
    lists: Ints
    size: Ints  # of a group that is still to go; else 0
    weight: Ints  # of a clique that no other has absorbed; else 0
    next_member: Ints  # a ring through each group
    mark: Ints
    outside: Ints  # of a clique: its weight beyond the newest one; of a group: its degree beyond it


@kernel
def minimum_degree(matrix: Matrix, most_entries: int) -> tuple[Ints, Ints, Ints]:
    """Fronts end to end, their starts, and how many at the head of each are eliminated together.

    The rest of a front is their neighbours at that moment. It stops short once past `most_entries`.
    """
    n = matrix.diagonal.size
    start, end, zeros = matrix.start, matrix.start[1:].copy(), np.zeros((4, n), np.int64)
    graph = _Graph(
        start, end, matrix.neighbours.copy(), np.ones(n, np.int64), zeros[0], np.arange(n), zeros[1], zeros[2]
    )
    size, front_of = graph.size, zeros[3]
    hub = end - start[:-1] > 10 * np.sqrt(n)  # these go last, since each visit to one is so costly
    after, before = np.arange(2 * n + 1), np.arange(2 * n + 1)  # n + d heads a ring of the groups of degree d
    alike = np.full(n, -1)  # the last group whose list had each digest
    for i in range(n - 1, -1, -1):
        if not hub[i]:
            _link(after, before, i, n + end[i] - start[i])
    fronts, front_start = np.empty(4 * n, np.int32), np.zeros(n + 2, np.int64)
    pivots = np.zeros(n + 1, np.int64)
    clique, count, used, entries, least, left = np.empty(n, np.int64), 0, 0, 0, 0, n
    while least < n and entries <= most_entries:
        pivot = after[n + least]
        if pivot >= n:
            least += 1
            continue
        _unlink(after, before, pivot)
        stamp = graph.mark[pivot] = count + 1
        joined = 0
        for node in graph.lists[start[pivot] : end[pivot]]:
            members = fronts[front_start[front_of[node]] : front_start[front_of[node] + 1]]
            for k in range(members.size if graph.weight[node] else 1):
                i = members[k] if graph.weight[node] else node
                if size[i] and graph.mark[i] != stamp:
                    clique[joined], graph.mark[i] = i, stamp
                    joined += 1
            graph.weight[node] = 0
        _absorb(graph, clique[:joined], hub, pivot, stamp, alike)

        if used + n > fronts.size:
            fronts = np.concatenate((fronts, fronts))
        used = _write(graph, pivot, fronts, used)
        head, pivots[count], size[pivot] = used, size[pivot], 0
        for i in clique[:joined]:
            used = _write(graph, i, fronts, used)
        graph.weight[pivot], front_of[pivot], front_start[count + 1] = used - head, count, used
        left -= pivots[count]
        entries += pivots[count] * (used - head)
        count += 1
        for i in clique[:joined]:
            _unlink(after, before, i)
            if size[i] and not hub[i]:
                degree = min(left, graph.outside[i] + used - head) - size[i]
                _link(after, before, i, n + degree)
                least = min(least, degree)
    last = np.flatnonzero(hub).astype(np.int32)
    pivots[count], front_start[count + 1] = last.size, used + last.size
    return np.concatenate((fronts[:used], last)), front_start[: count + 2], pivots[: count + 1]


@inlined
def _absorb(graph: _Graph, clique: Ints, hub: Ints, pivot: int, stamp: int, alike: Ints) -> None:
    """Rewrite the lists of the pivot's new clique, and merge the groups that it leaves alike."""
    start, end, lists, size, weight, _, mark, outside = graph
    for i in clique:
        for node in lists[start[i] : start[i] if hub[i] else end[i]]:
            if weight[node]:
                outside[node] = (outside[node] if mark[node] == stamp else weight[node]) - size[i]
                mark[node] = stamp
    for i in clique:
        if hub[i]:
            continue
        kept, outside[i], digest = start[i], 0, 0
        for node in lists[start[i] : end[i]]:
            beyond = outside[node] if weight[node] else size[node] * (mark[node] != stamp)
            if beyond:
                lists[kept] = node
                kept, outside[i], digest = kept + 1, outside[i] + beyond, digest + node
        lists[kept], end[i] = pivot, kept + 1
        # Equal lists are nearly always in the same order, and a merge that is missed costs only time.
        twin = pivot if kept == start[i] else alike[digest % alike.size]
        if kept == start[i] or (twin not in (-1, i, pivot) and size[twin] and _same_lists(graph, i, twin)):
            size[twin], size[i] = size[twin] + size[i], 0
            graph.next_member[i], graph.next_member[twin] = graph.next_member[twin], graph.next_member[i]
        else:
            alike[digest % alike.size] = i


@inlined
def _same_lists(graph: _Graph, i: int, j: int) -> bool:
    length = graph.end[i] - graph.start[i]
    same = graph.end[j] - graph.start[j] == length
    for k in range(length if same else 0):
        same &= graph.lists[graph.start[i] + k] == graph.lists[graph.start[j] + k]
    return same


@inlined
def _write(graph: _Graph, member: int, fronts: Ints, used: int) -> int:
    count = graph.size[member]
    for k in range(count):
        fronts[used + k], member = member, graph.next_member[member]
    return used + count


@inlined
def _link(after: Ints, before: Ints, node: int, head: int) -> None:
    after[node], before[node] = after[head], head
    before[after[head]] = node
    after[head] = node


@inlined
def _unlink(after: Ints, before: Ints, node: int) -> None:
    after[before[node]], before[after[node]] = after[node], before[node]
    after[node] = before[node] = node
