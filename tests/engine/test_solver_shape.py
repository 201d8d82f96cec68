"""What every solver has in common: its four members, its seeds, and its copies."""

import copy
import inspect
import pickle
from functools import partial

import numpy as np
import pytest

import mrf_core as mrf
from mrf_core.bounds import AnnealedImportance, TreeReweighted
from mrf_core.lattice import METHODS, TemperatureScan
from mrf_core.optimize import ICM, Annealer, Expansion, GraphCut
from mrf_core.sampling import GibbsSampler, MetropolisSampler, chains
from mrf_core.solver import Solver
from mrf_core.variational import BeliefPropagation, MeanField, start_mean_field, start_propagation


def picture(side=6, states=3):
    return mrf.grid(np.random.default_rng(0).random((side, side, states)), 0.3 - 0.3 * np.eye(states))


def tied():
    model = picture(3)
    model.add_factor([(0, 0), (2, 2)], np.eye(3))
    return model


SOLVERS = {
    "Gibbs": lambda: GibbsSampler(picture()),
    "binary Gibbs": lambda: GibbsSampler(picture(states=2), burn_in=1),
    "blocked Gibbs": lambda: GibbsSampler(tied()),
    "Metropolis": lambda: MetropolisSampler(picture()),
    "ICM": lambda: ICM(picture(), start="random"),
    "annealing": lambda: Annealer(picture(), np.geomspace(2, 0.1, 40)),
    "cut": lambda: GraphCut(picture(states=2)),
    "expansion": lambda: Expansion(picture()),
    "sum product": lambda: BeliefPropagation(picture()),
    "max product": lambda: BeliefPropagation(picture(), mode="max"),
    "mean field": lambda: MeanField(picture()),
    "reweighted trees": lambda: TreeReweighted(picture()),
    "reweighted max": lambda: TreeReweighted(picture(), mode="max"),
    "annealed importance": lambda: AnnealedImportance(picture(), sweeps=40),
    "grid sum product": lambda: start_propagation(picture(33)),
    "grid max product": lambda: start_propagation(picture(33), mode="max"),
    "grid mean field": lambda: start_mean_field(picture(33)),
    **{f"Ising {method}": partial(mrf.Ising, 12, 2.4, method=method) for method in METHODS},
}
every_solver = pytest.mark.parametrize("name", SOLVERS)
every_copy = pytest.mark.parametrize(
    "duplicate",
    [copy.copy, copy.deepcopy, lambda original: pickle.loads(pickle.dumps(original))],
    ids=["copy", "deepcopy", "pickle"],
)


def answer(solver):
    result = solver.result()
    result = getattr(result, "log_weights", result)
    return result.marginals.flat if hasattr(result, "marginals") else getattr(result, "labels", result)


@every_solver
def test_one_loop_drives_any_solver(name):
    solver = SOLVERS[name]()
    assert isinstance(solver, Solver)
    assert solver.done is False
    assert solver.step() is not None
    early = answer(solver)
    kept = early.copy()
    assert solver.sweep(200) is solver
    assert np.array_equal(early, kept)
    assert (
        solver.done is not isinstance(solver, GibbsSampler | MetropolisSampler | mrf.Ising) or "max" in name
    )
    assert all(each.kind != each.VAR_KEYWORD for each in inspect.signature(type(solver)).parameters.values())


@pytest.mark.parametrize("name", [name for name in SOLVERS if name.startswith("grid")])
def test_steps_along_rows_add_up_to_sweeps(name):
    stepped, swept = SOLVERS[name](), SOLVERS[name]().sweep(3)
    rows = [stepped.step() for _ in range(3 * stepped.sweep_length)]
    assert set(rows) == set(range(33))
    assert (stepped.iterations, stepped.done) == (3, False)
    assert np.array_equal(answer(stepped), answer(swept))


@every_solver
@every_copy
@pytest.mark.parametrize("head_start", [0, 2])
def test_a_copy_carries_on_as_its_original_does(name, duplicate, head_start):
    def carry_on(solver):
        solver.step()
        return [answer(solver.sweep(sweeps)) for sweeps in (1, 30)]

    original, untouched = (SOLVERS[name]().sweep(head_start) for _ in range(2))
    twin, expected = duplicate(original), carry_on(untouched)
    np.testing.assert_array_equal(carry_on(twin), expected)
    np.testing.assert_array_equal(carry_on(original), expected)


@every_copy
def test_a_copy_keeps_its_arrays_aligned(duplicate):
    solver = SOLVERS["grid sum product"]()
    assert all(duplicate(solver)._rows.messages.ctypes.data % 64 == 0 for _ in range(8))


@every_copy
def test_a_scan_can_be_copied_at_any_stage(duplicate):
    scan, twins = TemperatureScan([4, 12], [1.8, 2.3, 3.2], sweeps=200, threads=1), []
    while not scan.done:
        twins.append(duplicate(scan))
        scan.advance(0)
    assert scan.critical_temperature is not None
    for twin in twins[0], twins[3], twins[-2]:
        assert (twin.run().points, twin.critical_temperature) == (scan.points, scan.critical_temperature)


@pytest.mark.parametrize(
    "draw",
    [
        lambda seed: mrf.gibbs(picture(), 2, seed).samples,
        lambda seed: mrf.metropolis(picture(), 2, seed).samples,
        lambda seed: chains(picture(), 2, seed=seed)[0].samples,
        lambda seed: ICM(picture(), start="random", seed=seed).labels,
        lambda seed: Annealer(picture(), seed=seed).sweep().labels,
        lambda seed: mrf.Ising(8, 5, seed=seed).sweep().spins,
        lambda seed: TemperatureScan([4], [3], 20, seed=seed).run().points[0].energy.value,
    ],
)
def test_a_generator_carries_on_from_call_to_call(draw):
    generator = np.random.default_rng(5)
    first, second = draw(generator), draw(generator)
    assert not np.array_equal(first, second)
    assert np.array_equal(first, draw(np.random.default_rng(5)))


def test_a_sampler_records_what_follows_its_burn_in():
    result = GibbsSampler(picture(), burn_in=7).sweep(5).sweep(25).result()
    assert (result.sweeps, result.marginals) == (23, mrf.gibbs(picture(), 23, burn_in=7).marginals)
