"""Every argument that pairs with another, or with a model's variables, in every labelled form."""

from collections import namedtuple

import numpy as np
import pandas as pd
import pytest

import mrf_core as mrf
from mrf_core import learning, optimize, sampling, variational

RNG = np.random.default_rng(0)
BITS = pd.DataFrame(RNG.random((40, 3)) < [0.2, 0.5, 0.7], columns=list("abc")).astype(int)
REALS = pd.DataFrame(RNG.normal(size=(40, 3)).cumsum(axis=1), columns=list("abc"))
WORDS = BITS.map(["lo", "hi"].__getitem__)
ROW, VALUES = pd.Series({"a": "lo", "b": "hi", "c": "hi"}), pd.Series({"a": 1.0, "b": 2.0, "c": 4.0})
TABLE = pd.DataFrame([[1.0, 2], [3, 5]], ["lo", "hi"], ["lo", "hi"])
UNARY = pd.DataFrame(RNG.random((3, 2)), columns=["lo", "hi"])
EDGES, ON_EDGES = pd.DataFrame([(0, 1), (1, 2), (2, 0)], list("xyz")), VALUES.set_axis(list("xyz"))
ON_PAIRS, NUMBERED = VALUES.set_axis(pd.MultiIndex.from_frame(EDGES)), VALUES.reset_index(drop=True)
PAIRS, TAGS = EDGES.to_numpy(), WORDS.a.tolist()
BOUNDS = pd.DataFrame([[-9, 9], [-20, 20]], ["a", "b"])


def chain(table=TABLE):
    model = mrf.Model({name: ["lo", "hi"] for name in "abc"})
    model.add_factor(["a", "b"], table)
    model.add_factor(["b", "c"], [[4, 1], [2, 3]])
    return model


def field():
    return mrf.GaussianField(REALS.cov())


def marginals(model):
    return mrf.exact(model).marginals.flat


def bulk(unary=UNARY, edges=EDGES, tables=TABLE, weights=None):
    return marginals(mrf.pairwise(unary, edges, tables, weights))


def on_graph(edges=EDGES, **options):
    return mrf.GaussianField.on_graph(3, edges, names="abc", **options)


def coded(matrix, odd=False):
    model = mrf.Model(dict.fromkeys("abc", 2))
    model.add_parities(matrix, odd)
    return [model.energy(word) == 0 for word in np.ndindex(2, 2, 2)]


def by_name(model):
    result = mrf.exact(model)
    found = (
        result.marginals
        if isinstance(model, mrf.Model)
        else dict(zip(model.variables, result.variance, strict=True))
    )
    return [found[name] for name in "abc"]


def tuples(frame):
    return list(frame.itertuples(index=False))


def series(frame):
    return [row for _, row in frame.iterrows()]


def as_tuple(row):
    return namedtuple("Row", row.index)(*row)


def same(value):
    return value


# Each family has a way to shuffle, and the forms that the shuffled input may take.
COLUMNS = (
    lambda frame: frame.iloc[:, ::-1],
    [
        same,
        pd.DataFrame.convert_dtypes,
        lambda frame: frame.astype("category"),
        lambda frame: frame.set_axis([7] * len(frame)),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.to_dict("records"),
        lambda frame: frame.to_records(index=False),
        tuples,
        series,
    ],
)
ENTRIES = (
    lambda row: row.iloc[::-1],
    [same, pd.Series.convert_dtypes, dict, as_tuple, lambda row: row.to_frame().T],
)
INDEX = lambda values: values.iloc[::-1], [same, lambda values: values.convert_dtypes()]
AXES = (
    lambda frame: frame.iloc[::-1, ::-1],
    [same, pd.DataFrame.convert_dtypes, lambda f: f.to_dict("index"), series],
)

