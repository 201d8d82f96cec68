"""Cuts and expansion off the grid. Both sides start from the same arrays of energies, edges and weights."""

from collections.abc import Iterator

import gco
import maxflow
import numpy as np
from scipy.spatial import Delaunay

import mrf_core as mrf
from mrf_core.arrays import Floats, Ints

from ..race import Race

COUPLINGS = {"weak": 0.3, "middling": 1.0, "strong": 3.0}  # beside noise of 1 in the unary terms


def mesh(count: int) -> tuple[Floats, Ints]:
    """Random points of the unit square, in no order, and the edges of their Delaunay triangles."""
    points = np.random.default_rng(0).random((count, 2))
    sides = Delaunay(points).simplices[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    return points, np.unique(np.sort(sides), axis=0)


def volume(side: int) -> tuple[Floats, Ints]:
    """The voxels of the unit cube, each joined to its six neighbours."""
    voxels = np.arange(side**3).reshape(side, side, side)
    along = (np.moveaxis(voxels, axis, 0) for axis in range(3))
    edges = np.concatenate([np.column_stack([each[:-1].ravel(), each[1:].ravel()]) for each in along])
    return np.indices(voxels.shape).reshape(3, -1).T / side, edges


def cut_race(job: str, points: Floats, edges: Ints, coupling: float) -> Race:
    rng, count = np.random.default_rng(1), len(points)
    signal = np.sign(np.sin(9 * points).prod(axis=1)) / 2 + rng.normal(size=count)
    unary, weights = np.outer(signal, [0.5, -0.5]), coupling * rng.random(len(edges))

    def theirs() -> np.ndarray:
        graph = maxflow.Graph[float](count, len(edges))
        nodes = graph.add_nodes(count)
        graph.add_edges(edges[:, 0], edges[:, 1], weights, weights)
        graph.add_grid_tedges(nodes, unary[:, 1], unary[:, 0])
        graph.maxflow()
        return graph.get_grid_segments(nodes)

    model = mrf.pairwise(unary, edges, 1 - np.eye(2), weights)
    return Race(
        job,
        "PyMaxflow",
        lambda: mrf.graph_cut(mrf.pairwise(unary, edges, 1 - np.eye(2), weights)).labels,
        theirs,
        lambda ours, peer: bool(np.isclose(model.energy(ours), model.energy(peer), rtol=1e-10, atol=0)),
    )


def expansion_race(job: str, points: Floats, edges: Ints, coupling: float, states: int = 12) -> Race:
    """The energies are whole numbers, which is all that the peer takes."""
    rng = np.random.default_rng(1)
    truth = np.linalg.norm(points[:, None] - rng.random((states, 2)), axis=2).argmin(axis=1)
    unary = 100 * (rng.normal(size=(len(points), states)) + 6 - np.eye(states)[truth])
    unary, weights = unary.astype(np.int32), (1 + 100 * coupling * rng.random(len(edges))).astype(np.int32)
    table = 1 - np.eye(states, dtype=np.int32)
    model = mrf.pairwise(unary, edges, table, weights)
    return Race(
        job,
        "gco-wrapper",
        lambda: mrf.expansion(mrf.pairwise(unary, edges, table, weights)).labels,
        lambda: gco.cut_general_graph(edges, weights, unary, table, down_weight_factor=1),
        # Other starts and ties lead the two to different local minima.
        lambda ours, peer: bool(np.isclose(model.energy(ours), model.energy(peer), rtol=1e-3)),
    )


def races() -> Iterator[Race]:
    for name, graph in {"mesh of 100,000": mesh(100_000), "64³ volume": volume(64)}.items():
        for strength, coupling in COUPLINGS.items():
            yield cut_race(f"Binary cut, {name}, {strength} couplings", *graph, coupling)
    graph = mesh(30_000)
    for strength, coupling in COUPLINGS.items():
        yield expansion_race(f"Expansion, mesh of 30,000, 12 labels, {strength} couplings", *graph, coupling)
