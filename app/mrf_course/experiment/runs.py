"""One way to step, time and score any solver on a picture."""

import time
from collections.abc import Callable, Generator
from copy import deepcopy
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

import mrf_core as mrf
from mrf_core.arrays import Floats, Ints, frozen
from mrf_core.model import Labeling
from mrf_core.solver import Solver

from .memory_slots import MemorySlots
from .sharing import SharedWork
from .solvers import PICTURE_SOLVERS, SOLVERS, Problem
from .trace import Trace

# Messages take about 50 bytes for each state of each pixel: 8 GB for a hundred readers of the stereo scene.
SLOTS, _NEEDS_A_SLOT = MemorySlots(2, patience=5), 200_000


class Estimate(NamedTuple):
    labels: Ints
    mean: Floats  # the labels again, but for a solver that finds marginals
    spread: Floats | None = None  # each pixel's standard deviation, in states

    @classmethod
    def of(cls, answer: Any) -> "Estimate":
        return (
            cls.point(answer.labels) if hasattr(answer, "labels") else cls.posterior(answer.marginals.array)
        )

    @classmethod
    def point(cls, labels: Ints) -> "Estimate":
        return cls(frozen(labels.astype(np.int32)), labels.astype(np.float64))

    @classmethod
    def posterior(cls, marginals: Floats) -> "Estimate":
        states = np.arange(marginals.shape[-1], dtype=np.float64)
        mean = (marginals @ states).clip(0, states[-1])
        variance = (marginals @ states**2 - mean**2).clip(0)
        return cls(np.rint(mean).astype(np.int32), mean, np.sqrt(variance))


class _Reached(NamedTuple):
    """The attributes of a `Run` that readers can share."""

    iterations: int
    done: bool
    estimate: Estimate
    energy: float
    seconds: float
    trace: Trace


class Run:
    """One solver on one problem, from each pixel's best state by the data alone."""

    def __init__(self, name: str, problem: Problem) -> None:
        assert problem.model.grid_terms is not None
        self.name, self.solver, self._problem = name, PICTURE_SOLVERS[name], problem
        self._large = name == "bp" and problem.model.grid_terms.unary.size > _NEEDS_A_SLOT
        self._engine: Solver | None = None  # only while it runs, since it holds messages or flows
        self.done = False
        self.iterations, self.seconds, self.trace = 0, 0.0, Trace(whole=True)
        self._note(Estimate.point(problem.model.grid_terms.unary.argmin(axis=2)))

    def step(self) -> bool:
        """Make one iteration. False if the run must wait for a memory slot."""
        if self._large and not SLOTS.acquire(self):
            return False
        started, engine, due = time.thread_time(), self._engine, 1
        if engine is None:  # a run that lost its slot catches up: the same problem gives the same iterations
            engine, due = SOLVERS[self.name].start(self._problem), self.iterations + 1
        for _ in range(due):
            self.solver.iterate(engine)
        estimate = Estimate.of(self.solver.shown(engine))
        self.seconds += time.thread_time() - started
        self.iterations += 1
        self._note(estimate)
        self.done = engine.done or self.iterations >= self.solver.most
        self._engine = None if self.done else engine
        if self.done:
            SLOTS.release(self)
        return True

    def hurry(self) -> bool:
        """As `step`, but taking whatever a reader with the same problem has already reached."""
        self._engine = None
        SLOTS.release(self)
        reached = self._shared.advance()
        if reached and reached.iterations > self.iterations:
            vars(self).update(reached._asdict(), trace=deepcopy(reached.trace))
        return reached is not None

    def give_up_memory(self) -> None:
        self._engine = None

    def rest(self, problem_again: Callable[[], Problem]) -> None:
        """Let go of the problem too, which is most of a run's memory."""
        self._engine, self._problem_again = None, problem_again
        SLOTS.release(self)
        vars(self).pop("_problem", None)
        vars(self).pop("_shared", None)

    def finish(self) -> "Run":
        while not self.done:
            self.step()
        return self

    @cached_property
    def _problem(self) -> Problem:
        return self._problem_again()

    @cached_property
    def _shared(self) -> SharedWork[_Reached]:
        return SharedWork(_iterate, self.name, self._problem)

    def _note(self, estimate: Estimate) -> None:
        self.estimate, self.energy = estimate, energy_of(self._problem.model, estimate.labels)
        self.trace.add(self.iterations, self.energy)


def _iterate(name: str, problem: Problem) -> Generator[_Reached | None, None, None]:
    run = Run(name, problem)
    while True:
        if run.step():
            yield _Reached(
                run.iterations, run.done, run.estimate, run.energy, run.seconds, deepcopy(run.trace)
            )
        else:
            yield None


def energy_of(model: mrf.Model, labels: Ints) -> float:
    return Labeling.of(model, labels).energy


@cache
def load_kernels(name: str, states: int) -> None:
    """Solve a small problem, so that no run's time includes loading or compiling."""
    unary = np.random.default_rng(0).random((32, 32, states))
    Run(name, Problem(mrf.grid(unary, 1 - np.eye(states)))).finish()