CASES = {
    "fit": (COLUMNS, WORDS, lambda x: marginals(mrf.fit(chain(), x))),
    "fit, bools": (COLUMNS, BITS == 1, lambda x: marginals(mrf.fit(mrf.learn(BITS, "tree"), x))),
    "fit, gaps": (COLUMNS, WORDS.mask(REALS > 1), lambda x: marginals(mrf.fit(chain(), x))),
    "fit, weights": (INDEX, REALS.a**2, lambda x: marginals(mrf.fit(chain(), WORDS, weights=x))),
    "log_likelihood": (COLUMNS, WORDS, lambda x: mrf.log_likelihood(chain(), x)),
    "Fitter.log_likelihood": (
        COLUMNS,
        WORDS,
        lambda x: learning.Fitter(chain(), WORDS).sweep(3).log_likelihood(x),
    ),
    "learn": (COLUMNS, BITS, lambda x: by_name(mrf.learn(x, penalty=1))),
    "graphical_lasso": (COLUMNS, REALS, lambda x: by_name(mrf.graphical_lasso(x, 0))),
    "RBM": (COLUMNS, BITS, lambda x: learning.RBM(BITS).free_energy(x)),
    "RBM of an array": (
        COLUMNS,
        pd.DataFrame(BITS.values),
        lambda x: learning.RBM(BITS.values).free_energy(x),
    ),
    "RBM, hidden": (
        INDEX,
        pd.DataFrame(BITS.values.T),
        lambda x: learning.RBM(BITS, hidden=3).visible_probabilities(x.T),
    ),
    "RBM.complete": (
        ENTRIES,
        pd.Series({"a": 1, "b": 0, "c": np.nan}),
        lambda x: learning.RBM(BITS).complete_exactly(x),
    ),
    "EBM": (COLUMNS, REALS[["a", "b"]], lambda x: learning.EBM(REALS[["a", "b"]]).energy(x)),
    "EBM, bounds": (INDEX, BOUNDS, lambda x: learning.EBM(REALS[["a", "b"]], bounds=x).bounds),
    "CRF, features": (COLUMNS, REALS, lambda x: learning.CRF([(REALS, TAGS)]).sweep(2).tag(x).scores),
    "CRF of an array": (
        INDEX,
        pd.DataFrame(REALS.values.T),
        lambda x: learning.CRF([(REALS.values, TAGS)]).sweep(2).tag(x.T).scores,
    ),
    "SpinGraph, fields": (INDEX, NUMBERED, lambda x: learning.SpinGraph(x, PAIRS, [1, 2, 3]).fields),
    "SpinGraph, couplings": (INDEX, ON_PAIRS, lambda x: learning.SpinGraph([0] * 3, PAIRS, x).couplings),
    "add_factor": (AXES, TABLE, lambda x: marginals(chain(x))),
    "add_parities": (COLUMNS, pd.DataFrame([[1, 1, 0]], columns=list("abc")), coded),
    "add_parities, odd": (INDEX, pd.Series([1, 0]), lambda x: coded(pd.DataFrame([[1, 1, 0], [0, 1, 1]]), x)),
    "given": (ENTRIES, ROW[:2], lambda x: marginals(chain().given(x))),
    "Factor.given": (ENTRIES, ROW[:2], lambda x: chain().factors[1].given(x).energies),
    "energy": (ENTRIES, ROW, lambda x: chain().energy(x)),
    "GibbsSampler": (ENTRIES, ROW, lambda x: sampling.GibbsSampler(chain(), start=x).labels),
    "MetropolisSampler": (ENTRIES, ROW, lambda x: sampling.MetropolisSampler(chain(), start=x).labels),
    "ICM": (ENTRIES, ROW, lambda x: optimize.ICM(chain(), start=x).labels),
    "Annealer": (ENTRIES, ROW, lambda x: optimize.Annealer(chain(), start=x).labels),
    "Expansion": (ENTRIES, ROW, lambda x: optimize.Expansion(chain(1 + np.eye(2)), start=x).labels),
    "MeanField": (
        AXES,
        UNARY.set_axis(list("abc")),
        lambda x: variational.MeanField(chain(), start=x).marginals.flat,
    ),
    "MeanField, states": (COLUMNS, UNARY, lambda x: variational.MeanField(chain(), start=x).marginals.flat),
    "MeanField, one belief": (
        ENTRIES,
        TABLE.lo,
        lambda x: variational.MeanField(chain(), start=x).marginals.flat,
    ),
    "pairwise, table": (AXES, TABLE, lambda x: bulk(tables=x)),
    "pairwise, tables": (INDEX, TABLE, lambda x: bulk(tables=[TABLE, x, x])),
    "pairwise, unary": (INDEX, UNARY.loc[1], lambda x: bulk([UNARY.loc[0], x, x])),
    "pairwise, weights": (INDEX, ON_EDGES, lambda x: bulk(weights=x)),
    "pairwise, weights by ends": (INDEX, ON_PAIRS, lambda x: bulk(edges=PAIRS, weights=x)),
    "GaussianField": (AXES, REALS.cov(), lambda x: mrf.GaussianField(x, names="abc").precision),
    "GaussianField, names": (
        INDEX,
        pd.Series(list("abc")),
        lambda x: by_name(mrf.GaussianField(REALS.cov().reset_index(drop=True), names=x)),
    ),
    "GaussianField, shift": (ENTRIES, VALUES, lambda x: mrf.GaussianField(REALS.cov(), x).shift),
    "GaussianField.given": (ENTRIES, VALUES[:2], lambda x: mrf.exact(field().given(x)).mean),
    "GaussianField.energy": (ENTRIES, VALUES, lambda x: field().energy(x)),
    "GaussianField, start": (ENTRIES, VALUES, lambda x: mrf.mean_field(field(), x, max_iterations=1).mean),
    "on_graph, diagonal": (ENTRIES, VALUES, lambda x: on_graph(diagonal=x).precision),
    "on_graph, weights": (INDEX, ON_EDGES, lambda x: on_graph(weights=x).precision),
    "on_graph, weights by ends": (INDEX, ON_PAIRS, lambda x: on_graph(PAIRS, weights=x).precision),
}


