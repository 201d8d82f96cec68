import itertools

import numpy as np
import pytest

import mrf_core as mrf
from mrf_core.model import possible
from mrf_core.sampling import GibbsSampler, MetropolisSampler, chains, zeros_may_trap
from support.oracle import all_energies, assert_joint, enumerate_model, random_model

both = pytest.mark.parametrize("run", [mrf.gibbs, mrf.metropolis])
both_classes = pytest.mark.parametrize("kind", [GibbsSampler, MetropolisSampler])


def hard_core():
    model = random_model(3, variables=4, factors=4)
    for first, second in [("x0", "x1"), ("x1", "x2"), ("x3", "x0")]:
        table = np.ones([len(model.variables.states(v)) for v in (first, second)])
        table[0, 0] = 0
        model.add_factor([first, second], table)
    return model


def colouring(count, colours, edges):
    model = mrf.Model(dict.fromkeys(range(count), colours))
    for edge in edges:
        model.add_factor(edge, 1 - np.eye(colours))
    return model


MODELS = {
    "asymmetric": lambda: random_model(0, max_states=2, max_arity=2),
    "higher-order": lambda: random_model(1, max_arity=4),
    "many states": lambda: random_model(2, variables=3, factors=4, min_states=5, max_states=9),
    "evidence": lambda: random_model(4).given({"x1": 1}),
    "hard zeros": hard_core,
    "weighted grid": lambda: mrf.grid(
        np.arange(12).reshape(2, 2, 3) % 5 / 4, np.arange(9).reshape(3, 3) % 4 / 3, ([[1], [-2]], [[0, 0.5]])
    ),
}


@both
@pytest.mark.parametrize("name", MODELS)
def test_joint_matches_enumeration(run, name):
    model = MODELS[name]()
    result, truth = run(model, 200_000, temperature=1.3), enumerate_model(model, 1.3)
    assert_joint(result.samples[::25], truth.joint)
    for variable, marginal in truth.marginals.items():
        assert result.marginals[variable] == pytest.approx(marginal, abs=0.01)


@both
@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_flat_binary_model_is_not_periodic(run, count):
    samples = run(mrf.Model(dict.fromkeys(range(count), 2)), 40_000).samples
    assert_joint(samples[::8], np.full([2] * count, 0.5**count))


def test_gibbs_step_shows_the_true_conditional_and_equals_a_sweep():
    model = random_model(5).given({"x2": 0})
    joint = enumerate_model(model, 0.7).joint
    stepped, swept = (GibbsSampler(model, temperature=0.7, seed=3) for _ in range(2))
    for variable in [0, 1, 3, 4] * 5:
        before, step = list(stepped.labels), stepped.step()
        assert (step.variable, step.previous) == (variable, before[variable])
        assert step.state == stepped.labels[variable]
        before[variable] = slice(None)
        assert step.conditional == pytest.approx(joint[tuple(before)] / joint[tuple(before)].sum())
    assert np.array_equal(stepped.labels, swept.sweep(5).labels)


@pytest.mark.parametrize("zeros", [0, 0.1])
def test_binary_sweeps_equal_single_steps(zeros):
    for seed in range(20):
        model = random_model(seed, variables=8, factors=12, max_states=2, max_arity=2, zeros=zeros).given(
            {"x3": 1}
        )
        if np.isfinite(all_energies(model)).any():
            stepped, swept = (GibbsSampler(model, seed=seed, single_site=True) for _ in range(2))
            for sample in swept.sample(20):
                for _ in range(stepped.sweep_length):
                    stepped.step()
                assert np.array_equal(stepped.labels, sample)


@both
@pytest.mark.parametrize("states", [2, 3])
def test_long_chain_has_the_closed_form_agreement(run, states):
    samples = run(mrf.grid(np.zeros((1, 1501, states)), 1 - np.eye(states)), 1000).samples
    assert np.mean(np.diff(samples) == 0) == pytest.approx(1 / (1 + (states - 1) / np.e), abs=0.004)


