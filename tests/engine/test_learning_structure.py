import numpy as np
import pytest
from scipy.special import comb

import mrf_core as mrf
from mrf_core.learning import PenaltyPath

VOTES_TREE = "0-11 1-12 2-3 3-4 3-10 3-11 4-5 4-7 4-8 4-12 4-13 4-14 6-7 6-15 9-15"


@pytest.fixture(scope="module")
def votes():
    columns = list(mrf.datasets.votes().items())[1:]
    training = {name: [vote for row, vote in enumerate(cells) if row % 5 != 4] for name, cells in columns}
    return training, {name: cells[4::5] for name, cells in columns}


def edges(model):
    return {tuple(sorted(model.variables.indices(edge))) for edge in mrf.graphs.graph_of(model).edges}


def ring(count, states, seed):
    rng = np.random.default_rng(seed)
    tables = [-1.5 * np.eye(states)[rng.permutation(states)] for _ in range(count)]
    pairs = [(index, (index + 1) % count) for index in range(count)]
    return mrf.pairwise(rng.normal(0, 0.3, (count, states)), pairs, tables)


@pytest.mark.parametrize(
    ("rows", "noise", "gaps"), [(3000, 0, 0), (3000, 0.03, 0), (400, 0.01, 0), (3000, 0, 0.1)]
)
@pytest.mark.parametrize("weakly_joined", [False, True])
def test_columns_with_copies_keep_their_dependence(rows, noise, gaps, weakly_joined):
    def copied(column):
        return np.where(rng.random(rows) < noise, rng.permutation(column), column)

    rng = np.random.default_rng(0)
    age = rng.integers(4, size=rows)
    plan = np.where(rng.random(rows) < 0.2 + 0.2 * age, 2, rng.integers(2, size=rows))
    happy = rng.random(rows) < 0.2 + 0.3 * (plan == 2) + 0.3 * weakly_joined * (age % 3 == 0)
    columns = {"age": age, "code": copied(age), "plan": plan, "tier": copied(plan), "happy": happy}
    columns["region"] = rng.integers(3, size=rows)
    data = {name: np.where(rng.random(rows) < gaps, None, cells).tolist() for name, cells in columns.items()}
    model = mrf.learn(data)
    for group in range(4):
        premium = mrf.exact(model.given({"age": group})).marginals["plan"][2]
        assert premium == pytest.approx(np.mean(plan[age == group] == 2), abs=0.06)
    assert not edges(mrf.learn(data, penalty=1.01))


@pytest.mark.parametrize(("scales", "items"), [(3, 5), (2, 10)])  # the second is too wide for a quick `exact`
def test_batteries_of_like_questions_keep_their_dependence(scales, items):
    rng = np.random.default_rng(0)
    traits = rng.multivariate_normal(np.zeros(scales), 0.4 + 0.6 * np.eye(scales), 2500)
    leanings = 0.75 * traits.repeat(items, axis=1) + 0.66 * rng.normal(size=(2500, scales * items))
    answers = np.digitize(leanings, [-1.2, -0.45, 0.35, 1.1])
    drawn = mrf.gibbs(mrf.learn(answers), 20_000, seed=0).samples.reshape(-1, scales * items)
    ours, theirs = (np.corrcoef(rows.T)[:items, items:].mean() for rows in (drawn, answers))
    assert theirs > 0.15 and ours > theirs / 2  # pseudo-likelihood alone gives next to none


@pytest.mark.parametrize("items", [40, 80])
def test_a_mode_that_chains_cannot_leave_gets_the_weight_of_the_data(items):
    rng = np.random.default_rng(0)
    baskets = rng.random((2000, items)) < np.where(rng.random((2000, 1)) < 0.1, 0.6, 0.02)
    learned = mrf.learn(baskets)
    # The items are alike, so baskets that are uniform at each size make a good importance sample.
    sizes = rng.integers(items + 1, size=20_000)
    drawn = (rng.random((sizes.size, items)).argsort(axis=1) < sizes[:, None]).astype(int)
    for model in (learned, mrf.fit(learned, baskets)):
        energies = sum(factor.energies[tuple(drawn[:, list(factor.scope)].T)] for factor in model.factors)
        weights = comb(items, sizes) * np.exp(energies.min() - energies)
        assert np.average(sizes / items, weights=weights) == pytest.approx(baskets.mean(), abs=0.02)


