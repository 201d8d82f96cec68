"""A model's graph, as NetworkX holds one."""

from itertools import chain, combinations, pairwise

import networkx as nx

from ..errors import Refusal
from .model import Model


def graph_of(model: Model | nx.Graph) -> nx.Graph:
    """The Markov network: a node for each variable, and an edge between any two that share a factor.

    Parameters
    ----------
    model
        A `Model`, a `GaussianField` or an undirected NetworkX graph, which only loses its self-loops and
        repeated edges.

    Returns
    -------
    networkx.Graph
        With the variables in the order declared.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> chain = mrf.Model(dict.fromkeys("ABC", 2))
    >>> chain.add_factor(["A", "B"], [[3, 1], [1, 3]])
    >>> chain.add_factor(["B", "C"], [[3, 1], [1, 3]])
    >>> list(mrf.graphs.graph_of(chain).edges)
    [('A', 'B'), ('B', 'C')]
    """
    if not hasattr(model, "scopes"):
        if not isinstance(model, nx.Graph) or model.is_directed():
            raise Refusal("Expected a Model or an undirected NetworkX graph; moralize a directed one first.")
        if not model.is_multigraph() and not nx.number_of_selfloops(model):
            return model
        graph = nx.Graph(model)
        graph.remove_edges_from(list(nx.selfloop_edges(graph)))
        return graph
    if None in model.variables:
        raise Refusal("A variable is named None, which NetworkX cannot take as a node. Rename it.")
    names, (scope_start, scope_variables) = list(model.variables), model.scopes
    slots = [names[index] for index in scope_variables.tolist()]
    graph = nx.Graph()
    graph.add_nodes_from(names)
    scopes = (slots[first:end] for first, end in pairwise(scope_start.tolist()))
    graph.add_edges_from(chain.from_iterable(combinations(scope, 2) for scope in scopes))
    return graph
