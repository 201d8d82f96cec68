from itertools import product

import networkx as nx
import numpy as np
import pytest
from scipy.special import expit, softmax

import mrf_core as mrf
from mrf_core.learning import GNN, SpinGraph, propagation_error, propagation_rounds, random_graphs
from support.gradients import finite_differences

GRAPHS, TREES, DENSE = (
    random_graphs(),
    random_graphs(60, loops=0, seed=1),
    random_graphs(60, loops=12, seed=2),
)


def test_graphs_have_their_loops_and_their_exact_marginals():
    for graph in random_graphs(5, nodes=5, loops=2):
        drawn = nx.Graph(graph.edges.tolist())
        assert len(drawn) == 5 and nx.is_connected(drawn) and len(nx.cycle_basis(drawn)) == 2
        spins = np.array(list(product((-1, 1), repeat=5)))
        joint = softmax(spins @ graph.fields + spins[:, graph.edges].prod(axis=2) @ graph.couplings)
        assert graph.marginals == pytest.approx(joint @ (spins > 0))


def test_gradient_matches_finite_differences():
    gnn = GNN(GRAPHS, rounds=3, width=3, hidden=4).sweep(3)
    graphs = [TREES[0], DENSE[0], SpinGraph([0.3], [], [])]
    numeric = finite_differences(lambda: gnn._loss(graphs)[0], gnn.parameters)
    assert gnn._loss(graphs)[1] == pytest.approx(numeric, abs=1e-8)


def test_rounds_of_propagation_reach_the_engines_answer():
    assert propagation_error(TREES, rounds=7) < 1e-12 < propagation_error(TREES, rounds=2)
    for graph in random_graphs(5, loops=4, coupling=0.3):
        settled = mrf.belief_propagation(graph.model()).marginals.array[:, 1]
        assert propagation_rounds(graph, 100).beliefs[-1] == pytest.approx(settled, abs=1e-5)


def test_news_travels_one_edge_a_round_whatever_the_numbering():
    gnn = GNN(GRAPHS).sweep(5)
    edges, couplings = [(0, 1), (1, 2), (2, 3)], [0.5, -1, 0.8]
    one, other = (gnn.run(SpinGraph([field, 0.1, 0.2, 0.3], edges, couplings), 3) for field in (1, -1))
    assert ((one.beliefs != other.beliefs) == np.tri(4, dtype=bool)).all()
    assert one.beliefs[0] == pytest.approx(expit([2, 0.2, 0.4, 0.6]))
    mirrored = gnn.run(SpinGraph([0.3, 0.2, 0.1, 1], edges, couplings[::-1]), 3)
    assert mirrored.beliefs[:, ::-1] == pytest.approx(one.beliefs)
    assert gnn.run(SpinGraph([0.3], [], [])).messages.shape == (5, 0, 8)


@pytest.mark.parametrize("seed", range(10))
def test_learns(seed):
    gnn = GNN(GRAPHS, TREES, seed=seed)
    fields_alone = np.mean([np.abs(expit(2 * tree.fields) - tree.marginals) for tree in TREES])
    assert gnn.sweep(150).evaluate()["error"] < 0.6 * fields_alone


def test_propagation_wins_on_trees_and_the_network_among_many_loops():
    gnn = GNN(GRAPHS).sweep(500)
    assert propagation_error(TREES) < 1e-9 < gnn.error(TREES)
    assert gnn.error(DENSE) < propagation_error(DENSE)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SpinGraph([0, 0], [(0, 1), (0, 2)], [1, 1]), "names variable 2"),
        (lambda: SpinGraph([0, 0], [(1, 1)], [1]), "to itself"),
        (lambda: SpinGraph([0, np.nan], [], []), "fields"),
        (lambda: SpinGraph([0, 0], [(0, 1)], []), "1 edges but 0 couplings"),
        (lambda: random_graphs(nodes=3, loops=2), "room for 1"),
        (lambda: GNN([]), "one or more"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
