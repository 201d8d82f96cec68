"""The edges that pseudo-likelihood cannot see."""

import copy
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..elimination import TooWide, exact
from ..model import Model, Variables
from .chow_liu import LUCK, edge_counts, mutual_information, spanning_tree
from .pseudo import Completed
from .sampled import MOST_ENTRIES, sample_from_data

QUICK_MEMORY = 2**25  # bytes
_UNEXPLAINED = 0.25  # of a pair's information, which is half of its correlation
_MOST_PAIRS, _SAMPLES, _CHAINS = 2000, 10_000, 1000


def strongest_pairs(variables: Variables, rows: Ints) -> list[tuple[int, int]]:
    """Those of the Chow-Liu tree, and the others that are furthest from independent. The strongest first."""
    information, states = mutual_information(variables, rows), variables.cardinalities
    above_luck = np.argwhere(np.triu(information > _luck(states[:, None], states) / len(rows)))
    strong = above_luck[np.argsort(-information[tuple(above_luck.T)])[:_MOST_PAIRS]].tolist()
    pairs = {(min(pair), max(pair)) for pair in [*strong, *spanning_tree(information)]}
    return sorted(pairs, key=lambda pair: (-information[pair], pair))


def with_masked_edges(
    model: Model,
    pairs: list[tuple[int, int]],
    data: Completed,
    rows: int,
    penalty: float,
    rng: np.random.Generator,
) -> Model:
    """`model` itself, or a copy with an edge for each of `pairs` whose dependence it has missed.

    If city fixes country and product fixes category, each is predicted without the other pair, and so no
    conditional shows how cities and products go together. Two batteries of like questions hide from each
    other in the same way. One step of proportional fitting adds what is missed.
    """
    variables, factors = model.variables, model.factor_arrays
    edges = factors.scope_variables[len(variables) :].reshape(-1, 2).tolist()  # after each variable's own
    joined, component = set(map(frozenset, edges)), np.arange(len(variables))
    for i, j in edges:
        component[component == component[i]] = component[j]
    absent = [(i, j) for i, j in pairs if {i, j} not in joined]
    least = 2 * max(penalty - rows**-0.5, 0)  # a correlation; `_luck` has already allowed for chance
    samples, weights = np.empty((0, 0), int), np.empty(0)
    for (i, j), seen in zip(absent, edge_counts(variables, absent, data.rows, data.shares)[1:], strict=True):
        lift, luck = np.ones_like(seen), _luck(*seen.shape)
        if not _is_missed(seen, lift, luck / rows, least):
            continue
        if component[i] == component[j]:
            if factors.tables.size > MOST_ENTRIES:
                continue
            if _effective_size(weights) <= weights.size / 2:
                samples = _sample(model, data, rng)
                weights = np.ones(len(samples))
            cells = samples[:, i] * seen.shape[1] + samples[:, j]
            drawn = _expected(seen, 1) * seen.size / _SAMPLES  # so that no entry that was seen is 0
            drawn += np.bincount(cells, weights / weights.sum(), seen.size).reshape(seen.shape)
            # Samples that miss the two margins cannot tell whether they miss the dependence.
            doubt = luck / _effective_size(weights) + _divergence(_expected(seen, 1), _expected(drawn, 1))
            if not _is_missed(seen, lift := _lift(drawn), luck / rows + doubt, least):
                continue
        prior = seen.size / rows  # a row for each entry, spread as if the two were independent
        table, model = (_lift(seen) + prior) / (lift + prior), copy.copy(model)
        model.add_factor([variables[i], variables[j]], table)
        component[component == component[i]] = component[j]
        if weights.size:  # importance sampling saves drawing again
            weights *= table[samples[:, i], samples[:, j]]
    return model


def _sample(model: Model, data: Completed, rng: np.random.Generator) -> Ints:
    try:
        return exact(model, 1, QUICK_MEMORY).sample(_SAMPLES, rng)
    except TooWide:
        return sample_from_data(model, data, _CHAINS, rng)


def _effective_size(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.size else 0.0


def _luck(states: Any, others: Any) -> Any:
    """The most information, in nats over all rows, that chance gives a pair with these numbers of states."""
    return (states - 1) * (others - 1) + 2.0 * LUCK


def _is_missed(seen: Floats, lift: Floats | float, luck: float, least: float) -> bool:
    """Whether much is left to explain, more than chance leaves, and more than the lasso does."""
    variances = [1 - margin @ margin for margin in (seen.sum(0), seen.sum(1))]
    if _information(seen, lift) <= max(luck, _UNEXPLAINED * _information(seen, 1)):
        return False
    return bool(np.linalg.norm(seen - _expected(seen, lift)) > least * np.sqrt(np.prod(variances)))


def _lift(joint: Floats) -> Floats:
    """P(a, b) / P(a) P(b), and 1 for a state that never occurs."""
    independent = _expected(joint, 1)
    return np.divide(joint, independent, out=np.ones_like(joint), where=independent > 0)


def _expected(seen: Floats, lift: Floats | float) -> Floats:
    expected = np.outer(seen.sum(1), seen.sum(0)) * lift
    return expected / expected.sum()


def _information(seen: Floats, lift: Floats | float) -> float:
    """That `lift` leaves unexplained, in nats a row."""
    return _divergence(seen, _expected(seen, lift))


def _divergence(seen: Floats, expected: Floats) -> float:
    occurs = seen > 0
    return float(seen[occurs] @ np.log(seen[occurs] / expected[occurs]))
