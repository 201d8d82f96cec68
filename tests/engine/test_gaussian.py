"""Gaussian fields against dense linear algebra and published values."""

import copy
import pickle
from functools import partial
from importlib import import_module

import networkx as nx
import numpy as np
import pytest

import mrf_core as mrf
from mrf_core.elimination.steps import best_order, eliminate
from mrf_core.gaussian import GaussianGibbs, GaussianMeanField, GaussianPropagation
from mrf_core.optimize import ICM, Annealer
from mrf_core.sampling import GibbsSampler, chains, zeros_may_trap

SOLVERS = [mrf.exact, mrf.mean_field, mrf.belief_propagation, lambda field: mrf.gibbs(field, 1)]
GRAPHS = {
    "one": lambda: nx.empty_graph(1),
    "islands": lambda: nx.gnm_random_graph(30, 20, seed=0),
    "tree": lambda: nx.random_labeled_tree(200, seed=0),
    "grid": lambda: nx.grid_2d_graph(23, 17),
    "random": lambda: nx.gnm_random_graph(300, 1200, seed=0),
    "hubs": lambda: nx.compose(nx.complete_bipartite_graph(3, 250), nx.cycle_graph(200)),
    "complete": lambda: nx.complete_graph(130),
}


def random_precision(graph, rng, dominant=False):
    couplings = np.triu(nx.to_numpy_array(graph) * rng.normal(size=(len(graph),) * 2))
    couplings += couplings.T
    floor = abs(couplings).sum(1) if dominant else -np.linalg.eigvalsh(couplings)[0]
    scale = 10 ** rng.uniform(-2, 2, len(graph))
    return (couplings + np.diag(floor + rng.uniform(0.1, 1, len(graph)))) * np.outer(scale, scale)


def in_form(form, matrix):
    if form == "dense":
        return matrix
    pytest.importorskip("scipy.linalg")  # the browser has none, and can borrow only simple calls
    return getattr(import_module("scipy.sparse"), form)(matrix)


