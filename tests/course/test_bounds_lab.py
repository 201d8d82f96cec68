"""The bounds lab, and the bounds that other labs show where they have no exact answer."""

from itertools import combinations

import numpy as np
import pytest

import mrf_core as mrf
from mrf_course.experiment import lower_bound
from mrf_course.experiment.memory_slots import MemorySlots
from mrf_course.labs.bounds.state import LENGTHS, BoundsState
from mrf_course.labs.builder.answers import Answers
from mrf_course.labs.denoising.state import DenoisingState
from support.labs import finished
from support.oracle import enumerate_model


@pytest.mark.parametrize("model", ["glass", "ferromagnet", "tree"])
def test_every_point_plotted_is_on_its_side_of_the_truth(model):
    state = finished(BoundsState(model=model, size=4, running=True))
    truth = enumerate_model(state.lattice.model)
    assert state.exact == pytest.approx(truth.log_z)
    assert state.traces["mean-field"].points()[1].max() < truth.log_z
    assert state.traces["reweighted"].points()[1].min() > truth.log_z - 1e-9
    assert tuple(state.estimates) == LENGTHS
    assert abs(state.estimates[1024].log_z - truth.log_z) < 3 * state.estimates[1024].log_z_error

    state.show = "energy"
    bounds, energies = (finished(state).traces[name].points()[1] for name in ("bound", "energy"))
    assert state.exact == pytest.approx(truth.energies.min())
    assert bounds.max() - 1e-9 <= state.exact <= energies.min() + 1e-9


def test_a_picture_is_solved_first_and_bounded_afterwards():
    assert DenoisingState().bound is None  # a cut gives the exact minimum
    state = DenoisingState(levels=32, prior="potts", beta=0.03, seed=11)
    assert (state.run.done, state.bound.value, state.running) == (True, None, True)
    assert 0.9 * state.run.energy < finished(state).bound.value <= state.run.energy


def test_bounds_wait_for_memory_and_an_abandoned_one_frees_it(monkeypatch):
    monkeypatch.setattr(lower_bound, "_SLOTS", MemorySlots(1, patience=60))
    rng = np.random.default_rng(0)
    models = [mrf.grid(rng.random((5, 5, 3)), 1 - np.eye(3)) for _ in range(2)]
    first, second = lower_bound.LowerBound(), lower_bound.LowerBound()
    first.advance(models[0]), second.advance(models[1])
    assert (first.waiting, second.waiting, second.value) == (False, True, None)
    first.rest()
    while not second.done:
        second.advance(models[1])
        assert not second.waiting
    assert second.value <= mrf.most_probable(models[1]).energy + 1e-9


def test_the_builder_bounds_a_model_that_is_too_wide():
    """Forty spins that all attract: the two states in which they agree hold nearly all of Z."""
    model = mrf.pairwise(np.zeros((40, 2)), list(combinations(range(40), 2)), [[-1, 0], [0, -1]])
    answers = Answers(model, "none", 1.0, 0)
    assert answers.truth is None
    assert answers.lower_bound == pytest.approx(-780)
    assert 780 + np.log(2) - 1e-9 <= answers.upper_bound < 782
