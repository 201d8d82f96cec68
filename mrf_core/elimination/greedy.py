"""Eliminate a graph's vertices one by one, always taking the one with the best score."""

from typing import Any, NamedTuple

import numpy as np

from .._numba.compiling import inlined, kernel
from ..arrays import Floats, Ints
from ..slices import slices
from .graph import Graph

SLICE_WORK = 2**21  # edge look-ups before Python gets a turn, to hear Ctrl-C
MAX_WIDTH = 50  # a table on more variables than this fits in no machine, so an order stops there
_SWEPT = 1e10  # above any count of fill edges


class Rule(NamedTuple):
    """Score = fill · fill_weight + log(table size) · size_weight + rank, and the least goes first.

    Vertices with fill and more than `sweep_above` neighbours wait, and then go by rank and table size.
    """

    rank: Floats
    fill_weight: Floats
    size_weight: float
    sweep_above: int


class Order(NamedTuple):
    """Step k removes vertices[k], whose neighbours then are separators[start[k]:start[k + 1]]."""

    vertices: Ints
    start: Ints
    separators: Ints
    width: int
    cost: float  # entries of all cliques; inf if the order was given up
    entries: float  # of all messages
    work: int  # spent on finding it, in edge look-ups


class _Progress(NamedTuple):
    step: int
    added: int  # of the `pending` pairs
    pending: int
    used: int  # links
    stale_count: int
    width: int
    work: int
    cost: float
    entries: float


