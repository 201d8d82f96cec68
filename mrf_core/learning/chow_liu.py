"""Chow and Liu's tree: of all trees, the one of greatest likelihood."""

import numpy as np

from ..arrays import Floats, Ints
from ..elimination import exact
from ..model import Model, Variables
from ..special import entr
from .pseudo import Completed, count_draws
from .statistics import batches

LUCK = 5  # nats that the luckiest of many unrelated pairs gains, beyond half a nat for each free entry
_MOST_COPIES = 16  # of a row with gaps


def chow_liu(variables: Variables, rows: Ints, rng: np.random.Generator) -> Model:
    """Its tables are add-one counts in the rows that show both ends, unless those are few or biased."""
    edges = spanning_tree(mutual_information(variables, rows))
    counts = edge_counts(variables, edges, rows)
    tree, shown = _from_counts(variables, edges, counts), min(table.sum() for table in counts) / len(rows)
    if shown == 1 or (shown > 0.5 and _has_seen_marginals(tree, rows)):
        return tree
    data = Completed(rows, np.full(len(rows), 1 / len(rows)), count_draws(rows, _MOST_COPIES))
    rounds = data.rounds(0.01)
    history: list[list[Floats]] = []
    for _ in range(2 * rounds):  # stochastic EM, whose later half is averaged
        data.draw(tree, 2, rng)
        history = [*history, edge_counts(variables, edges, data.rows, data.shares * len(rows))][-rounds:]
        tree = _from_counts(variables, edges, history[-1])
    return _from_counts(variables, edges, [np.mean(tables, axis=0) for tables in zip(*history, strict=True)])


def mutual_information(variables: Variables, rows: Ints) -> Floats:
    """Of each pair, in the rows that show it, less what chance adds if those are under half of all."""
    states, columns = variables.cardinalities, np.ascontiguousarray(rows.T + 1, np.intp)
    width, information = int(states.max()) + 1, np.zeros((len(states), len(states)))
    for i in range(1, len(states)):
        for batch in batches(i, 64 * len(rows)):  # small enough for the cache
            size, cells = (int(states[i]) + 1) * width, columns[:i][batch] + columns[i] * width
            cells += size * np.arange(len(cells))[:, None]
            tables = np.bincount(cells.ravel(), minlength=size * len(cells))
            tables = tables.reshape(len(cells), -1, width)[:, 1:, 1:]  # index 0 counted the gaps
            shown = tables.sum(axis=(1, 2)).clip(1)
            joint, free = tables / shown[:, None, None], (states[i] - 1) * (states[:i][batch] - 1)
            chance = (free / 2 + LUCK) * (1 / shown - 2 / len(rows)).clip(0)
            apart = entr(joint.sum(1)).sum(1) + entr(joint.sum(2)).sum(1)
            information[i, :i][batch] = apart - entr(joint).sum((1, 2)) - chance
    return information + information.T


def spanning_tree(information: Floats) -> list[tuple[int, int]]:
    """Prim's algorithm. Returns each parent and child, from variable 0 outwards."""
    child, outside, edges = 0, np.arange(1, len(information)), []
    best, parents = np.full(len(information), -np.inf), np.zeros(len(information), int)
    while outside.size:
        closer = information[child] > best
        best[closer], parents[closer] = information[child, closer], child
        child = outside.item(best[outside].argmax())
        outside = outside[outside != child]
        edges.append((parents.item(child), child))
    return edges


def edge_counts(
    variables: Variables, edges: list[tuple[int, int]], rows: Ints, weights: Floats | None = None
) -> list[Floats]:
    """The root's, and then each edge's."""
    columns, sizes = np.ascontiguousarray(rows.T + 1, np.intp), (variables.cardinalities + 1).tolist()
    pairs = (
        np.bincount(columns[i] * sizes[j] + columns[j], weights, sizes[i] * sizes[j]).reshape(sizes[i], -1)
        for i, j in edges
    )
    tables = np.bincount(columns[0], weights, sizes[0])[1:], *(table[1:, 1:] for table in pairs)
    return [np.asarray(table, float) for table in tables]


def _from_counts(variables: Variables, edges: list[tuple[int, int]], counts: list[Floats]) -> Model:
    root, *conditionals = ((table + 1) / (table + 1).sum(axis=-1, keepdims=True) for table in counts)
    tree = Model(variables)
    for index, name in enumerate(variables):
        tree.add_factor([name], np.ones(variables.cardinalities[index]) if index else root)
    for (parent, child), table in zip(edges, conditionals, strict=True):
        tree.add_factor([variables[parent], variables[child]], table)
    return tree


def _has_seen_marginals(tree: Model, rows: Ints) -> bool:
    """Whether each is its column's, to within chance. Gaps that fall at random leave them so."""
    marginals = exact(tree).marginals
    for name, cells in zip(tree.variables, rows.T, strict=True):
        seen = np.bincount(cells + 1, minlength=marginals[name].size + 1)[1:] + 1
        expected = marginals[name] * seen.sum()
        if ((seen - expected) ** 2 / expected).sum() > seen.size + 2:  # for two states, two standard errors
            return False
    return True
