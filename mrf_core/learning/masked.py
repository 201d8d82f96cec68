"""The edges that pseudo-likelihood cannot see."""

import copy

import numpy as np

from ..arrays import Floats
from ..elimination import TooWide, exact
from ..model import Model
from .chow_liu import LUCK, edge_counts
from .pseudo import Completed

QUICK_MEMORY = 2**25  # bytes
_UNEXPLAINED = 0.25  # of a pair's information, which is half of its correlation


def with_masked_edges(
    model: Model, tree: list[tuple[int, int]], data: Completed, rows: int, penalty: float
) -> Model:
    """`model` itself, or a copy with each edge of the Chow-Liu `tree` whose dependence it has missed.

    If city fixes country and product fixes category, each is predicted without the other pair, and so no
    conditional shows how cities and products go together. One step of proportional fitting adds that.
    """
    variables, factors = model.variables, model.factor_arrays
    edges = factors.scope_variables[len(variables) :].reshape(-1, 2).tolist()  # after each variable's own
    joined, component = set(map(frozenset, edges)), np.arange(len(variables))
    for i, j in edges:
        component[component == component[i]] = component[j]
    absent = [(i, j) for i, j in tree if {i, j} not in joined]
    tables = edge_counts(variables, absent, data.rows, data.shares)[1:]
    for (i, j), seen in sorted(zip(absent, tables, strict=True), key=lambda pair: -_information(pair[1], 1)):
        scope, luck = [variables[i], variables[j]], (np.prod(np.subtract(seen.shape, 1)) + 2 * LUCK) / rows
        if not _is_missed(seen, 1, luck, penalty):
            continue
        try:
            lift = 1 if component[i] != component[j] else _lift(exact(model, 1, QUICK_MEMORY).joint(scope))
        except TooWide:
            continue
        if _is_missed(seen, lift, luck, penalty):
            prior = seen.size / rows  # a row for each entry, spread as if the two were independent
            model = copy.copy(model)
            model.add_factor(scope, (_lift(seen) + prior) / (lift + prior))
            component[component == component[i]] = component[j]
    return model


def _is_missed(seen: Floats, lift: Floats | float, luck: float, penalty: float) -> bool:
    """Whether much is left to explain, more than chance leaves, and more than the lasso does."""
    variances = [1 - margin @ margin for margin in (seen.sum(0), seen.sum(1))]
    if _information(seen, lift) <= max(luck, _UNEXPLAINED * _information(seen, 1)):
        return False
    return bool(np.linalg.norm(seen - _expected(seen, lift)) > 2 * penalty * np.sqrt(np.prod(variances)))


def _lift(joint: Floats) -> Floats:
    """P(a, b) / P(a) P(b), and 1 for a state that never occurs."""
    independent = _expected(joint, 1)
    return np.divide(joint, independent, out=np.ones_like(joint), where=independent > 0)


def _expected(seen: Floats, lift: Floats | float) -> Floats:
    expected = np.outer(seen.sum(1), seen.sum(0)) * lift
    return expected / expected.sum()


def _information(seen: Floats, lift: Floats | float) -> float:
    """That `lift` leaves unexplained, in nats a row."""
    occurs = seen > 0
    return float(seen[occurs] @ np.log(seen[occurs] / _expected(seen, lift)[occurs]))
