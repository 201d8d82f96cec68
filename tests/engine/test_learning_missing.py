"""Missing values, hidden variables and ties, against a general optimiser on the enumerated likelihood."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.special import softmax

import mrf_core as mrf
from mrf_core.learning import Fitter
from support.oracle import enumerate_model, random_model


def with_gaps(rows, share):
    rng = np.random.default_rng(1000)  # not a sample's seed, or its values would decide the gaps
    return np.where(rng.random(rows.shape) < share, np.nan, rows)


def agreeing(model, rows):
    """For each row, which assignments agree with it."""
    every = np.argwhere(np.ones(model.variables.cardinalities))
    return ((rows[:, None] == every) | np.isnan(rows[:, None])).all(axis=2)


def score(model, rows, weights=None, temperature=1):
    joint = enumerate_model(model, temperature).joint.ravel()
    return np.average(np.log(agreeing(model, rows) @ joint), weights=weights)


def brute_force(model, rows, weights=None, starts=3):
    """The greatest mean log-likelihood. Tied factors share a table."""
    every, features = np.argwhere(np.ones(model.variables.cardinalities)), {}
    for index, ((scope, table), tie) in enumerate(zip(model.factors, model.ties, strict=True)):
        entries = np.ravel_multi_index(every[:, model.variables.indices(scope)].T, table.shape)
        key, weight = (("tie", tie), model.factor_arrays.weights[index]) if tie >= 0 else (index, 1)
        features[key] = features.get(key, 0) + weight * np.eye(table.size)[entries]
    features, agree = np.hstack(list(features.values())), agreeing(model, rows)
    allowed = np.where(enumerate_model(model).joint.ravel() > 0, 0, -np.inf)

    def loss(theta):
        joint = softmax(features @ theta + allowed)
        seen = agree @ joint
        posterior = np.average(agree * joint / seen[:, None], axis=0, weights=weights)
        return -np.average(np.log(seen), weights=weights), (joint - posterior) @ features

    points = np.random.default_rng(0).normal(0, 0.5, (starts, features.shape[1]))
    options = {"ftol": 1e-13, "gtol": 1e-7}
    minimize = pytest.importorskip("scipy.optimize").minimize
    return -min(minimize(loss, point, jac=True, method="L-BFGS-B", options=options).fun for point in points)


def coupling(table):
    return (table[0, 1] + table[1, 0] - table[0, 0] - table[1, 1]) / 4


@pytest.mark.parametrize("seed", range(12))
def test_log_likelihood_sums_out_what_is_missing(seed):
    model = random_model(seed, zeros=0.05 * (seed % 2), min_states=1 + (seed < 8))
    sample = mrf.exact(model).sample(30, seed)
    if seed % 3 == 0:
        model = model.given({"x1": int(sample[0, 1])})
        sample = mrf.exact(model).sample(30, seed)
    rows = np.vstack([with_gaps(sample, seed / 14), np.full(5, np.nan)])
    for temperature in (1, 0.3):
        ours = mrf.log_likelihood(model, rows, temperature=temperature)
        assert ours == pytest.approx(score(model, rows, temperature=temperature), abs=1e-10)


def test_rows_that_do_not_fit_in_memory_together_are_taken_apart():
    model = mrf.grid(np.random.default_rng(0).normal(size=(3, 4, 2)), np.eye(2))
    rows = with_gaps(mrf.exact(model).sample(40, 0), 0.7)
    assert mrf.log_likelihood(model, rows, max_memory=20_000) == pytest.approx(score(model, rows))


def test_an_impossible_row_scores_minus_infinity_and_stops_a_fit():
    model = mrf.Model(dict.fromkeys("ABC", 2))
    for edge in ("AB", "BC"):
        model.add_factor(list(edge), np.eye(2))
    rows = [[0, None, 0], [1, 1, None], [0, None, 1]]
    assert mrf.log_likelihood(model, rows[:2]) == pytest.approx(np.log(0.5))
    assert mrf.log_likelihood(model, rows) == mrf.log_likelihood(model.given({"A": 0}), rows[:2]) == -np.inf
    for method in ("likelihood", "pseudo-likelihood"):
        with pytest.raises(mrf.Refusal, match=r"Row 2.* is impossible"):
            mrf.fit(model, rows, method=method)


def test_a_gap_does_not_change_how_other_cells_are_read():
    model = mrf.Model({"A": [1, 2], "B": [True, False]})
    model.add_factor(["A", "B"], [[1, 2], [3, 4]])
    for data, chance in (
        ([[1, None]], 0.7),
        ([[1, np.nan]], 0.7),
        ({"A": [1], "B": [None]}, 0.3),
        ({"A": [1]}, 0.3),
        ([[np.nan, True]], 0.4),
        ([{"A": 1}, {"A": 1, "B": True}], np.sqrt(0.3 * 0.1)),
    ):
        assert mrf.log_likelihood(model, data) == pytest.approx(np.log(chance))
    with pytest.raises(mrf.Refusal, match="no column 'B'"):
        mrf.log_likelihood(model, {"A": [1], "typo": [True]})


@pytest.mark.parametrize("seed", range(5))
def test_a_fit_with_gaps_has_the_greatest_likelihood(seed):
    model = random_model(seed, 4, 5, zeros=0.05)
    rows = with_gaps(mrf.exact(model).sample(300, seed), 0.3)
    weights = np.random.default_rng(seed).random(300)
    fitted = mrf.fit(model, rows, weights=weights)
    assert score(fitted, rows, weights) == pytest.approx(brute_force(model, rows, weights), abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_a_fit_with_a_hidden_variable_has_the_greatest_likelihood(seed):
    rng, model = np.random.default_rng(seed), mrf.Model({"A": 2, "H": 2, "B": 2, "C": 3, "D": 2})
    for name in "ABCD":
        model.add_energy(["H", name], rng.normal(0, 1.3, (2, 2 + (name == "C"))))
    rows = with_gaps(mrf.exact(model).sample(400, seed), 0.05)
    fitted = mrf.fit(model, rows, hidden=["H"])
    columns, rows[:, 1] = dict(zip("ABCD", rows.T[[0, 2, 3, 4]], strict=True)), np.nan
    assert score(fitted, rows) == pytest.approx(brute_force(model, rows, starts=12), abs=2e-4)
    assert mrf.log_likelihood(fitted, columns) == pytest.approx(score(fitted, rows))
    first, *others = (
        Fitter(model, data, hidden=["H"], seed=seed).sweep(2).parameters.tolist()
        for data, seed in ((rows, 0), (columns, 0), (np.delete(rows, 1, axis=1), 0), (rows, 1))
    )
    assert [each == first for each in others] == [True, True, False]


def test_a_hidden_markov_chain_is_two_tied_tables():
    model = mrf.Model(dict.fromkeys("abcdABCD", 2))
    for edge in pairwise("abcd"):
        model.add_factor(edge, [[6, 1], [1, 4]], tie="step")
    for name in "abcd":
        model.add_factor([name, name.upper()], [[5, 1], [1, 6]], tie="emit")
    seen = mrf.exact(model).sample(300, 0)[:, 4:]
    fitted, rows = mrf.fit(model, seen, hidden=list("abcd")), np.hstack([seen * np.nan, seen])
    assert score(fitted, rows) == pytest.approx(brute_force(model, rows, starts=4), abs=2e-4)
    assert (fitted.factors[0].energies == fitted.factors[2].energies).all()


def test_weights_multiply_a_tied_table():
    rng = np.random.default_rng(0)
    unary, weights = rng.normal(size=(2, 2))[[[0, 1, 0], [0, 0, 1]]], [rng.normal(size=(2, 2)), [[2, 0, -1]]]
    model = mrf.grid(unary, [[0, 1], [0.5, 0]], weights, tie="edge")
    rows = with_gaps(mrf.exact(model).sample(200, 0), 0.1)
    assert score(mrf.fit(model, rows), rows) == pytest.approx(brute_force(model, rows), abs=1e-5)
    joint = enumerate_model(model).joint
    fitted = mrf.fit(model, np.argwhere(joint), weights=joint.ravel(), method="pseudo-likelihood")
    assert enumerate_model(fitted).joint == pytest.approx(joint, abs=1e-4)


@pytest.mark.parametrize("share", [0, 0.3])
def test_one_picture_gives_its_coupling(share):
    truth = mrf.grid(np.zeros((96, 96, 2)), 0.3 * (1 - 2 * np.eye(2)))
    picture = with_gaps(mrf.gibbs(truth, 1, burn_in=100, seed=0).samples.reshape(96, 96), share)
    fitted = mrf.fit(mrf.grid(np.zeros((96, 96, 2)), np.zeros((2, 2)), tie="edge"), picture)
    assert coupling(fitted.factors[-1].energies) == pytest.approx(0.3, abs=0.025)  # three standard errors


def test_pseudo_likelihood_is_not_misled_by_gaps_that_depend_on_what_was_seen():
    tables = np.multiply.outer([0.8, 0, 0.8], 1 - 2 * np.eye(2))
    model = mrf.pairwise(np.zeros((3, 2)), combinations(range(3), 2), tables)
    rows = mrf.exact(model).sample(20_000, 0).astype(float)
    rows[(rows[:, 0] == rows[:, 2]) & (np.arange(20_000) % 3 > 0), 1] = np.nan
    fitted = mrf.fit(model, rows, method="pseudo-likelihood")
    assert [coupling(table) for _, table in fitted.factors[3:]] == pytest.approx([0.8, 0, 0.8], abs=0.05)


def test_what_cannot_be_fitted_is_named():
    model, rows = mrf.Model(dict.fromkeys("ABC", 2)), [[0, 0, 0]]
    model.add_factor(["A", "B"], np.ones((2, 2)), tie=1)
    with pytest.raises(mrf.Refusal, match="'B' is hidden"):
        mrf.fit(model, rows, hidden=["B"], method="pseudo-likelihood")
    with pytest.raises(mrf.Refusal, match="Unknown variable 'H'"):
        mrf.fit(model, rows, hidden=["H"])
    model.add_factor(["B", "C"], np.eye(2), tie=1)
    with pytest.raises(mrf.Refusal, match=r"\['A', 'B'\] lacks a zero"):
        mrf.fit(model, rows)
    model.add_parity(["A", "C"])
    with pytest.raises(mrf.Refusal, match="parity check"):
        mrf.fit(model, rows)


def test_pseudo_likelihood_is_not_chosen_where_zeros_blind_it():
    model = mrf.pairwise(np.zeros((31, 2)), list(combinations(range(30), 2)), np.zeros((2, 2)))
    rows = (np.random.default_rng(0).random((200, 31)) < 0.9).astype(int)
    rows[:, 30] = rows[:, 0]
    model.add_factor([0, 30], [[1, 1], [0, 1]])
    assert Fitter(model, rows).method == "pseudo-likelihood"
    model.add_factor([0, 30], np.eye(2))
    with pytest.raises(mrf.Refusal, match="fix variable 0"):
        Fitter(model, rows)


@pytest.mark.parametrize("method", ["likelihood", "pseudo-likelihood"])
@pytest.mark.parametrize("unit", [1e-9, 1e-4, 1e6])
def test_the_unit_of_tied_weights_does_not_matter(unit, method):
    edges, weights = [(0, 1), (2, 1), (0, 2)], np.array([1, -2, 3]) * unit
    truth = mrf.pairwise(np.zeros((3, 2)), edges, np.array([[0, 0.5], [0.2, 0]]) / unit, weights, tie="edge")
    rows = np.array(list(np.ndindex(2, 2, 2)))
    shares = np.exp([-truth.energy(row) for row in rows])
    fitted = mrf.fit(truth, rows, weights=shares, method=method)
    assert np.allclose(mrf.exact(fitted).joint([0, 1, 2]).ravel(), shares / shares.sum(), atol=1e-4)


def test_an_empty_column_is_refused_unless_it_is_hidden():
    model = mrf.Model({"A": 2, "B": 2})
    model.add_factor(["A", "B"], np.ones((2, 2)))
    data = {"A": [0, 1, 1, 1], "B": [np.nan] * 4}
    with pytest.raises(mrf.Refusal, match="No row has a value for 'B'"):
        mrf.fit(model, data)
    assert mrf.exact(mrf.fit(model, data, hidden=["B"])).marginals["A"][1] == pytest.approx(0.75, abs=1e-3)


def test_an_empty_column_may_share_its_table_with_a_hidden_variables_other_child():
    model = mrf.Model(dict.fromkeys("HAB", 2))
    for name in "AB":
        model.add_factor(["H", name], np.ones((2, 2)), tie="reading")
    fitted = mrf.fit(model, {"A": [0, 1, 1, 1], "B": [None] * 4}, hidden=["H"])
    assert mrf.exact(fitted).marginals["B"][1] == pytest.approx(0.75, abs=1e-3)


@pytest.mark.parametrize("gap_in", ["code", "answer"])
def test_a_gap_does_not_round_long_codes(gap_in):
    pd = pytest.importorskip("pandas")
    codes = (5, 2**60, 2**60 + 1)
    frame = pd.DataFrame({"code": codes * 10, "answer": [0, 1] * 15}, dtype="Int64")
    frame.loc[0, gap_in] = None
    assert mrf.learn(frame, structure="tree").variables.states_at(0) == codes


@pytest.mark.parametrize("unexposed", [1e5, 1e7, 1e9])
def test_a_rare_exposure_keeps_its_risk_beside_a_hidden_variable(unexposed):
    model = mrf.Model({"drug": 2, "event": 2, "frailty": 2})
    for scope in (["drug", "event"], ["event", "frailty"]):
        model.add_factor(scope, np.ones((2, 2)))
    counts = [unexposed, unexposed / 1000, 90, 10]
    fitted = mrf.fit(model, [[0, 0], [0, 1], [1, 0], [1, 1]], weights=counts, hidden=["frailty"])
    assert mrf.exact(fitted.given({"drug": 1})).marginals["event"][1] == pytest.approx(0.1, abs=0.002)


SHARES = [0.4, 0.25, 0.2, 0.1, 0.05]


def shares_from_raters(seed, labelled):
    rng = np.random.default_rng(seed)
    truth = rng.choice(5, 2000, p=SHARES)
    model = mrf.Model(dict.fromkeys(["truth", *"ABCD"], 5))
    data = {"truth": np.where(np.arange(2000) < labelled, truth, np.nan)}
    for rater, care in zip("ABCD", (0.9, 0.8, 0.6, 0.7), strict=True):
        model.add_factor(["truth", rater], np.ones((5, 5)))
        data[rater] = np.where(rng.random(2000) < care, truth, rng.integers(5, size=2000))
    return mrf.exact(mrf.fit(model, data)).marginals["truth"]


@pytest.mark.parametrize("seed", range(10))
def test_a_few_labelled_rows_decide_which_class_is_which(seed):
    np.testing.assert_allclose(shares_from_raters(seed, 30), SHARES, atol=0.03)


@pytest.mark.parametrize("seed", [3, 11, 45, 57])  # each leaves two or three classes with no label
def test_classes_that_no_row_labels_are_still_told_apart(seed):
    np.testing.assert_allclose(sorted(shares_from_raters(seed, 12), reverse=True), SHARES, atol=0.03)


def test_a_variable_with_no_column_is_pointed_to_hidden():
    model = mrf.Model({"kind": 2, "A": 2})
    model.add_factor(["kind", "A"], np.ones((2, 2)))
    with pytest.raises(mrf.Refusal, match=r"no column 'kind'.*hidden"):
        mrf.fit(model, {"A": [0, 1]})
    fitted = mrf.fit(model, [{"A": 0}, {"A": 1, "kind": 1}, {"A": 0, "kind": 0}])  # records may skip a name
    assert mrf.exact(fitted).marginals["A"] == pytest.approx([2 / 3, 1 / 3], abs=1e-3)
