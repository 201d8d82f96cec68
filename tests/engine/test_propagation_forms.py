"""Parity checks, the form for blocks of factors, beliefs on factors, and the parallel schedule."""

import pickle

import numpy as np
import pytest
from scipy import sparse

import mrf_core as mrf
from mrf_core.variational import BeliefPropagation, kernels, start_mean_field, start_propagation
from mrf_core.variational.block_propagation import BlockPropagation
from mrf_core.variational.grid_propagation import GridPropagation
from support.oracle import enumerate_model, random_model


def with_checks(seed, loops):
    """Checks of 0 to 6 bits among tables with zeros, and some evidence."""
    rng = np.random.default_rng(seed)
    model, reached = mrf.Model(dict.fromkeys(range(9), 2)), 1
    for bit in range(9):
        model.add_factor([bit], rng.choice([1, 2, 5], 2))
    scopes = [rng.permutation(9)[: rng.integers(2, 5)].tolist() for _ in range(loops)]
    while reached < 9:
        fresh = range(reached, min(9, reached + rng.integers(0, 6)))
        scopes.append(rng.permutation([rng.integers(reached), *fresh]).tolist())
        reached += len(fresh)
    for scope in scopes:
        if rng.random() < 0.7:
            model.add_parity(scope, odd=rng.random() < 0.5)
        else:
            model.add_factor(scope, rng.choice([0, 1, 2, 5], (2,) * len(scope), p=[0.1, 0.4, 0.4, 0.1]))
    model.add_parity([], odd=rng.random() < 0.05)
    return model.given({bit: rng.integers(2) for bit in rng.permutation(9)[: seed % 4].tolist()})


def code(bits, length, noise, seed=0):
    """Gallager's code, with its checks made to fit a random word; and that word."""
    rng = np.random.default_rng(seed)
    word = rng.integers(2, size=bits)
    received = word ^ (rng.random(bits) < noise)
    model = mrf.pairwise(-np.log([[1 - noise, noise], [noise, 1 - noise]])[received], [], [])
    for scope in np.concatenate([rng.permutation(bits) for _ in range(3)]).reshape(-1, length):
        model.add_parity(scope, odd=word[scope].sum() % 2)
    return model, word


def graph(kind):
    rng = np.random.default_rng(1)
    edges = np.array([rng.permutation(70)[:2] for _ in range(149)])
    if kind in ("shared", "weighted"):
        weights = rng.normal(size=149) if kind == "weighted" else None
        return mrf.pairwise(rng.normal(0, 2, (70, 5)), edges, rng.normal(0, 0.2, (5, 5)), weights)
    states = rng.integers(1, 4, 70)
    model = mrf.Model(dict(enumerate(states)))
    for scope in [[], *np.arange(70)[:, None], *edges]:
        model.add_energy(scope, rng.normal(0, 0.2 if len(scope) == 2 else 2, states[scope]))
    for check in range(4 * (kind == "mixed")):
        model.add_parity(rng.permutation(np.flatnonzero(states == 2))[: 5 + check % 2], odd=check > 1)
    return model.given({int(states.argmax()): 1})


@pytest.mark.parametrize("schedule", ["sequential", "parallel"])
def test_checks_on_trees_are_exact(schedule):
    for seed in range(60):
        model, temperature = with_checks(seed, 0), [0.3, 1, 4][seed % 3]
        truth, options = (
            enumerate_model(model, temperature),
            {"temperature": temperature, "schedule": schedule},
        )
        if truth.log_z == -np.inf:
            with pytest.raises(mrf.Refusal, match="Z = 0"):
                mrf.belief_propagation(model, **options)
            continue
        result, best = (mrf.belief_propagation(model, mode, **options) for mode in ("sum", "max"))
        assert result.converged
        assert result.log_z == pytest.approx(truth.log_z, abs=1e-10)
        assert result.marginals.array == pytest.approx(np.array([*truth.marginals.values()]), abs=1e-12)
        assert result.factor_marginals == pytest.approx(mrf.exact(model, temperature).factor_marginals)
        assert best.energy == pytest.approx(truth.energies.min())
        peaks = np.array([np.moveaxis(truth.joint, bit, 0).reshape(2, -1).max(axis=1) for bit in range(9)])
        assert best.marginals.array == pytest.approx(peaks / peaks.sum(axis=1, keepdims=True))


