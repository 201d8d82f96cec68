"""The shipped data give the values that other tools computed from the sources."""

import numpy as np
import pandas as pd
import pytest

from mrf_core import Refusal, datasets


def test_votes():
    votes = datasets.votes()
    assert votes.pop("party").count("democrat") == 267
    assert sum(column.count(None) for column in votes.values()) == 392
    training, held_out = datasets.split(votes)
    total = 0
    for name, column in training.items():
        counts = np.array([column.count("y"), column.count("n")]) + 1
        total += np.log(counts / counts.sum()) @ [held_out[name].count("y"), held_out[name].count("n")]
    assert total / 87 == pytest.approx(-10.2591, abs=1e-4)


def test_digits():
    training, held_out = datasets.split(datasets.digits())
    on = (training.sum(axis=0) + 1) / (len(training) + 2)
    assert np.log(np.where(held_out, on, 1 - on)).sum(axis=1).mean() == pytest.approx(-24.764944)
    assert datasets.digit_labels().shape == (1797,)


def test_counties():
    counties = datasets.counties()
    precision = np.diag(counties["bir74"] / 1000 + np.bincount(counties["edges"].ravel()))
    a, b = counties["edges"].T
    precision[a, b] = precision[b, a] = -1
    assert np.linalg.slogdet(precision)[1] == pytest.approx(188.919759)
    assert {ring.shape[1] for rings in counties["outlines"] for ring in rings} == {2}


def test_the_others_have_their_published_sizes():
    sentences = datasets.tagged_text()
    assert (len(sentences), len({tag for sentence in sentences for _, tag in sentence})) == (3179, 45)
    assert np.shape(list(datasets.marks().values())) == (5, 88)
    assert np.shape(list(datasets.sachs().values())) == (11, 853)
    assert len(links := datasets.sachs_links()) == 18
    assert set(np.ravel(links)) == set(datasets.sachs())


def test_an_unknown_credit_is_refused():
    with pytest.raises(Refusal, match="votes, counties"):
        datasets.credit("vote")


def test_split_holds_out_the_same_rows_of_every_labelled_column():
    column = pd.Series(range(10))
    for data in ({"a": column, "b": column[::-1]}, {"a": column.to_dict(), "b": column[::-1].to_dict()}):
        _, held_out = datasets.split(data)
        assert list(held_out["a"]) == list(held_out["b"]) == [4, 9]
