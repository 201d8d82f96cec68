"""The search for a cheap elimination order, which takes only as long as the order could save."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Floats, Ints
from ..errors import Refusal
from .graph import Graph, breadth_first, subgraph
from .greedy import MAX_WIDTH, Order, Rule, eliminate_greedily

# Effort is counted in edge look-ups, never in seconds, so that a model always gets the same order.
_MOST_WORK = 60_000_000
_THOROUGH_WORK = 1_000_000
_WORK_PER_TRY = 10_000
_WORK_PER_ENTRY = 0.2  # of the best order's cliques
_HOPELESS = 2.0**14  # times the limit; no restart gains that much
_FIRST_PART = 1024
_PER_WIDTH = 1.02  # what an order must save for each step in width, which doubles the largest tables


class TooWide(Refusal):
    """The refusal of a model whose exact inference would need more memory than it is allowed.

    Parameters
    ----------
    width
        Of the best elimination order found.
    needed
        Bytes; inf if the search for an order was given up at `width`.
    limit
        The call's `max_memory`.
    part
        Whether just a part of the model showed this.
    searched
        Whether `most_probable` also searched in vain.

    Examples
    --------
    >>> import numpy as np
    >>> import mrf_core as mrf
    >>> try:
    ...     mrf.exact(mrf.grid(np.zeros((12, 12, 2)), np.eye(2)), max_memory=10_000)
    ... except mrf.TooWide as refusal:
    ...     refusal.needed > refusal.limit
    True
    """

    def __init__(
        self, width: int, needed: float, limit: float, part: bool = False, searched: bool = False
    ) -> None:
        super().__init__(width, needed, limit, part, searched)
        self._searched = searched
        self.width, self.needed, self.limit = width, needed, limit
        self._extent = " on just a part of it" if part else " or more" if needed == np.inf else ""

    def after_search(self) -> "TooWide":
        """The same refusal, as `most_probable` makes it."""
        return TooWide(self.width, self.needed, self.limit, self.args[3], searched=True)

    def __str__(self) -> str:
        need = f"{_in_units(self.needed)}, which is more" if self.needed < np.inf else "far more"
        advice = "Use a sampler such as gibbs instead, or anneal for a likely assignment."
        if self._searched:
            advice = (
                "Pruning and search proved no assignment the best within the effort that this limit allows. "
                'tree_reweighted(model, mode="max") gives an assignment, and how far from the best it can be.'
            )
        return (
            f"This model is too wide for exact inference: the best elimination order found reaches width "
            f"{self.width:,}{self._extent} and needs {need} than the memory limit of "
            f"{_in_units(self.limit)} (max_memory). {advice}"
        )


def _in_units(size: float) -> str:
    for unit, scale in (("TB", 2**40), ("GB", 2**30), ("MB", 2**20), ("kB", 2**10)):
        if size >= scale:
            return f"{size / scale:.4g} {unit}"
    return f"{size:.0f} bytes"


def find_order(graph: Graph, max_memory: float, thorough: bool, most_cost: float = np.inf) -> Order:
    """The cheapest order found. Raises TooWide past `most_cost`, or where the memory plainly falls short."""
    if graph.neighbours.size > MAX_WIDTH**2 and _has_hubs(graph) and (core := _core_degree(graph)):
        raise TooWide(core, np.inf, max_memory)
    size, part_size = graph.cardinalities.size, _FIRST_PART
    if 4 * part_size <= size:
        # A part is never wider than the whole, and shows in milliseconds that a megapixel grid is too wide.
        nearest = _nearest_first(graph, _hub(graph))[0]
        while 4 * part_size <= size:
            order = _search(subgraph(graph, nearest[:part_size]), max_memory, most_cost, _MOST_WORK // 20)
            if order.entries > max_memory:  # eight times over, which leaves room for a better order
                raise TooWide(order.width, 8 * order.entries, max_memory, part=True)
            part_size *= 8
    order = _search(graph, max_memory, most_cost, _MOST_WORK, _THOROUGH_WORK if thorough else 0)
    if order.cost == np.inf:
        raise TooWide(order.width, np.inf, max_memory)
    return order


def _search(graph: Graph, max_memory: float, most_cost: float, most_work: int, least_work: int = 0) -> Order:
    rules = _rules(graph)
    best = eliminate_greedily(graph, next(rules), most_cost)
    work = best.work + _WORK_PER_TRY
    for tries in count(1):
        fits = 8 * best.entries <= max_memory
        worth = _WORK_PER_ENTRY * best.cost if fits else max_memory
        restarts_are_over = work > most_work or best.entries > _HOPELESS * max_memory
        if best.width <= 1 or work > max(worth, least_work) or (tries > 1 and restarts_are_over):
            break
        order = eliminate_greedily(graph, next(rules), min(best.cost, most_cost))
        work += order.work + _WORK_PER_TRY
        if order.cost * _PER_WIDTH ** max(order.width - best.width, 0) < best.cost:
            best = order
    return best


def _rules(graph: Graph) -> Iterator[Rule]:
    """Min-fill, then a sweep from one end (far better on grids), then random variations of both."""
    size = graph.cardinalities.size
    even = np.ones(size)
    yield Rule(np.zeros(size), even, 1e-3, size)
    yield Rule(_sweep_rank(graph, _hub(graph)), even, 0.0, 2)
    rng = np.random.default_rng(0)
    for attempt in count():
        if attempt % 8 == 0:
            yield Rule(_sweep_rank(graph, int(rng.integers(size))), even, 0.0, 4 - attempt // 8 % 3)
        else:
            fill_weight = 1 + rng.random(size) * (0.0, 0.3, 1.0)[attempt % 3]
            yield Rule(rng.random(size), fill_weight, (0.0, 0.5, 0.0, 2.0)[attempt % 4], size)


def _has_hubs(graph: Graph) -> bool:
    return bool(np.diff(graph.start).max() > MAX_WIDTH)


def _hub(graph: Graph) -> int:
    return int(np.diff(graph.start).argmax())


def _sweep_rank(graph: Graph, origin: int) -> Floats:
    """Each vertex's distance from a far end of the graph, scaled to below 1."""
    for _ in range(3):
        nearest, level = _nearest_first(graph, origin)
        origin = int(nearest[np.append(level[nearest[1:]] == 1, True).argmax()])  # the last before a new root
    return level / (level.size + 1)


def _nearest_first(graph: Graph, origin: int) -> tuple[Ints, Ints]:
    size = graph.cardinalities.size
    return breadth_first(graph.start, graph.neighbours, np.append(np.arange(origin, size), np.arange(origin)))


@kernel
def _core_degree(graph: Graph) -> int:
    """A lower bound on the width if a dense core puts it past MAX_WIDTH, and 0 otherwise."""
    size = graph.cardinalities.size
    degree, peeled, end = np.empty(size, np.int64), np.empty(size, np.int64), 0
    for vertex in range(size):
        degree[vertex] = graph.start[vertex + 1] - graph.start[vertex]
        if degree[vertex] <= MAX_WIDTH:
            peeled[end] = vertex
            end += 1
    done = 0
    while done < end < size:
        for position in range(graph.start[peeled[done]], graph.start[peeled[done] + 1]):
            degree[graph.neighbours[position]] -= 1
            if degree[graph.neighbours[position]] == MAX_WIDTH:
                peeled[end] = graph.neighbours[position]
                end += 1
        done += 1
    least = size
    for vertex in range(size):
        if degree[vertex] > MAX_WIDTH:
            least = min(least, degree[vertex])
    return 0 if end == size else least
