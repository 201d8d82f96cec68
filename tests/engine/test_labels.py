"""Where a value's label and its position disagree, the label wins or the call is refused."""

import sqlite3
from contextlib import closing
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import mrf_core as mrf
from mrf_core import imaging, learning

STATES = [
    [True, False],
    np.array([True, False]),
    [1, 0],
    [2, 1],
    [-1.0, 1.0],
    ["yes", "no"],
    ["1", "0"],
    [(0, 1), (1, 0)],
    pd.Categorical(["b", "a"]),
    pd.to_datetime(["2021-01-01", "2020-01-01"]).as_unit("ns"),
]
COUNTS = np.array([[1, 2, 3], [4, 5, 6]])


def blank(**states):
    model = mrf.Model(states)
    model.add_energy(list(states), np.zeros(model.variables.cardinalities))
    return model


def moments(model, data, **options):
    return learning.Fitter(model, data, **options).data_moments


@pytest.fixture
def frame():
    rows = [(a, b) for a, row in zip("yx", COUNTS, strict=True) for b in np.repeat([3, 1, 2], row).tolist()]
    return pd.DataFrame(rows, columns=["A", "B"])


@pytest.mark.parametrize("states", STATES, ids=str)
def test_every_call_reads_a_value_as_the_same_state(states):
    frame = pd.DataFrame({"A": pd.Series(states).iloc[[1, 0, 0, 0]]})
    model = blank(A=states)
    for data in (frame, frame.astype("category"), frame.to_dict("list"), frame.to_dict("records")):
        assert moments(model, data).tolist() == [0.75, 0.25]
    for row in (frame.iloc[0], frame.iloc[0].to_dict(), next(frame.itertuples(index=False))):
        assert model.given(row).observed == {0: 1}
        assert model.labels(row).tolist() == [1]
    for table in (frame.A.value_counts(ascending=True), frame.A.value_counts(ascending=True).to_dict()):
        model.add_factor(["A"], table)
        assert model.factors[-1].potentials == pytest.approx([3, 1])


def test_booleans_are_names_even_in_a_plain_table():
    model = blank(A=np.array([True, False]), B=3)
    assert moments(model, [[True, 2]]).argmax() == moments(model, np.array([[0, 2]])).argmax() == 2
    assert model.labels([True, 2]).tolist() == model.labels(pd.Categorical([1, 2])).tolist() == [0, 2]
    assert model.labels(np.array([False, True])).tolist() == [1, 1]


@pytest.mark.parametrize("one", [1, 1.0, np.float32(1), np.uint8(1), True, np.True_])
def test_any_kind_of_one_is_a_position(one):
    model = blank(A=2, B=["no", "yes"])
    assert model.given({"A": one, "B": one}).observed == {0: 1, 1: 1}
    assert model.labels([one, one]).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("states", "value"),
    [
        (["yes", "no"], True),
        (["yes", "no"], 1),
        (["yes", "no", "unsure"], 0),
        (["TRUE", "FALSE"], 1.0),
        (["True", "False"], False),
        (["positive", "negative"], True),
        (["T", "F"], True),
        (["sick", "well"], False),
        (["1", "2"], 1),
        (["1st", "2nd", "3rd"], 1),
        (["stage 1", "stage 2", "stage 3"], 2),
        (["none", "some", "1+"], 1),
        ([1, 2], 0),
        (["Jan", "Feb", "Mar"], 1),
        (pd.period_range("2024-01", periods=3, freq="M"), 1),
        (pd.to_timedelta([1, 2, 3], unit="D"), 1),
        (2, pd.NA),
        (2, np.nan),
    ],
)
def test_a_position_that_a_name_contradicts_is_refused(states, value):
    model = blank(A=states)
    with pytest.raises(mrf.Refusal, match="Unknown state"):
        model.given({"A": value})
    if not pd.isna(value):  # in data, that is a missing value
        with pytest.raises(mrf.Refusal, match="Row 0, column 0: unknown state"):
            mrf.fit(model, pd.DataFrame({"A": [value]}))


def test_letters_that_could_be_truths_leave_positions_alone():
    model = blank(A=list("ACGT"), B=["yes", "no", "unsure"], C=["yes"])
    assert model.given({"A": 1, "B": 2, "C": 0}).observed == {0: 1, 1: 2, 2: 0}


