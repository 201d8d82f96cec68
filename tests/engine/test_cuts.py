import itertools

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

import mrf_core as mrf
from mrf_core.imaging import prior_table
from mrf_core.optimize import networks
from mrf_core.optimize.cut import can_cut
from mrf_core.optimize.moves import Expansion, can_expand
from support.oracle import all_energies

POTTS = [[0, 1], [1, 0]]
INF = np.inf


def submodular_table(rng, hard):
    """Asymmetric, in quarters so that sums are exact; `hard` forbids entries, rows and columns."""
    table = rng.integers(-8, 8, (2, 2)) / 4
    table[0, 1] += max(0, np.trace(table) - table[0, 1] - table[1, 0])
    if hard is not None and rng.random() < 0.35:
        places = [
            np.s_[0, 1],
            np.s_[1, 0],
            np.s_[[0, 1], [1, 0]],
            np.s_[rng.integers(2)],
            np.s_[:, rng.integers(2)],
        ]
        table[places[rng.integers(5)]] = hard
    return table


def submodular_model(seed, hard=None):
    rng = np.random.default_rng(seed)
    model = mrf.Model(dict.fromkeys(range(8), 2))
    for variable in range(8):
        energies = rng.integers(-12, 12, 2) / 4
        if hard is not None and rng.random() < 0.15:
            energies[rng.integers(2)] = hard
        model.add_energy([variable], energies)
    for _ in range(rng.integers(16)):
        model.add_energy(rng.choice(8, 2, replace=False).tolist(), submodular_table(rng, hard))
    return model.given({3: 1}) if seed % 3 == 0 else model


def random_grid(rng, shape, table):
    height, width = shape
    weights = [rng.random(s) * (rng.random(s) > 0.2) for s in [(height, width - 1), (height - 1, width)]]
    return mrf.grid(rng.normal(size=(*shape, len(table))), table, weights)


@pytest.mark.parametrize("hard", [None, INF, 1e18])
def test_the_cut_equals_enumeration(hard):
    possible = 0
    for seed in range(250):
        model = submodular_model(seed, hard)
        least = all_energies(model).min()
        if least == INF:
            with pytest.raises(ValueError, match="possible"):
                mrf.graph_cut(model)
        elif least < 1e17:
            assert mrf.graph_cut(model).energy == least, seed
            possible += 1
    assert possible > 100


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (7, 1), (2, 2), (3, 4), (5, 2)])
def test_the_cut_of_a_grid_equals_enumeration(shape):
    rng = np.random.default_rng(0)
    for turn in range(20):
        model = random_grid(rng, shape, submodular_table(rng, None))
        model = model.given({(0, 0): turn % 2}) if turn % 3 else model
        result = mrf.graph_cut(model)
        assert result.labels.shape == shape
        assert result.energy == model.energy(result.labels) == pytest.approx(all_energies(model).min())


@pytest.mark.parametrize("seed", range(4))
def test_a_large_cut_equals_an_independent_max_flow(seed):
    rng = np.random.default_rng(seed)
    weights = rng.integers(0, 40, (24, 24)), rng.integers(0, 40, (23, 25))
    model = mrf.grid(rng.integers(0, 10 + 15 * seed, (24, 25, 2)), POTTS, weights)
    for _ in range(60 * (seed % 2)):
        ends = [divmod(int(end), 25) for end in rng.choice(600, 2, replace=False)]
        model.add_energy(ends, [[0, 9], [2, 0]])
    graph = nx.DiGraph()
    for scope, table in model.factors:
        arcs = (
            [(scope[0], "sink", table[0]), ("source", scope[0], table[1])]
            if len(scope) == 1
            else [(*scope, table[0, 1]), (*scope[::-1], table[1, 0])]
        )
        for tail, head, capacity in arcs:
            before = graph.get_edge_data(tail, head, {"capacity": 0})["capacity"]
            graph.add_edge(tail, head, capacity=before + int(capacity))
    assert mrf.graph_cut(model).energy == nx.maximum_flow_value(graph, "source", "sink")


@pytest.mark.parametrize("solver", [mrf.graph_cut, mrf.expansion])
@pytest.mark.parametrize("huge", [INF, 1e18])
def test_huge_capacities_do_not_swallow_small_ones(solver, huge):
    result = solver(mrf.grid([[[0, huge], [0.5, 0.25], [0.25, 0.75], [huge, 0]]], POTTS))
    assert (result.labels.tolist(), result.energy) == ([[0, 0, 0, 1]], 1.75)