def truth(precision, shift, evidence):
    """The mean and the covariance, by conditioning the joint covariance, and log Z."""
    covariance = np.linalg.inv(precision)
    mean, seen = covariance @ shift, list(evidence)
    log_z = (shift @ mean + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2
    surprise, among = np.array(list(evidence.values())) - mean[seen], covariance[np.ix_(seen, seen)]
    gain = np.linalg.solve(among, covariance[seen]).T
    log_z -= (surprise @ np.linalg.solve(among, surprise) + np.linalg.slogdet(2 * np.pi * among)[1]) / 2
    return mean + gain @ surprise, covariance - gain @ covariance[seen], log_z


@pytest.mark.parametrize("observed", [0, 0.2])
@pytest.mark.parametrize("form", ["dense", "coo_array", "csc_matrix"])
@pytest.mark.parametrize("graph", GRAPHS)
def test_exact_matches_dense_algebra(graph, form, observed):
    rng = np.random.default_rng(len(graph))
    precision = random_precision(GRAPHS[graph](), rng)
    shift = rng.normal(size=len(precision))
    evidence = {i: rng.normal() for i in np.flatnonzero(rng.random(shift.size) < observed).tolist()}
    result = mrf.exact(mrf.GaussianField(in_form(form, precision), shift).given(evidence))
    mean, covariance, log_z = truth(precision, shift, evidence)
    np.testing.assert_allclose(result.mean, mean, rtol=1e-7, atol=1e-8)
    np.testing.assert_allclose(result.variance, np.diag(covariance), rtol=1e-8, atol=1e-9)
    np.testing.assert_allclose(result.covariance, covariance, rtol=1e-7, atol=1e-8)
    assert result.log_z == pytest.approx(log_z, rel=1e-8)


@pytest.mark.parametrize("seed", range(40))
def test_any_pattern_of_zeros_is_eliminated_rightly(seed):
    rng = np.random.default_rng(seed)
    graph = nx.gnp_random_graph(int(rng.integers(2, 60)), rng.random() ** 3, seed=seed)
    precision = random_precision(graph, rng)
    result = mrf.exact(mrf.GaussianField(precision))
    np.testing.assert_allclose(result.variance, np.diag(np.linalg.inv(precision)), rtol=1e-9)
    assert nx.utils.graphs_equal(mrf.graphs.graph_of(mrf.GaussianField(precision)), graph)


def test_log_z_is_the_integral_at_any_temperature():
    field = mrf.GaussianField([[2, -1, 0.5], [-1, 2, 0], [0.5, 0, 1]], [1, 0, -1], names="abc")
    z, _ = pytest.importorskip("scipy.integrate").dblquad(
        lambda a, b: np.exp(-field.energy([a, b, 2]) / 1.7), -12, 12, -12, 12, epsrel=1e-6
    )
    assert mrf.exact(model=field.given({"c": 2}), temperature=1.7).log_z == pytest.approx(np.log(z))
    assert mrf.graphs.separated(field.given({"a": 0}), "b", "c") and not mrf.graphs.separated(field, "b", "c")
    for solve in SOLVERS:
        assert solve(field.given({"a": 1, "b": 2, "c": 3})).mean.tolist() == [1, 2, 3]


@pytest.mark.parametrize(("nugget", "max_memory"), [(1.0, 2**30), (0.0, 2**30), (0.0, 1000)])
def test_a_large_field_leaves_no_residual(nugget, max_memory):
    rng, graph = np.random.default_rng(0), nx.convert_node_labels_to_integers(nx.grid_2d_graph(50, 60))
    diagonal = np.full(3000, nugget)
    diagonal[rng.choice(3000, 5)] += 10
    field = mrf.GaussianField.on_graph(3000, graph.edges, 2.0, diagonal, rng.normal(size=3000))
    result = mrf.exact(field, max_memory=max_memory)
    x = result.mean
    pulls = [sum(x[i] - x[j] for j in graph[i]) for i in range(3000)]
    assert abs(2 * np.array(pulls) + diagonal * x - field.shift).max() < 1e-10
    if max_memory == 1000:
        with pytest.raises(mrf.TooWide, match="max_memory"):
            _ = result.variance


def test_samples_have_the_joint_distribution():
    rng = np.random.default_rng(0)
    precision, shift = random_precision(nx.cycle_graph(6), rng, dominant=True), rng.normal(size=6)
    field = mrf.GaussianField(precision, shift).given({5: 1.0})
    mean, covariance, _ = truth(precision, shift, {5: 1.0})
    run = mrf.gibbs(field, 200_000, temperature=2)
    assert run.mean == pytest.approx(run.samples.mean(0)) and run.variance == pytest.approx(
        run.samples.var(0)
    )
    for samples in (mrf.exact(field, 2).sample(200_000), run.samples):
        white = np.linalg.solve(np.linalg.cholesky(2 * covariance[:5, :5]), (samples - mean)[:, :5].T)
        assert abs(white.mean(1)).max() < 0.02 and abs(np.cov(white) - np.eye(5)).max() < 0.02
        assert (samples[:, 5] == 1).all()


@pytest.mark.parametrize("graph", ["islands", "tree", "grid", "random"])
def test_approximations_get_the_means_and_on_a_tree_the_variances(graph):
    rng = np.random.default_rng(1)
    precision = random_precision(GRAPHS[graph](), rng, dominant=graph != "tree")
    field = mrf.GaussianField(precision, rng.normal(size=len(precision))).given({3: 0.5})
    mean, covariance, log_z = truth(precision, field.shift, {3: 0.5})
    naive, messages = mrf.mean_field(field, max_iterations=5000), mrf.belief_propagation(field)
    for result in (naive, messages, mrf.belief_propagation(field, damping=0.3)):
        assert result.converged and result.mean == pytest.approx(mean, rel=1e-5, abs=1e-6)
    assert (naive.variance <= np.diag(covariance) * (1 + 1e-9) + 1e-12).all() and naive.log_z < log_z
    if graph == "tree":
        assert mrf.belief_propagation(field, max_iterations=1).variance == pytest.approx(np.diag(covariance))
        assert messages.log_z == pytest.approx(log_z)


def test_propagation_is_right_or_says_that_it_is_not():
    outcomes = set()
    for seed in range(60):
        rng = np.random.default_rng(seed)
        precision = random_precision(nx.gnp_random_graph(8, 0.6, seed=seed), rng)
        field = mrf.GaussianField(precision, rng.normal(size=8))
        result = mrf.belief_propagation(field, max_iterations=2000)
        outcomes.add((result.converged, result.diverged))
        if result.converged:
            assert result.mean == pytest.approx(np.linalg.solve(precision, field.shift), rel=1e-5)
        else:
            assert "diverged" in repr(result) and np.isnan(result.mean).all()
    assert outcomes == {(True, False), (False, True)}


def test_gibbs_is_as_right_far_from_zero_as_near_it():
    walk = mrf.GaussianField.on_graph(20, [(i, i + 1) for i in range(19)], weights=10)
    run, i = mrf.gibbs(walk.given({0: 1013.0, 19: 1015.0}), 20_000), np.arange(20)
    assert run.mean == pytest.approx(1013 + 2 * i / 19, abs=0.15)
    assert run.variance == pytest.approx(i * (19 - i) / 190, rel=0.2)  # a Brownian bridge's


@pytest.mark.parametrize("kind", [GaussianGibbs, GaussianMeanField, GaussianPropagation])
def test_steps_sweeps_and_copies_agree(kind):
    field = mrf.GaussianField.on_graph(5, nx.cycle_graph(5).edges, 1, 0.1, range(5)).given({0: 2})
    stepped, swept = kind(field), kind(field).sweep(3)
    assert {stepped.step().variable for _ in range(3)} < {1, 2, 3, 4}
    for solver in (copy.copy(stepped), pickle.loads(pickle.dumps(stepped)), stepped):
        assert solver.sweep(3).result().mean == pytest.approx(swept.result().mean)


@pytest.mark.parametrize(
    ("precision", "cause"),
    [
        ([[2, 1], [0, 2]], "not symmetric"),
        ([[1, 2], [2, 1]], "not positive definite"),
        ([[1, 0], [0, -1]], "not positive definite"),
        ([[0, 1], [1, 0]], "not positive definite"),
        ([[1, np.nan], [np.nan, 1]], "NaN"),
        ([[1, 0, 0], [0, 1, 0]], "square"),
    ],
)
@pytest.mark.parametrize("form", ["dense", "csr_array"])
def test_a_bad_precision_is_named(precision, form, cause):
    with pytest.raises(mrf.Refusal, match=cause):
        mrf.GaussianField(in_form(form, precision))


@pytest.mark.parametrize("order", [1, 2])
def test_an_intrinsic_prior_is_fine_once_data_make_it_proper(order):
    differences = np.diff(np.eye(300), order, axis=0)
    prior = mrf.GaussianField(0.7 * differences.T @ differences)
    for solve in SOLVERS:
        with pytest.raises(mrf.Refusal, match="not positive definite"):
            solve(prior.given({0: 0.0} if order == 2 else {}))
    assert mrf.exact(prior.given({0: 0, 299: 299})).mean == pytest.approx(np.arange(300), abs=1e-4)


def test_labels_win_over_positions():
    frame = pytest.importorskip("pandas").DataFrame(
        [[-1.0, 3], [2, -1]], index=["b", "a"], columns=["a", "b"]
    )
    field = mrf.GaussianField(frame, {"b": 1, "a": 0})
    assert field.precision.tolist() == [[2, -1], [-1, 3]] and field.shift.tolist() == [0, 1]


def test_the_counties_have_their_published_posterior():
    counties = mrf.datasets.counties()
    births, deaths = np.array(counties["bir74"]), np.array(counties["sid74"])
    rates = 1000**0.5 * (np.sqrt(deaths / births) + np.sqrt((deaths + 1) / births))
    weights, names = births / 1000, list(counties["name"])
    result = mrf.exact(mrf.GaussianField.on_graph(100, counties["edges"], 1, weights, weights * rates))
    places = [names.index(name) for name in ("Anson", "Ashe", "Mecklenburg")]
    assert result.log_det == pytest.approx(188.919759, abs=1e-6)
    assert result.mean[places] == pytest.approx([3.801194, 2.259233, 2.793142], abs=1e-6)
    assert result.variance[places] ** 0.5 == pytest.approx([0.452102, 0.547964, 0.196445], abs=1e-6)


def test_the_lasso_finds_the_butterfly_in_the_marks():
    precision = mrf.graphical_lasso(mrf.datasets.marks(), alpha=0.5).precision
    assert np.diag(precision) == pytest.approx([1.00457, 1.01457, 1.08327, 1.05245, 1.03373], abs=1e-5)
    above = [-0.04909, -0.04158, 0, 0, -0.10895, 0, 0, -0.20895, -0.15377, -0.07837]
    assert precision[np.triu_indices(5, 1)] == pytest.approx(above, abs=1e-5)
    assert np.count_nonzero(precision) == 5 + 2 * 6


@pytest.mark.parametrize(("rows", "alpha"), [(200, 0), (200, 0.01), (200, 0.3), (8, 0.02), (8, 0.4), (50, 2)])
@pytest.mark.parametrize("common", [0, 30])
def test_the_lasso_meets_the_conditions_of_its_optimum(rows, alpha, common):
    rng = np.random.default_rng(rows)
    data = rng.normal(size=(rows, 20)) @ rng.normal(size=(20, 20)) + common * rng.normal(size=(rows, 1))
    data *= 10.0 ** rng.integers(-9, 9, 20)
    precision = mrf.graphical_lasso(data, alpha).precision
    slack = np.linalg.inv(precision) - np.corrcoef(data.T)
    signs = np.sign(precision) - np.eye(20)
    assert abs(slack).max() <= alpha + 1e-6 and abs(slack - alpha * signs)[precision != 0].max() < 1e-6


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"a": [1, 2, 4], "b": [1, None, 2]}, "'b'.*missing"),
        ({"a": [1, 2, 4], "b": [1, np.nan, 2]}, "'b'.*NaN"),
        ({"a": [1, 2, 4], "b": list("xyz")}, "'b' holds text"),
        ({"a": [1, 2, 4], "b": [0.1] * 3}, "'b' is constant"),
        ({"a": [1, 2, 4], "b": [0.3, 0.1 + 0.2, 0.3]}, "'b' is constant"),
        (np.eye(3)[[1, 2, 0]], "3 columns need more than 3 rows"),
        (np.corrcoef(np.tri(4, 6)), "like a covariance matrix"),
        ({"a": [1, 2, 4], "b": [2, 4, 8]}, "singular"),
    ],
)
def test_the_lasso_names_what_is_wrong_with_data(data, cause):
    with pytest.raises(mrf.Refusal, match=cause):
        mrf.graphical_lasso(data, alpha=0)