def test_columns_follow_their_labels(frame):
    model, swapped = blank(A=["y", "x"], B=[3, 1, 2]), frame[["B", "A"]]
    for data in (
        swapped,
        swapped.set_axis([" b", "a"], axis=1),
        swapped.assign(other=0),
        swapped.convert_dtypes(),
        swapped.to_records(index=False),
        np.ma.array(swapped.to_records(index=False)),
        list(swapped.itertuples(index=False)),
        [row for _, row in swapped.iterrows()],
        {"B": frame.B, "A": frame.A[::-1]},
        frame.set_axis([0, 1], axis=1),
    ):
        assert moments(model, data) == pytest.approx(COUNTS.ravel() / 21)
    weights = pd.Series(np.eye(21)[0])[::-1]
    for data in (frame, frame.to_dict("series")):
        assert moments(model, data, weights=weights).tolist() == [1, 0, 0, 0, 0, 0]
    with pytest.raises(mrf.Refusal, match="More than one row has the same label"):
        mrf.fit(model, pd.concat([frame, frame]), weights=pd.concat([weights, weights]))
    assert moments(model, [["y", 3], {"B": 3, "A": "y"}]).tolist() == [1, 0, 0, 0, 0, 0]
    numbered = mrf.Model({0: 2, 1: 3})
    assert numbered.labels(pd.Series({"1": 2, "0": 1})).tolist() == [1, 2]
    for data, message in (
        (swapped.set_axis(["b", "c"], axis=1), "no column 'A'"),
        ([{"A": "x", "B": 1}, 5], "Row 1 has the wrong shape"),
        (frame.set_axis(["first", "second"], axis=1), "no column 'A'"),
        (frame.iloc[0], "single row in a list"),
        (frame.iloc[0].to_dict(), "single row in a list"),
        (frame[["A", "B", "A"]], "same label"),
        ({"p": ["x"], "q": [1]}, "no column 'A'"),
        ({"A": ["x"], "B": [1, 2]}, "differ in length"),
    ):
        with pytest.raises(mrf.Refusal, match=message):
            mrf.fit(model, data)


def test_tables_follow_their_labels(frame):
    crossed = pd.crosstab(frame.A, frame.B)
    for table in (
        crossed,
        crossed.T,
        crossed.T.rename_axis(index="b", columns=None),
        crossed.rename_axis(index=None, columns=None),
        frame.value_counts(),
        frame.groupby(["B", "A"]).size(),
        frame.value_counts().to_dict(),
        crossed.to_dict("index"),
        [crossed.loc["y"], crossed.loc["x"]],
        pd.DataFrame(COUNTS),
    ):
        model = blank(A=["y", "x"], B=[3, 1, 2])
        model.add_factor(["A", "B"], table)
        assert model.factors[-1].potentials == pytest.approx(COUNTS)
    pairwise = pd.DataFrame([[1, 2], [3, 4]], index=[1, 0])
    assert mrf.grid(np.zeros((1, 2, 2)), pairwise).energy([0, 1]) == 4


@pytest.mark.parametrize("scope", list(permutations("ABC")), ids="".join)
def test_the_levels_of_a_series_may_be_in_any_order(scope):
    table, model = np.arange(24.0).reshape(2, 3, 4), mrf.Model({"A": 2, "B": 3, "C": 4})
    index = pd.MultiIndex.from_product(map(range, table.shape), names=list("ABC"))
    series = pd.Series(table.ravel(), index).sample(frac=1, random_state=0)
    for labelled in (series, series.unstack("B")):
        model.add_energy(scope, labelled)
        assert (model.factors[-1].energies == np.einsum(f"ABC->{''.join(scope)}", table)).all()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.Series({"no": 1, "maybe": 2}), "'maybe', which is no state"),
        (pd.Series({"no": 1}), "no entry for 'yes'"),
        (pd.Series([1, 2], ["no", "no"]), "two entries"),
        (pd.DataFrame({"count": {"yes": 1, "no": 2}}), "2 levels"),
        (np.ma.masked_equal([1, 2], 2), "masked"),
    ],
)
def test_a_table_whose_labels_do_not_fit_is_refused(table, message):
    with pytest.raises(mrf.Refusal, match=message):
        blank(A=["no", "yes"]).add_factor(["A"], table)


