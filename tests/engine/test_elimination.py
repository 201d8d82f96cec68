import networkx as nx
import numpy as np
import pytest

import mrf_core as mrf
from mrf_core import graphs
from mrf_core.elimination.graph import Graph
from mrf_core.elimination.greedy import Rule, eliminate_greedily
from mrf_core.elimination.steps import Step, best_order, eliminate
from support.oracle import random_model


def model_on(graph):
    model = mrf.Model(dict.fromkeys(graph, 2))
    for edge in graph.edges:
        model.add_energy(edge, np.eye(2))
    return model


def test_a_partial_order_on_a_cycle():
    done = eliminate(model_on(nx.cycle_graph("ABCDE")), ["A", "C"])
    assert done.steps == (
        Step("A", tuple("ABE"), (("B", "E"),), 8),
        Step("C", tuple("CBD"), (("B", "D"),), 8),
    )
    assert (done.width, done.cost) == (2, 16)
    assert graphs.maximal_cliques(done.remaining) == [tuple("BDE")]
    assert list(done.junction_tree) == [tuple("ABE"), tuple("CBD")]


def test_the_order_decides_the_width():
    star = model_on(nx.star_graph(6))
    assert eliminate(star, range(7)).width == 6
    assert eliminate(star, best_order(star)).width == 1
    assert eliminate(star.given({0: 1}), range(7)).width == 0
    with pytest.raises(ValueError, match="twice"):
        eliminate(star, [1, 1])


@pytest.mark.parametrize("seed", range(25))
def test_any_order_gives_a_junction_tree_of_the_filled_graph(seed):
    model = random_model(seed, variables=10, factors=12)
    done = eliminate(model, np.random.default_rng(seed).permutation(list(model.variables)).tolist())
    filled, tree = graphs.graph_of(model), done.junction_tree
    filled.add_edges_from(edge for step in done.steps for edge in step.fill_edges)
    assert nx.is_chordal(filled)
    assert nx.is_forest(tree)
    assert sorted(map(sorted, tree)) == sorted(map(sorted, nx.find_cliques(filled)))
    assert all(set(a) & set(b) == set(shared) for a, b, shared in tree.edges(data="separator"))
    for name in model.variables:
        assert nx.is_connected(tree.subgraph(clique for clique in tree if name in clique))


@pytest.mark.parametrize("seed", range(12))
def test_the_compiled_search_always_takes_a_vertex_of_least_fill(seed):
    graph = nx.gnm_random_graph(33 + seed, 40 + 9 * seed, seed)
    size, matrix = len(graph), nx.to_scipy_sparse_array(graph)
    states = np.frombuffer(np.full(size, 2, np.int32).tobytes(), np.int32)
    packed = Graph(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), states)
    order = eliminate_greedily(packed, Rule(np.zeros(size), np.ones(size), 0.0, size), np.inf)
    for step, vertex in enumerate(order.vertices.tolist()):
        fill = {node: list(nx.non_edges(graph.subgraph(graph[node]))) for node in graph}
        assert len(fill[vertex]) == min(map(len, fill.values()))
        assert set(order.separators[order.start[step] : order.start[step + 1]]) == set(graph[vertex])
        graph.add_edges_from(fill[vertex])
        graph.remove_node(vertex)


@pytest.mark.parametrize(("shape", "width"), [((14, 14), 14), ((8, 400), 8)])
def test_grids_get_their_treewidth_in_any_numbering(shape, width):
    grid = nx.grid_2d_graph(*shape)
    shuffled = nx.Graph()
    shuffled.add_nodes_from(map(tuple, np.random.default_rng(0).permutation(list(grid)).tolist()))
    shuffled.add_edges_from(grid.edges)
    assert mrf.exact(model_on(shuffled)).width == width


def test_a_long_grid_takes_no_wider_order_for_a_slight_saving():
    model = model_on(nx.grid_2d_graph(40, 20))
    assert eliminate(model, best_order(model)).width == 20