def test_the_covariance_does_not_depend_on_the_units():
    for rng in map(np.random.default_rng, range(20)):
        root = rng.normal(size=(100, 100)) * (rng.random((100, 100)) < 0.02)
        plain, scale = root @ root.T + np.eye(100), 10 ** rng.uniform(-8, 8, 100)
        units = np.outer(scale, scale)
        covariance = mrf.exact(mrf.GaussianField(plain * units)).covariance
        assert abs(covariance * units - np.linalg.inv(plain)).max() < 1e-12


def test_the_lasso_pairs_rows_by_their_labels():
    frame = pytest.importorskip("pandas").DataFrame(mrf.datasets.marks())
    columns = {name: frame[name].sort_values() for name in frame}
    for data in columns, {name: column.to_dict() for name, column in columns.items()}:
        assert np.allclose(mrf.graphical_lasso(data).precision, mrf.graphical_lasso(frame).precision)


@pytest.mark.parametrize(
    "call",
    [
        *(mrf.most_probable, mrf.icm, mrf.anneal, mrf.graph_cut, mrf.expansion, mrf.tree_reweighted),
        *(mrf.annealed_importance, ICM, Annealer, GibbsSampler, zeros_may_trap, best_order),
        *(partial(call, sweeps=1) for call in (mrf.metropolis, chains)),
        *(partial(call, data=[[0, 0]]) for call in (mrf.fit, mrf.log_likelihood)),
        partial(eliminate, order=[0]),
    ],
)
def test_calls_for_discrete_models_refuse_a_field(call):
    with pytest.raises(mrf.Refusal, match="discrete variables, but got GaussianField"):
        call(mrf.GaussianField(np.eye(2)))