def test_moves_on_a_model_large_enough_to_look_ahead():
    rng = np.random.default_rng(0)
    model = mrf.grid(rng.normal(size=(130, 130, 3)), 1 - np.eye(3))
    sampler = MetropolisSampler(model)
    expected = sampler.labels.flatten()
    energy = model.energy(expected)
    for _ in range(200):
        step = sampler.step()
        if step.accepted:
            expected[step.variable], energy = step.proposal, energy + step.energy_change
    assert np.array_equal(sampler.labels.ravel(), expected)
    assert model.energy(expected) == pytest.approx(energy, abs=1e-8)


@pytest.mark.parametrize("states", range(3, 14))
def test_conditionals_for_any_count_of_states(states):
    rng = np.random.default_rng(states)
    model = mrf.Model({"A": states, "B": 3, "C": states})
    for scope, shape in [("A", states), ("AB", (states, 3)), ("BCA", (3, states, states))]:
        model.add_energy(list(scope), rng.normal(size=shape))
    weights = np.exp(-all_energies(model)[:, 2, 1])
    step = GibbsSampler(model, start=[0, 2, 1]).step()
    assert step.conditional == pytest.approx(weights / weights.sum())


def test_metropolis_step_reports_its_move():
    model = hard_core()
    sampler, outcomes = MetropolisSampler(model, temperature=0.8), []
    for _ in range(200):
        before, step = sampler.labels, sampler.step()
        after = before.copy()
        after[step.variable] = step.proposal
        change = model.energy(after) - model.energy(before)
        assert step.proposal != step.previous == before[step.variable]
        assert step.energy_change == pytest.approx(change)
        assert step.acceptance == pytest.approx(min(1, np.exp(-change / 0.8)))
        assert np.array_equal(sampler.labels, after if step.accepted else before)
        outcomes.append(step.accepted)
    assert 0 < sum(outcomes) == sampler.accepted < sampler.proposed == 200


@both_classes
def test_slices_make_the_same_run_and_settings_take_effect(kind):
    model = random_model(6)
    whole, sliced = kind(model, seed=1), kind(model, seed=1)
    samples = whole.sample(30)
    assert np.array_equal(samples[10:], sliced.tally(10).sample(20))
    assert np.array_equal(whole.marginals.flat, sliced.marginals.flat)
    assert not np.array_equal(samples, kind(model, seed=2).sample(30))
    energies = all_energies(model)
    sliced.labels, sliced.temperature = np.unravel_index(energies.argmin(), energies.shape), 1e-300
    sliced.forget()
    assert sliced.tally(20).energy == pytest.approx(energies.min())
    assert set(sliced.marginals.flat) == {0, 1}


@both
@pytest.mark.parametrize("temperature", [1e-320, 1e308])
def test_extreme_temperatures_respect_zeros(run, temperature):
    model = hard_core()
    samples = run(model, 300, temperature=temperature).samples
    assert np.isfinite(all_energies(model)[tuple(samples.T)]).all()


def test_chains_do_not_depend_on_threads():
    one, three = (chains(random_model(7), 50, 3, threads=threads) for threads in (1, 3))
    assert all(np.array_equal(a.samples, b.samples) for a, b in zip(one, three, strict=True))
    assert not np.array_equal(one[0].samples, one[1].samples)


def test_search_finds_a_possible_state_exactly_when_there_is_one():
    outcomes = set()
    for seed in range(200):
        model = random_model(seed, variables=7, factors=11, zeros=0.3)
        exists = bool(np.isfinite(all_energies(model)).any())
        outcomes.add(exists)
        if exists:
            assert GibbsSampler(model, seed=seed, start="random").energy < np.inf
        else:
            with pytest.raises(ValueError, match="Z = 0"):
                GibbsSampler(model)
    assert outcomes == {True, False}


def test_search_backtracks_and_says_when_it_gives_up(monkeypatch):
    pigeons = colouring(7, 6, itertools.combinations(range(7), 2))
    with pytest.raises(ValueError, match="Z = 0"):
        mrf.gibbs(pigeons, 1)
    monkeypatch.setattr(possible, "SEARCH_BUDGET", 0)
    with pytest.raises(ValueError, match="No possible state was found"):
        mrf.gibbs(pigeons, 1)