@pytest.mark.parametrize("solver", [mrf.graph_cut, mrf.expansion])
def test_factors_on_one_pair_need_only_fit_in_sum(solver):
    model = mrf.Model({"A": ["no", "yes"], "B": 2})
    model.add_energy(["A", "B"], [[3, 0], [0, 1]])
    assert not can_cut(model) and not can_expand(model)
    model.add_energy(["B", "A"], [[0, 2], [5, 0]])
    assert solver(model).assignment == {"A": "yes", "B": 1}


@pytest.mark.parametrize("solver", [mrf.graph_cut, mrf.expansion])
def test_known_variables_drop_out_of_their_factors(solver):
    model = mrf.Model({"A": 2, "one": 1, "seen": 3, "B": 2})
    model.add_energy(["B", "one", "A"], [[[0, 3]], [[2, 0.5]]])
    model.add_energy(["A", "seen"], [[0, 9, 4], [9, 0, 1]])
    model.add_energy([], 0.25)
    result = solver(model.given({"seen": 2}))
    assert (result.labels.tolist(), result.energy) == ([1, 0, 2, 1], 1.75)
    assert solver(mrf.Model({})).energy == 0


def test_rounding_does_not_make_independence_repulsive():
    rng = np.random.default_rng(0)
    for spread in [1e-4, 1, 30] * 30:
        model = mrf.Model({"A": 2, "B": 2})
        model.add_factor(["A", "B"], np.outer(*rng.lognormal(sigma=spread, size=(2, 2))))
        assert mrf.graph_cut(model).energy == all_energies(model).min()


@pytest.mark.parametrize(
    "table", [[[3, 0], [0, 3]], [[INF, 0], [0, 0]], [[1e-20, 0], [0, 0]], 1e9 + np.eye(2)]
)
def test_the_cut_refuses_what_is_not_submodular(table):
    model = mrf.grid([[[0, 1], [0, 2]]], table)
    assert not can_cut(model)
    with pytest.raises(ValueError, match=r"\(0, 0\) and \(0, 1\) are not submodular.*most_probable"):
        mrf.graph_cut(model)
    assert can_cut(model.given({(0, 0): 1}))


@pytest.mark.parametrize("solver", [mrf.graph_cut, mrf.expansion])
def test_the_sign_of_a_weight_counts(solver):
    unary = [[[0, 1], [2, 0], [0, 0.5]]]
    assert solver(mrf.grid(unary, np.eye(2), ([[-3, -3]], []))).labels.tolist() == [[1, 1, 1]]
    with pytest.raises(ValueError, match=r"\(0, 1\) and \(0, 2\)"):
        solver(mrf.grid(unary, POTTS, ([[1, -1]], [])))


def test_refusals_point_to_a_solver_that_fits():
    convex = mrf.grid([[[0, 5, 9], [9, 5, 0]]], prior_table("quadratic", 3))
    with pytest.raises(ValueError, match=r"binary.*expansion"):
        mrf.graph_cut(convex)
    with pytest.raises(ValueError, match=r"not a metric: E\(0,2\) \+ E\(1,1\) > .*anneal"):
        mrf.expansion(convex)
    with pytest.raises(ValueError, match=r"infinite.*graph_cut"):
        mrf.expansion(mrf.grid(np.zeros((2, 2, 2)), [[0, INF], [INF, 0]]))
    triple = mrf.Model(dict.fromkeys("ABC", 2))
    triple.add_energy(list("ABC"), np.zeros((2, 2, 2)))
    for solver in (mrf.graph_cut, mrf.expansion):
        with pytest.raises(ValueError, match=r"pairwise.*'A', 'B', 'C'.*most_probable"):
            solver(triple)
        with pytest.raises(ValueError, match="impossible"):
            solver(mrf.grid([[[0, INF], [0, 0]]], POTTS).given({(0, 0): 1}))


def test_expansion_minimises_where_there_is_no_pairwise_term():
    result = mrf.expansion(mrf.grid([[[4, 1, 6], [0, 3, 2], [5, 7, 2]]], np.zeros((3, 3))), [[2, 1, 1]])
    assert (result.labels.tolist(), result.energy) == ([[1, 0, 2]], 3)