def eliminate_greedily(graph: Graph, rule: Rule, cost_limit: float) -> Order:
    """The order that `rule` gives, given up once it costs `cost_limit` or is wider than MAX_WIDTH."""
    count, room = graph.cardinalities.size, 2 * graph.neighbours.size + 16
    while True:
        vertices, start = np.empty(count, np.int64), np.zeros(count + 1, np.int64)
        separators, links = np.empty(room, np.int32), np.empty((2 * room, 2), np.int32)
        pairs = np.empty((graph.neighbours.size // 2 + MAX_WIDTH**2, 2), np.int32)  # edges about to be added
        edges = _cleared(1 << (2 * room).bit_length()), links, pairs
        by_vertex = *_cleared(6 * count).reshape(6, count), *np.empty((3, count)), _cleared(2 * count)
        state = (*by_vertex, *edges, vertices, start, separators)
        at = _Progress(0, 0, 0, 1, count, 0, 0, 0.0, 0.0)
        while at.used + 2 * (at.pending - at.added + 1) <= len(links):  # or else start again with more
            if at.cost >= cost_limit or at.width > MAX_WIDTH:
                return Order(vertices, start, separators, at.width, np.inf, np.inf, at.work)
            if at.step == count:
                return Order(vertices, start, separators, at.width, at.cost, at.entries, at.work)
            at = _Progress(*_eliminate(graph, rule, state, at, cost_limit, at.work + SLICE_WORK))
        room *= 4


def _cleared(size: int) -> Ints:
    """`np.zeros` would leave the slow first touch of every page to one slice of the kernel."""
    array = np.empty(size, np.int64)
    for first, count in slices(size, size):
        array[first : first + count] = 0
    return array


@inlined(lean=True)
def _probe(buckets: Ints, a: int, b: int) -> tuple[int, int]:
    """Where the edge is in the hash set, or would go, and its key."""
    key = (a << 32) | b if a < b else (b << 32) | a
    mask = buckets.size - 1
    slot = ((key * 0x2545F4914F6CDD1D) >> 32) & mask
    while buckets[slot] != 0 and buckets[slot] != key:
        slot = (slot + 1) & mask
    return slot, key


@kernel(lean=True)
def _eliminate(graph: Graph, rule: Rule, state: Any, at: _Progress, cost_limit: float, until: int) -> Any:
    """Go on until so much work is done, the order is whole or given up, or the edges outgrow `links`.

    Each vertex keeps its count of triangles, from which its fill follows, so a hub is never rescanned.
    Neighbours are linked lists of (vertex, next link); a tournament tree holds the best score.
    """
    cardinalities, count = graph.cardinalities, graph.cardinalities.size
    rank, fill_weight, size_weight, sweep_above = rule
    head, degree, triangles, gone, is_stale, stale, log_states, log_size, score = state[:9]
    winners, buckets, links, pairs, vertices, start, separators = state[9:]
    step, added, pending, used, stale_count, width, work, cost, entries = at
    for a in range(0 if work else count):
        log_states[a] = log_size[a] = np.log(cardinalities[a])
        score[a], stale[a], is_stale[a], winners[count + a] = np.inf, a, 1, a
        for position in range(graph.start[a], graph.start[a + 1]):
            if graph.neighbours[position] < a:
                pairs[pending, 0], pairs[pending, 1] = a, graph.neighbours[position]
                pending += 1

    while step < count and work < until and cost < cost_limit and used + 2 <= links.shape[0]:
        if added < pending:
            a, b, added = pairs[added, 0], pairs[added, 1], added + 1
            if degree[a] > degree[b]:
                a, b = b, a
            previous, link = 0, head[a]
            while link:
                other, following = links[link, 0], links[link, 1]
                if not gone[other]:
                    previous = link
                    if buckets[_probe(buckets, other, b)[0]]:
                        triangles[a] += 1
                        triangles[b] += 1
                        triangles[other] += 1
                        if not is_stale[other]:
                            stale[stale_count], is_stale[other] = other, 1
                            stale_count += 1
                elif previous:
                    links[previous, 1] = following
                else:
                    head[a] = following
                link = following
            work += degree[a] + 2
            slot, key = _probe(buckets, a, b)
            buckets[slot] = key
            for _ in range(2):
                links[used, 0], links[used, 1], head[a] = b, head[a], used
                degree[a] += 1
                log_size[a] += log_states[b]
                a, b, used = b, a, used + 1
            continue

        for position in range(stale_count):
            a = stale[position]
            is_stale[a] = 0
            fill = degree[a] * (degree[a] - 1) // 2 - triangles[a]
            if gone[a]:
                score[a] = np.inf
            elif degree[a] > sweep_above and fill:
                score[a] = _SWEPT * (1 + rank[a]) + log_size[a]
            else:
                score[a] = fill * fill_weight[a] + log_size[a] * size_weight + rank[a]
            node = (count + a) // 2 if step else 0
            while node:
                left, right, before = winners[2 * node], winners[2 * node + 1], winners[node]
                winners[node] = left if score[left] <= score[right] else right
                node = 0 if winners[node] == before and before != a else node // 2
        for node in range(0 if step else count - 1, 0, -1):  # at first, build the whole tree
            left, right = winners[2 * node], winners[2 * node + 1]
            winners[node] = left if score[left] <= score[right] else right
        work += 4 * stale_count

        chosen = winners[1]
        size = degree[chosen]
        width = max(width, size)
        if size > MAX_WIDTH:
            break
        vertices[step], gone[chosen], stale[0], stale_count = chosen, 1, chosen, 1
        first, end, link, message, added, pending = start[step], start[step], head[chosen], 1.0, 0, 0
        while link:
            a, link = links[link, 0], links[link, 1]
            if gone[a]:
                continue
            triangles[a] -= size - 1  # as if the neighbours were a clique; each missing edge gives one back
            for position in range(first, end):
                b = separators[position]
                if not buckets[_probe(buckets, a, b)[0]]:
                    pairs[pending, 0], pairs[pending, 1] = a, b
                    triangles[a] += 1
                    triangles[b] += 1
                    pending += 1
            degree[a] -= 1
            log_size[a] -= log_states[chosen]
            separators[end], stale[stale_count], is_stale[a] = a, a, 1
            end, stale_count, message = end + 1, stale_count + 1, message * cardinalities[a]
        step, work = step + 1, work + size * size // 2
        start[step] = end
        cost, entries = cost + message * cardinalities[chosen], entries + message
    return step, added, pending, used, stale_count, width, work, cost, entries
