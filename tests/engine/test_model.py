import copy
import itertools
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest

import mrf_core as mrf
from mrf_core.checks import check_choice, check_count, check_temperature
from mrf_core.model import Labeling, Marginals
from support.oracle import all_energies, random_model


@pytest.fixture
def model():
    model = mrf.Model({"A": 2, "B": ["no", "maybe", "yes"]})
    model.add_factor(["B", "A"], [[1, 2], [3, 4], [5, 0]])
    return model


def every_energy(model):
    shape = model.variables.cardinalities.tolist()
    return np.reshape([model.energy(labels) for labels in itertools.product(*map(range, shape))], shape)


def test_axes_follow_the_scope_and_zeros_are_hard(model):
    assert model.energy({"A": 1, "B": "maybe"}) == pytest.approx(-math.log(4))
    assert model.energy({"A": 1, "B": "yes"}) == math.inf
    assert model.energy([0, 2]) == model.energy({"A": np.int8(0), "B": 2}) == pytest.approx(-math.log(5))


@pytest.mark.parametrize("seed", range(20))
def test_the_flat_form_has_the_energy_of_the_tables(seed):
    model = random_model(seed, variables=4, zeros=0.1, min_states=1, max_arity=4)
    model.add_energy([], 0.25)
    model = model.given({"x2": 0} if seed % 2 else {})
    np.testing.assert_allclose(every_energy(model), all_energies(model), atol=1e-12)
    flat, (start, factors, slots) = model.flat, model.incidence
    assert (flat.scope_variables[slots] == np.repeat(range(4), np.diff(start))).all()
    assert sorted(slots) == list(range(flat.scope_variables.size))
    assert ((flat.scope_start[factors] <= slots) & (slots < flat.scope_start[factors + 1])).all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (3, 1), (2, 3)])
@pytest.mark.parametrize("change", ["none", "evidence", "factor"])
def test_a_grid_has_the_energy_of_its_definition(shape, change):
    (height, width), rng = shape, np.random.default_rng(1)
    unary, table = rng.normal(size=(*shape, 3)), rng.normal(size=(3, 3))
    across, down = rng.integers(-1, 2, (height, width - 1)), rng.integers(-1, 2, (height - 1, width))
    model = mrf.grid(unary, table, (across, down))
    if change == "evidence":
        model, unary[0, 0, :2] = model.given({(0, 0): 2}), np.inf
    elif change == "factor":
        model.add_energy([(0, 0)], [1, 2, 3])
        unary[0, 0] += [1, 2, 3]
    assert (model.grid_terms is None) if change == "factor" else (model.grid_terms.unary == unary).all()
    for x in rng.integers(0, 3, (30, *shape)):
        edges = (across * table[x[:, :-1], x[:, 1:]]).sum() + (down * table[x[:-1], x[1:]]).sum()
        assert model.energy(x) == pytest.approx(np.take_along_axis(unary, x[..., None], 2).sum() + edges)
    assert [array.dtype for array in model.flat[4:]] == [array.dtype for array in random_model(0).flat[4:]]
    assert not any(
        array.flags.writeable for array in (*model.flat[:3], *model.flat[4:], *model.factor_arrays)
    )


def test_an_edge_of_weight_zero_forbids_nothing():
    model = mrf.grid(np.zeros((1, 3, 2)), [[0, np.inf], [np.inf, 0]], ([[0, 1]], []))
    assert (model.energy([0, 1, 1]), model.energy([0, 0, 1])) == (0, np.inf)


def test_evidence_makes_a_separate_model(model):
    assert model.flat.weights.size == 1
    observed = model.given({"B": "maybe"})
    observed.add_energy(["A"], [0, 10])
    model.add_energy(["A"], [1, 0])
    assert (model.evidence, observed.evidence) == ({}, {"B": "maybe"})
    assert observed.energy({"A": 1}) == pytest.approx(10 - math.log(4))
    assert observed.energy({"A": 0, "B": "no"}) == math.inf
    assert model.energy({"A": 0, "B": "no"}) == 1
    assert observed.given({"B": 1, "A": 0}).evidence == {"B": "maybe", "A": 0}
    with pytest.raises(ValueError, match="probability zero"):
        observed.given({"B": "no"})