@pytest.mark.parametrize(("people", "questions"), [(300, 30), (100, 40)])
def test_a_refit_to_few_rows_keeps_their_marginals(people, questions):
    rng = np.random.default_rng(10)
    leanings = rng.normal(size=(people, 1)) + rng.normal(size=(people, questions))
    answers = np.digitize(leanings + rng.normal(0, 0.4, questions), [-1.5, -0.5, 0.5, 1.5])
    refitted = mrf.fit(mrf.learn(answers), answers)
    marginals = mrf.gibbs(refitted, 50_000).marginals.array
    assert marginals == pytest.approx(np.eye(5)[answers].mean(axis=0), abs=0.05)


@pytest.mark.parametrize(("rows", "items", "seed"), [(20_000, 30, 0), (10_000, 60, 2)])
def test_solvers_find_rare_ticks_rare_in_a_learned_model(rows, items, seed):
    rng = np.random.default_rng(seed)
    chances = 1 / (1 + np.exp(5.5 - 1.5 * rng.normal(size=(rows, 1))))
    ticks = rng.random((rows, items)) < chances
    model = mrf.learn(ticks)
    for answer in (mrf.gibbs(model, 10_000), mrf.belief_propagation(model), mrf.mean_field(model)):
        assert answer.marginals.array[:, 1] == pytest.approx(ticks.mean(axis=0), abs=0.01)


@pytest.mark.parametrize(("rows", "flags", "threshold"), [(20_000, 12, 2.7), (2000, 15, 1.7)])
def test_the_dependence_of_rare_flags_is_not_overstated(rows, flags, threshold):
    rng = np.random.default_rng(1)
    raised = 0.8 * rng.normal(size=(rows, 1)) + rng.normal(size=(rows, flags)) > threshold
    given_first = mrf.exact(mrf.learn(raised.astype(int)).given({0: 1})).marginals.array[:, 1]
    assert given_first == pytest.approx(raised[raised[:, 0]].mean(axis=0), abs=0.05)


def test_the_votes_tree_is_the_reference(votes):
    tree = mrf.learn(votes[0], "tree")
    assert edges(tree) == {tuple(map(int, edge.split("-"))) for edge in VOTES_TREE.split()}
    assert mrf.log_likelihood(tree, votes[1]) == pytest.approx(-6.5054, abs=1e-4)


@pytest.mark.parametrize("seed", range(2))
def test_the_default_predicts_unseen_votes(votes, seed):
    model = mrf.learn(votes[0], seed=seed)
    assert mrf.log_likelihood(model, votes[1]) > -6.25
    assert list(model.variables) == list(votes[0])
    assert len(edges(model)) == len(model.factors) - 16 < 90


def test_the_path_thins_the_graph_and_repeats_learn(votes):
    path = PenaltyPath(votes[0]).run()
    counts = [len(edges(path.model(penalty))) for penalty in path.penalties]
    assert counts == sorted(counts) and counts[0] == 0 and len(path.scores) == len(counts)
    same = mrf.learn(votes[0], penalty=path.best).factor_arrays.tables
    assert path.model(path.best).factor_arrays.tables.tolist() == same.tolist()


@pytest.mark.parametrize(
    ("states", "rows", "missing"), [(2, 3000, 0), (2, 2000, 0.4), (4, 1500, 0.1), (21, 4000, 0)]
)
def test_a_planted_ring_is_found(states, rows, missing):
    truth = ring(6, states, seed=states)
    data, unseen = np.split(mrf.exact(truth).sample(rows + 2000, 0), [rows])
    data = np.where(np.random.default_rng(1).random(data.shape) < missing, np.nan, data)
    model = mrf.learn(data)
    assert edges(truth) <= edges(model) and len(edges(model)) <= 9
    # Maximum likelihood on the true graph loses about half a nat for each parameter, over the rows.
    allowed = 3 * (6 * states**2 / 2) / (rows * (1 - missing) ** 2)
    assert mrf.log_likelihood(model, unseen) > mrf.log_likelihood(truth, unseen) - allowed


@pytest.mark.parametrize(
    ("states", "rows", "missing"), [(2, 500, 0), (2, 60, 0), (5, 300, 0.4), (21, 400, 0)]
)
def test_independent_columns_get_next_to_no_edges(states, rows, missing):
    rng = np.random.default_rng(0)
    data = np.where(rng.random((rows, 10)) < missing, np.nan, rng.integers(states, size=(rows, 10)))
    assert len(edges(mrf.learn(data))) <= 3