@pytest.mark.parametrize("case", CASES)
def test_shuffled_labels_give_the_same_answer_or_a_refusal(case):
    (shuffle, forms), value, call = CASES[case]
    expected = np.ravel(call(value))
    assert np.ravel(call(shuffle(value))) == pytest.approx(expected, abs=1e-6)
    for form in forms:
        if case == "RBM of an array" and form is tuples:
            continue  # pandas renames numbered fields by position, so their labels are gone
        try:
            found = call(form(shuffle(value)))
        except mrf.Refusal:
            continue
        assert np.ravel(found) == pytest.approx(expected, abs=1e-6), forms.index(form)


def swapped(first, second, *values):
    return namedtuple("Pair", [second, first])(*values)


def grid(weights=None):
    return mrf.grid(np.zeros((2, 2, 2)), np.eye(2), weights)


REFUSED = [
    ("no column 'a'.*set_axis", lambda: mrf.fit(chain(), WORDS.add_prefix("q"))),
    ("no column 'a'", lambda: mrf.fit(chain(), WORDS.set_axis([2, 0, 1], axis=1))),
    ("no column 'a'", lambda: learning.RBM(BITS).free_energy(BITS.add_prefix("q"))),
    ("no entry 'a'", lambda: chain().energy(ROW.add_prefix("q"))),
    ("no entry 'a'", lambda: field().energy(VALUES.add_prefix("q"))),
    ("no row 0", lambda: mrf.fit(chain(), WORDS, weights=(REALS.a**2).add_prefix("id"))),
    ("unknown state 2", lambda: mrf.fit(chain(), BITS + 1)),
    ("one row, but this data frame has 40", lambda: chain().given(WORDS)),
    ("dropna", lambda: chain().given(ROW.where(ROW == "hi"))),
    (
        "to_dict",
        lambda: mrf.Model({"a": 2, "b": ["lo", "hi"]}).add_factor(
            ["a", "b"], pd.crosstab(BITS.a, WORDS.b).to_dict()
        ),
    ),
    ("wrong way round", lambda: learning.CRF([[swapped("word", "tag", "DET", "the")]])),
    ("wrong way round", lambda: bulk(edges=EDGES.set_axis(["target", "source"], axis=1))),
    ("wrong way round", lambda: grid(swapped("horizontal", "vertical", [[1], [2]], [[1, 2]]))),
    ("wrong way round", lambda: mrf.graphs.moralize([swapped("parent", "child", "wet", "rain")])),
    ("sort_index", lambda: bulk(UNARY[::-1])),
    ("sort_index", lambda: grid([pd.DataFrame([[1], [2]])[::-1], [[1, 2]]])),
    ("sort_index", lambda: grid().energy(pd.DataFrame([[0, 1], [1, 1]])[[1, 0]])),
    ("list of them", lambda: mrf.datasets.split(WORDS.groupby("a"))),
]


@pytest.mark.parametrize(("message", "call"), REFUSED, ids=[message for message, _ in REFUSED])
def test_labels_that_cannot_be_paired_are_refused_with_the_cause(message, call):
    with pytest.raises(mrf.Refusal, match=message):
        call()


def test_what_has_no_names_to_contradict_goes_by_position():
    unnamed = mrf.pairwise(UNARY, EDGES, TABLE)
    assert mrf.log_likelihood(unnamed, BITS) == mrf.log_likelihood(unnamed, BITS.values)
    assert mrf.log_likelihood(chain(), pd.DataFrame(WORDS.values)) == mrf.log_likelihood(chain(), WORDS)


def test_a_row_of_a_frame_is_evidence_and_marginals_make_a_frame():
    result = mrf.exact(chain().given(ROW[:2].to_frame().T))
    assert pd.DataFrame(result.marginals).to_numpy() == pytest.approx(np.array([[1, 0], [0, 1], [0.4, 0.6]]))
