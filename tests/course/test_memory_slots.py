"""Large solvers take turns, and a turn lost changes no answer."""

import numpy as np
import pytest

import mrf_core as mrf
from mrf_course.experiment import runs, solvers
from mrf_course.experiment.memory_slots import MemorySlots
from mrf_course.experiment.solving import WAITING
from mrf_course.labs.stereo.state import StereoState


@pytest.fixture
def one_slot(monkeypatch):
    runs.load_kernels("bp", 3)
    monkeypatch.setattr(runs, "SLOTS", MemorySlots(1, patience=np.inf))
    return runs.SLOTS


def test_a_reader_waits_until_the_other_moves_on(one_slot):
    first, second = StereoState(solver="bp", smoothness=31), StereoState(solver="bp", smoothness=32)
    second.advance()
    assert (second.run.iterations, second.notice, second.running) == (0, WAITING, True)
    first.solver = "icm"
    second.advance()
    assert (second.run.iterations > 0, second.notice) == (True, "")


def test_a_run_that_lost_its_slot_goes_on_as_if_it_had_not(one_slot, monkeypatch):
    monkeypatch.setattr(runs, "_NEEDS_A_SLOT", 0)
    problem = solvers.Problem(mrf.grid(np.random.default_rng(0).random((20, 20, 4)), 0.4 - 0.4 * np.eye(4)))
    alone = runs.Run("bp", problem).finish()
    one_slot.patience = 0
    rivals = runs.Run("bp", problem), runs.Run("bp", problem)
    for _ in range(alone.iterations):
        assert all(run.step() for run in rivals)
    assert len(set(alone.trace.points()[1])) > 2
    for run in rivals:
        assert run.done
        np.testing.assert_array_equal(run.trace.points(), alone.trace.points())