@pytest.mark.parametrize("points", [3, 5])
def test_scales_of_more_points_need_a_lower_penalty(points):
    leanings = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 5000)
    answers = np.digitize(leanings, np.quantile(leanings, np.arange(1, points) / points))
    threshold = np.corrcoef(answers.T)[0, 1] / (points - 1)
    assert [len(edges(mrf.learn(answers, penalty=times * threshold))) for times in (0.8, 1.25)] == [1, 0]


def test_the_penalty_is_a_correlation():
    data = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [600, 150, 100, 150], axis=0)
    correlation = np.corrcoef(data.T)[0, 1]
    assert [len(edges(mrf.learn(data, penalty=correlation + by))) for by in (-0.02, 0.02)] == [1, 0]
    free = mrf.exact(mrf.learn(data, penalty=0)).joint([0, 1]).ravel()
    assert free == pytest.approx([0.6, 0.15, 0.1, 0.15], abs=0.003)


@pytest.mark.parametrize("options", [{"penalty": 0.3}, {"structure": "tree"}])
def test_every_form_of_a_table_gives_one_model(options):
    pd = pytest.importorskip("pandas")
    columns = {"a": ["y", "x", None, "x"] * 9, "b": [5, None, 1, 1] * 9, "c": [True, False, False, None] * 9}
    frame = pd.DataFrame(columns)
    records = [{name: cells[row] for name, cells in columns.items()} for row in range(36)]
    sparse_records = [{name: cell for name, cell in record.items() if cell is not None} for record in records]
    expected = mrf.learn(columns, **options)
    for data in (frame, frame.convert_dtypes(), frame.astype("category"), records, sparse_records):
        model = mrf.learn(data, **options)
        assert repr([model.variables.states_at(i) for i in range(3)]) == "[('x', 'y'), (1, 5), (False, True)]"
        assert mrf.log_likelihood(model, data) == mrf.log_likelihood(expected, columns)


def test_spins_unused_categories_and_tiny_tables():
    pd = pytest.importorskip("pandas")
    bits = mrf.exact(ring(4, 2, 0)).sample(100, 0)
    assert mrf.log_likelihood(mrf.learn(2 * bits - 1), 2 * bits - 1) == mrf.log_likelihood(
        mrf.learn(bits), bits
    )
    model = mrf.learn(pd.DataFrame({"size": pd.Categorical(["S", "L"], ["S", "M", "L"])}))
    assert model.variables.states_at(0) == ("S", "M", "L")
    assert -3 < mrf.log_likelihood(model, {"size": ["M"]}) < np.log(1 / 3)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (range(100), "Column 'odd' looks like an id.*drop it"),
        ([1, "1", 2, "2"] * 25, "Column 'odd' holds the same answer both as text and not"),
        ([f"p{row}" for row in range(100)], "Column 'odd' looks like an id"),
        (np.linspace(0, 1, 100), "Column 'odd' looks continuous: cut"),
        (np.arange(100) % 50, "Column 'odd' looks continuous"),
        ([f"town {row % 40}" for row in range(100)], "Column 'odd' has more than 32"),
        (["same"] * 100, "Column 'odd' is constant"),
        ([None, "x"] * 50, "Column 'odd' has one value, and gaps. If a gap means no, fill"),
        ([None] * 100, "Column 'odd' is empty"),
        ([[1], [1, 2]] * 50, "Column 'odd' holds lists"),
        ([0, 1], "differ in length"),
    ],
)
def test_a_column_that_is_not_categorical_is_named(column, message):
    with pytest.raises(mrf.Refusal, match=message):
        mrf.learn({"fine": [0, 1] * 50, "odd": column})


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.eye(2, 1001), {}, "1,000 columns"),
        (np.tile(np.arange(64) % 32, (200, 1)).T, {}, "limit is 5,000"),
        ([[-1, 0], [0, 1]], {}, "does not hold state indices"),
        ({}, {}, "shape"),
        (np.eye(2), {"structure": "dense"}, "structure"),
        (np.eye(2), {"penalty": -1}, "penalty"),
        (np.eye(2), {"penalty": 0.1, "structure": "tree"}, "no penalty"),
    ],
)
def test_bad_input_is_refused(data, options, message):
    with pytest.raises(mrf.Refusal, match=message):
        mrf.learn(data, **options)


