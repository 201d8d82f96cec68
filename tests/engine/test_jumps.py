"""Models whose modes no single change can pass between, against enumeration and closed forms."""

from itertools import combinations
from math import comb

import numpy as np
import pytest

import mrf_core as mrf
from mrf_core.sampling import GibbsSampler

both = pytest.mark.parametrize("run", [mrf.gibbs, mrf.metropolis])


@pytest.fixture(params=["blocks", "jumps alone"])
def either_way(request, monkeypatch):
    """A model that can be enumerated is narrow enough for blocks, which would leave the jumps untested."""
    if request.param == "jumps alone":
        monkeypatch.setattr("mrf_core.sampling.samplers.stuck_blocks", lambda *_: None)


@both
@pytest.mark.parametrize("seed", range(6))
def test_a_cold_model_with_evidence_and_zeros_is_sampled_in_proportion(run, seed, either_way):
    rng, states, temperature = np.random.default_rng(seed), 2 + seed % 3, 0.5 + seed / 4
    pairs = list(combinations(range(6), 2))
    model = mrf.pairwise(rng.random((9, states)) / 2, pairs, 4 * temperature * (1 - np.eye(states)))
    model.add_factor([0, 6], rng.random((states, states)))
    if seed % 2:
        model.add_factor([7, 8], np.eye(states))
    model = model.given({6: 1})
    truth = mrf.exact(model, temperature).marginals.flat
    assert run(model, 40_000, temperature=temperature).marginals.flat == pytest.approx(truth, abs=0.03)
    assert abs(run(model, 4000, temperature=temperature, single_site=True).marginals.flat - truth).max() > 0.1


@both
def test_each_of_many_pairs_of_near_copies_jumps_by_itself(run, either_way):
    unary = np.random.default_rng(0).random((40, 2))
    model = mrf.pairwise(unary, np.arange(40).reshape(-1, 2), 30 * (1 - np.eye(2)))
    assert run(model, 50_000).marginals.flat == pytest.approx(mrf.exact(model).marginals.flat, abs=0.04)


def test_a_rare_mode_of_a_wide_model_gets_its_weight():
    flags, field, coupling = 40, 4.2, 0.21
    model = mrf.pairwise([[0, field]] * flags, list(combinations(range(flags), 2)), [[0, 0], [0, -coupling]])
    others = np.arange(flags)  # that are set, beside the one that is given
    weights = [comb(flags - 1, k) * np.exp(coupling * comb(k + 1, 2) - field * k) for k in range(flags)]
    truth = np.average(others, weights=weights) / (flags - 1)
    assert 0.1 < truth < 0.9
    sampled = mrf.gibbs(model.given({0: 1}), 20_000).marginals.array[1:, 1]
    assert sampled == pytest.approx(np.full(flags - 1, truth), abs=0.03)


def test_a_model_that_mixes_gets_the_plain_chain():
    model = mrf.grid(np.random.default_rng(0).random((4, 4, 3)), (1 - np.eye(3)) / 2)
    assert not GibbsSampler(model).seek_modes()
    assert np.array_equal(mrf.gibbs(model, 50).samples, mrf.gibbs(model, 50, single_site=True).samples)


@pytest.mark.parametrize(("free", "observed"), [(600, 0), (60, 3000)])
def test_the_class_of_a_large_naive_bayes_model(free, observed, either_way):
    unary = np.zeros((1 + free + observed, 2))
    unary[0] = -np.log([0.3, 0.7])
    model = mrf.pairwise(unary, [(0, leaf) for leaf in range(1, len(unary))], -np.log([[4, 1], [1, 4]]))
    model = model.given({1 + leaf: leaf % 2 for leaf in range(observed)})  # which cancel
    assert mrf.gibbs(model, 5000, keep_samples=False).marginals[0][1] == pytest.approx(0.7, abs=0.04)


@both
@pytest.mark.parametrize("beside", [0, 40])
def test_near_copies_with_more_modes_than_the_search_has_chains(run, beside):
    model = mrf.Model({"city": 20, "code": 20} | dict.fromkeys(range(beside), 2))
    model.add_factor(["city", "code"], np.diag(np.arange(1, 21)) + 1e-9)
    for pair in [*combinations(range(beside), 2), *(("city", other) for other in range(beside))]:
        model.add_factor(pair, np.ones([len(model.variables.states(name)) for name in pair]))  # only width
    assert run(model, 20_000).marginals["code"] == pytest.approx(np.arange(1, 21) / 210, abs=0.015)


def test_blocks_for_zeros_outlast_the_search_in_a_wide_model_with_modes():
    model = mrf.pairwise(np.zeros((32, 2)), list(combinations(range(30), 2)), 1 - np.eye(2))
    model.add_factor([30, 31], [[1, 0], [0, 9]])
    shares = mrf.gibbs(model, 20_000).marginals.array[:, 1]
    assert shares == pytest.approx([0.5] * 30 + [0.9] * 2, abs=0.03)
