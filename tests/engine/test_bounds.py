"""The tree-reweighted bounds and annealed importance sampling, against enumeration and closed forms."""

import math
from itertools import combinations

import numpy as np
import pytest
from scipy.special import entr, gammaln, logsumexp

import mrf_core as mrf
from mrf_core.bounds import TreeReweighted, importance, reweighted
from mrf_core.lattice.theory import critical_temperature, kaufman
from support.oracle import enumerate_model, random_model
from support.reference import REFERENCE, needs_reference

SPINS = np.array([[-1.0, 1.0], [1.0, -1.0]])


def awkward(seed):
    """Loops, larger and repeated factors, mixed cardinalities, and in turn hard zeros and evidence."""
    model = random_model(
        seed, 7, 12, max_arity=2 + seed % 3, zeros=0.2 * (seed % 2), min_states=1 + (seed % 7 > 0)
    )
    return model.given({"x2": 0}) if seed % 5 < 2 else model


def factor_tree(seed):
    """Shuffled, with ties, zeros, factors inside others, and an observed variable that joins anything."""
    rng = np.random.default_rng(seed)
    states, names, reached = rng.integers(2, 4, 9), rng.permutation(8).tolist(), 1
    model, scopes = mrf.Model(dict(enumerate(states.tolist()))), []
    while reached < 8:
        new = names[reached : reached + rng.integers(1, 4)]
        scope, reached = [names[rng.integers(reached)], *new], reached + len(new)
        scopes += [scope, rng.permutation(scope)[: rng.integers(1, 5)].tolist(), [8, new[0]]]
    for index in rng.permutation(len(scopes)):
        scope = rng.permutation(scopes[index]).tolist()
        energies = rng.integers(0, 3, states[scope]).astype(float)
        energies[rng.random(energies.shape) < 0.1] = np.inf
        energies.flat[0] = 2.0
        model.add_energy(scope, energies)
    return model.given({8: 0})


def torus(side):
    sites = np.arange(side * side).reshape(side, side)
    edges = [np.stack([sites, np.roll(sites, 1, axis)], -1).reshape(-1, 2) for axis in (0, 1)]
    return mrf.pairwise(np.zeros((side * side, 2)), np.concatenate(edges), SPINS)


def glass(side, seed, field=0.5):
    rng = np.random.default_rng(seed)
    weights = rng.normal(size=(side, side - 1)), rng.normal(size=(side - 1, side))
    return mrf.grid(field * rng.normal(size=(side, side, 2)), SPINS, weights)


