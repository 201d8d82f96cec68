"""An elimination by variable names, one step at a time, for a reader to follow."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import combinations
from math import prod
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from ..arrays import Bools
from ..model import Model
from ..model.markov_network import graph_of
from ..model.model import check_model
from .plan import plan_for
from .tree import MAX_MEMORY


class Step(NamedTuple):
    """The elimination of one variable.

    Attributes
    ----------
    variable
        Its name.
    clique
        The variable, and then its neighbours at that moment.
    fill_edges
        The pairs of those neighbours that it newly joins.
    table_size
        The entries of a table on the clique.
    """

    variable: Any
    clique: tuple[Any, ...]
    fill_edges: tuple[tuple[Any, Any], ...]
    table_size: int


@dataclass(frozen=True)
class Elimination:
    """The result of `eliminate`.

    Attributes
    ----------
    steps
        One for each variable eliminated.
    remaining
        The graph of the others, with the fill edges so far.
    """

    steps: tuple[Step, ...]
    remaining: nx.Graph

    @property
    def width(self) -> int:
        """The size of the largest clique so far, less one."""
        return max((len(step.clique) - 1 for step in self.steps), default=0)

    @property
    def cost(self) -> int:
        """The entries of all tables so far."""
        return sum(step.table_size for step in self.steps)

    @property
    def junction_tree(self) -> nx.Graph:
        """The maximal cliques so far, as nodes; each edge has a "separator". It may be a forest."""
        position = {step.variable: index for index, step in enumerate(self.steps)}
        children: list[list[int]] = [[] for _ in self.steps]
        holder: list[tuple[Any, ...]] = []  # the maximal clique that contains each step's
        tree = nx.Graph()
        for index, step in enumerate(self.steps):
            larger = (holder[i] for i in children[index] if len(self.steps[i].clique) > len(step.clique))
            holder.append(next(larger, step.clique))
            tree.add_node(holder[index])
            for child in children[index]:
                if holder[child] != holder[index]:
                    tree.add_edge(holder[child], holder[index], separator=self.steps[child].clique[1:])
            if later := [position[name] for name in step.clique[1:] if name in position]:
                children[min(later)].append(index)
        return tree


def eliminate(model: Model, order: Iterable[Hashable]) -> Elimination:
    """Follow variable elimination on the graph: removing a variable joins all its neighbours.

    Parameters
    ----------
    model
        As in `exact`, a variable that is observed or has one state joins nothing.
    order
        The names of some or all variables.

    Returns
    -------
    Elimination
        Its steps, with the width, the cost and the junction tree so far.

    References
    ----------
    Koller and Friedman (2009), Probabilistic Graphical Models, chapter 9.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> from mrf_core.elimination.steps import best_order, eliminate
    >>> star = mrf.Model(dict.fromkeys("ABCD", 2))
    >>> for leaf in "BCD":
    ...     star.add_factor(["A", leaf], [[2, 1], [1, 2]])
    >>> eliminate(star, ["A"]).steps[0].fill_edges
    (('B', 'C'), ('B', 'D'), ('C', 'D'))
    """
    variables, graph = model.variables, graph_of(model)
    sizes = dict(zip(variables, np.where(_fixed(model), 1, variables.cardinalities).tolist(), strict=True))
    graph.remove_edges_from(list(graph.edges([name for name, size in sizes.items() if size == 1])))
    steps = []
    for index in variables.indices(order):
        name = variables[index]
        neighbours = sorted(graph[name], key=variables.index)
        fill = tuple(pair for pair in combinations(neighbours, 2) if not graph.has_edge(*pair))
        graph.add_edges_from(fill)
        graph.remove_node(name)
        steps.append(
            Step(name, (name, *neighbours), fill, sizes[name] * prod(map(sizes.__getitem__, neighbours)))
        )
    return Elimination(tuple(steps), nx.freeze(graph))


def best_order(model: Model, max_memory: float = MAX_MEMORY) -> list[Any]:
    """The cheapest elimination order that the search of `exact` finds, when it is made thorough.

    It tries min-fill, a sweep from one end, and random variations of both, for the fewest table entries.

    Parameters
    ----------
    model
        Only its graph, its counts of states and its evidence matter.
    max_memory
        As for `exact`.

    Returns
    -------
    list
        Every variable's name.

    References
    ----------
    Kjærulff (1990), Triangulation of graphs: algorithms giving small total state space, Aalborg University.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> from mrf_core.elimination.steps import best_order, eliminate
    >>> star = mrf.Model(dict.fromkeys("ABCD", 2))
    >>> for leaf in "BCD":
    ...     star.add_factor(["A", leaf], [[2, 1], [1, 2]])
    >>> eliminate(star, best_order(star)).width
    1
    """
    return [
        model.variables[index]
        for index in plan_for(model, _fixed(model), max_memory, thorough=True).order.tolist()
    ]


def _fixed(model: Model) -> Bools:
    """Unlike `exact`, this ignores the tables, so that the steps follow from the graph that a reader sees."""
    fixed = check_model(model).variables.cardinalities == 1
    fixed[list(model.observed)] = True
    return fixed
