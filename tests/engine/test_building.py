"""Bulk models, parity checks, ties and factor algebra, against sums written out by hand."""

import copy
import itertools
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mrf_core as mrf
from support.oracle import enumerate_model, random_model

POTTS = 1 - np.eye(2)


@pytest.mark.parametrize("seed", range(8))
def test_pairwise_is_its_sum_of_terms(seed):
    rng = np.random.default_rng(seed)
    states = 2 + seed % 2
    unary, weights = rng.normal(size=(4, states)), rng.integers(-2, 3, 6)
    edges = [rng.choice(4, 2, replace=False) for _ in weights]
    tables = rng.normal(size=(6, states, states) if seed < 4 else (states, states))
    model = mrf.pairwise(unary, edges, tables, weights)
    model.add_energy([0], extra := rng.normal(size=states) * (seed % 3))
    each = np.broadcast_to(tables, (6, states, states))
    energies = {
        x: unary[range(4), x].sum()
        + extra[x[0]]
        + sum(w * table[x[i], x[j]] for (i, j), table, w in zip(edges, each, weights, strict=True))
        for x in itertools.product(range(states), repeat=4)
    }
    assert [model.energy(x) for x in energies] == pytest.approx(list(energies.values()))
    z = sum(np.exp(-energy) for x, energy in energies.items() if x[2] == 1)
    assert mrf.exact(model.given({2: 1})).log_z == pytest.approx(np.log(z))


def test_pairwise_takes_no_edges_and_those_of_networkx():
    for tables in (POTTS, [], np.empty((0, 2, 2))):
        assert mrf.pairwise([[0, 1], [2, 0]], [], tables).energy([1, 0]) == 3
    assert mrf.pairwise(np.zeros((3, 2)), nx.path_graph(3).edges, POTTS).energy([0, 1, 0]) == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"edges": [(0, 3)]}, "variable 3"),
        ({"edges": [(-1, 0)]}, "variable -1"),
        ({"edges": [(1, 1)]}, "itself"),
        ({"edges": [(0, 1.5)]}, "whole numbers"),
        ({"edges": [(0, 1, 2)]}, r"\(m, 2\)"),
        ({"tables": np.zeros((2, 2, 2))}, "tables has shape"),
        ({"tables": [[0, np.nan], [0, 0]]}, "NaN"),
        ({"tables": [[0, np.inf], [0, 0]], "weights": [-1]}, "negative weight"),
        ({"weights": [1, 2]}, "shape"),
        ({"unary": [0, 1, 2]}, r"\(n, K\)"),
    ],
)
def test_pairwise_names_the_fault(change, cause):
    with pytest.raises(mrf.Refusal, match=cause):
        mrf.pairwise(**{"unary": np.zeros((3, 2)), "edges": [(0, 1)], "tables": POTTS, **change})


@pytest.mark.parametrize("seed", range(6))
def test_parity_checks_keep_the_assignments_of_their_parity(seed):
    rng = np.random.default_rng(seed)
    unary = rng.normal(size=(6, 2))
    model = mrf.grid(unary[None], np.zeros((2, 2))) if seed % 2 else mrf.pairwise(unary, [], POTTS)
    word, kept = rng.integers(0, 2, 6), np.array(list(itertools.product((0, 1), repeat=6)))
    for length in (4, 1, 3, 3):
        scope = rng.choice(6, length, replace=False)
        model.add_parity([model.variables[i] for i in scope], odd=word[scope].sum() % 2)
        kept = kept[(kept[:, scope].sum(1) - word[scope].sum()) % 2 == 0]
        energies = unary[range(6), kept].sum(1)
        for same in (model, model.given({}), pickle.loads(pickle.dumps(model))):
            assert mrf.exact(same).log_z == pytest.approx(np.log(np.exp(-energies).sum()))
    assert sum(model.energy(x) < np.inf for x in itertools.product((0, 1), repeat=6)) == len(kept)
    assert mrf.most_probable(model).energy == pytest.approx(energies.min())


def test_a_long_check_has_an_energy_and_a_graph_but_no_table():
    model = mrf.Model({**dict.fromkeys(range(40), 2), "wide": 3})
    before = copy.copy(model)
    model.add_parity(range(40), odd=True)
    assert (model.energy([0] * 41), model.energy([1] + [0] * 40), before.energy([0] * 41)) == (np.inf, 0, 0)
    assert mrf.graphs.graph_of(model).number_of_edges() == 40 * 39 / 2
    assert "1 factor" in model._repr_html_()
    for solve in (mrf.exact, mrf.most_probable, mrf.icm, mrf.mean_field, lambda m: mrf.gibbs(m, 1)):
        with pytest.raises(mrf.Refusal, match="parity check"):
            solve(model)
    with pytest.raises(mrf.Refusal, match="'wide' has 3"):
        model.add_parity([0, "wide"])