def test_no_step_puts_a_bound_on_the_wrong_side():
    for seed in range(120):
        model, temperature = awkward(seed), [0.05, 1.0, 4.0][seed // 3 % 3]
        truth = enumerate_model(model, temperature)
        if truth.log_z == -np.inf:
            with pytest.raises(mrf.Refusal, match="Z = 0"):
                mrf.tree_reweighted(model, mode="max")
            continue
        summing, maximising = (TreeReweighted(model, mode=m, temperature=temperature) for m in ("sum", "max"))
        for steps in (0, 3, 11, 20):
            for _ in range(steps):
                summing.step(), maximising.step()
            assert summing.result().log_z >= truth.log_z - 1e-9
            assert maximising.bound <= truth.energies.min() + 1e-9  # before the result clips it
        upper, found = summing.sweep(50).result(), maximising.sweep(50).result()
        assert upper.log_z >= truth.log_z - 1e-9
        assert upper.marginals.array.sum(axis=1) == pytest.approx(1)
        assert found.lower_bound <= truth.energies.min() + 1e-9
        assert found.energy == pytest.approx(truth.energies[tuple(found.labels)])
        assert found.energy < np.inf


def test_huge_energies_do_not_round_the_small_ones_away():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        tables = np.where(
            rng.random((10, 3, 3)) < 0.25, [1e9, 1e18, 1e300][seed % 3], rng.normal(size=(10, 3, 3))
        )
        model = mrf.pairwise(
            rng.normal(size=(6, 3)), rng.permutation([*combinations(range(6), 2)])[:10], tables
        )
        truth = enumerate_model(model)
        slack = 1e-9 * (1 + abs(truth.log_z))
        assert TreeReweighted(model).sweep(30).bound >= truth.log_z - slack
        assert TreeReweighted(model, mode="max").sweep(30).bound <= truth.energies.min() + slack


def test_one_sweep_is_exact_on_any_tree():
    for seed in range(40):
        model = factor_tree(seed)
        truth = enumerate_model(model, 0.7)
        upper = mrf.tree_reweighted(model, max_iterations=1, temperature=0.7)
        assert upper.log_z == pytest.approx(truth.log_z, abs=1e-10)
        assert upper.marginals.flat == pytest.approx(np.concatenate([*truth.marginals.values()]), abs=1e-10)
        found = mrf.tree_reweighted(model, mode="max")
        assert (found.energy, found.gap, found.iterations) == (truth.energies.min(), 0, 1)


def test_the_bound_is_the_optimum_of_the_reweighted_free_energy():
    """A square, whose random tree has both edges of the first corner and one of the last."""
    model, rho = glass(2, 1), {(0, 1): 1, (0, 2): 1, (1, 3): 0.5, (2, 3): 0.5}
    unary, _, across, down = model.grid_terms
    couplings = dict(zip([(0, 1), (2, 3), (0, 2), (1, 3)], [*across.ravel(), *down.ravel()], strict=True))

    def free_energy(point):
        nodes = np.stack([1 - point[:4], point[:4]], 1)
        total = (nodes * unary.reshape(4, 2)).sum() - entr(nodes).sum()
        for (i, j), both in zip(rho, point[4:], strict=True):
            pair = np.array([[1 - point[i] - point[j] + both, point[j] - both], [point[i] - both, both]])
            information = entr(nodes[[i, j]]).sum() - entr(pair).sum()
            total += couplings[i, j] * (pair * SPINS).sum() + rho[i, j] * information
        return total if np.isfinite(total) else 1e3

    with np.errstate(invalid="ignore"):
        best = pytest.importorskip("scipy.optimize").minimize(
            free_energy, [0.5] * 4 + [0.25] * 4, method="SLSQP", tol=1e-12
        )
    upper = mrf.tree_reweighted(model)
    assert upper.converged
    assert upper.log_z == pytest.approx(-best.fun, abs=1e-6)
    assert upper.marginals.array[..., 1].ravel() == pytest.approx(best.x[:4], abs=1e-3)


def test_the_gap_closes_where_a_cut_is_exact_and_stays_open_under_frustration():
    model = mrf.grid(np.random.default_rng(0).normal(size=(20, 20, 2)), 0.4 * SPINS)
    found = mrf.tree_reweighted(model, mode="max")
    assert (found.lower_bound, found.energy) == pytest.approx([mrf.graph_cut(model).energy] * 2)
    found = mrf.tree_reweighted(glass(8, 0, field=0.1), mode="max")
    assert found.converged
    assert found.lower_bound + 1 < mrf.most_probable(glass(8, 0, field=0.1)).energy <= found.energy + 1e-9


def test_slices_and_steps_change_nothing(monkeypatch):
    def answers():
        return mrf.tree_reweighted(model, max_iterations=3).log_z, mrf.annealed_importance(model, 20).log_z

    model = glass(4, 0)
    whole, stepped = answers(), TreeReweighted(model)
    assert sorted(stepped.step() for _ in range(96)) == sorted([*range(16)] * 6)
    monkeypatch.setattr(reweighted, "_WORK_PER_CALL", 40)
    monkeypatch.setattr(importance, "_WORK_PER_CALL", 4000)
    assert (*answers(), stepped.result().log_z) == pytest.approx((*whole, whole[0]), abs=1e-12)


@pytest.mark.parametrize("solve", [mrf.tree_reweighted, mrf.annealed_importance])
def test_edge_cases_and_refusals(solve):
    assert solve(mrf.Model({})).log_z == 0
    checked = mrf.Model(dict.fromkeys(range(30), 2))
    checked.add_parity(range(4))
    assert solve(checked).log_z == pytest.approx(29 * math.log(2), abs=0.1)
    with pytest.raises(mrf.Refusal, match="evidence is impossible"):
        solve(checked.given({0: 1, 1: 0, 2: 0, 3: 0}))
    checked.add_parity(range(30))
    for model, cause in [(checked, "parity check"), ("model", "Expected a Model")]:
        with pytest.raises(mrf.Refusal, match=cause):
            solve(model)
    with pytest.raises(mrf.Refusal, match="temperature"):
        solve(torus(3), temperature=0)
    huge = mrf.pairwise(np.eye(3, 2), [(0, 1), (1, 2)], [[0, 1e30], [0.5, 0]])
    assert solve(huge).log_z == pytest.approx(enumerate_model(huge).log_z, abs=0.2)


@needs_reference
@pytest.mark.slow
def test_tsukuba_is_certified():
    pair = (mrf.read_image(REFERENCE / "stereo" / f"tsukuba_{side}.png", True) for side in ("left", "right"))
    found = mrf.tree_reweighted(mrf.imaging.stereo_model(*pair), mode="max")
    assert found.lower_bound <= 1_127_957  # expansion reaches this
    assert found.gap < 0.002 * found.lower_bound


def test_the_intervals_cover_as_often_as_they_claim():
    scores = []
    for seed in range(200):
        truth = enumerate_model(model := awkward(seed), 0.5).log_z
        if truth > -np.inf:
            estimate = mrf.annealed_importance(model, 64, seed=seed, temperature=0.5)
            scores += [] if estimate.collapsed else [(estimate.log_z - truth) / estimate.log_z_error]
    assert len(scores) > 160
    assert 0.91 < np.mean(np.abs(scores) < 1.96) < 0.99
    assert np.abs(scores).max() < 4.5


def test_zeros_that_trap_a_chain_do_not_trap_the_estimate():
    copies = mrf.pairwise(
        [[0, 0.1, 0.3]] * 12, [(i, i + 1) for i in range(11)], np.where(np.eye(3), 0, np.inf)
    )
    estimate = mrf.annealed_importance(copies)
    assert abs(estimate.log_z - logsumexp([0, -1.2, -3.6])) < 3 * estimate.log_z_error < 0.3


def test_hasty_cooling_is_called_a_collapse():
    estimate = mrf.annealed_importance(torus(16), sweeps=10, temperature=2.0)
    assert (estimate.collapsed, estimate.log_z_error) == (True, math.inf)
    assert "collapsed" in repr(estimate)


def test_even_weights_that_missed_a_phase_are_called_a_collapse():
    """Sixty Potts spins, all joined: just below their transition, every chain stays disordered."""
    count, states, beta = 60, 10, 0.085
    model = mrf.pairwise(
        np.zeros((count, states)), list(combinations(range(count), 2)), -beta * np.eye(states)
    )
    sizes, ways = np.arange(count + 1), [1.0]
    for _ in range(states):
        ways = np.convolve(ways, np.exp(beta * sizes * (sizes - 1) / 2 - gammaln(sizes + 1)))[: count + 1]
    estimate = mrf.annealed_importance(model, sweeps=20)
    assert estimate.log_z < math.log(ways[count]) + gammaln(count + 1) - 2
    assert estimate.effective_chains > 16
    assert estimate.collapsed


@pytest.mark.parametrize("side", [8, pytest.param(32, marks=pytest.mark.slow)])
@pytest.mark.parametrize("temperature", [critical_temperature(), 1.5])
def test_kaufmans_torus(side, temperature):
    estimate = mrf.annealed_importance(torus(side), temperature=temperature)
    assert abs(estimate.log_z - side**2 * kaufman(side, temperature).log_z) < 3 * estimate.log_z_error < 0.45
