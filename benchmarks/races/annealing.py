"""Annealing of ±1 spin glasses against dwave-samplers, each with its own default schedule.

Each side builds its model once and makes several runs. A Gibbs sweep achieves less than the peer's Metropolis
sweep, so we make more. The answers agree if our mean energy is no higher, to within the error of the means.
"""

from collections.abc import Iterator

import dimod
import networkx as nx
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler

import mrf_core as mrf
from mrf_core.arrays import Floats

from ..race import Race

RUNS, THEIR_SWEEPS = 32, 1000
BOND = np.array([[1.0, -1.0], [-1.0, 1.0]])


def race(name: str, graph: nx.Graph, sweeps: int, edge_by_edge: bool) -> Race:
    count, edges = len(graph), np.array(nx.convert_node_labels_to_integers(graph).edges)
    couplings = np.random.default_rng(0).choice([-1.0, 1.0], len(edges))

    def ours() -> Floats:
        if edge_by_edge:
            model = mrf.Model(dict.fromkeys(range(count), 2))
            for edge, table in zip(edges.tolist(), np.multiply.outer(couplings, BOND), strict=True):
                model.add_energy(edge, table)
        else:
            model = mrf.pairwise(np.zeros((count, 2)), edges, BOND, couplings)
        return np.array([mrf.anneal(model, sweeps, seed).energy for seed in range(RUNS)])

    def theirs() -> Floats:
        if edge_by_edge:
            model = dimod.BQM(count, "SPIN")
            for edge, coupling in zip(edges.tolist(), couplings.tolist(), strict=True):
                model.add_quadratic(*edge, coupling)
        else:
            model = dimod.BQM.from_numpy_vectors(np.zeros(count), (*edges.T, couplings), 0, "SPIN")
        runs = SimulatedAnnealingSampler().sample(model, num_reads=RUNS, num_sweeps=THEIR_SWEEPS, seed=0)
        return runs.record.energy

    return Race(
        f"Annealing, {name}{', built by add_energy' * edge_by_edge}",
        "dwave-samplers",
        ours,
        theirs,
        lambda a, b: a.mean() - b.mean() < 2 * np.sqrt((a.var() + b.var()) / (RUNS - 1)),
    )


def races() -> Iterator[Race]:
    for edge_by_edge in (False, True):
        yield race("32² torus", nx.grid_2d_graph(32, 32, periodic=True), 1800, edge_by_edge)
        yield race("6-regular graph of 2,000", nx.random_regular_graph(6, 2000, seed=0), 1800, edge_by_edge)
        yield race("complete graph of 200", nx.complete_graph(200), 1000, edge_by_edge)