def test_samples_become_a_data_frame():
    pandas = pytest.importorskip("pandas")
    run = mrf.gibbs(mrf.GaussianField(np.eye(2), names=["a", "b"]), 3)
    assert run.to_frame().equals(pandas.DataFrame(run.samples, columns=["a", "b"]))


def test_series_in_different_orders_need_names() -> None:
    pd = pytest.importorskip("pandas")
    diagonal, shift = pd.Series({"b": 1.0, "a": 2.0}), pd.Series({"a": 6.0, "b": 1.0})
    with pytest.raises(mrf.Refusal, match="different orders"):
        mrf.GaussianField.on_graph(2, [], diagonal=diagonal, shift=shift)
    field = mrf.GaussianField.on_graph(2, [], diagonal=diagonal, shift=shift, names=["a", "b"])
    assert np.allclose(mrf.exact(field).mean, [3, 1])


def test_edges_that_could_be_names_or_positions_must_be_an_array() -> None:
    pd = pytest.importorskip("pandas")
    names, edges = [2, 0, 1], pd.DataFrame({"a": [0], "b": [1]})
    for ambiguous in (edges, [(0, 1)]):
        with pytest.raises(mrf.Refusal, match="also be positions"):
            mrf.GaussianField.on_graph(3, ambiguous, names=names)
    positions = pd.Index(names).get_indexer(np.ravel(edges)).reshape(-1, 2)
    assert mrf.graphs.blanket(mrf.GaussianField.on_graph(3, positions, names=names), 0) == {1}
    assert mrf.graphs.blanket(mrf.GaussianField.on_graph(3, edges, names=[1, 2, 3]), 1) == {2}


def test_a_learned_field_refuses_evidence_in_the_datas_own_units():
    field = mrf.graphical_lasso(mrf.datasets.marks(), alpha=0.1)
    with pytest.raises(mrf.Refusal, match="standardised"):
        field.given({"vec": 1}).given({"alg": 60})
    assert mrf.exact(field.given({"alg": -4})).mean.max() < 0
