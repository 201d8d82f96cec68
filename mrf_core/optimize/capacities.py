"""From energies to capacities: each variable chooses between two states, and one cut makes every choice.

Throughout, an edge's four energies are a = E(keep, keep), b = E(keep, switch), c = E(switch, keep) and
d = E(switch, switch). The source side keeps and the sink side switches.
"""

import numpy as np

from .._numba.compiling import helper, inlined, kernel
from ..arrays import Floats, Ints
from ..model import GridTerms
from ..slices import SLICE
from .maxflow import Arcs, Network
from .pairs import Pairs
from .reduction import Edges


@helper
def _violates(a: float, b: float, c: float, d: float) -> bool:
    """Whether a + d > b + c by more than rounding, of the energies or of the potentials behind them."""
    surplus = (a + d) - (b + c)
    if not surplus > 0:  # NaN too: a whole row or column is forbidden, which is a unary term
        return False
    size = max(abs(a), abs(b), abs(c), abs(d))
    return surplus == np.inf or surplus > max(1e-14 * size, min(1e-15, 1e-6 * size))


@helper
def _split(a: float, b: float, c: float, d: float) -> tuple[float, float, float, float]:
    """Each end's cost of switching, and the capacities forward and back.

    No huge number is added in one place to be taken off in another, so small terms survive beside it.
    """
    if b + c > a + d:
        top, bottom = min(a, b), min(c, d)
        left, right = min(a - top, c - bottom), min(b - top, d - bottom)
        return bottom - top, right - left, b - top - right, c - bottom - left
    first = c - a if min(a, c) <= min(b, d) else d - b
    second = b - a if min(a, b) <= min(c, d) else d - c
    return first, second, 0.0, 0.0


@inlined
def _plain(a: float, b: float, c: float, d: float) -> bool:
    """Whether the capacities are b − a and c − a, with nothing left for the ends."""
    return a == d and b - a >= 0 and c - a >= 0


@kernel(_nrt=False)
def fill_edges(pairs: Pairs, keep: Ints, switch: Ints, edges: Edges) -> tuple[int, int]:
    """Returns how many edges have a capacity, and the first that is not submodular, or -1."""
    tables, excess, states, count, unfit = pairs.tables, edges.excess, 0, np.uint64(0), -1
    for node in range(keep.size):
        kept, switched = np.uint64(states + keep[node]), np.uint64(states + switch[node])
        excess[node] = pairs.unary[switched] - pairs.unary[kept]
        states += pairs.cardinalities[node]
    for edge in range(pairs.weights.size):
        i, j = np.uint32(pairs.ends[edge, 0]), np.uint32(pairs.ends[edge, 1])
        offset, row, column = pairs.offsets[edge], pairs.strides[edge, 0], pairs.strides[edge, 1]
        top, bottom = offset + row * keep[i], offset + row * switch[i]
        left, right, weight = column * keep[j], column * switch[j], pairs.weights[edge]
        a, b = weight * tables[np.uint64(top + left)], weight * tables[np.uint64(top + right)]
        c, d = weight * tables[np.uint64(bottom + left)], weight * tables[np.uint64(bottom + right)]
        forward, backward = b - a, c - a
        if not _plain(a, b, c, d):
            if unfit < 0 and _violates(a, b, c, d):
                unfit = edge
            first, second, forward, backward = _split(a, b, c, d)
            excess[i] += first
            excess[j] += second
        edges.ends[count, 0], edges.ends[count, 1] = i, j
        edges.capacities[count, 0], edges.capacities[count, 1] = forward, backward
        count += np.uint64(forward + backward > 0)
    return np.int64(count), unfit  # type: ignore[return-value]


