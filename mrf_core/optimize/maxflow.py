"""Maximum flow by two search trees that are repaired, not regrown, after each augmentation.

The method is that of Boykov and Kolmogorov, "An experimental comparison of min-cut/max-flow algorithms
for energy minimization in vision" (2004), with the time stamps that keep the trees shallow.
"""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import inlined, kernel
from ..arrays import Bools, Floats, Ints
from ..slices import SLICE

SOURCE, FREE, SINK = 1, 0, -1  # the tree that a node is in
_ROOT, _ORPHAN = -1, -2  # in place of the arc to a parent
_UNROOTED = 2**30  # in place of a depth


class Arcs(NamedTuple):
    """Node i owns arcs [start[i], start[i + 1]).

    Arc a leads to node i + step[a & mask], and its reverse is arc a + twin[a & mask]. With a mask of 3, four
    entries describe a whole grid, whose arcs may then lead outside it; a mask of all ones suits any graph.
    """

    start: Ints  # uint32
    step: Ints  # int32
    twin: Ints  # int32
    mask: int


class Network(NamedTuple):
    """Capacities, which `max_flow` turns into residual ones, and the room that its search needs."""

    residual: Floats  # per arc
    excess: Floats  # per node: capacity from the source if positive, to the sink if negative
    tree: Ints  # afterwards, SINK marks the smallest sink side of any minimum cut
    parent: Ints
    stamp: Ints  # the augmentation at which `depth` was last known to be right
    depth: Ints
    queued: Bools
    active: Ints  # a ring
    orphans: Ints  # a ring

    @classmethod
    def on(cls, residual: Floats, excess: Floats) -> "Network":
        nodes = excess.size
        parent, stamp, depth = np.empty((3, nodes), np.int32)
        active, orphans = np.empty((2, nodes + 1), np.uint32)
        tree, queued = np.empty(nodes, np.int8), np.empty(nodes, np.bool_)
        return cls(residual, excess, tree, parent, stamp, depth, queued, active, orphans)


@inlined
def _follow(arcs: Arcs, node: int, arc: int) -> tuple[int, int]:
    """The arc's far end and its reverse. Unsigned, so that one comparison tells if the end exists."""
    kind = np.uint32(arc & arcs.mask)
    return np.uint32(node + arcs.step[kind]), np.uint32(arc + arcs.twin[kind])  # type: ignore[return-value]


@inlined
def _append(ring: Ints, end: int, node: int) -> int:
    ring[end] = node
    return end + 1 if end + 1 < ring.size else 0


@inlined
def _activate(net: Network, end: int, node: int) -> int:
    if net.queued[node]:
        return end
    net.queued[node] = True
    return _append(net.active, end, node)


@inlined
def _push_to_neighbours(arcs: Arcs, net: Network) -> None:
    """Send the flow that needs no search: across one arc, or out of a node with only one."""
    excess, residual = net.excess, net.residual
    for node in range(excess.size):
        leaf = arcs.start[node + 1] - arcs.start[node] == 1
        if not (leaf or excess[node] > 0):
            continue
        for arc in range(arcs.start[node], arcs.start[node + 1]):
            other, back = _follow(arcs, node, arc)
            if other >= excess.size or not (leaf or excess[other] < 0):
                continue
            if leaf:
                amount = max(min(excess[node], residual[arc]), -residual[back])
            else:
                amount = min(excess[node], residual[arc], -excess[other])
            if amount != 0 and abs(amount) < np.inf:
                residual[arc] -= amount
                residual[back] += amount
                excess[node] -= amount
                excess[other] += amount


@inlined
def _plant(arcs: Arcs, net: Network) -> int:
    """Make a root of each node with a terminal arc, attach the free nodes beside them, and fill the queue.

    The cut is minimal once no residual arc enters the sink's tree. So a free node joins that tree if it can,
    and of two roots that meet, only the sink's need be queued.
    """
    nodes, end = net.excess.size, 0
    for node in range(nodes):
        net.tree[node] = int(net.excess[node] > 0) - int(net.excess[node] < 0)
        net.parent[node], net.stamp[node], net.depth[node], net.queued[node] = _ROOT, 0, 0, False
    for node in range(nodes):
        side = net.tree[node]
        if side == SINK:
            for arc in range(arcs.start[node], arcs.start[node + 1]):
                other, back = _follow(arcs, node, arc)
                if other < nodes and net.tree[other] == SOURCE and net.residual[back] > 0:
                    end = _activate(net, end, node)
        elif side == FREE:
            for arc in range(arcs.start[node], arcs.start[node + 1]):
                other, back = _follow(arcs, node, arc)
                if other >= nodes or net.excess[other] == 0:
                    continue
                if net.residual[back if net.tree[other] > 0 else arc] > 0:
                    net.tree[node], net.parent[node], net.depth[node] = net.tree[other], arc, 1
                    end = _activate(net, end, node)
                    if net.tree[node] == SINK:
                        break
    return end


@inlined
def _bottleneck(arcs: Arcs, net: Network, node: int, side: int) -> tuple[float, int]:
    """What the path between `node` and its terminal can carry, and its length."""
    amount, length = np.inf, 0
    while net.parent[node] != _ROOT:
        arc = np.uint32(net.parent[node])
        node, back = _follow(arcs, node, arc)
        amount, length = min(amount, net.residual[back if side > 0 else arc]), length + 1
    return min(amount, side * net.excess[node]), length