def metric_model(seed):
    rng = np.random.default_rng(seed)
    if seed % 2:
        model = random_grid(rng, (2, 3), 1.5 * prior_table("truncated-linear", 4, spacing=0.7))
        return model.given({(1, 1): 2}) if seed % 3 else model
    counts = rng.integers(1, 5, 6).tolist()
    model = mrf.Model(dict(enumerate(counts)))
    for variable, count in enumerate(counts):
        model.add_energy([variable], rng.integers(0, 12, count) / 4)
    for _ in range(9):
        first, second = rng.choice(6, 2, replace=False).tolist()
        points = rng.integers(0, 6, 4) / 4
        uphill = np.maximum(
            points[:, None] - points, 0
        )  # obeys the triangle inequality, but is not symmetric
        model.add_energy([first, second], uphill[: counts[first], : counts[second]])
    return model


@pytest.mark.parametrize("flow_bytes", [0, networks.MAX_FLOW_BYTES])
def test_each_step_is_the_best_expansion_move(flow_bytes, monkeypatch):
    monkeypatch.setattr(networks, "MAX_FLOW_BYTES", flow_bytes)
    choices = np.array(list(itertools.product([False, True], repeat=6)))
    for seed in range(60):
        model = metric_model(seed)
        energies, counts = all_energies(model), model.variables.cardinalities
        search = Expansion(model, start=np.random.default_rng(seed).integers(counts))
        for _ in range(5 * search.states):
            before, label = search.labels.ravel(), search.next_label
            reachable = np.where(choices & (label < counts), label, before)
            assert search.step() == np.count_nonzero(search.labels.ravel() != before)
            assert search.energy == pytest.approx(energies[tuple(reachable.T)].min()), seed
        assert search.converged


def test_huge_weights_do_not_spoil_later_moves():
    rng = np.random.default_rng(0)
    for _ in range(40):
        weights = [np.where(rng.random(shape) < 0.3, 1e18, 0.5) for shape in [(3, 3), (2, 4)]]
        model = mrf.grid(rng.integers(0, 12, (3, 4, 2)) / 4, POTTS, weights)
        assert mrf.expansion(model).energy == mrf.graph_cut(model).energy == all_energies(model).min()


def test_the_one_call_form_is_the_stepped_one():
    model = random_grid(np.random.default_rng(0), (20, 20), 2 * prior_table("potts", 5))
    search = Expansion(model)
    assert mrf.expansion(model, max_sweeps=0).energy == search.energy > search.sweep(1).energy
    assert np.array_equal(mrf.expansion(model, max_sweeps=1).labels, search.labels)
    assert mrf.expansion(model).energy == search.sweep(100).energy
    assert search.converged and search.steps < 100


@pytest.mark.parametrize("strength", [2, 6, 20, 200])
@pytest.mark.parametrize("degree", [1, 3, 8])
def test_a_large_graph_has_the_cut_and_the_ties_of_an_integer_flow(strength, degree):
    rng, count = np.random.default_rng(strength + degree), 3000
    edges = rng.integers(count, size=(degree * count, 2))
    edges = edges[edges[:, 0] != edges[:, 1]]
    unary, tables = rng.integers(8, size=(count, 2)), rng.integers(strength, size=(len(edges), 2, 2))
    tables *= 1 - np.eye(2, dtype=int)
    nodes, (source, sink) = np.arange(count), np.full((count, 2), [count, count + 1]).T
    tails, heads = np.hstack([*edges.T, source, nodes]), np.hstack([*edges.T[::-1], nodes, sink])
    capacities = np.r_[tables[:, 0, 1], tables[:, 1, 0], unary[:, 1], unary[:, 0]].astype(np.int32)
    network = csr_matrix((capacities, (tails, heads)), (count + 2, count + 2))
    flow = maximum_flow(network, count, count + 1)
    reach_sink = breadth_first_order((network - flow.flow).T > 0, count + 1, return_predecessors=False)
    cut = mrf.graph_cut(mrf.pairwise(unary, edges, tables))
    assert cut.energy == flow.flow_value
    assert np.array_equal(cut.labels, np.isin(nodes, reach_sink))
