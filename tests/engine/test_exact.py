import math
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import entr, logsumexp
from scipy.stats import chisquare

import mrf_core as mrf
from mrf_core._numba.elementary import exp_minus, log_of
from mrf_core.elimination import TooWide, greedy, tree
from mrf_core.elimination.plan import forget_plans
from mrf_core.elimination.steps import best_order, eliminate
from support.oracle import enumerate_model, random_model


def close(actual, expected, tolerance=1e-11):
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def summed(model, joint, names):
    return np.einsum(joint, range(joint.ndim), [model.variables.index(name) for name in names])


def check_against_enumeration(model, temperature=1.0, tolerance=1e-11, max_memory=2**31):
    truth = enumerate_model(model, temperature)
    if truth.log_z == -np.inf:
        for solve in (mrf.exact, mrf.most_probable):
            with pytest.raises(ValueError, match=r"[Nn]o assignment is possible"):
                solve(model)
        return
    result = mrf.exact(model, temperature, max_memory)
    close(result.log_z, truth.log_z, tolerance)
    close(result.entropy, entr(truth.joint).sum(), tolerance)
    close(result.marginals.flat, np.concatenate(list(truth.marginals.values())), tolerance)
    on_factors = [summed(model, truth.joint, scope).ravel() for scope, _ in model.factors]
    close(result.factor_marginals, np.concatenate([[], *on_factors]), tolerance)
    names = list(model.variables)[::-2][:3]
    close(result.joint(names), summed(model, truth.joint, names), tolerance)
    close(mrf.most_probable(model, max_memory).energy, truth.energies.min())
    assert np.isfinite(truth.energies[tuple(result.sample(20).T)]).all()


def random_grid(height, width, states=2, seed=0):
    rng = np.random.default_rng(seed)
    weights = rng.normal(size=(height, width - 1)), rng.normal(size=(height - 1, width))
    return mrf.grid(rng.normal(size=(height, width, states)), rng.normal(size=(states, states)), weights)


def pairwise(count, edges, energies):
    model = mrf.Model(dict.fromkeys(range(count), len(energies)))
    for edge in edges:
        model.add_energy(edge, energies)
    return model


def random_on(edges, counts, seed, zeros=0.0):
    rng, model = np.random.default_rng(seed), mrf.Model(dict(enumerate(counts)))
    for a, b in edges:
        shape = counts[a], counts[b]
        model.add_energy([a, b], np.where(rng.random(shape) < zeros, np.inf, rng.normal(size=shape)))
    return model


def layers(first, second):
    return [(a, first + b) for a in range(first) for b in range(second)]


def band(count, width):
    return [(a, b) for b in range(count) for a in range(max(b - width, 0), b)]


def least_memory(model, temperature=1.0):
    limit = 1000
    while True:
        try:
            mrf.exact(model, temperature, limit)
            return limit
        except TooWide:
            limit *= 1.05


