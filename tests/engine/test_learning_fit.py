from itertools import combinations, product

import numpy as np
import pytest

import mrf_core as mrf
from mrf_core.elimination import TooWide
from mrf_core.learning import Fitter, SpinGraph
from mrf_core.learning.regressions import Regressions
from support.gradients import finite_differences
from support.oracle import all_energies, enumerate_model, random_model

METHODS = ["likelihood", "pseudo-likelihood"]
TRIPLES = np.array(list(product((0, 1), repeat=3)))


def triangle(table=((1, 1), (1, 1))):
    model = mrf.Model(dict.fromkeys("ABC", 2))
    for edge in combinations("ABC", 2):
        model.add_factor(edge, table)
    return model


def on_scope(joint, model, scope):
    return np.einsum(joint, range(joint.ndim), [model.variables.index(name) for name in scope])


def frequencies(model, data):
    joint = np.zeros(model.variables.cardinalities)
    np.add.at(joint, tuple(data.T), 1 / len(data))
    return joint


@pytest.mark.parametrize("rows", [1, 12, 2000])
@pytest.mark.parametrize("seed", range(10))
def test_fit_matches_every_scopes_marginal_with_moderate_energies(seed, rows):
    model = random_model(seed, 6, 9)
    data = mrf.exact(model).sample(rows, seed)
    fitted = mrf.fit(model, data)
    error = enumerate_model(fitted).joint - frequencies(model, data)
    assert [factor.scope for factor in fitted.factors] == [factor.scope for factor in model.factors]
    for scope, energies in fitted.factors:
        assert np.abs(on_scope(error, model, scope)).max() < 1e-4
        assert np.abs(energies).max() < 40


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(3))
def test_gradients_match_finite_differences(seed, method):
    model = random_model(seed, zeros=0.05)
    fitter = Fitter(model, mrf.exact(model).sample(40), method=method, l2=0.1)
    loss = fitter._likelihood_loss if method == "likelihood" else fitter._pseudo_loss
    point = np.random.default_rng(seed).normal(size=fitter.parameters.size)
    assert loss(point)[1] == pytest.approx(finite_differences(lambda: loss(point)[0], point), abs=1e-7)


@pytest.mark.parametrize("l1", [0, 0.01])
@pytest.mark.parametrize("seed", range(4))
def test_the_matrix_form_of_pseudo_likelihood_is_the_definition(seed, l1):
    rng = np.random.default_rng(seed)
    model = mrf.Model(dict(enumerate([2, 4, 1, 3, 2])))
    for scope in [*combinations(range(5), 1), *combinations(range(5), 2), (3, 1), (4,)]:
        model.add_energy(scope, np.zeros(model.variables.cardinalities[list(scope)]))
    data, weights = rng.integers(model.variables.cardinalities, size=(60, 5)), rng.dirichlet(np.ones(60))
    fitter = Fitter(model, data, method="pseudo-likelihood", weights=weights, l1=l1, l2=0.1).sweep(3)
    assert isinstance(fitter._conditionals, Regressions)
    joint = enumerate_model(fitter.model()).joint
    score = sum(np.log(joint / joint.sum(axis, keepdims=True)) for axis in range(5))
    assert fitter.evaluate()["log_pseudo_likelihood"] == pytest.approx(score[tuple(data.T)] @ weights)
    assert fitter._seen == pytest.approx(fitter.data_moments * fitter._tables.arities)
    loss, point = fitter._pseudo_loss, rng.normal(size=fitter.parameters.size)
    assert loss(point)[1] == pytest.approx(finite_differences(lambda: loss(point)[0], point), abs=1e-6)

    model.add_energy([], 0.0)  # which only the general form takes
    general = mrf.fit(model, data, method="pseudo-likelihood", weights=weights, l1=l1, l2=0.1)
    assert enumerate_model(fitter.sweep(500).model()).joint == pytest.approx(
        enumerate_model(general).joint, abs=1e-4
    )


