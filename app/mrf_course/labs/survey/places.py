"""Which questions are drawn, and where."""

from collections import defaultdict
from collections.abc import Iterable

MOST_DRAWN = 20
Point = tuple[float, float]


def nearest(tree: Iterable[tuple[int, int]], ends: tuple[int, int]) -> list[int]:
    """Every question, by its distance along the tree from the nearer of `ends`."""
    neighbours, order = _neighbours(tree), list(ends)
    for node in order:
        order += [other for other in neighbours[node] if other not in order]
    return order


def walk(tree: Iterable[tuple[int, int]], drawn: list[int]) -> list[int]:
    """The order of a walk round the tree. Round a ring in this order, its edges never cross."""
    neighbours, order, stack = _neighbours(tree), [], [min(drawn)]
    while stack:
        order.append(node := stack.pop())
        stack += [other for other in neighbours[node] if other not in order]
    return [node for node in order if node in drawn]


def places(tree: Iterable[tuple[int, int]], drawn: list[int]) -> dict[int, Point]:
    """Down one arc and up another, which leaves a line for each name."""
    order = walk(tree, drawn)
    half, found = (len(order) + 1) // 2, {}
    for side, nodes in (1, order[:half]), (-1, order[half:][::-1]):
        for place, node in enumerate(nodes):
            y = (place + 0.5) / len(nodes)
            found[node] = 0.5 + side * (0.5 - 1.6 * (y - 0.5) ** 2), y
    return found


def _neighbours(tree: Iterable[tuple[int, int]]) -> dict[int, list[int]]:
    neighbours = defaultdict(list)
    for a, b in tree:
        neighbours[a].append(b)
        neighbours[b].append(a)
    return neighbours
