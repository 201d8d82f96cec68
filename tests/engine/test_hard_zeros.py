"""Samplers and annealing on models whose zeros can trap a chain of single changes."""

import itertools

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import mrf_core as mrf
from mrf_core.optimize import Annealer
from mrf_core.sampling import GibbsSampler, MetropolisSampler, block_plan, chains, zeros_may_trap
from support.oracle import all_energies, assert_joint, enumerate_model, random_model
from support.reference import REFERENCE, needs_reference, reference_json

both = pytest.mark.parametrize("run", [mrf.gibbs, mrf.metropolis])
both_classes = pytest.mark.parametrize("kind", [GibbsSampler, MetropolisSampler])


@pytest.fixture(params=["widened", "tied"])
def block_extent(request, monkeypatch):
    """A small model would always be drawn whole, and never a block given its neighbours."""
    if request.param == "tied":
        monkeypatch.setattr(block_plan.Ties, "widened", lambda ties, flat: ties)


def copies():
    model = mrf.Model({"A": 2, "B": 2})
    model.add_factor(["A", "B"], [[1, 0], [0, 9]])
    return model


def constrained_grid(side, allowed):
    return mrf.grid(np.zeros((side, side, len(allowed))), np.where(allowed, 0, np.inf))


def with_zeros(seed, max_states=3):
    """Soft factors, some with many zeros, and on every third seed an observation."""
    rng = np.random.default_rng(seed)
    model = random_model(seed, variables=6, factors=6, max_states=max_states, min_states=1 + (seed % 7 > 0))
    for _ in range(rng.integers(1, 6)):
        scope = rng.choice(6, rng.integers(1, 4), replace=False)
        shape = model.variables.cardinalities[scope]
        model.add_factor([f"x{i}" for i in scope], rng.random(shape) > rng.uniform(0.05, 0.6))
    return model if seed % 3 else model.given({"x2": 0})


def count_groups(possible):
    """Of the assignments that changes of one variable connect."""
    number, ends = np.arange(possible.size).reshape(possible.shape), [np.empty((2, 0), int)]
    for axis, states in enumerate(possible.shape):
        for shift in range(1, states):
            joined = possible & np.roll(possible, shift, axis)
            ends.append(np.array([number[joined], np.roll(number, shift, axis)[joined]]))
    first, second = np.hstack(ends)
    graph = coo_array((np.ones(first.size), (first, second)), (possible.size,) * 2)
    return np.unique(connected_components(graph, directed=False)[1][possible.ravel()]).size


def possible_models(count):
    return [model for model in map(with_zeros, range(count)) if np.isfinite(all_energies(model)).any()]


@both
def test_two_copies(run):
    assert run(copies(), 20_000).marginals["A"] == pytest.approx([0.1, 0.9], abs=0.01)
    assert run(copies(), 200, single_site=True).marginals["A"].tolist() == [1, 0]


def test_chains_and_annealing_leave_their_start():
    for run in chains(copies(), 20_000):
        assert run.marginals["A"] == pytest.approx([0.1, 0.9], abs=0.01)
    assert mrf.anneal(copies()).assignment == {"A": 1, "B": 1}
    assert mrf.anneal(copies(), single_site=True).assignment == {"A": 0, "B": 0}


def test_the_proof_is_sound_and_usually_found():
    proved = unproved = split = 0
    for seed in range(700):
        model = with_zeros(seed, max_states=2 + seed % 3)
        groups, may_trap = count_groups(np.isfinite(all_energies(model))), zeros_may_trap(model)
        assert may_trap or groups <= 1, seed
        proved += groups == 1 and not may_trap
        unproved += groups == 1 and may_trap
        split += groups > 1
    assert split > 40
    assert proved > 2 * unproved


@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_clique_needs_one_spare_colour(count):
    for colours, arity in itertools.product([count, count + 1], {2, count}):
        model = mrf.Model(dict.fromkeys(range(count), colours))
        different = np.diff(np.sort(np.indices([colours] * arity), axis=0), axis=0).all(axis=0)
        for scope in itertools.permutations(range(count), arity):
            model.add_factor(scope, different)
        if colours == count or arity == 2:
            assert zeros_may_trap(model) == (colours == count)


@pytest.mark.parametrize(
    "allowed",
    [
        [[1, 1], [1, 0]],
        [[0, 1], [1, 1]],
        [[1, 1], [0, 1]],
        [[1, 1, 0], [1, 1, 1], [0, 1, 1]],
        abs(np.subtract.outer(range(6), range(6))) <= 1,
        1 - np.eye(6),
    ],
    ids=["hard core", "cover", "monotone", "Widom-Rowlinson", "heights", "six colours"],
)
def test_a_wide_grid_keeps_the_plain_chain_where_that_is_connected(allowed):
    model = constrained_grid(40, allowed).given({(7, 7): 1})
    default, plain = GibbsSampler(model), GibbsSampler(model, single_site=True)
    assert default.blocks == []
    assert np.array_equal(default.sample(3), plain.sample(3))


def test_evidence_can_split_what_a_safe_state_connected():
    model = mrf.Model({"A": 2, "B": 2, "on": 2})
    model.add_factor(["on", "A", "B"], [np.ones((2, 2)), np.eye(2)])
    assert [zeros_may_trap(model.given(seen)) for seen in ({}, {"on": 0}, {"on": 1})] == [False, False, True]


@both
@pytest.mark.usefixtures("block_extent")
def test_joints_match_enumeration(run):
    tied = [model for model in possible_models(120) if zeros_may_trap(model)]
    assert len(tied) > 20
    for model, temperature in zip(tied, itertools.cycle([0.8, 1.0, 3.0]), strict=False):
        samples = run(model, 30_000, temperature=temperature).samples
        assert_joint(samples[::20], enumerate_model(model, temperature).joint)


