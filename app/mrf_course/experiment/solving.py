"""The state of a lab that sets one problem on a picture and lets solvers compete on it."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar

import param

from .lower_bound import LowerBound
from .runs import Run, load_kernels
from .solvers import PICTURE_SOLVERS, Problem
from .state import LabState, action

SLICE = 0.025  # seconds of work before the page hears of it
WAITING = "Other readers are running this solver, which needs much memory. Yours will have its turn."


def solver_setting(*names: str) -> param.Selector:
    return param.Selector(objects={PICTURE_SOLVERS[name].title: name for name in names}, label="Solver")


class SolvingState(LabState):
    """A change is solved as fast as slices allow. Step, Run and Reset replay the solver slowly."""

    problem_settings: ClassVar[tuple[str, ...]]  # the settings that change the problem
    solver_settings: ClassVar[tuple[str, ...]]  # those that change only what is to be solved
    solver: Any
    minimum: Any = None  # the exact one, where `make_problem` finds it

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        if self.solver == "icm":  # quick enough for the first frame
            while not self.run.done:
                self.run.hurry()
            self.running = self._unfinished
        self.param.watch(self._follow, [*self.problem_settings, *self.solver_settings])

    def make_problem(self) -> Problem:
        """The problem for the present settings."""
        raise NotImplementedError

    def applicable_solvers(self) -> list[str]:
        """The solvers that can take `problem`."""
        raise NotImplementedError

    def further_run(self) -> Run | None:
        """Work to do once the chosen solver has finished."""
        raise NotImplementedError

    def reset(self) -> None:
        self.problem = self.make_problem()
        self.offered = self.applicable_solvers()
        self.runs: dict[str, Run] = {}
        self.bound = LowerBound() if self.minimum is None else None
        self._solve()

    def rest(self) -> None:
        super().rest()
        for run in self.runs.values():
            run.rest(lambda: self.problem)
        if self.bound:
            self.bound.rest()

    @cached_property
    def problem(self) -> Problem:
        return self.make_problem()

    @property
    def run(self) -> Run:
        return self.runs[self.solver]

    @property
    def not_in_link(self) -> str:
        """A link opens on the finished picture."""
        return "" if self.running or not self._unfinished else "the run so far"

    def next_rival(self) -> Run | None:
        """The run of the first solver on offer that has not finished."""
        return next((run for run in map(self._run_of, self.offered) if not run.done), None)

    @property
    def pace(self) -> float:
        if self.notice == WAITING or (self.bound and self.bound.waiting and not self._pending()):
            return 0.25
        return self.run.solver.pace if self._replaying and not self.run.done else 1 / 60

    @action
    def press_reset(self) -> None:
        self.running = False
        self._rewind()

    def step(self) -> None:
        if self.run.done:
            self._rewind()
        self._step(self.run.step)

    def advance(self) -> None:
        if not self._unfinished:  # Run was pressed on a finished picture
            self._rewind()
        elif self.bound and not self._pending():  # last of all, so that no picture waits for it
            self.bound.advance(self.problem.model)
            self.running = self._unfinished
        elif self._replaying and not self.run.done:
            self._step(self.run.step)
            self.running = self._unfinished
        else:
            self._work()

    def _follow(self, *events: Any) -> None:
        if any(event.name in self.problem_settings for event in events):
            self.reset()
        else:
            self._solve()

    def _solve(self) -> None:
        if self.solver not in self.offered:
            unfit = PICTURE_SOLVERS[self.solver].title
            with param.discard_events(self):
                self.solver = self.offered[0]
            self.notice = (
                f"{unfit} does not fit this model, so {PICTURE_SOLVERS[self.solver].title} has taken over."
            )
        self._replaying = False
        self._drop_unfinished()
        self._run_of(self.solver)
        self._work()

    def _rewind(self) -> None:
        self._drop_unfinished()
        self.runs[self.solver], self._replaying = Run(self.solver, self.problem), True

    def _drop_unfinished(self) -> None:
        """A solver under way may hold tens of megabytes, so a reader keeps one at a time."""
        self.runs = {name: run for name, run in self.runs.items() if run.done}

    def _run_of(self, name: str) -> Run:
        if name not in self.runs:
            load_kernels(name, min(3, int(self.problem.model.variables.cardinalities[0])))
            self.runs[name] = Run(name, self.problem)
        return self.runs[name]

    def _pending(self) -> Run | None:
        return self.further_run() if self.run.done else self.run

    @property
    def _unfinished(self) -> bool:
        return self._pending() is not None or (self.bound is not None and not self.bound.done)

    def _work(self) -> None:
        deadline = time.thread_time() + SLICE
        while (run := self._pending()) and time.thread_time() < deadline:
            if not self._step(run.hurry):
                break
        self.running = self._unfinished

    def _step(self, step: Callable[[], bool]) -> bool:
        stepped = step()
        self.notice = self.notice.replace(WAITING, "") if stepped else WAITING
        return stepped