@inlined
def _augment(arcs: Arcs, net: Network, node: int, side: int, amount: float, orphans: int) -> int:
    """Send `amount` between `node` and its terminal; each arc that fills up leaves an orphan."""
    while net.parent[node] != _ROOT:
        arc = np.uint32(net.parent[node])
        above, back = _follow(arcs, node, arc)
        along, against = (back, arc) if side > 0 else (arc, back)
        net.residual[along] -= amount
        net.residual[against] += amount
        if net.residual[along] == 0:
            net.parent[node] = _ORPHAN
            orphans = _append(net.orphans, orphans, node)
        node = above
    net.excess[node] -= side * amount
    if net.excess[node] == 0:
        net.parent[node] = _ORPHAN
        orphans = _append(net.orphans, orphans, node)
    return orphans


@inlined
def _rooted_depth(arcs: Arcs, net: Network, start: int, now: int) -> int:
    """How far `start` is from its root, if it still has one. Stamps the path, to shorten later walks."""
    node, depth = start, 0
    while net.stamp[node] != now:
        arc = net.parent[node]
        if arc == _ORPHAN:
            return _UNROOTED
        if arc == _ROOT:
            net.stamp[node], net.depth[node] = now, 0
        else:
            node, depth = _follow(arcs, node, arc)[0], depth + 1
    depth += net.depth[node]
    node, left = start, depth
    while net.stamp[node] != now:
        net.stamp[node], net.depth[node] = now, left
        node, left = _follow(arcs, node, net.parent[node])[0], left - 1
    return depth


@inlined
def _adopt(arcs: Arcs, net: Network, last: int, now: int, end: int) -> tuple[int, int]:
    """Give each orphan the shallowest parent that can feed it, or set it free.

    Returns the queue's end, and the count of arcs tried.
    """
    nodes, first, work = net.excess.size, 0, 0
    while first != last:
        node = net.orphans[first]
        first = first + 1 if first < nodes else 0
        side, best, least = net.tree[node], _ORPHAN, _UNROOTED
        work += np.int64(arcs.start[node + 1] - arcs.start[node])  # type: ignore[assignment]
        for arc in range(arcs.start[node], arcs.start[node + 1]):
            other, back = _follow(arcs, node, arc)
            if other < nodes and net.tree[other] == side and net.residual[back if side > 0 else arc] > 0:
                depth = _rooted_depth(arcs, net, other, now)
                if depth < least:
                    best, least = np.int64(arc), depth  # type: ignore[assignment]
        if least < _UNROOTED:
            net.parent[node], net.stamp[node], net.depth[node] = best, now, least + 1
            continue
        net.tree[node] = FREE
        for arc in range(arcs.start[node], arcs.start[node + 1]):
            other, back = _follow(arcs, node, arc)
            if other < nodes and net.tree[other] == side:
                if net.residual[back if side > 0 else arc] > 0:
                    end = _activate(net, end, other)
                if net.parent[other] == back:
                    net.parent[other] = _ORPHAN
                    last = _append(net.orphans, last, other)
    return end, work


def max_flow(arcs: Arcs, net: Network) -> bool:
    """Saturate the network. False if the flow has no bound, which means that every cut is infinite."""
    first, end, now = 0, _prepare(arcs, net), 0
    while first != end >= 0:
        first, end, now = _search(arcs, net, first, end, now)
    return end >= 0


@kernel(_nrt=False)
def _prepare(arcs: Arcs, net: Network) -> int:
    """Returns the end of the queue, or -1 for a flow without bound."""
    _push_to_neighbours(arcs, net)
    for excess in net.excess:
        if np.isnan(excess):  # infinite both from the source and to the sink
            return -1
    return _plant(arcs, net)


@kernel(_nrt=False)
def _search(arcs: Arcs, net: Network, first: int, end: int, now: int) -> tuple[int, int, int]:
    """Grow the trees, and augment where they meet, for one slice. Returns the last three arguments."""
    nodes, work, began = net.excess.size, 0, now
    while first != end and work < SLICE:
        node = net.active[first]
        first = first + 1 if first < nodes else 0
        net.queued[node] = False
        side, arc = net.tree[node], arcs.start[node]
        work += np.int64(arcs.start[node + 1] - arc)  # type: ignore[assignment]
        while side != FREE and arc < arcs.start[node + 1]:
            other, back = _follow(arcs, node, arc)
            along, against = (arc, back) if side > 0 else (back, arc)
            if other < nodes and net.residual[along] > 0:
                if net.tree[other] == -side:
                    if work > SLICE and now > began:
                        return first, _activate(net, end, node), now
                    near, near_length = _bottleneck(arcs, net, node, side)
                    far, far_length = _bottleneck(arcs, net, other, -side)
                    amount = min(near, far, net.residual[along])
                    if amount == np.inf:
                        return first, -1, now
                    net.residual[along] -= amount
                    net.residual[against] += amount
                    orphans = _augment(arcs, net, node, side, amount, 0)
                    orphans = _augment(arcs, net, other, -side, amount, orphans)
                    now += 1
                    end, tried = _adopt(arcs, net, orphans, now, end)
                    side, work = net.tree[node], work + near_length + far_length + tried
                    continue  # the same arc may carry more
                free = net.tree[other] == FREE
                if free or (net.stamp[other] <= net.stamp[node] and net.depth[other] > net.depth[node] + 1):
                    net.tree[other], net.parent[other] = side, back
                    net.stamp[other], net.depth[other] = net.stamp[node], net.depth[node] + 1
                if free:
                    end = _activate(net, end, other)
            arc = np.uint32(arc + 1)
    return first, end, now
