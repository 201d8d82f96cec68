import itertools
from collections import Counter

import numpy as np
import pytest
from PIL import Image

import mrf_core as mrf
from mrf_core.optimize.annealing import Annealer, cooling
from mrf_core.optimize.descent import ICM
from support.oracle import all_energies, random_model
from support.reference import REFERENCE, needs_reference


def spin_glass(scale=1.0):
    rng = np.random.default_rng(1)
    weights = rng.normal(size=(4, 3)), rng.normal(size=(3, 4))
    return mrf.grid(scale * rng.normal(0, 0.2, (4, 4, 2)), scale * np.eye(2), weights)


def test_icm_descends_to_a_local_minimum():
    for seed in range(40):
        model = random_model(seed, variables=6, factors=10, zeros=0.1 * (seed % 2))
        energies = all_energies(model)
        if np.isinf(energies).all():
            continue
        descent = ICM(model, start="random", seed=seed)
        while not descent.converged:
            before, step = descent.energy, descent.step()
            assert descent.energy <= before < np.inf
            assert descent.energy - before == pytest.approx(
                step.energies.min() - step.energies[step.previous]
            )
        result = mrf.icm(model, "random", seed=seed)
        assert np.array_equal(result.labels, descent.labels)
        for variable in range(6):
            index = list(result.labels)
            index[variable] = slice(None)
            assert result.energy == pytest.approx(energies[tuple(index)].min())


def test_icm_on_students_from_every_start():
    model, agree = mrf.Model(dict.fromkeys("ABCD", 2)), [[100, 1], [1, 100]]
    for scope, table in {"AB": [[30, 5], [1, 10]], "BC": agree, "CD": agree[::-1], "DA": agree}.items():
        model.add_factor(list(scope), table)
    descent, ends = ICM(model), Counter()
    for start in itertools.product([0, 1], repeat=4):
        descent.labels = start
        ends["".join(map(str, descent.sweep(10).labels))] += 1
    assert ends == {"0110": 4, "1001": 4, "0000": 4, "1111": 4}


def test_icm_keeps_ties_starts_from_the_unary_and_obeys_evidence():
    model = mrf.Model({"A": 3, "B": 3})
    assert mrf.icm(model, start={"A": 2, "B": 1}).assignment == {"A": 2, "B": 1}
    assert mrf.icm(model.given({"B": 0}), start=[2, 1]).assignment == {"A": 2, "B": 0}
    assert ICM(mrf.grid([[[4, 1, 6], [0, 3, 2], [5, 7, 2]]], 9 - 9 * np.eye(3))).labels.tolist() == [
        [1, 0, 2]
    ]


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_annealing_finds_the_minimum_that_icm_misses_at_any_scale(scale):
    model = spin_glass(scale)
    lowest = all_energies(model).min()
    assert mrf.icm(model).energy > lowest + 0.1 * scale
    assert mrf.anneal(model).energy == pytest.approx(lowest)
    assert cooling(model) == pytest.approx(scale * cooling(spin_glass()))


def test_annealer_follows_its_schedule_and_keeps_the_best():
    model, schedule = spin_glass(), np.linspace(9, 5, 30)
    swept, stepped = Annealer(model, schedule), Annealer(model, schedule)
    seen = [swept.energy]
    for temperature in schedule:
        assert (swept.done, swept.temperature) == (False, temperature)
        seen.append(swept.sweep().energy)
    while not stepped.done:
        stepped.step()
    assert np.array_equal(stepped.labels, swept.labels)
    assert (
        swept.result().energy <= swept.best.energy == min(seen) == model.energy(swept.best.labels) < seen[-1]
    )


@pytest.mark.parametrize("states", [2, 3])
@pytest.mark.parametrize("huge", [None, "unary", "coupling", "zero"])
@pytest.mark.parametrize("steps", [0, 3])
def test_a_run_of_sweeps_is_the_same_as_one_at_a_time(states, huge, steps):
    """A run follows the energy by its changes, and single sweeps add it up afresh."""
    rng = np.random.default_rng(states)
    edges = np.argwhere(np.triu(rng.random((30, 30)) < 0.2, 1))
    unary, tables = rng.normal(size=(30, states)), rng.normal(size=(len(edges), states, states))
    unary[:5, 0] += 1e18 * (huge == "unary")
    tables[:5, 0, 0] += {"coupling": 1e18, "zero": np.inf}.get(huge, 0)
    model = mrf.pairwise(unary, edges, tables).given({29: 1})
    run, single = (Annealer(model, np.geomspace(3, 1, 40), start=[0] * 30) for _ in range(2))
    for _ in range(steps):
        assert run.step().state == single.step().state
    run.sweep(20).sweep(30)
    for _ in range(50):
        single.sweep()
    assert (run.sweeps, run.energy, run.best.energy) == (50, single.energy, single.best.energy)
    assert np.array_equal([run.labels, run.best.labels], [single.labels, single.best.labels])


def test_each_sweep_of_an_annealer_draws_at_its_own_temperature():
    count, schedule = 10_000, [4.0, 1.0, 0.4]
    annealer = Annealer(mrf.grid(np.tile([0.0, 1.0], (1, count, 1)), np.zeros((2, 2))), schedule)
    for temperature in schedule:
        excited = 1 / (1 + np.exp(1 / temperature))
        assert annealer.sweep().labels.mean() == pytest.approx(excited, abs=2 / np.sqrt(count))


def test_annealing_with_only_hard_zeros():
    model = mrf.grid(np.zeros((3, 3, 3)), np.where(np.eye(3), np.inf, 0))
    assert mrf.anneal(model, 5).energy == 0


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model: mrf.anneal(model, hot=1, cold=2), "swap"),
        (lambda model: mrf.anneal(model, cold=0), "cold"),
        (lambda model: mrf.anneal(model, 0), "sweeps"),
        (lambda model: Annealer(model, [2, np.nan]), "schedule"),
        (lambda model: Annealer(model, []), "schedule"),
        (lambda model: mrf.icm(model, np.zeros((3, 3), int)), "shape"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(spin_glass())


@needs_reference
def test_reference_denoising():
    noisy, clean = (
        np.array(Image.open(REFERENCE / "denoise" / name).convert("L")) > 127
        for name in ("flipped.png", "in.png")
    )
    model = mrf.grid(-2.1 * (2 * noisy[..., None] - 1) * [-1, 1], [[-1, 1], [1, -1]])
    assert model.energy(noisy) == pytest.approx(-143_246, abs=1)
    result = mrf.icm(model)
    assert result.energy == pytest.approx(-153_500, rel=1e-3)
    assert np.mean(result.labels == clean) == pytest.approx(0.962, abs=0.002)
    assert mrf.anneal(model, 100).energy == pytest.approx(-155_460, rel=1e-3)


@needs_reference
def test_reference_stereo_by_max_product():
    left, right = (
        np.array(Image.open(REFERENCE / "stereo" / f"tsukuba_{side}.png").convert("RGB"), float)
        for side in ("left", "right")
    )
    costs = np.full((*left.shape[:2], 16), 765.0)
    for shift in range(16):
        costs[:, shift:, shift] = np.abs(left[:, shift:] - right[:, : left.shape[1] - shift]).sum(axis=2)
    model = mrf.grid(costs, 20 * np.minimum(np.abs(np.subtract.outer(range(16), range(16))), 2))
    assert model.energy(np.zeros(costs.shape[:2], int)) == 6_913_378
    assert mrf.belief_propagation(model, mode="max").energy <= 1_151_068