def test_what_a_mask_hides_is_missing():
    rows, model = np.ma.array([[0, 1], [1, 1]], mask=[[0, 0], [0, 1]]), blank(A=2, B=2)
    for data in (rows, [[0, 1], rows[1]], rows.astype(bool), {"A": rows[:, 0], "B": rows[:, 1]}):
        assert moments(model, data) == pytest.approx([0, 0.5, 0.25, 0.25])
    for call in (lambda: learning.RBM(rows), lambda: learning.EBM(rows)):
        with pytest.raises(mrf.Refusal, match="Row 1, column 1"):
            call()
    with pytest.raises(mrf.Refusal, match="Unknown state nan of variable 'B'"):
        model.energy(rows[1])
    rbm = learning.RBM(rows.data)
    assert (rbm.complete_exactly(rows[1]) == rbm.complete_exactly([1, np.nan])).all()
    assert imaging.bad_pixels([[0, 1], [1, 9]], rows) == 0


def test_trainers_keep_the_columns_that_they_trained_on():
    frame = pd.DataFrame({"p": [1, 1, 0], "q": [0, 0, 1]})
    rbm, ebm, swapped = learning.RBM(frame).sweep(), learning.EBM(frame), frame[["q", "p"]]
    assert (rbm.free_energy(swapped) == rbm.free_energy(frame.to_numpy())).all()
    assert (ebm.energy(swapped) == ebm.energy(frame.to_numpy())).all()
    completed = rbm.complete_exactly(pd.Series({"q": np.nan, "p": 1}))
    assert (completed == rbm.complete_exactly([1, np.nan])).all()


def test_tags_whose_labels_contradict_their_order_are_refused():
    features, tags = pd.DataFrame({"p": [1.0, 2, 3]}), pd.Series(["a", "a", "b"])
    for given, message in ((tags[::-1], "different orders"), (tags.to_dict(), "expected a pair")):
        with pytest.raises(mrf.Refusal, match=message):
            learning.CRF([(features, given)] * 5)
    assert learning.CRF([(features, tags.set_axis([2, 3, 4]))] * 5).tags == ("a", "b")


def test_a_solvers_start_follows_its_labels():
    model, other = blank(A=["y", "x"], B=["x", "y"]), blank(B=["y", "x"], A=["x", "y"])
    other.add_factor(["A", "B"], np.outer([1, 3], [3, 1]))
    belief = pd.Series({"x": 1, "y": 3})
    frame = pd.DataFrame({"B": belief, "A": belief}).T
    for start in (belief, frame, {"A": belief, "B": belief}, mrf.exact(other).marginals):
        beliefs = mrf.variational.start_mean_field(model, start=start).marginals
        assert beliefs.flat == pytest.approx([0.75, 0.25, 0.25, 0.75])
    sampler = mrf.sampling.GibbsSampler(model, start=pd.Series({"B": "x", "A": "x"}))
    assert sampler.labels.tolist() == [1, 0]
    with pytest.raises(mrf.Refusal, match="spin"):
        mrf.Ising(2).spins = np.ma.array(np.ones((2, 2), int), mask=np.eye(2))


def test_models_built_in_bulk_follow_their_labels():
    unary, potts = pd.DataFrame([[0, 3.0], [2, 0], [0, 1]]), 1 - np.eye(2)
    edges, weights = pd.DataFrame([(0, 1), (1, 2)]), pd.Series([1.0, 5.0])
    assert mrf.pairwise(unary[[1, 0]], edges, potts, weights[::-1]).energy([0, 1, 1]) == 0 + 0 + 1 + 1
    assert mrf.pairwise(unary.set_axis(["cat", "dog"], axis=1), [], []).energy([1, 1, 1]) == 4
    with pytest.raises(mrf.Refusal, match="sort_index"):
        mrf.pairwise(unary.sort_values(1), edges, potts)

    code = mrf.Model(dict.fromkeys("ABC", 2))
    code.add_parities(pd.DataFrame({"C": [1, 0], "B": [1, 1], "A": [0, 1]}), pd.Series([1, 0])[::-1])
    assert [factor.scope for factor in code.factors] == [("B", "C"), ("A", "B")]
    assert code.energy([0, 0, 1]) == 0

    diagonal = pd.Series({"c": 30.0, "b": 20.0, "a": 10.0})
    field = mrf.GaussianField.on_graph(3, edges, weights[::-1], diagonal, names=iter("abc"))
    assert field.precision.diagonal().tolist() == [11, 26, 35]


