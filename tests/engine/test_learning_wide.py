"""Answers that share one cause, whose base rate pseudo-likelihood alone can halve or double."""

from itertools import combinations

import numpy as np
import pytest

import mrf_core as mrf


def symptoms(rows, columns, seed):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=(rows, 1)) + rng.normal(size=(rows, columns)) > 1.2).astype(int)


def test_a_wide_survey_keeps_its_base_rates_and_its_pairs():
    data = symptoms(1000, 40, 0)
    learned = mrf.learn(data)
    with pytest.raises(mrf.TooWide):
        mrf.exact(learned)
    for model in (learned, mrf.fit(learned, data)):
        drawn = mrf.gibbs(model, 200_000, seed=0).samples[::10].astype(float)
        assert drawn.mean(axis=0) == pytest.approx(data.mean(axis=0), abs=0.03)
        assert drawn.mean(axis=1).std() == pytest.approx(data.mean(axis=1).std(), abs=0.02)


@pytest.mark.parametrize(("temperature", "has_extras"), [(1, False), (3, True)])
def test_sampling_comes_nearer_to_the_likelihoods_maximum(temperature, has_extras):
    data = symptoms(300, 16, 1)
    model = mrf.pairwise(np.zeros((16, 2)), list(combinations(range(16), 2)), np.zeros((2, 2)))
    if has_extras:  # evidence, a hard zero and gaps
        data[:, 0], data[:, 1] = 1, data[:, 1] & data[:, 2]
        model.add_factor([1, 2], [[1, 1], [0, 1]])
        model, data = model.given({0: 1}), data.astype(float)
        data[::9, 5] = np.nan
    best, pseudo, mended = (
        mrf.exact(mrf.fit(model, data, temperature=temperature, **options), temperature).factor_marginals
        for options in ({}, {"method": "pseudo-likelihood"}, {"max_memory": 1000})
    )
    assert abs(mended - best).max() < min(0.02, abs(pseudo - best).max() / 2)


def test_one_of_many_rare_flags_raises_the_others_as_in_the_data():
    rng = np.random.default_rng(1)
    data = (0.8 * rng.normal(size=(50_000, 1)) + rng.normal(size=(50_000, 40)) > 2.7).astype(int)
    learned = mrf.learn(data)
    for model in (learned, mrf.fit(learned, data)):
        assert mrf.gibbs(model, 20_000).marginals.array[:, 1] == pytest.approx(data.mean(axis=0), abs=0.01)
        others = mrf.gibbs(model.given({0: 1}), 20_000).marginals.array[1:, 1]
        assert others.mean() == pytest.approx(data[data[:, 0] == 1, 1:].mean(), abs=0.03)


def test_a_long_scale_from_few_people_keeps_its_extremes():
    rng = np.random.default_rng(0)
    data = np.digitize(2 * rng.normal(size=(150, 1)) + rng.normal(size=(150, 50)), [-2, -0.5, 0.5, 2])
    drawn = mrf.gibbs(mrf.learn(data), 50_000).samples
    assert np.bincount(drawn.ravel()) / drawn.size == pytest.approx(
        np.bincount(data.ravel()) / data.size, abs=0.05
    )


def test_a_fit_that_stays_in_a_mode_unlike_the_data_is_refused(monkeypatch):
    rng = np.random.default_rng(1)
    data = (rng.normal(size=(10_000, 1)) + rng.normal(size=(10_000, 30)) > 3).astype(int)
    monkeypatch.setattr("mrf_core.learning.weighing._reweighed", lambda model, *_: model)  # as with 600 flags
    with pytest.raises(mrf.Refusal, match="common cause"):
        mrf.learn(data)


def test_a_fit_whose_mode_was_mended_away_with_its_base_rates_is_not_returned(monkeypatch):
    rng = np.random.default_rng(1)
    data = (rng.normal(size=(10_000, 1)) + rng.normal(size=(10_000, 30)) > 3).astype(int)

    def frozen(model, *_):  # only state 0 is left, and no climbing undoes that
        tables = np.zeros_like(model.factor_arrays.tables)
        tables[1:60:2] = 1000
        return model.with_factors(model.factor_arrays._replace(tables=tables).frozen())

    monkeypatch.setattr("mrf_core.learning.weighing._reweighed", frozen)
    with pytest.raises(mrf.Refusal, match="common cause"):
        mrf.learn(data)
