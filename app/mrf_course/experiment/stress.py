"""Places a graph's nodes so that distances on the page follow distances in the graph."""

from collections.abc import Iterable

import numpy as np

from mrf_core.arrays import Floats


def hops_between(size: int, edges: Iterable[tuple[int, int]]) -> Floats:
    """Two nodes that no path joins are one further apart than any others."""
    hops = np.where(np.eye(size), 0, np.inf)
    for a, b in edges:
        hops[a, b] = hops[b, a] = 1
    for via in range(size):  # Floyd–Warshall; NetworkX would delay the first page
        hops = np.minimum(hops, hops[:, [via]] + hops[via])
    return np.where(np.isinf(hops), hops[np.isfinite(hops)].max() + 1, hops)


def distances(points: Floats) -> Floats:
    return np.linalg.norm(points[:, None] - points, axis=2)


def least_stress(hops: Floats, points: Floats) -> Floats:
    """Kamada and Kawai's energy, lowered from `points` by majorisation (Gansner, Koren and North)."""
    weights = np.divide(1, hops**2, out=np.zeros_like(hops), where=hops > 0)
    inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, 1e-10)
    for _ in range(200):
        pull = weights * hops / np.maximum(distances(points), 1e-9)
        points = inverse @ (np.diag(pull.sum(axis=1)) - pull) @ points
    return points