def test_a_tie_between_states_in_different_orders_is_refused():
    model = mrf.Model({"A": ["dry", "wet"], "B": ["dry", "wet"], "C": ["wet", "dry"]})
    for pair in ("AB", "BC"):
        model.add_factor(list(pair), np.ones((2, 2)), tie="step")
    with pytest.raises(mrf.Refusal, match="'B' and 'C' share a tied table"):
        mrf.fit(model, dict.fromkeys("ABC", ("dry", "wet")))


@pytest.mark.parametrize(
    ("states", "positions"),
    [
        (["0", "1-2", "3+"], [0, 1, -1]),
        (["1 to 2", "3 to 4", "5+"], [0, -1, -1]),
        (["<2", "2", "more"], [0, -1, -1]),
        *(([f"{below}1", "some", "more"], [0, 1, 2]) for below in ("<", "Under ", "less than ")),
        *(([f"{below}1", "some", "more"], [0, -1, 2]) for below in ("<=", "at most ")),
        (["<1", "1", "more"], [0, 1, 2]),
        (["1-2 years", "3-5 years", "<1 year"], [-1, -1, -1]),
        (["15-45 min", "Under 15 min", "Over 45 min"], [-1, 1, -1]),
        (pd.cut([], [-1, 0, 2, 9]).categories, [0, 1, -1]),
        (pd.cut([], [-np.inf, 1.5, 2, np.inf]).categories, [0, -1, -1]),
        (pd.cut([], [0, 1, 2, 3], right=False).categories, [0, 1, 2]),
        (["18-34", "35-64", "65+"], [0, 1, 2]),
        (["2020-01", "2020-02", "2020-03"], [0, 1, 2]),
        ([(0, 5), (1, 5), (2, 5)], [0, 1, 2]),
    ],
)
def test_a_number_in_another_states_band_is_no_position(states, positions):
    variables = mrf.Model({"children": states}).variables
    assert [variables.find_state(0, value) for value in range(3)] == positions


@pytest.mark.parametrize(
    ("answers", "states"),
    [
        (["None", "1", "2", "3+"], [None, None, None]),
        (["none", "one", "two", "three"], [None, None, None]),
        (["never", "weekly", "daily"], [None, None, None]),
        (["yes", "no"], ["no", "yes", None]),
        (["yes", "no", "unsure"], ["no", None, None]),
        (["2", "1", "0"], ["0", "1", "2"]),
        ([2, 1, 0], [0, 1, 2]),
    ],
)
@pytest.mark.parametrize("structure", ["sparse", "tree"])
def test_a_learned_model_takes_a_number_only_as_the_state_that_it_spells(answers, states, structure):
    data = {"answer": answers * 6, "other": ["a", "b"] * 3 * len(answers)}
    model = mrf.fit(mrf.learn(data, structure), data)
    for value, state in enumerate(states):
        if state is None:
            with pytest.raises(mrf.Refusal, match="Unknown state"):
                model.given({"answer": value})
        else:
            assert model.given({"answer": value}).evidence == {"answer": state}


def test_the_counts_of_a_frame_of_one_column_are_a_table():
    model = mrf.Model({"A": ["no", "yes"]})
    model.add_factor(["A"], pd.DataFrame({"A": ["yes", "yes", "no"]}).value_counts())
    assert model.factors[0].potentials == pytest.approx([1, 2])


def test_a_table_used_again_further_down_a_chain_is_not_transposed():
    model = mrf.Model(dict.fromkeys(["jan", "feb", "mar", "apr"], 2))
    table = pd.DataFrame([[1, 2], [3, 4]]).rename_axis(index="jan", columns="feb")
    with pytest.raises(mrf.Refusal, match="made for 'jan', 'feb'"):
        model.add_factor(["feb", "mar"], table)
    for scope in (["jan", "feb"], ["jan", "mar"], ["mar", "apr"]):
        model.add_factor(scope, table)
    model.add_factor(["feb", "mar"], table.T.rename_axis(index="row_0", columns="feb"))
    for factor in model.factors:
        assert factor.potentials == pytest.approx(table.to_numpy())