@kernel(_nrt=False)
def fill_grid(
    terms: GridTerms, keep: Ints, switch: Ints, arcs: Arcs, net: Network, flows: Floats, largest_flow: float
) -> int:
    """Returns the first edge that is not submodular, or -1. Node i has edges 2i, across, and 2i + 1, down.

    `flows`, unless empty, is a guess at each edge's flow; any guess leaves the minimum cut as it is, but one
    above `largest_flow` would round small terms away. On return it holds each edge's full forward capacity.
    """
    (height, width, _), table, unfit = terms.unary.shape, terms.pairwise, -1
    net.excess[:] = 0.0
    for row in range(height):
        for column in range(width):
            node = np.uint32(row * width + column)
            top, bottom = np.uint32(keep[node]), np.uint32(switch[node])
            own = terms.unary[row, column, bottom] - terms.unary[row, column, top]
            excess = net.excess[node] + own
            for down in range(2):
                arc, edge = np.uint32(4 * node + down), np.uint32(2 * node + down)
                other, weight, forward, backward = np.uint32(node + arcs.step[down]), 0.0, 0.0, 0.0
                if other >= keep.size:
                    net.residual[arc] = 0.0
                    continue
                if down or column + 1 < width:
                    weight = terms.vertical[row, column] if down else terms.horizontal[row, column]
                if weight != 0:
                    left, right = np.uint32(keep[other]), np.uint32(switch[other])
                    a, b = weight * table[top, left], weight * table[top, right]
                    c, d = weight * table[bottom, left], weight * table[bottom, right]
                    forward, backward = b - a, c - a
                    if not _plain(a, b, c, d):
                        if unfit < 0 and _violates(a, b, c, d):
                            unfit = np.int64(edge)  # type: ignore[assignment]
                        first, second, forward, backward = _split(a, b, c, d)
                        excess += first
                        net.excess[other] += second
                    if flows.size:
                        flow = min(max(flows[edge], -backward), forward)
                        flows[edge] = forward
                        if abs(flow) <= largest_flow:
                            forward, backward, excess = forward - flow, backward + flow, excess - flow
                            net.excess[other] += flow
                net.residual[arc], net.residual[np.uint32(arc + arcs.twin[down])] = forward, backward
            # What rounding leaves of a balanced node would cost a search each, for nothing.
            net.excess[node] = 0.0 if flows.size and abs(excess) < 1e-13 * abs(own) else excess
    return unfit


@kernel
def record_flows(net: Network, flows: Floats) -> None:
    """Turn the capacities that `fill_grid` left in `flows` into the flows that were found."""
    for node in range(net.excess.size):
        for down in range(2):
            flows[2 * node + down] -= net.residual[4 * node + down]


def broken_triangle(pairs: Pairs) -> tuple[int, ...] | None:
    """An edge's ends, and states with E(x, y) + E(z, z) > E(x, z) + E(z, y); z is -1 if E(x, y) is infinite.

    If there is none, every expansion move is submodular.
    """
    edge = x = 0
    while edge < pairs.weights.size:
        edge, x, y, z = _check_triangles(pairs, edge, x)
        if y >= 0:
            return *pairs.ends[edge].tolist(), x, y, z
    return None


@kernel
def _check_triangles(pairs: Pairs, first_edge: int, first_row: int) -> tuple[int, int, int, int]:
    """Returns where it found a fault; or, with y = -1, where it paused."""
    tables, checked, work = pairs.tables, (-1, -1, -1, -1, -1, False), 0
    for edge in range(first_edge, pairs.weights.size):
        rows = np.int64(pairs.cardinalities[pairs.ends[edge, 0]])
        columns = np.int64(pairs.cardinalities[pairs.ends[edge, 1]])
        row, column = np.int64(pairs.strides[edge, 0]), np.int64(pairs.strides[edge, 1])
        offset, sign = pairs.offsets[edge], np.sign(pairs.weights[edge])
        if checked == (offset, row, column, rows, columns, sign > 0):  # edges often share one table
            continue
        checked = (offset, row, column, rows, columns, sign > 0)  # type: ignore[assignment]
        for x in range(first_row if edge == first_edge else 0, rows):
            if work > SLICE:
                return edge, x, -1, 0
            work += columns * min(rows, columns)  # type: ignore[assignment]
            for y in range(columns):
                a = sign * tables[offset + row * x + column * y]
                if a == np.inf:
                    return edge, x, y, -1
                for z in range(min(rows, columns)):
                    b, c = tables[offset + row * x + column * z], tables[offset + row * z + column * y]
                    if _violates(a, sign * b, sign * c, sign * tables[offset + (row + column) * z]):
                        return edge, x, y, z
    return pairs.weights.size, 0, -1, 0
