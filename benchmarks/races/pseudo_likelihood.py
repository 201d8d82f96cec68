"""Pseudo-likelihood over all pairs, against a logistic regression for each variable in scikit-learn."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import mrf_core as mrf
from benchmarks.race import Race


def planted(rows: int, count: int, states: int, strength: float) -> np.ndarray:
    """Independent samples of a random tree, with a few more edges that close loops."""
    rng = np.random.default_rng(0)
    edges = [(rng.integers(child), child) for child in range(1, count)]
    edges += [rng.choice(count, 2, replace=False) for _ in range(12 if states == 2 else 2)]
    tables = rng.normal(0, strength, (len(edges), states, states))
    if states == 2:
        tables = rng.choice([-strength, strength], (len(edges), 1, 1)) * (1 - 2 * np.eye(2))
    return mrf.exact(mrf.pairwise(rng.normal(0, strength, (count, states)), edges, tables)).sample(rows, 0)


def all_pairs(data: np.ndarray, states: int, **options: object) -> np.ndarray:
    """The energies of each pair of variables, in the order of `combinations`."""
    count = data.shape[1]
    edges = list(combinations(range(count), 2))
    model = mrf.pairwise(np.zeros((count, states)), edges, np.zeros((states, states)))
    fitted = mrf.fit(model, data, method="pseudo-likelihood", **options)
    return fitted.factor_arrays.tables[count * states :].reshape(-1, states, states)


def centred(tables: np.ndarray) -> np.ndarray:
    """What the unary tables cannot express."""
    tables = tables - tables.mean(axis=1, keepdims=True)
    return tables - tables.mean(axis=2, keepdims=True)


def alike(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """We fit each edge once, and they fit it from both ends and average, so the two differ a little."""
    return bool(np.linalg.norm(ours - theirs) < 0.15 * np.linalg.norm(theirs))


def binary(count: int, l1: float = 0.01) -> Race:
    data = planted(5000, count, 2, 0.4)

    def ours() -> np.ndarray:
        return centred(all_pairs(data, 2, l1=l1))[:, 0, 1]

    def theirs() -> np.ndarray:
        spins, couplings = 2.0 * data - 1, np.zeros((count, count))
        for node in range(count):  # a coefficient is 2J, and our penalty on it is 4 · l1 · |J|
            others = np.arange(count) != node
            regression = LogisticRegression(C=1 / (2 * l1 * len(data)), l1_ratio=1, solver="liblinear")
            couplings[node, others] = regression.fit(spins[:, others], data[:, node]).coef_[0] / 2
        return (couplings + couplings.T)[np.triu_indices(count, 1)] / 2

    return Race(f"L1 pseudo-likelihood, {count} binary variables", "scikit-learn", ours, theirs, alike)


def potts(count: int = 60, states: int = 21, l2: float = 0.01) -> Race:
    data = planted(2000, count, states, 0.7)

    def ours() -> np.ndarray:
        return centred(all_pairs(data, states, l2=l2))

    def theirs() -> np.ndarray:
        indicators = sparse.csr_array(np.eye(states)[data].reshape(len(data), -1))
        tables = np.zeros((count, states, count, states))
        for node in range(count):  # each end of an edge pays half of its penalty
            others = np.arange(count) != node
            regression = LogisticRegression(C=2 / (l2 * len(data)))
            regression.fit(indicators[:, others.repeat(states)], data[:, node])
            tables[node][np.ix_(regression.classes_, others)] = -regression.coef_.reshape(
                -1, count - 1, states
            )
        first, second = np.triu_indices(count, 1)
        return centred((tables + tables.transpose(2, 3, 0, 1))[first, :, second] / 2)

    return Race(
        f"L2 pseudo-likelihood, {count} variables of {states} states", "scikit-learn", ours, theirs, alike
    )


def races() -> Iterator[Race]:
    yield binary(50)
    yield binary(200)
    yield potts()
