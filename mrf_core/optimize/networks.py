"""The network of a choice between two states for every variable: on a grid, or on any graph."""

from abc import ABC, abstractmethod

import numpy as np

from ..arrays import Bools, Floats, Ints, frozen
from ..copying import KeepsReadOnly
from ..model import GridTerms, Model
from ..model.model import check_model
from .capacities import broken_triangle, fill_edges, fill_grid, record_flows
from .maxflow import SINK, Arcs, Network, max_flow
from .pairs import Pairs
from .reduction import Edges, lay_out, simplify

MAX_FLOW_BYTES = 2**27  # for the flows that give each label's next move a head start
_NO_FLOWS = np.empty(0)


class Choices(KeepsReadOnly, ABC):
    unary: Floats  # with the evidence taken in

    @staticmethod
    def of(model: Model, solver: str) -> "Choices":
        terms = check_model(model).grid_terms
        return _OnGraph(Pairs.of(model, solver)) if terms is None else _OnGrid(terms)

    @abstractmethod
    def offer(self, keep: Ints, switch: Ints, label: int = -1, energy: float = 0.0) -> Ints | None:
        """Set the capacities. Returns the ends of an edge that is not submodular, if there is one.

        An expansion move gives its `label` and the present `energy`, so that it can reuse that label's flow.
        """

    @abstractmethod
    def cut(self) -> Bools | None:
        """Who switches, which uses up the offer. None if every choice has infinite energy."""

    @abstractmethod
    def not_metric(self) -> tuple[int, ...] | None:
        """As `broken_triangle`."""


class _OnGrid(Choices):
    def __init__(self, terms: GridTerms) -> None:
        height, width, _ = terms.unary.shape
        step = np.array([1, width, -1, -width], np.int32)
        twin = 4 * step + np.array([2, 2, -2, -2], np.int32)
        self._arcs = Arcs(np.arange(0, 4 * height * width + 1, 4, dtype=np.uint32), step, twin, 3)
        self._net = Network.on(np.empty(4 * height * width), np.empty(height * width))
        self._terms, self.unary = terms, frozen(terms.unary.ravel())
        self._flows: dict[int, Floats] = {}
        self._label = -1

    def offer(self, keep: Ints, switch: Ints, label: int = -1, energy: float = 0.0) -> Ints | None:
        fits = (len(self._flows) + 1) * 16 * keep.size <= MAX_FLOW_BYTES
        if fits and label >= 0 and label not in self._flows:
            self._flows[label] = np.zeros(2 * keep.size)
        self._label, flows = label, self._flows.get(label, _NO_FLOWS)
        edge = fill_grid(self._terms, keep, switch, self._arcs, self._net, flows, 1e3 * abs(energy))
        return None if edge < 0 else edge // 2 + np.array([0, self._arcs.step[edge % 2]])

    def cut(self) -> Bools | None:
        if not max_flow(self._arcs, self._net):
            return None
        if self._label in self._flows:
            record_flows(self._net, self._flows[self._label])
        return self._net.tree == SINK

    def not_metric(self) -> tuple[int, ...] | None:
        """The edges share one table, so one of each sign stands for all."""
        _, width, states = self._terms.unary.shape
        ends, weights = [], []
        for sign in (1.0, -1.0):
            for step, edges in ((1, self._terms.horizontal), (width, self._terms.vertical)):
                if (found := edges > 0 if sign > 0 else edges < 0).any():
                    row, column = divmod(found.argmax(), edges.shape[1])
                    ends.append((row * width + column, row * width + column + step))
                    weights.append(sign)
        arrays = (
            np.full(self._net.excess.size, states, np.int32),
            self.unary,
            np.array(ends, np.int32).reshape(-1, 2),
            np.full((len(ends), 2), [states, 1], np.int32),
            np.zeros(len(ends), np.int64),
            np.array(weights),
            self._terms.pairwise.ravel(),
        )
        return broken_triangle(Pairs._make(map(frozen, arrays)))


class _OnGraph(Choices):
    """Sorting is slow, so the factors on one pair are summed only once one of them has proved unfit."""

    def __init__(self, pairs: Pairs) -> None:
        shape = pairs.ends.shape
        self._edges = Edges(np.empty(shape, np.uint32), np.empty(shape), np.empty(pairs.cardinalities.size))
        self._pairs, self.unary, self._count = pairs, pairs.unary, 0

    def offer(self, keep: Ints, switch: Ints, label: int = -1, energy: float = 0.0) -> Ints | None:
        self._count, edge = fill_edges(self._pairs, keep, switch, self._edges)
        if edge >= 0 and label < 0:
            self._pairs = self._pairs.summed()
            self._count, edge = fill_edges(self._pairs, keep, switch, self._edges)
        return None if edge < 0 else self._pairs.ends[edge]

    def cut(self) -> Bools | None:
        edges, excess, count = self._edges, self._edges.excess, simplify(self._edges, self._count)
        room = min(excess.size, 2 * count) + 2
        step, twin = np.empty((2, 2 * count), np.int32)
        start, nodes = np.empty((2, room), np.uint32)
        residual = np.empty(2 * count)
        nodes = nodes[: lay_out(edges, count, Arcs(start, step, twin, -1), residual, nodes)].astype(np.intp)
        net = Network.on(residual, excess[nodes])
        if np.isnan(excess).any() or not max_flow(Arcs(start, step, twin, -1), net):
            return None
        switching = excess < 0
        switching[nodes] = net.tree == SINK
        return switching

    def not_metric(self) -> tuple[int, ...] | None:
        if broken_triangle(self._pairs) is None:
            return None
        self._pairs = self._pairs.summed()
        return broken_triangle(self._pairs)