def test_search_at_picture_scale():
    model = mrf.grid(np.zeros((100, 100, 3)), np.where(np.eye(3), np.inf, 0))
    assert GibbsSampler(model, single_site=True).sweep(2).energy == 0


def test_only_coupled_zeros_may_trap():
    model = random_model(0).given({"x0": 1})
    model.add_factor(["x1"], np.arange(model.variables.cardinalities[1]))
    assert not zeros_may_trap(model)
    assert zeros_may_trap(colouring(2, 2, [(0, 1)]))


@both
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sweeps": 0}, "sweeps"),
        ({"sweeps": 10**10}, "keep_samples=False"),
        ({"burn_in": -1}, "burn_in"),
        ({"temperature": 0}, "temperature"),
        ({"seed": 1.5}, "seed"),
        ({"start": [0, 7]}, "Unknown state"),
        ({"start": "hot"}, "start"),
    ],
)
def test_bad_input(run, options, cause):
    with pytest.raises(ValueError, match=cause):
        run(mrf.Model({"A": 2, "B": 2}), **{"sweeps": 5, **options})


@both_classes
def test_impossible_evidence_and_labels_are_refused(kind):
    model = colouring(3, 2, [(0, 1), (1, 2)])
    with pytest.raises(ValueError, match="probability zero"):
        kind(model.given({0: 0, 2: 1}))
    sampler = kind(model, start=[1, 0, 1])
    with pytest.raises(ValueError, match="probability zero"):
        sampler.labels = [0, 0, 0]
    assert sampler.labels.tolist() == [1, 0, 1]


@both
def test_models_with_nothing_to_draw(run):
    assert run(mrf.Model({}), 3).samples.shape == (3, 0)
    result = run(mrf.Model({"A": 1, "B": 3}).given({"B": 2}), 3, keep_samples=False)
    assert result.samples is None
    assert result.marginals.flat.tolist() == [1, 0, 0, 1]
    assert "estimate" in repr(result)


@pytest.mark.parametrize("run", [mrf.gibbs, mrf.metropolis])
def test_a_loop_of_calls_carries_a_chain_on(run):
    model, state, visits = mrf.pairwise(np.zeros((2, 2)), [(0, 1)], np.eye(2)), [0, 0], []
    for _ in range(300):
        state = run(model, 1, start=state).samples[-1]
        visits.append(2 * state[0] + state[1])
    assert set(visits) == {0, 1, 2, 3}  # by chance, one is missed once in 10¹⁸ times
    for settings in ({"start": state, "seed": 0}, {"start": "random"}, {}):
        assert np.array_equal(
            run(model, 50, **settings).samples, run(model, 50, **settings | {"seed": 0}).samples
        )


@pytest.mark.parametrize("run", [mrf.gibbs, mrf.metropolis])
@pytest.mark.parametrize("states", [2, 3])
def test_a_sweep_in_slices_makes_the_same_draws(run, states, monkeypatch):
    model = mrf.grid(np.random.default_rng(0).random((4, 5, states)), 1 - np.eye(states))
    whole = run(model, 30, burn_in=3, single_site=True)
    monkeypatch.setattr("mrf_core.sampling.samplers.LONGEST", 0)
    monkeypatch.setattr("mrf_core.sampling.walk.Walk._work", 2**24)
    sliced = run(model, 30, burn_in=3, single_site=True)
    assert np.array_equal(sliced.samples, whole.samples)
    assert np.array_equal(sliced.marginals.flat, whole.marginals.flat)


def test_binary_sweeps_make_the_draws_of_single_steps():
    """The sweeps use rough logarithms wherever those settle a draw."""
    rng = np.random.default_rng(0)
    model = mrf.grid(3 * rng.normal(size=(20, 20, 2)) * rng.random((20, 20, 1)), 0.5 * np.eye(2))
    swept, stepped = GibbsSampler(model), GibbsSampler(model)
    for sample in swept.sample(20):
        assert [stepped.step().state for _ in sample] == sample.tolist()
