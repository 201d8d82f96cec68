"""Small models of ±1 spins with known answers, for a graph network to learn from."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, frozen
from ..checks import Seed, as_floats, as_generator, check_count, check_positive
from ..copying import KeepsReadOnly
from ..elimination import exact
from ..errors import Refusal
from ..model import Model, pairwise
from ..model.bulk import checked_edges
from ..model.labelled import along_edges, in_order


class SpinGraph(KeepsReadOnly):
    """An Ising model on any graph: E(s) = −Σᵢ hᵢsᵢ − Σᵢⱼ Jᵢⱼsᵢsⱼ, for spins of ±1. State 1 is spin +1.

    Parameters
    ----------
    fields
        h, one for each node.
    edges
        Pairs of nodes, which are numbered from 0.
    couplings
        J, one for each edge.

    Examples
    --------
    >>> from mrf_core import learning
    >>> learning.SpinGraph([1, 0], [(0, 1)], [1]).marginals.round(2).tolist()
    [0.88, 0.79]
    """

    def __init__(self, fields: ArrayLike, edges: ArrayLike, couplings: ArrayLike) -> None:
        nodes = as_floats("fields", fields).size
        self.fields = frozen(as_floats("fields", in_order(fields, range(nodes), "field") or fields))
        if not nodes:
            raise Refusal("fields is empty. Give one for each node.")
        self.edges = frozen(checked_edges(edges, nodes).astype(np.int64))
        self.couplings = frozen(as_floats("couplings", along_edges(couplings, edges, self.edges)))
        for name, values in ("fields", self.fields), ("couplings", self.couplings):
            if values.ndim != 1 or not np.isfinite(values).all():
                raise Refusal(f"{name} must be a flat list of finite numbers.")
        if len(self.edges) != self.couplings.size:
            raise Refusal(f"There are {len(self.edges)} edges but {self.couplings.size} couplings.")

    def model(self) -> Model:
        """The same distribution, over variables 0, 1, 2, …"""
        tables = self.couplings[:, None, None] * [[-1, 1], [1, -1]]
        return pairwise(np.outer(self.fields, [1, -1]), self.edges, tables)

    @cached_property
    def marginals(self) -> Floats:
        """The exact P(sᵢ = +1)."""
        return exact(self.model()).marginals.array[:, 1]

    def __repr__(self) -> str:
        return f"<SpinGraph: {self.fields.size} nodes, {len(self.edges)} edges>"


def random_graphs(
    count: int = 500,
    nodes: int = 8,
    loops: int | None = None,
    *,
    coupling: float = 0.8,
    field: float = 0.4,
    seed: Seed = 0,
) -> list[SpinGraph]:
    """Random spin models, each a tree with some more edges.

    Parameters
    ----------
    count, nodes
        How many graphs, and the nodes of each.
    loops
        The edges beyond a tree's. By default half are trees, and the rest have from 1 to `nodes` more.
    coupling, field
        The standard deviations of J and h, which are normal about 0.
    seed
        A whole number or a NumPy Generator.

    Returns
    -------
    list of SpinGraph
        All are connected.

    Examples
    --------
    >>> from mrf_core import learning
    >>> learning.random_graphs(1, nodes=5, loops=2)
    [<SpinGraph: 5 nodes, 6 edges>]
    """
    pairs = np.transpose(np.triu_indices(check_count("nodes", nodes, 1), 1))
    if loops is not None and check_count("loops", loops) > len(pairs) - nodes + 1:
        raise Refusal(f"loops is {loops}, but {nodes} nodes have room for {len(pairs) - nodes + 1}.")
    coupling, field = check_positive("coupling", coupling, True), check_positive("field", field, True)
    rng, graphs, children = as_generator(seed), [], np.arange(1, nodes)
    for index in range(check_count("count", count, 1)):
        order = rng.random((nodes, nodes))
        order[rng.integers(children), children] = -1  # a tree comes first
        extra = index % 2 * rng.integers(1, nodes + 1) if loops is None else loops
        edges = pairs[np.sort(np.argsort(order[tuple(pairs.T)])[: nodes - 1 + extra])]
        graphs.append(SpinGraph(rng.normal(0, field, nodes), edges, rng.normal(0, coupling, len(edges))))
    return graphs