def test_rows_of_sqlite_are_read_by_their_names():
    model = mrf.Model({"A": 2, "B": 2})
    model.add_factor(["A", "B"], [[0.1, 0.2], [0.3, 0.4]])
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        rows = database.execute("select 1 as B, 0 as A").fetchall()
    assert mrf.log_likelihood(model, rows) == pytest.approx(np.log(0.2))
    assert model.energy(rows[0]) == pytest.approx(-np.log(0.2))


@pytest.mark.parametrize("mark", [None, np.nan, pd.NA])
@pytest.mark.parametrize("answer", ["yes", 1])
def test_a_state_that_a_frame_cannot_tell_from_a_gap_is_refused(mark, answer):
    model = blank(A=[answer, mark])
    with pytest.raises(mrf.Refusal, match="cannot be told from the gaps"):
        mrf.fit(model, pd.DataFrame({"A": [answer, np.nan, np.nan]}))
    assert mrf.log_likelihood(model, np.array([[1], [np.nan]])) == pytest.approx(np.log(0.5) / 2)


@pytest.mark.parametrize("rows", [np.array([0, 1]), pd.DataFrame({"B": [0], "A": [1]})])
def test_only_rows_of_indices_can_be_named(rows):
    with pytest.raises(mrf.Refusal, match=r"shape \(n, 2\)"):
        blank(A=2, B=2).variables.columns(rows)


@pytest.mark.parametrize("states", [[1, 0], [True, False], ["yes", "no"]])
def test_a_parity_check_refuses_a_bit_whose_1_comes_first(states):
    model = mrf.Model({0: states, 1: [False, True], 2: ["off", "on"]})
    for add in (lambda: model.add_parity([0, 1]), lambda: model.add_parities([[1, 1, 0]])):
        with pytest.raises(mrf.Refusal, match="second state"):
            add()
    model.add_parity([1, 2])
    assert mrf.most_probable(model.given({1: True})).assignment[2] == "on"


def test_a_mask_names_no_hidden_variables():
    model = mrf.pairwise(np.zeros((3, 2)), [], [])
    with pytest.raises(mrf.Refusal, match="like a mask"):
        mrf.log_likelihood(model, [[0, 1, 1]], hidden=[False, False, True])


def test_a_bootstrap_sample_does_not_take_the_original_weights_by_position() -> None:
    frame = pd.DataFrame({"A": [0, 1, 1], "weight": [6.0, 1.0, 1.0]})
    drawn = frame.loc[[1, 0, 0]]
    model = mrf.Model({"A": 2})
    model.add_factor(["A"], [1, 1])
    with pytest.raises(mrf.Refusal, match="another index"):
        mrf.fit(model, drawn, weights=frame.weight)
    fitted = mrf.fit(model, drawn, weights=frame.weight.loc[drawn.index])
    assert mrf.exact(fitted).marginals["A"][1] == pytest.approx(1 / 13, abs=1e-4)


def test_renumbered_rows_do_not_take_the_first_of_the_original_weights() -> None:
    frame = pd.DataFrame({"A": [None, 0, 1], "weight": [6.0, 1.0, 3.0]})
    model = mrf.Model({"A": 2})
    model.add_factor(["A"], [1, 1])
    with pytest.raises(mrf.Refusal, match="reset_index"):
        mrf.fit(model, frame.dropna().reset_index(drop=True), weights=frame.weight)
    fitted = mrf.fit(model, frame.dropna(), weights=frame.weight)
    assert mrf.exact(fitted).marginals["A"][1] == pytest.approx(3 / 4, abs=1e-4)


def test_couplings_follow_the_rows_of_the_edges() -> None:
    edges = pd.DataFrame({"a": [0, 1], "b": [1, 2]})
    graph = mrf.learning.SpinGraph([0, 0, 0], edges[::-1], pd.Series([0.1, 2.0]))
    assert graph.couplings.tolist() == [2.0, 0.1]