@both_classes
@pytest.mark.usefixtures("block_extent")
def test_single_steps_follow_a_change_of_temperature(kind):
    model = random_model(0, variables=4, factors=6, max_states=2)
    model.add_factor(["x0", "x2"], [[1, 0], [0, 4]])
    sampler, samples = kind(model, temperature=0.3).sweep(3), []
    sampler.temperature = 2.0
    for _ in range(400):
        for _ in range(4 * sampler.sweep_length):
            sampler.step()
        samples.append(sampler.labels)
    assert_joint(np.array(samples), enumerate_model(model, 2.0).joint)


@pytest.mark.usefixtures("block_extent")
def test_a_step_reports_its_block():
    for model in filter(zeros_may_trap, possible_models(40)):
        gibbs, metropolis, joint = GibbsSampler(model), MetropolisSampler(model), enumerate_model(model).joint
        blocks = {block[0]: block for block in gibbs.blocks}
        for _ in range(2 * gibbs.sweep_length):
            before, step = gibbs.labels, gibbs.step()
            block = blocks.get(step.variable, [step.variable])
            assert set(np.flatnonzero(gibbs.labels != before)) <= set(block)
            given = joint[tuple(slice(None) if i in block else slice(x, x + 1) for i, x in enumerate(before))]
            weights = given.sum(axis=tuple(set(range(6)) - {step.variable}))
            assert step.conditional == pytest.approx(weights / weights.sum())
            energy, move = metropolis.energy, metropolis.step()
            assert metropolis.energy - energy == pytest.approx(move.energy_change if move.accepted else 0)


@pytest.mark.parametrize(("temperature", "share"), [(1e-320, 3 / 4), (1e-30, 3 / 4), (1e308, 3 / 5)])
def test_blocks_count_tied_states_at_any_temperature(temperature, share):
    model = mrf.Model({"A": 2, "B": 5, "C": 2})
    for end in "AC":
        model.add_energy([end, "B"], [[7, 7, 7, np.inf, np.inf], [np.inf, np.inf, np.inf, 7, 9]])
    assert mrf.gibbs(model, 20_000, temperature=temperature).marginals["A"][0] == pytest.approx(
        share, abs=0.015
    )


def test_small_blocks_in_a_wide_model():
    model = mrf.grid(np.tile([0.0, 0.5], (40, 40, 1)), 1e-9 * np.eye(2))
    for row, column in itertools.product(range(40), range(0, 40, 2)):
        model.add_factor([(row, column), (row, column + 1)], np.eye(2))
    sampler = GibbsSampler(model)
    assert list(map(len, sampler.blocks)) == [2] * 800
    assert sampler.sample(100).mean() == pytest.approx(1 / (1 + np.e), abs=0.006)


@both
def test_too_wide_a_block_is_refused(run):
    model = constrained_grid(40, 1 - np.eye(3))
    with pytest.raises(mrf.Refusal, match=r"zeros tie 1,600 variables.*single_site=True"):
        run(model, 5)
    assert model.energy(run(model, 5, single_site=True).samples[-1]) == 0


def test_annealing_refuses_a_block_that_would_trap_it():
    model = mrf.Model(dict.fromkeys(range(40), 2))
    for pair in itertools.combinations(range(40), 2):
        model.add_factor(pair, [[1, 0], [0, 2]])
    with pytest.raises(mrf.Refusal, match=r"zeros tie 40 variables.*most_probable.*single_site=True"):
        mrf.anneal(model)
    assert mrf.anneal(model, single_site=True).energy == 0


@pytest.mark.parametrize(("bits", "fits"), [(14, True), (600, False)])
def test_annealing_decodes_parity_checks_or_refuses(bits, fits):
    rng = np.random.default_rng(0)
    model = mrf.pairwise(rng.normal(size=(bits, 2)), [], np.zeros((2, 2)))
    for _ in range(bits // 2):
        model.add_parity(rng.choice(bits, 6, replace=False).tolist())
    if fits:
        assert mrf.anneal(model).energy == pytest.approx(mrf.most_probable(model).energy)
    else:
        with pytest.raises(mrf.Refusal, match="too wide"):
            mrf.anneal(model, start=[0] * bits)


def test_annealing_finds_the_minimum_past_zeros():
    for model in filter(zeros_may_trap, possible_models(60)):
        assert Annealer(model).sweep(300).result().energy == pytest.approx(all_energies(model).min())


@needs_reference
@both
@pytest.mark.parametrize("name", ["pedigree1.uai", "Promedus_24.uai", "water.uai"])
def test_reference_networks(run, name):
    case = next(case for case in reference_json("uai/answers.json")["cases"] if case["model"] == name)
    model = mrf.read_uai(REFERENCE / "uai" / name).given({int(k): v for k, v in case["evidence"].items()})
    assert run(model, 10_000).marginals.flat == pytest.approx(np.concatenate(case["marginals"]), abs=0.03)


@pytest.mark.parametrize("count", [200, 300, 4000])
def test_a_long_ring_of_checks_that_contradict_each_other_is_refused(count):
    ring = mrf.pairwise(np.zeros((count, 2)), [], [])
    for bit in range(count):
        ring.add_parity([bit, (bit + 1) % count], odd=bit == 0)
    for mode in ("sum", "max"):
        with pytest.raises(mrf.Refusal, match="Z = 0"):
            mrf.belief_propagation(ring, mode=mode)