def test_a_model_keeps_its_own_copy_of_a_table():
    table, model = np.array([1.0, 2.0]), mrf.Model({"A": 2})
    model.add_energy(["A"], table)
    model.add_factor(["A"], table)
    assert table.tolist() == [1, 2]
    table[:] = 9
    for same in (model, copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert same.energy([0]) == 1
        assert mrf.most_probable(same).energy == 1


@pytest.mark.parametrize("names", [[-1, 1], [0.5, 1.0]])
def test_states_named_by_numbers_are_never_taken_for_positions(names):
    model = mrf.Model({"s": names})
    assert model.given({"s": 1}).observed == {0: 1}
    with pytest.raises(ValueError, match="Unknown state 0"):
        model.given({"s": 0})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.add_factor(["A"], [1, -1]), r"\['A'\] contains a negative"),
        (lambda m: m.add_factor(["A"], [1, np.nan]), "NaN"),
        (lambda m: m.add_factor(["A"], [np.inf, 1]), "infinite"),
        (lambda m: m.add_energy(["B"], [0, np.nan, -1]), "NaN"),
        (lambda m: m.add_energy(["A"], [0, -np.inf]), "-inf"),
        (lambda m: m.add_factor(["A", "B"], np.ones((3, 2))), r"shape \(3, 2\).*\(2, 3\)"),
        (lambda m: m.add_factor(["A", "B"], [[1, 2, 3], [1]]), "rectangular"),
        (lambda m: m.add_factor(["A"], ["1", "2"]), "real numbers"),
        (lambda m: m.add_factor(["A"], [1j, 2]), "real numbers"),
        (lambda m: m.add_factor(["C"], [1, 2]), "Unknown variable 'C'.*'A', 'B'"),
        (lambda m: m.add_factor([["A"]], [1, 2]), "Unknown variable"),
        (lambda m: m.add_factor(["A", "A"], np.ones((2, 2))), "twice"),
        (lambda m: m.add_factor("AB", np.ones((2, 3))), "list of variable names"),
        (lambda m: m.add_factor({"A", "B"}, np.ones((2, 3))), "axis order"),
        (lambda m: m.given({"B": "never"}), "Unknown state 'never'.*'no'"),
        (lambda m: m.given({"A": -1}), "Unknown state -1"),
        (lambda m: m.given({"A": 0.5}), "Unknown state 0.5"),
        (lambda m: m.given([("A", 0)]), "dict"),
        (lambda m: m.energy({"A": 0}), "no state for variable 'B'"),
        (lambda m: m.energy([0, 3]), "Unknown state 3 of variable 'B'"),
        (lambda m: m.energy([0.5, 1.0]), "Unknown state 0.5"),
        (lambda m: m.energy([0, 1, 0]), r"whole-number.*\(2,\)"),
        (lambda m: mrf.Model({"A": 0}), "0 states"),
        (lambda m: mrf.Model({"A": 2.5}), "count"),
        (lambda m: mrf.Model({"A": "yes"}), "list of names"),
        (lambda m: mrf.Model({"A": ["x", "x"]}), "distinct"),
        (lambda m: mrf.Model(["A"]), "dict"),
        (lambda m: mrf.grid(np.zeros((2, 2)), np.eye(2)), r"\(H, W, K\)"),
        (lambda m: mrf.grid(np.zeros((2, 2, 3)), np.eye(2)), r"\(3, 3\)"),
        (lambda m: mrf.grid(np.full((2, 2, 2), np.nan), np.eye(2)), "unary contains NaN"),
        (lambda m: mrf.grid(np.zeros((2, 2, 2)), np.eye(2), 1.0), "pair"),
        (lambda m: mrf.grid(np.zeros((2, 2, 2)), np.eye(2), ([[1, 1]], [[1, 1]])), "horizontal"),
        (lambda m: mrf.grid(np.zeros((1, 2, 2)), np.eye(2), ([[np.inf]], [])), "finite"),
        (lambda m: mrf.grid(np.zeros((1, 2, 1)), [[np.inf]], ([[-1]], [])), "negative"),
        (lambda m: mrf.grid(np.zeros((1, 2, 1)), [[1e300]], ([[-1e300]], [])), "too large"),
        (lambda m: mrf.grid(np.zeros((2, 2, 2)), np.eye(2)).given({(2, 0): 0}), "Unknown variable"),
        (lambda m: check_temperature(-1), "above 0"),
        (lambda m: check_temperature(math.inf), "finite"),
        (lambda m: check_temperature("1"), "finite number"),
        (lambda m: check_count("sweeps", 1.5), "sweeps is 1.5"),
        (lambda m: check_choice("method", "x", ["gibbs"]), "'gibbs'"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(model, call, message):
    with pytest.raises(ValueError, match=message):
        call(model)
    assert (len(model.factors), model.evidence) == (1, {})


def test_results_are_read_by_name(model):
    marginals = Marginals(model.variables, np.array([0.5, 0.5, 0.2, 0.3, 0.5]))
    assert marginals.array.tolist() == [[0.5, 0.5, 0], [0.2, 0.3, 0.5]]
    assert repr(marginals) == "{'A': [0.5, 0.5], 'B': [0.2, 0.3, 0.5]}"
    assert "C" not in marginals
    with pytest.raises(ValueError, match="Unknown variable"):
        marginals["C"]
    assert Labeling.of(model, np.array([0, 2])).assignment == {"A": 0, "B": "yes"}


def test_reprs_are_short_and_keep_names_as_text():
    model = mrf.Model({"<i>": ["<u>", "x"]})
    model.add_factor(["<i>"], [2, 1])
    assert repr(model) == "<Model: 1 variable, 1 factor, 0 observed>"
    for shown in (model, mrf.exact(model).marginals, mrf.most_probable(model)):
        assert "&lt;i&gt;" in shown._repr_html_()
        assert "<u>" not in shown._repr_html_()
    for large in (mrf.grid(np.zeros((2, 500, 2)), np.eye(2)), mrf.Model({"A": 10_000})):
        for shown in (large, mrf.exact(large), mrf.most_probable(large)):
            assert len(repr(shown)) < 400
            assert len(shown._repr_html_()) < 4000


def test_fractions_and_large_integers_are_numbers_and_marginals_compare():
    model = mrf.Model({"A": 2})
    model.add_factor(["A"], [Fraction(1, 4), Fraction(3, 4)])
    model.add_factor(["A"], [10**30, 10**30])
    marginals = mrf.exact(model).marginals
    assert marginals["A"] == pytest.approx([0.25, 0.75])
    assert marginals == mrf.exact(model).marginals != mrf.exact(model, temperature=2).marginals


def test_states_are_found_by_name_even_if_it_is_a_number():
    numbered = mrf.Model({1: ["no", "yes"], 2: ["F", "M"]}).variables
    assert [numbered.states(1), numbered.states(2)] == [("no", "yes"), ("F", "M")]
    variables = mrf.Model({"size": 3, "plan": ["basic", "plus"]}).variables
    assert list(variables.states("plan")) == list(variables.states_at(1)) == ["basic", "plus"]
    with pytest.raises(mrf.Refusal, match="Unknown variable 'Plan'"):
        variables.states("Plan")
