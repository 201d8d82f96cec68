"""What readers share is made once, is what each would get alone, and stays within its memory."""

import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest

from mrf_core.lattice import TemperatureScan
from mrf_course.experiment import sharing
from mrf_course.experiment.runs import Run
from mrf_course.experiment.sharing import SharedWork, shared
from mrf_course.experiment.sizes import sizes_in, total_size
from mrf_course.labs.denoising.state import DenoisingState
from mrf_course.labs.phases.curves import SCANNED
from mrf_course.labs.phases.state import PhasesState
from mrf_course.labs.segmentation.state import SegmentationState
from mrf_course.runtime import LabSession, Move
from support.labs import finished


def test_thirty_who_ask_at_once_get_one_result():
    calls, start = [], threading.Barrier(30)

    @shared
    def doubled(array):
        calls.append(array)
        time.sleep(0.02)
        return 2 * array

    def ask(_):
        start.wait()
        return doubled(np.arange(4))

    with ThreadPoolExecutor(30) as pool:
        results = list(pool.map(ask, range(30)))
    assert len(calls) == len(set(map(id, results))) == 1
    for other in (np.arange(4).reshape(2, 2), np.arange(4).view(float), np.arange(4)[::-1]):
        np.testing.assert_array_equal(doubled(other), 2 * other)


def test_results_that_nobody_holds_stay_within_their_memory(monkeypatch):
    monkeypatch.setattr(sharing, "MAX_KEPT", 3_500_000)
    megabyte = shared(lambda value: np.full(10**6, value, np.uint8))
    held = megabyte(0)
    others = [weakref.ref(megabyte(value)) for value in range(1, 7)]
    assert [each() is not None for each in others] == [False] * 3 + [True] * 3
    assert megabyte(0) is held


def test_work_that_failed_is_tried_again():
    class Progress(NamedTuple):
        done: bool

    faults = [MemoryError()]

    def slices():
        yield Progress(False)
        if faults:
            raise faults.pop()
        yield Progress(True)

    work = SharedWork(slices)
    with pytest.raises(MemoryError):
        for _ in range(2):
            work.advance()
    assert [work.advance().done for _ in range(3)] == [False, True, True]


def test_a_class_scans_once_and_only_those_who_press_see_it(monkeypatch):
    alone, made = TemperatureScan((4, 8, 16), SCANNED, 1000, seed=77).run(), []
    monkeypatch.setattr(
        "mrf_course.labs.phases.state.TemperatureScan",
        lambda *a, **k: made.append(a) or TemperatureScan(*a, **k),
    )
    idle, *readers = (PhasesState(sizes="4-8-16", sweeps=1000, seed=77, running=True) for _ in range(6))
    with ThreadPoolExecutor(5) as pool:
        for state in pool.map(finished, readers):
            assert state.scan.points == alone.points
            assert state.scan.critical_temperature == alone.critical_temperature
    assert (len(made), idle.scan.points) == (1, [])


@pytest.mark.parametrize("solver", ["annealing", "gibbs", "bp"])
def test_a_solve_that_is_shared_stepped_and_rested_ends_as_it_would_alone(solver, monkeypatch):
    monkeypatch.setattr("mrf_course.experiment.solving.SLICE", 0.002)
    first, paused, rested = (DenoisingState(solver=solver, seed=78, beta=0.6) for _ in range(3))
    alone = Run(solver, first.problem).finish()
    reached, picture = paused.run.iterations, paused.denoised
    rested.rest()
    finished(first)
    assert paused.run.iterations == reached < alone.iterations
    np.testing.assert_array_equal(paused.denoised, picture)
    paused.press_step()
    assert (paused.run.iterations, paused.run.energy) == (reached + 1, alone.trace.points()[1][reached + 1])
    paused.running = True
    for state in (first, finished(paused), finished(rested)):
        np.testing.assert_array_equal(state.run.trace.points(), alone.trace.points())
        np.testing.assert_array_equal(state.run.estimate.mean, alone.estimate.mean)


def test_a_stroke_changes_nothing_for_a_reader_who_shared_the_cut():
    drawer, other = SegmentationState(), SegmentationState()
    assert drawer.labels is other.labels
    before = other.labels.copy()
    drawer.draw([(5, 5), (500, 5)], True)
    assert (drawer.labels != before).any() and (other.labels == before).all()
    drawer.undo()
    assert drawer.labels is other.labels


@pytest.mark.parametrize("seconds", [0, np.inf], ids=["unfinished", "finished"])
def test_a_further_reader_costs_little_and_so_does_own_work_at_rest(seconds, monkeypatch):
    monkeypatch.setattr("mrf_course.experiment.solving.SLICE", seconds)
    grey = {"picture": "camera", "levels": "32"}
    sessions = [LabSession("denoising", grey) for _ in range(2)]
    sessions[1].frame()
    assert total_size(map(sizes_in, sessions)) - total_size([sizes_in(sessions[0])]) < 500_000
    sessions[1].apply([Move(action="draw", arguments=[[(9, 9)], True])])
    assert total_size([sizes_in(sessions[1])]) > 4_000_000
    sessions[1].rest()
    assert total_size([sizes_in(sessions[1])]) < 1_200_000