def test_scores_and_moments_equal_enumeration():
    model = random_model(3)
    data, unseen = np.split(mrf.exact(model).sample(100), 2)
    fitter = Fitter(model, data, l2=0.1).sweep(3)
    joint = enumerate_model(fitter.model()).joint
    assert fitter.evaluate()["log_likelihood"] == pytest.approx(np.log(joint[tuple(data.T)]).mean())
    assert fitter.log_likelihood(unseen) == pytest.approx(np.log(joint[tuple(unseen.T)]).mean())
    for moments, truth in (fitter.model_moments, joint), (fitter.data_moments, frequencies(model, data)):
        for table, (scope, _) in zip(fitter.by_factor(moments), model.factors, strict=True):
            assert table == pytest.approx(on_scope(truth, model, scope))

    fitter = Fitter(model, data, method="pseudo-likelihood").sweep(3)
    joint = enumerate_model(fitter.model()).joint
    score = sum(np.log(joint / joint.sum(axis, keepdims=True)) for axis in range(joint.ndim))
    assert fitter.evaluate()["log_pseudo_likelihood"] == pytest.approx(score[tuple(data.T)].mean())


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("temperature", [1, 0.01, 3])
def test_both_estimators_recover_a_model_from_its_own_distribution(method, temperature):
    model = random_model(1, zeros=0.1)
    joint = enumerate_model(model).joint
    rows = np.argwhere(np.ones(joint.shape))
    fitted = mrf.fit(model, rows, weights=joint.ravel(), method=method, temperature=temperature)
    assert enumerate_model(fitted, temperature).joint == pytest.approx(joint, abs=1e-4)
    assert (np.isinf(all_energies(fitted)) == (joint == 0)).all() and (joint == 0).any()


def test_pairwise_factors_cannot_express_parity():
    truth = np.where(TRIPLES.sum(axis=1) % 2, 0.025, 0.225)
    joint = enumerate_model(mrf.fit(triangle([[5, 1], [2, 3]]), TRIPLES, weights=truth)).joint.ravel()
    assert joint == pytest.approx(0.125)
    assert truth @ np.log2(truth / joint) == pytest.approx(0.531, abs=5e-4)


def test_fitting_is_not_copying_frequencies_into_tables():
    def agreement(model):
        return np.trace(enumerate_model(model).joint.sum(axis=2))

    data = np.repeat(TRIPLES, [8, 2, 2, 2, 2, 2, 2, 8], axis=0)
    assert agreement(mrf.fit(triangle(), data)) == pytest.approx(20 / 28, abs=1e-4)
    assert agreement(triangle([[10, 4], [4, 10]])) == pytest.approx(0.784, abs=5e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(10))
def test_l1_recovers_the_graph(seed, method):
    rng = np.random.default_rng(seed)
    ring, pairs = [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (0, 5)], list(combinations(range(6), 2))
    hidden = SpinGraph(rng.normal(0, 0.2, 6), ring, rng.choice([-0.5, 0.5], 6)).model()
    complete = SpinGraph(np.zeros(6), pairs, np.zeros(15)).model()
    fitter = Fitter(complete, mrf.exact(hidden).sample(5000, seed), method=method, l1=0.03).sweep(500)
    strengths = dict(zip(pairs, fitter.strengths()[6:], strict=True))
    assert fitter.converged
    assert {pair for pair in pairs if strengths[pair] > 0.1} == set(ring)
    assert 0 in strengths.values()
    for fitted in fitter.model(), fitter.model().given({0: 1}):
        assert set(mrf.graphs.graph_of(fitted).edges) == {pair for pair in pairs if strengths[pair] > 0}
        assert len(fitted.factors) == 21


def test_l1_shrinks_one_edge_as_the_closed_form_says():
    model = SpinGraph([0, 0], [(0, 1)], [0]).model()
    for l1, correlation in (0, 0.6), (0.05, 0.4), (0.2, 0):  # the covariance of the 0/1 states falls by l1
        fitter = Fitter(model, TRIPLES[:4, 1:], weights=[4, 1, 1, 4], l1=l1).sweep(200)
        assert fitter.strengths()[2] == pytest.approx(np.arctanh(correlation), abs=1e-3)


def test_a_model_too_wide_for_exact_gets_pseudo_likelihood():
    model = mrf.grid(np.zeros((40, 40, 2)), 1 - np.eye(2))
    data = np.random.default_rng(0).integers(2, size=(20, 40, 40))
    fitter = Fitter(model, data)
    assert fitter.method == "pseudo-likelihood"
    assert fitter.evaluate()["log_pseudo_likelihood"] == pytest.approx(-1600 * np.log(2))
    assert fitter.sweep(2).evaluate()["log_pseudo_likelihood"] > -1500 * np.log(2)
    with pytest.raises(TooWide):
        Fitter(model, data, method="likelihood")