def test_checks_on_loops_act_as_their_tables():
    for seed in range(60):
        model = with_checks(seed, 4)
        if enumerate_model(model).log_z == -np.inf:
            with pytest.raises(mrf.Refusal, match="Z = 0"):
                mrf.belief_propagation(model)
            continue
        tabled = model.with_factors(model.factor_arrays).given(model.evidence)
        ours, theirs = (mrf.belief_propagation(each, max_iterations=2) for each in (model, tabled))
        assert ours.marginals.flat == pytest.approx(theirs.marginals.flat, abs=1e-12)
        assert ours.log_z == pytest.approx(theirs.log_z)
        assert mrf.belief_propagation(model, "max").energy < np.inf


def test_a_matrix_adds_the_checks_of_its_rows():
    matrix, odd = np.array([[1, 0, 1, 1], [0, 0, 0, 0], [0, 1, 1, 0]]), [1, 0, 0]
    untidy = sparse.csr_matrix(([1, 1, 0, 1, 1, 1], [3, 0, 1, 2, 2, 1], [0, 4, 4, 6]))
    for form in (matrix, matrix.tolist(), matrix > 0, sparse.coo_array(matrix), untidy):
        model = mrf.Model({1: 2, 0: 2, 2: 2, "D": 2})
        model.add_parity([2, 0])
        model.add_parities(form, odd)
        model.given({}).add_parity([2])
        model.add_parity([2], odd=True)
        assert [each.scope for each in model.factors] == [(2, 0), (1, 2, "D"), (), (0, 2), (2,)]
        assert model.parities.odd.tolist() == [0, 1, 0, 0, 1]
    for bad, cause in [((2 * matrix,), "only 0 and 1"), ((matrix.T,), "columns"), ((matrix, [1]), "odd")]:
        with pytest.raises(mrf.Refusal, match=cause):
            model.add_parities(*bad)
    with pytest.raises(mrf.Refusal, match="two states"):
        mrf.Model({0: 2, 1: 3}).add_parities([[1, 1]])


def test_a_very_long_check():
    bits, chance = 20_001, 2e-5
    model = mrf.pairwise(np.tile(-np.log([1 - chance, chance]), (bits, 1)), [], [])
    model.add_parity(range(bits), odd=True)
    result, z = mrf.belief_propagation(model), (1 - (1 - 2 * chance) ** bits) / 2
    assert result.log_z == pytest.approx(np.log(z))
    assert result.marginals.array[:, 1] == pytest.approx(
        chance * (1 + (1 - 2 * chance) ** (bits - 1)) / 2 / z
    )
    assert mrf.belief_propagation(model, "max").labels.sum() == 1
    with pytest.raises(mrf.Refusal, match="24"):
        _ = result.factor_marginals


@pytest.mark.parametrize("mode", ["sum", "max"])
def test_a_code_is_decoded_in_either_form(mode):
    model, word = code(300, 6, 0.03)
    fast = start_propagation(model, mode=mode)
    assert isinstance(fast, BlockPropagation)
    for solver in (fast, BeliefPropagation(model, mode=mode)):
        result = solver.sweep(200).result()
        assert result.converged
        assert result.marginals.array[:, 1] == pytest.approx(word)
        assert (result.energy if mode == "max" else -result.log_z) == pytest.approx(model.energy(word))


def test_erasures_failures_and_contradictions():
    model, word = code(600, 6, 0.5)
    known = {bit: word[bit] for bit in range(200, 600)}
    assert np.array_equal(mrf.belief_propagation(model.given(known)).marginals.array[:, 1], word)
    with pytest.raises(mrf.Refusal, match="impossible"):
        mrf.belief_propagation(model.given(known | {599: 1 - word[599]}))
    assert mrf.belief_propagation(code(300, 6, 0.2)[0], "max", max_iterations=3).energy < np.inf