def test_a_learned_model_has_the_marginals_of_its_data(votes):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(votes[0]).dropna()
    marginals = mrf.exact(mrf.learn(frame, penalty=0.05)).marginals.array[:, 1]
    assert marginals == pytest.approx((frame == "y").mean(), abs=0.005)


def test_a_dict_of_dicts_is_read_by_its_rows():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"a": [0, 1, 1], "b": [1, 0, 0]})
    model = mrf.learn({"a": frame.a.to_dict(), "b": frame.b[::-1].to_dict()}, "tree")
    assert mrf.log_likelihood(model, frame) == mrf.log_likelihood(mrf.learn(frame, "tree"), frame)


def test_columns_that_are_only_numbered_cannot_pass_for_other_variables():
    pd = pytest.importorskip("pandas")
    model = ring(4, 2, seed=0)
    rows = mrf.exact(model).sample(20, seed=0)[:, 1:]
    plain = mrf.log_likelihood(model, rows, hidden=[0])
    assert mrf.log_likelihood(model, pd.DataFrame(rows, columns=[1, 2, 3]), hidden={0}) == plain
    with pytest.raises(mrf.Refusal, match="not hidden are 1, 2, 3"):
        mrf.log_likelihood(model, pd.DataFrame(rows), hidden=[0])


@pytest.mark.parametrize("temperature", [1e-20, 1e-310])
def test_a_score_that_rounding_hides_is_refused(temperature):
    model = ring(4, 2, seed=0)
    with pytest.raises(mrf.Refusal, match="rounding"):
        mrf.log_likelihood(model, [mrf.most_probable(model).labels], temperature=temperature)


@pytest.mark.parametrize("overlap", [0, 4, 15])
def test_a_tree_is_not_misled_by_columns_that_few_rows_share(overlap):
    rng = np.random.default_rng(overlap)
    rows = (rng.random((4000, 6)) < 0.1).astype(float)
    for column in range(1, 6):
        rows[:, column] = np.where(rng.random(4000) < 0.4, rows[:, column], rows[:, column - 1])
    rows[0], rows[overlap:2000, :3], rows[2000:, 3:] = 1, np.nan, np.nan
    tree = mrf.learn(rows, "tree")
    assert {(0, 1), (1, 2), (3, 4), (4, 5)} < set(mrf.graphs.graph_of(tree).edges)
    assert np.allclose(mrf.exact(tree).marginals.array[:, 1], np.nanmean(rows, axis=0), atol=0.01)


def test_a_tree_is_not_biased_by_a_first_column_that_one_group_skips():
    rng = np.random.default_rng(0)
    group = rng.random(4000) < 0.5
    answer = np.where(group & (rng.random(4000) < 0.8), np.nan, group ^ (rng.random(4000) < 0.2))
    tree = mrf.learn({"answer": answer, "group": group}, "tree")
    assert np.allclose(mrf.exact(tree).marginals.array, 0.5, atol=0.03)


@pytest.mark.parametrize("structure", ["tree", "sparse"])
@pytest.mark.parametrize("skipping", [0.5, 1])
def test_a_question_that_one_group_skips_biases_no_column(structure, skipping):
    rng = np.random.default_rng(0)
    whole = (rng.random((5000, 4)) < [0.5, 0.2, 0.15, 0.2]).cumsum(axis=1) % 2
    rows = whole.astype(float)
    rows[(whole[:, 0] == 1) & (rng.random(5000) < skipping), 2] = np.nan
    marginals = mrf.exact(mrf.learn(rows, structure)).marginals.array[:, 1]
    assert marginals == pytest.approx(whole.mean(axis=0), abs=0.015)


def test_complete_columns_do_not_weaken_the_edge_of_one_with_many_gaps():
    rng = np.random.default_rng(0)
    rows = ((rng.random((3000, 20)) < [0.5] + [0.2] * 19).cumsum(axis=1) % 2).astype(float)
    rows[rng.random(3000) < 0.7, 0] = np.nan
    assert mrf.exact(mrf.learn(rows, penalty=0.06)).joint([0, 1]).trace() == pytest.approx(0.8, abs=0.03)
