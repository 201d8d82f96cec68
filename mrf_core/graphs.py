"""What a graph says about independence, and what the numbers say.

An undirected graph is a `Model`, a `GaussianField` or a NetworkX graph.
`a`, `b` and `given` are each one name or several.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import chain, islice
from math import prod
from typing import Any, NamedTuple, TypeAlias

import networkx as nx
import numpy as np

from .checks import check_count, check_positive
from .elimination import exact
from .elimination.tree import MAX_MEMORY
from .errors import Refusal
from .model import Model
from .model.labelled import check_pair, column_labels, in_order
from .model.markov_network import graph_of
from .model.model import check_model

__all__ = [
    "Path",
    "blanket",
    "conditional_mutual_information",
    "d_separated",
    "graph_of",
    "independent",
    "is_chordal",
    "maximal_cliques",
    "moralize",
    "paths",
    "separated",
]

Arrows: TypeAlias = nx.DiGraph | Iterable[tuple[Hashable, Hashable]]
_ARROW_ENDS = ("parent", "child"), ("from", "to"), ("source", "target"), ("cause", "effect")


class Path(NamedTuple):
    """A path through a graph, as `paths` finds it.

    Attributes
    ----------
    nodes
        From start to end.
    blocked_by
        Those of its nodes that are given. The path is open if there are none.
    """

    nodes: tuple[Any, ...]
    blocked_by: tuple[Any, ...]


def maximal_cliques(model: Model | nx.Graph) -> list[tuple[Any, ...]]:
    """The sets of nodes that are all joined to each other, and lie in no larger such set.

    Parameters
    ----------
    model
        A `Model` or an undirected NetworkX graph.

    Returns
    -------
    list of tuple
        Sorted, within and between cliques, by the order in which the variables were declared.

    References
    ----------
    Bron and Kerbosch (1973), Communications of the ACM 16, 575.

    Examples
    --------
    >>> import networkx as nx
    >>> import mrf_core as mrf
    >>> mrf.graphs.maximal_cliques(nx.Graph(["AB", "BC", "CA", "CD"]))
    [('A', 'B', 'C'), ('C', 'D')]
    """
    graph = graph_of(model)
    names = list(graph)
    cliques = sorted(map(sorted, nx.find_cliques(nx.convert_node_labels_to_integers(graph))))
    return [tuple(names[index] for index in clique) for clique in cliques]


def blanket(model: Model | nx.Graph, names: Any) -> set[Any]:
    """The Markov blanket: the neighbours, given which some variables are independent of all the rest.

    Parameters
    ----------
    model
        A `Model` or an undirected NetworkX graph.
    names
        One variable, or several together.

    Returns
    -------
    set
        The neighbours' names.

    References
    ----------
    Pearl (1988), Probabilistic Reasoning in Intelligent Systems, chapter 3.

    Examples
    --------
    >>> import networkx as nx
    >>> import mrf_core as mrf
    >>> sorted(mrf.graphs.blanket(nx.path_graph(5), 2))
    [1, 3]
    """
    graph = graph_of(model)
    return set(nx.node_boundary(graph, *_disjoint(graph, names)))


def is_chordal(model: Model | nx.Graph) -> bool:
    """Whether every cycle of four or more nodes has a chord.

    Parameters
    ----------
    model
        A `Model` or an undirected NetworkX graph.

    Returns
    -------
    bool
        True just when some elimination order adds no edge.

    References
    ----------
    Tarjan and Yannakakis (1984), SIAM Journal on Computing 13, 566.

    Examples
    --------
    >>> import networkx as nx
    >>> import mrf_core as mrf
    >>> mrf.graphs.is_chordal(nx.cycle_graph(3)), mrf.graphs.is_chordal(nx.cycle_graph(4))
    (True, False)
    """
    return bool(nx.is_chordal(graph_of(model)))


def separated(model: Model | nx.Graph, a: Any, b: Any, given: Any = ()) -> bool:
    """Whether every path from `a` to `b` meets `given`. By the global Markov property, a ⊥ b | given then.

    Parameters
    ----------
    model
        A `Model` or an undirected NetworkX graph. A model's evidence counts as given.
    a, b, given
        Each one name or several. No name may be in two of them.

    Returns
    -------
    bool
        False does not prove dependence; `independent` asks the numbers.

    References
    ----------
    Lauritzen (1996), Graphical Models, chapter 3.

    Examples
    --------
    >>> import networkx as nx
    >>> import mrf_core as mrf
    >>> mrf.graphs.separated(nx.cycle_graph(4), 0, 2, given=[1, 3])
    True
    """
    graph, starts, ends, blocking = _question(model, a, b, given)
    reached = nx.bfs_layers(nx.restricted_view(graph, blocking, []), starts)
    return set(ends).isdisjoint(chain.from_iterable(reached))


def paths(model: Model | nx.Graph, a: Any, b: Any, given: Any = (), limit: int = 20) -> list[Path]:
    """The paths from `a` to `b`, each with the given nodes that block it.

    Parameters
    ----------
    model
        A `Model` or an undirected NetworkX graph. A model's evidence counts as given.
    a, b, given
        Each one name or several. No name may be in two of them.
    limit
        The most paths to return.

    Returns
    -------
    list of Path
        The open ones and then the blocked, each shortest first.

    References
    ----------
    Yen (1971), Management Science 17, 712.

    Examples
    --------
    >>> import networkx as nx
    >>> import mrf_core as mrf
    >>> mrf.graphs.paths(nx.cycle_graph(4), 0, 2, given=1)
    [Path(nodes=(0, 3, 2), blocked_by=()), Path(nodes=(0, 1, 2), blocked_by=(1,))]
    """
    graph, starts, ends, blocking = _question(model, a, b, given)
    source, sink = object(), object()
    routes = nx.DiGraph(graph)
    routes.remove_edges_from([*routes.in_edges(starts), *routes.out_edges(ends)])
    routes.add_nodes_from([source, sink])
    routes.add_edges_from([(source, node) for node in starts] + [(node, sink) for node in ends])

    def through(view: nx.DiGraph) -> Iterator[Path]:
        if nx.has_path(view, source, sink):
            for _, *nodes, _ in nx.shortest_simple_paths(view, source, sink):
                yield Path(tuple(nodes), tuple(node for node in nodes if node in blocking))

    blocked = (path for path in through(routes) if path.blocked_by)
    found = chain(through(nx.restricted_view(routes, blocking, [])), blocked)
    return list(islice(found, check_count("limit", limit)))


def moralize(directed: Arrows) -> nx.Graph:
    """The moral graph of a Bayesian network: join each node's parents, and drop the arrows.

    Parameters
    ----------
    directed
        A NetworkX DiGraph, or (parent, child) pairs. It must have no cycle.

    Returns
    -------
    networkx.Graph
        Each node forms a clique with its parents.

    References
    ----------
    Lauritzen and Spiegelhalter (1988), Journal of the Royal Statistical Society B 50, 157.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> mrf.graphs.moralize([("rain", "wet"), ("hose", "wet")]).has_edge("rain", "hose")
    True
    """
    return nx.moral_graph(_acyclic(directed))


def d_separated(directed: Arrows, a: Any, b: Any, given: Any = ()) -> bool:
    """Whether the arrows of a Bayesian network imply a ⊥ b | given.

    Parameters
    ----------
    directed
        A NetworkX DiGraph, or (parent, child) pairs. It must have no cycle.
    a, b, given
        Each one name or several. No name may be in two of them.

    Returns
    -------
    bool
        True if every path is blocked, by a given node that is no collider, or by a collider that is not
        given and has no given descendant.

    References
    ----------
    Geiger, Verma and Pearl (1990), Networks 20, 507.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> arrows = [("rain", "wet"), ("hose", "wet")]
    >>> mrf.graphs.d_separated(arrows, "rain", "hose"), mrf.graphs.d_separated(arrows, "rain", "hose", "wet")
    (True, False)
    """
    graph = _acyclic(directed)
    return bool(nx.is_d_separator(graph, *map(set, _disjoint(graph, a, b, given))))


def conditional_mutual_information(
    model: Model, a: Any, b: Any, given: Any = (), temperature: float = 1.0, max_memory: float = MAX_MEMORY
) -> float:
    """I(a; b | c) = Σ P(a, b, c) log[P(a, b | c) / (P(a | c) P(b | c))], from the exact joint.

    Parameters
    ----------
    model
        A `Model`.
    a, b, given
        Each one name or several. No name may be in two of them.
    temperature, max_memory
        As for `exact`.

    Returns
    -------
    float
        In nats. It is 0 just when a ⊥ b | given.

    References
    ----------
    Cover and Thomas (2006), Elements of Information Theory, chapter 2.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> chain = mrf.Model(dict.fromkeys("ABC", 2))
    >>> chain.add_factor(["A", "B"], [[3, 1], [1, 3]])
    >>> chain.add_factor(["B", "C"], [[3, 1], [1, 3]])
    >>> round(mrf.graphs.conditional_mutual_information(chain, "A", "C"), 4)
    0.0316
    """
    if isinstance(given, Mapping):
        raise Refusal(
            "given takes names, and averages over their states. For the states in this dict, ask about "
            "model.given(...); for the average, pass a list of its names."
        )
    variables, groups = check_model(model).variables, _disjoint(model.variables, a, b, given)
    shape = [prod(variables.cardinalities[variables.indices(group)].tolist()) for group in groups]
    joint = exact(model, temperature, max_memory).joint(chain(*groups)).reshape(shape)
    with np.errstate(divide="ignore", invalid="ignore"):
        without_a, without_b, without_both = (
            np.log(joint.sum(axes, keepdims=True)) for axes in (0, 1, (0, 1))
        )
        terms = joint * (np.log(joint) - without_a - without_b + without_both)
    return max(0.0, float(terms[joint > 0].sum()))


def independent(
    model: Model, a: Any, b: Any, given: Any = (), temperature: float = 1.0, tolerance: float = 1e-12
) -> bool:
    """Whether a ⊥ b | given holds in the numbers, whatever the graph says.

    Parameters
    ----------
    model
        A `Model`.
    a, b, given
        Each one name or several. No name may be in two of them.
    temperature
        As for `exact`.
    tolerance
        The most conditional mutual information, in nats, that counts as none.

    Returns
    -------
    bool
        Whether `conditional_mutual_information` is at most `tolerance`.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> chain = mrf.Model(dict.fromkeys("ABC", 2))
    >>> chain.add_factor(["A", "B"], [[3, 1], [1, 3]])
    >>> chain.add_factor(["B", "C"], [[3, 1], [1, 3]])
    >>> mrf.graphs.independent(chain, "A", "C"), mrf.graphs.independent(chain, "A", "C", given="B")
    (False, True)
    """
    check_positive("tolerance", tolerance, or_zero=True)
    return conditional_mutual_information(model, a, b, given, temperature) <= tolerance


def _question(
    model: Model | nx.Graph, a: Any, b: Any, given: Any
) -> tuple[nx.Graph, list[Any], list[Any], set[Any]]:
    graph = graph_of(model)
    starts, ends, blocking = _disjoint(graph, a, b, given)
    observed = set(getattr(model, "evidence", ()))
    return graph, starts, ends, observed.difference(starts, ends).union(blocking)


def _disjoint(known: Any, *groups: Any) -> list[list[Any]]:
    lists, seen = [], set()
    for group in groups:
        group = group.tolist() if isinstance(group, np.ndarray) else group
        single = group in known or isinstance(group, str) or not isinstance(group, Iterable)
        names = [group] if single else [tuple(name) if isinstance(name, list) else name for name in group]
        for name in names:
            if name not in known:
                raise Refusal(f"Unknown variable {name!r}.")
            if name in seen:
                raise Refusal(f"Variable {name!r} is named twice, but the sets must not overlap.")
            seen.add(name)
        lists.append(names)
    return lists


def _acyclic(directed: Any) -> nx.DiGraph:
    graph = nx.DiGraph(directed) if isinstance(directed, nx.DiGraph) else _from_pairs(directed)
    if not nx.is_directed_acyclic_graph(graph):
        cycle = " → ".join(repr(parent) for parent, _ in nx.find_cycle(graph))
        raise Refusal(f"The arrows form a cycle ({cycle} and back), but a Bayesian network has none.")
    return graph


def _from_pairs(pairs: Any) -> nx.DiGraph:
    """NetworkX's own constructor would take an array of pairs for an adjacency matrix."""
    refusal = Refusal(
        "Expected a NetworkX DiGraph, or a list of (parent, child) pairs. "
        "For an adjacency matrix, use nx.from_numpy_array(matrix, create_using=nx.DiGraph)."
    )
    if isinstance(pairs, dict | nx.Graph | nx.reportviews.EdgeView):
        raise refusal
    labels = {str(label).lower() for label in column_labels(pairs)}
    ends: tuple[str, ...] = next((each for each in _ARROW_ENDS if labels.issuperset(each)), _ARROW_ENDS[0])
    ends = () if labels.isdisjoint(ends) else ends
    columns = in_order(pairs, ends, "column") if hasattr(pairs, "shape") else None
    if not (columns and ends):
        check_pair("the arrows", pairs)
    graph = nx.DiGraph()
    try:
        rows = pairs.tolist() if isinstance(pairs, np.ndarray) else pairs
        graph.add_edges_from((a, b) for a, b in (rows if columns is None else zip(*columns, strict=True)))
    except (TypeError, ValueError) as error:
        raise refusal from error
    return graph