@pytest.mark.parametrize("kind", ["shared", "weighted", "ragged", "mixed"])
@pytest.mark.parametrize("mode", ["sum", "max"])
def test_blocks_follow_the_general_form(kind, mode):
    model, options = graph(kind), {"mode": mode, "temperature": 0.7 if kind == "mixed" else 2, "damping": 0.2}
    for schedule, sweeps in [("parallel", 3), ("sequential", 300)]:
        solver = start_propagation(model, schedule=schedule, **options)
        assert isinstance(solver, BlockPropagation)
        solver.step()
        fast = pickle.loads(pickle.dumps(solver)).sweep(sweeps).result()
        general = BeliefPropagation(model, schedule=schedule, **options).sweep(sweeps).result()
        assert fast.converged == general.converged == (sweeps > 3)
        np.testing.assert_allclose(fast.marginals.flat, general.marginals.flat, atol=1e-7)
        np.testing.assert_allclose(fast.factor_marginals, general.factor_marginals, atol=1e-7)
        assert fast.energy == pytest.approx(general.energy) if mode == "max" else True
        assert fast.log_z == pytest.approx(general.log_z)


@pytest.mark.parametrize("strength", [30, 1e3, np.inf])
def test_strong_pairs_stay_accurate(strength):
    """Copies of one bit around a hub, half of which are sure of 0 and half of 1, with weak loops."""
    unary = np.array([[0, 0.5], *[[0, 900], [900, 0]] * 40])
    edges = [(0, leaf) for leaf in range(1, 81)] + [(leaf, leaf + 1) for leaf in range(1, 80)]
    tables = np.zeros((159, 2, 2))
    tables[:80] = [[0, strength], [strength, 0]]
    belief = mrf.belief_propagation(mrf.pairwise(unary, edges, tables)).marginals[0]
    assert belief[0] == pytest.approx(1 / (1 + np.exp(-0.5)))


def test_a_parallel_sweep_carries_news_one_edge():
    chain = mrf.pairwise(np.zeros((6, 2)), [(i, i + 1) for i in range(5)], -np.log([[9, 1], [1, 9]]))
    result = mrf.belief_propagation(chain.given({0: 1}), schedule="parallel", max_iterations=2)
    assert result.marginals.array[:, 1] == pytest.approx([1, 0.9, 0.82, 0.5, 0.5, 0.5])
    with pytest.raises(mrf.Refusal, match="schedule"):
        mrf.belief_propagation(chain, schedule="random")


@pytest.mark.parametrize("mode", ["sum", "max"])
def test_a_picture_has_beliefs_on_factors_that_outlast_changes(mode):
    rng = np.random.default_rng(0)
    weights = rng.choice([0, 1], (4, 4)), rng.choice([0, 1], (3, 5))
    model = mrf.grid(rng.normal(size=(4, 5, 3)), rng.integers(3, size=(3, 3)) / 4, weights).given({(1, 1): 0})
    solver, other = (GridPropagation(model, mode=mode, temperature=2) for _ in range(2))
    early, expected = solver.sweep().result(), other.sweep().result().factor_marginals
    general = BeliefPropagation(model, mode=mode, temperature=2).sweep(200).result()
    assert solver.sweep(200).result().factor_marginals == pytest.approx(general.factor_marginals, abs=1e-7)
    model.add_factor([], 2)
    assert np.array_equal(pickle.loads(pickle.dumps(early)).factor_marginals, expected)


def test_mean_field_believes_in_products():
    model = random_model(3, zeros=0)
    result = mrf.mean_field(model)
    meshes = [np.meshgrid(*map(result.marginals.get, each.scope), indexing="ij") for each in model.factors]
    assert result.factor_marginals == pytest.approx(
        np.hstack([np.prod(each, axis=0).ravel() for each in meshes])
    )


def test_slices_change_no_answer(monkeypatch):
    picture = mrf.grid(np.random.default_rng(0).normal(size=(32, 32, 2)), 1 - np.eye(2))

    def answers():
        for model in (with_checks(0, 2), graph("mixed"), picture):
            yield start_propagation(model).sweep(2).result().log_z
            yield start_propagation(model, mode="max").sweep(2).result().energy
            yield start_mean_field(model).sweep(2).result().log_z

    whole = list(answers())
    monkeypatch.setattr(kernels, "_SLICE", 50)
    assert list(answers()) == pytest.approx(whole, rel=1e-12)