def test_a_grid_gets_a_table_for_each_edge():
    model = mrf.grid(np.zeros((1, 3, 2)), np.zeros((2, 2)))
    joint = enumerate_model(mrf.fit(model, [[0, 0, 1], [1, 1, 0]])).joint
    assert [joint[0, 0, 1], joint[1, 1, 0]] == pytest.approx([0.5, 0.5], abs=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_evidence_and_hard_zeros_are_kept_and_data_must_obey_them(method):
    fitted = mrf.fit(
        triangle().given({"B": 1}), [[0, 1, 0], [0, 1, 1], [1, 1, 0], [1, 1, 1], [1, 1, 1]], method=method
    )
    assert fitted.evidence == {"B": 1}
    assert enumerate_model(fitted).marginals["A"] == pytest.approx([0.4, 0.6], abs=1e-3)
    with pytest.raises(ValueError, match="Row 1, column 1 contradicts"):
        mrf.fit(fitted, [[0, 1, 0], [0, 0, 0]], method=method)
    with pytest.raises(ValueError, match=r"Row 1, columns \[1, 2\] is impossible"):
        mrf.fit(triangle([[1, 1], [0, 1]]), [[0, 1, 1], [0, 1, 0]], method=method)


def test_names_floats_booleans_and_frames_mean_the_same_as_indices():
    import pandas as pd

    model = mrf.Model({"A": 2, "B": ["no", "yes"]})
    model.add_factor(["A", "B"], np.ones((2, 2)))
    rows = np.array([[0, 1], [0, 1], [1, 1]])
    frame = pd.DataFrame({"B": ["yes"] * 3, "A": [0, 0, 1]})
    for data in (
        rows.astype(float),
        rows.astype(bool),
        np.asfortranarray(rows),
        [[0, "yes"], [0, 1], [1, "yes"]],
        frame,
    ):
        assert Fitter(model, data).data_moments == pytest.approx([0, 2 / 3, 0, 1 / 3])


@pytest.mark.parametrize("method", METHODS)
def test_models_with_nothing_to_fit(method):
    model = mrf.Model({"A": 2, "B": 1})
    assert mrf.fit(model, [[1, 0]], method=method).factors == []
    model.add_energy([], 2.0)
    model.add_energy(["B"], [1.0])
    assert mrf.exact(mrf.fit(model, [[1, 0]], method=method)).log_z == pytest.approx(np.log(2))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([[0, 0, 0], [0, 0, 2]], {}, "Row 1, column 2: unknown state 2 of variable 'C'"),
        ([[0, -1, 0]], {}, "Row 0, column 1: unknown state -1"),
        ([[0, 0.5, 0]], {}, "Row 0, column 1: unknown state 0.5"),
        ([[0, None, 0], [np.nan, 0, 2]], {}, "Row 1, column 2: unknown state 2"),
        ([[0, 0, "yes"]], {}, "Row 0, column 2: unknown state 'yes'"),
        ([[0, 0, 0], [0, 0]], {}, "Row 1 .* column 2 is missing"),
        ([[0, 0, 0, 0]], {}, "Row 0 .* column 3 is one too many"),
        ([0, 1, 0], {}, r"shape \(3,\)"),
        (np.empty((0, 3)), {}, "at least one"),
        (None, {}, "shape"),
        (TRIPLES, {"weights": [1]}, "weights"),
        (TRIPLES, {"weights": "n"}, "a column itself, not its name"),
        (TRIPLES, {"weights": np.zeros(8)}, "weights"),
        (TRIPLES, {"l1": -1}, "l1"),
        (TRIPLES, {"method": "best"}, "method"),
        (TRIPLES[:3], {"max_steps": 1}, "not converged"),
    ],
)
def test_bad_input_names_its_place(data, options, message):
    with pytest.raises(ValueError, match=message):
        mrf.fit(triangle(), data, **options)


def test_states_named_by_numbers_are_read_by_name_except_in_a_plain_table():
    import pandas as pd

    def moments(states, data):
        model = mrf.Model({"A": states})
        model.add_factor(["A"], np.ones(len(states)))
        return Fitter(model, data).data_moments.tolist()

    assert moments([True, False], [[True]] * 3 + [[False]]) == [0.75, 0.25]
    assert moments([1, 2, 3], pd.DataFrame({"A": [1, 1, 1, 2]})) == [0.75, 0.25, 0]
    assert moments([1, 2, 3], np.array([[1], [1], [1], [2]])) == [0, 0.75, 0.25]
    with pytest.raises(ValueError, match="holds indices, from 0 to 1, which stand for -1, 1"):
        moments([-1, 1], [[-1], [1]])
    with pytest.raises(ValueError, match="no column 'A'"):
        mrf.fit(triangle(), pd.DataFrame({"B": [1], "x": [0], "C": [0]}))


@pytest.mark.parametrize("unexposed", [1e5, 1e6, 1e7, 1e9])
@pytest.mark.parametrize("method", ["likelihood", "pseudo-likelihood"])
def test_the_risk_given_a_rare_exposure_is_that_of_the_data(unexposed, method):
    model = mrf.Model({"drug": 2, "event": 2})
    model.add_factor(["drug", "event"], np.ones((2, 2)))
    counts = [unexposed, unexposed / 1000, 90, 10]
    fitted = mrf.fit(model, [[0, 0], [0, 1], [1, 0], [1, 1]], weights=counts, method=method)
    assert mrf.exact(fitted.given({"drug": 1})).marginals["event"][1] == pytest.approx(0.1, abs=0.002)