@pytest.mark.parametrize("seed", range(150))
def test_random_models_match_enumeration(seed):
    shape = {"variables": 1 + seed % 8, "factors": seed % 13, "max_states": 4, "max_arity": 4}
    model = random_model(seed, **shape, zeros=0.25 * (seed % 3 == 0), min_states=1)
    if seed % 2:
        observed = list(model.variables)[:: 1 + seed % 5]
        model = model.given({name: model.variables.states_at(int(name[1:]))[-1] for name in observed})
    check_against_enumeration(model, (1.0, 0.3, 7.0, 0.001, 1e12)[seed // 2 % 5], 1e-10)


@pytest.mark.parametrize("seed", range(8))
def test_cliques_of_many_blocks_match_enumeration(seed):
    variables, states = (15, 2) if seed % 2 else (9, 4)
    model = random_model(seed, variables, factors=90, max_states=states, max_arity=4, zeros=0.01 * (seed > 3))
    if seed % 4 > 1:
        model.add_energy(["x0"], [1e18] + [0] * (model.variables.cardinalities[0] - 1))
    check_against_enumeration(model, 2.0)


@pytest.mark.parametrize("counts", [(700, 200), (3, 40_000), (40, 40, 40)])
def test_variables_with_many_states(counts):
    model = mrf.Model(dict(enumerate(counts)))
    model.add_energy(range(len(counts)), np.random.default_rng(0).normal(size=counts))
    check_against_enumeration(model)


def test_a_grid_with_weights_of_both_signs_and_evidence():
    check_against_enumeration(random_grid(3, 4).given({(1, 1): 1}), 0.7)
    check_against_enumeration(random_grid(2, 3, states=4))


def test_constant_factors_and_a_model_without_variables():
    model = mrf.Model({})
    model.add_factor([], 3.0)
    result = mrf.exact(model)
    assert (result.log_z, result.entropy) == (pytest.approx(math.log(3)), 0)
    assert result.factor_marginals.tolist() == [1]
    assert result.joint([]) == 1
    assert result.sample(2).shape == (2, 0)
    assert mrf.most_probable(model).assignment == {}


@pytest.mark.parametrize("temperature", [1.0, 1e-30])
def test_samples_follow_the_joint(temperature):
    model = random_model(3, zeros=0.1).given({"x1": 1})
    if temperature < 1:
        model = pairwise(5, [(i, (i + 1) % 5) for i in range(5)], np.eye(2))
    truth = enumerate_model(model, max(temperature, 0.01)).joint
    result = mrf.exact(model, temperature)
    samples = result.sample(60_000, seed=1)
    counts = np.bincount(np.ravel_multi_index(samples.T, truth.shape), minlength=truth.size)
    possible = truth.ravel() > 1e-30
    assert counts[~possible].sum() == 0
    assert chisquare(counts[possible], 60_000 * truth.ravel()[possible]).pvalue > 1e-3
    assert (result.sample(50, seed=1) == samples[:50]).all()
    assert (result.sample(50, seed=2) != samples[:50]).any()


@pytest.mark.parametrize("temperature", [1e-3, 1e-8, 1e-20, 1e-300])
@pytest.mark.parametrize("seed", range(6))
def test_tied_ground_states_are_counted_at_any_low_temperature(seed, temperature):
    rng = np.random.default_rng(seed)
    model = mrf.Model(dict.fromkeys(range(9), 2))
    for _ in range(14):
        model.add_energy(rng.choice(9, 2, replace=False), rng.integers(0, 2, (2, 2)))
    energies = enumerate_model(model).energies
    ground = energies == energies.min()
    result = mrf.exact(model, temperature)
    close(result.entropy, math.log(ground.sum()))
    close(result.log_z, math.log(ground.sum()) - energies.min() / temperature)
    for name in model.variables:
        close(result.marginals[name], summed(model, ground / ground.sum(), [name]))


def test_tables_that_pull_apart_beyond_the_range_of_exp():
    model = pairwise(3, [(0, 1), (1, 2)], [[0, np.inf], [np.inf, 0]])
    model.add_energy([0], [0, 5000])
    model.add_energy([2], [5001, 0])
    close(mrf.exact(model).marginals[1], np.array([1, math.e]) / (1 + math.e))
    close(mrf.exact(model.given({1: 1})).log_z, -5000)


def test_a_huge_offset_swallows_no_small_energy():
    model = mrf.Model({"A": 2, "B": 2})
    model.add_energy(["A", "B"], [[0, 0], [1e18, 1e18]])
    model.add_factor(["B"], [1, 3])
    close(mrf.exact(model.given({"A": 1})).marginals["B"], [0.25, 0.75])


def test_energies_whose_sum_overflows_are_not_called_impossible():
    model = pairwise(3, [(0, 1), (1, 2), (0, 2)] * 2, 1e308 * np.eye(2))
    with pytest.raises(ValueError, match="more than a float holds"):
        mrf.exact(model)


@pytest.mark.parametrize("shape", ["chain", "star"])
def test_trees_of_twenty_thousand_match_the_closed_form(shape):
    count, coupling = 20_000, 0.8
    edges = [(i - 1 if shape == "chain" else 0, i) for i in range(1, count)]
    model = pairwise(count, edges, 90 - coupling * np.array([[1, -1], [-1, 1]])).given({0: 1})
    result = mrf.exact(model)
    close(result.log_z, (count - 1) * (math.log(2 * math.cosh(coupling)) - 90))
    close(result.marginals[3][1], (1 + math.tanh(coupling) ** (3 if shape == "chain" else 1)) / 2)
    assert result.width <= 1
    assert mrf.most_probable(model).labels.all()


def test_a_joint_too_wide_for_one_pass_comes_from_the_chain_rule():
    model, names = random_grid(8, 8), [(0, 0), (7, 7), (0, 7), (7, 0), (4, 4), (0, 4)]
    tight = mrf.exact(model, max_memory=least_memory(model))
    close(tight.joint(names), mrf.exact(model).joint(names))
    close(tight.factor_marginals, mrf.exact(model).factor_marginals)


@pytest.mark.parametrize("seed", range(24))
def test_shared_and_recomputed_messages_match_enumeration(seed):
    edges = (layers(5, 9), band(14, 5), band(9, 4) + [(a, b) for a in range(2, 6) for b in range(9, 14)])
    counts = np.random.default_rng(seed).permutation([3, 3] + [2] * 12).tolist()
    model = random_on(edges[seed % 3], counts, seed, zeros=0.03 * (seed % 2))
    if seed % 4 > 1:
        model = model.given({seed % 14: 0})
    if seed >= 12:
        model.add_energy([13], [0] * (counts[13] - 1) + [1e18])  # so that energies and entropies go apart
    possible = enumerate_model(model).log_z > -np.inf
    check_against_enumeration(model, 0.7, max_memory=least_memory(model, 0.7) if possible else 2**31)


@pytest.mark.parametrize("temperature", [0.7, 1e-12])
def test_the_shortest_slices_give_the_same_answers(monkeypatch, temperature):
    model, answers = random_on(layers(11, 13) + band(9, 3), [2] * 24, seed=0, zeros=0.002), []
    for _ in range(2):
        forget_plans()
        result = mrf.exact(model, temperature)
        samples, best = result.sample(9, seed=0), tree.Tree(model, None, 2**31).best()
        answers.append([result.log_z, result.entropy, *result.factor_marginals, *samples.flat, *best])
        monkeypatch.setattr(tree, "SLICE_WORK", 1)
        monkeypatch.setattr(greedy, "SLICE_WORK", 1)
    close(*answers)


def test_a_dense_layer_takes_the_memory_of_a_few_messages():
    model = random_on(layers(10, 40), [2] * 50, seed=0)
    tables = np.array([factor.energies for factor in model.factors]).reshape(10, 40, 2, 2)
    visible = np.indices([2] * 10).reshape(10, -1)
    energies = sum(tables[a][:, visible[a]] for a in range(10))
    log_z = logsumexp(logsumexp(-energies, axis=2).sum(axis=0))
    close(mrf.exact(model, max_memory=12 * 8 * 2**10).log_z, log_z)


def test_a_long_model_stays_under_its_limit_and_gives_the_same_answers():
    model = random_on(band(120, 14), [2] * 120, seed=0)
    roomy, limit = mrf.exact(model), 5 * 2**20
    assert 4 * eliminate(model, best_order(model)).cost > 2 * limit  # the bytes of all messages
    tracemalloc.start()
    tight = mrf.exact(model, max_memory=limit)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < limit
    close(tight.marginals.flat, roomy.marginals.flat)
    with ThreadPoolExecutor(2) as pool:
        for samples in pool.map(tight.sample, [300, 300]):
            assert (samples == roomy.sample(300)).all()
    with pytest.raises(TooWide, match="width 14"):  # it would fit, but the limit also bounds the time
        mrf.exact(model, max_memory=3 * 2**20)


def test_a_result_ignores_later_edits_and_a_plan_takes_new_tables():
    model = random_model(1)
    result, truth = mrf.exact(model), enumerate_model(model)
    model.add_factor(["x0"], np.arange(model.variables.cardinalities[0]))
    close(result.joint(["x0", "x4"]), summed(model, truth.joint, ["x0", "x4"]))
    for seed in range(3):
        check_against_enumeration(random_grid(2, 3, seed=seed).given({(0, 1): seed % 2}))


@pytest.mark.parametrize("side", [30, 100, 1024])
def test_wide_grids_are_refused(side):
    model = mrf.grid(np.zeros((side, side, 2)), np.eye(2))
    with pytest.raises(ValueError, match=r"width \d\d.*memory limit of 2 GB.*sampler"):
        mrf.exact(model)


def test_a_long_strip_is_not_refused_for_a_poor_order_on_a_part_of_it():
    assert len(best_order(mrf.grid(np.zeros((15, 400, 2)), np.eye(2)))) == 6000


def test_a_dense_graph_is_refused_with_its_width():
    model = pairwise(80, [(i, j) for i in range(80) for j in range(i)], np.eye(2))
    with pytest.raises(TooWide, match="width 79"):
        mrf.exact(model)
    assert mrf.exact(model.given(dict.fromkeys(range(75), 0))).width == 4


def test_variables_that_zeros_force_cost_nothing():
    model = pairwise(60, [(i, j) for i in range(60) for j in range(i)], np.zeros((2, 2)))
    for variable in range(56):
        model.add_factor([variable, variable + 1], [[1, 0], [1, 1]] if variable % 2 else np.eye(2))
    model.add_factor([0], [3, 0])
    result = mrf.exact(model)
    close(result.log_z, math.log(3 * 2**3))
    assert result.width == 2


def test_bad_arguments():
    model = random_grid(8, 8)
    result = mrf.exact(model)
    for call, message in [
        (lambda: mrf.exact(model, 0), "temperature is 0"),
        (lambda: mrf.exact(model, math.nan), "temperature is nan"),
        (lambda: mrf.exact(model, max_memory="2 GB"), "max_memory"),
        (lambda: mrf.exact(model, max_memory=-1), "max_memory"),
        (lambda: mrf.exact(model, max_memory=1024), "memory limit of 1 kB"),
        (lambda: result.joint([(0, 0), (0, 0)]), "twice"),
        (lambda: result.joint([(9, 9)]), "Unknown variable"),
        (lambda: result.joint(model.variables), "joint of these 64 variables"),
        (lambda: result.sample(-1), "n is -1"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_a_result_shows_itself_and_cannot_be_edited():
    result = mrf.exact(mrf.Model({"<b>": 2}))
    assert "log Z 0.693147" in repr(result)
    assert "&lt;b&gt;" in result._repr_html_()
    with pytest.raises(AttributeError):
        result.log_z = 0
    with pytest.raises(ValueError, match="read-only"):
        result.marginals["<b>"][0] = 1


def test_the_vectorised_exp_and_log_are_right_to_rounding():
    for x in np.concatenate([[0], np.geomspace(1e-12, 707, 3000)]):
        assert exp_minus(x) == pytest.approx(math.exp(-x), rel=1e-15, abs=0)
        assert log_of(1 + x * x) == pytest.approx(math.log(1 + x * x), rel=1e-15, abs=0)
        assert log_of(math.exp(-x / 2)) == pytest.approx(math.log(math.exp(-x / 2)), rel=1e-15, abs=0)
    assert exp_minus(708.0) == 0