def test_ties_name_their_factors():
    model = mrf.grid([[[0, 0], [0, 1], [0, 0]]], POTTS, ([[1, 0]], []), tie="edge")
    model.add_energy([(0, 0), (0, 2)], POTTS)
    model.given({}).add_energy([(0, 0)], [0, 0], tie="elsewhere")
    model.add_factor([(0, 1), (0, 2)], POTTS, tie="edge")
    assert model.ties.tolist() == model.given({}).ties.tolist() == [0, 1, 0, 2, -1, 2]
    with pytest.raises(mrf.Refusal, match=r"tie 'edge' have shape \(2, 2\)"):
        model.add_energy([(0, 0)], [0, 0], tie="edge")
    assert len(model.factors) == 6


@pytest.mark.parametrize("seed", range(10))
def test_factor_algebra_matches_enumeration(seed):
    model = random_model(seed, variables=4, factors=5, zeros=0.05)
    for name in model.variables:
        model.add_energy([name], np.full(model.variables.cardinalities[model.variables.index(name)], 900))
    a, b, c, d = model.variables
    joint, *others = model.factors
    for factor in others:
        joint *= factor
    truth = enumerate_model(model)
    assert -joint.sum_out(a, b).sum_out([c, d]).energies == pytest.approx(truth.log_z)
    assert joint.max_out(a, b, c, d).energies == pytest.approx(truth.energies.min())
    state = truth.marginals[b].argmax()
    expected = truth.joint[:, state].sum((0, 2)) / truth.marginals[b][state]
    assert joint.sum_out(a, d).given({b: state}).normalized().potentials == pytest.approx(expected)


def test_factors_keep_their_states_and_refuse_others():
    models = mrf.Model({"A": ["x", "y"], "B": 2}), mrf.Model({"A": ["y", "x"]})
    for model in models:
        model.add_factor(["A"], [0, 2])
    f, g = (model.factors[0] for model in models)
    assert (f * f).states == f.given({"B": 0}).states == {"A": ("x", "y")}
    for wrong in (lambda: f * g, lambda: f.sum_out("B"), lambda: f.given({"A": "x"}).normalized()):
        with pytest.raises(mrf.Refusal):
            wrong()


def test_samples_become_named_columns():
    model = mrf.Model({"rain": ["no", "yes"], ("a", 1): [(0, 1), (2, 3)], "die": 6})
    run = mrf.gibbs(model, 20)
    expected = [model.variables.assignment(row) for row in run.samples]
    assert run.to_frame().to_dict("records") == expected
    with pytest.raises(mrf.Refusal, match="keep_samples"):
        mrf.gibbs(model, 2, keep_samples=False).to_dict()


def test_pairwise_reads_a_table_by_its_labels():
    table = pd.DataFrame([[3, 4], [1, 2]], index=[1, 0])
    model = mrf.pairwise(np.zeros((2, 2)), pd.DataFrame([(0, 1)], dtype="Int64"), table)
    assert model.factors[-1].energies.tolist() == [[1, 2], [3, 4]]


def test_just_the_equal_unary_terms_are_tied():
    unary = np.random.default_rng(0).choice([0.0, -0.0, 1.0, np.inf], (60, 3))
    ties = mrf.pairwise(unary, [], [], tie="edge").ties
    assert np.array_equal(ties == ties[:, None], (unary == unary[:, None]).all(axis=2))


def test_edges_that_could_mean_a_frames_ids_are_refused():
    pd = pytest.importorskip("pandas")
    unary = pd.DataFrame([[0, 1], [2, 0], [0, 3], [4, 0]], index=[1, 2, 3, 4])
    with pytest.raises(mrf.Refusal, match="also be positions"):
        mrf.pairwise(unary, np.array([(1, 2), (2, 3)]), 1 - np.eye(2))
    assert mrf.pairwise(unary, [(0, 1), (1, 2)], 1 - np.eye(2)).energy([0, 1, 0, 1]) == 2


@pytest.mark.parametrize("classes", [[1, 2, 3], [1.0, 2.0, 3.0], ["1", "2", "3"], ["1", "0", "2"]])
def test_classes_whose_numbers_are_other_states_are_refused(classes):
    with pytest.raises(mrf.Refusal, match="Number the columns from 0"):
        mrf.pairwise(pd.DataFrame(np.zeros((2, 3)), columns=classes), [(0, 1)], 1 - np.eye(3))
