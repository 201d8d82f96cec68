"""The exact answer for a model, and one approximation to set beside it."""

import math
from dataclasses import dataclass

import numpy as np

import mrf_core as mrf
from mrf_core.bounds import TreeReweighted
from mrf_core.elimination import TooWide
from mrf_core.elimination.inference import Exact
from mrf_core.model import Labeling, Marginals
from mrf_core.sampling import Sampler, Samples, zeros_may_trap
from mrf_core.solver import Solver
from mrf_core.variational.iteration import TOLERANCE

from ...experiment.solvers import BURN_IN, SOLVERS, Problem

MAX_MEMORY = 2**25  # bytes for one reader's exact tables
_OFFERED = {
    row.in_builder.name or name: (row, row.in_builder) for name, row in SOLVERS.items() if row.in_builder
}
METHODS = {"Nothing": "none"} | {entry.title: name for name, (_, entry) in _OFFERED.items()}
RANDOM = [name for name, (row, _) in _OFFERED.items() if row.random]
_WORK = 1_000_000  # table entries visited in one slice
_MOST_ITERATIONS = 5000


@dataclass(frozen=True)
class Truth:
    model: mrf.Model
    temperature: float
    exact: Exact
    mode: Labeling

    def probability(self, labeling: Labeling) -> float:
        return math.exp(min(0.0, -labeling.energy / self.temperature - self.exact.log_z))

    def largest_error(self, marginals: Marginals) -> float:
        return float(np.abs(marginals.flat - self.exact.marginals.flat).max())


class Answers:
    """`truth` is None if Z = 0 or the model is too wide. `remarks` say why, and what else to beware of."""

    def __init__(self, model: mrf.Model, method: str, temperature: float, seed: int) -> None:
        self.truth: Truth | None = None
        self.remarks: list[str] = []
        self.impossible = False
        self.upper_bound: float | None = None  # on ln Z, if the model is too wide
        self.lower_bound: float | None = None  # on the least energy, likewise
        self.marginals: Marginals | None = None
        self.log_z: float | None = None
        self.labeling: Labeling | None = None
        self.status = ""
        self._solver: Solver | None = None  # while it can continue
        self._slice = max(1, _WORK // (model.factor_arrays.tables.size + model.flat.unary.size))
        self._solve_exactly(model, temperature)
        if method != "none" and not self.impossible:
            try:
                self._approximate(method, Problem(model, temperature, seed, TOLERANCE))
            except (
                mrf.Refusal
            ) as error:  # zeros may leave it nowhere to start, and cuts take only some models
                self.remarks.append(str(error))

    @property
    def can_continue(self) -> bool:
        return self._solver is not None

    def advance(self) -> None:
        solver, self._solver = self._solver, None  # stays so if the sweep finds that nothing is possible
        if solver is None:
            return
        sweeps = min(self._slice, 1000) if isinstance(solver, Sampler) else min(self._slice // 8 + 1, 200)
        result = solver.sweep(sweeps).result()
        self.marginals = result.marginals
        if isinstance(result, Samples):
            self._solver, self.status = solver, f"{result.sweeps:,} sweeps"
            return
        state = "converged" if result.converged else "not converged"
        self.log_z, self.status = result.log_z, f"{state} at iteration\u00a0{result.iterations:,}"
        if not solver.done and result.iterations < _MOST_ITERATIONS:
            self._solver = solver

    def _solve_exactly(self, model: mrf.Model, temperature: float) -> None:
        try:
            try:
                exact = mrf.exact(model, temperature, MAX_MEMORY)
                self.truth = Truth(model, temperature, exact, mrf.most_probable(model, MAX_MEMORY))
            except TooWide as error:
                self._bound(model, temperature, error.width)
        except mrf.Refusal as error:
            self.impossible = True
            self.remarks.append(f"{error} Change a zero{' or an observation' if model.observed else ''}.")

    def _bound(self, model: mrf.Model, temperature: float, width: int) -> None:
        sweeps = min(self._slice // 4 + 1, 50)
        self.upper_bound = TreeReweighted(model, temperature=temperature).sweep(sweeps).bound
        self.lower_bound = TreeReweighted(model, mode="max").sweep(sweeps).bound
        self.remarks.append(
            f"Too wide for an exact answer here: elimination reaches width {width}, and its tables "
            f"would pass the limit of {MAX_MEMORY // 2**20} MB. Compare with a sampler, observe some "
            "variables, or copy the Python, which may use more memory."
        )

    def _approximate(self, method: str, problem: Problem) -> None:
        row, entry = _OFFERED[method]
        solver = row.start(problem)
        if entry.finds:
            while not solver.done:
                solver.sweep()
            self.labeling, self.status = solver.result(), entry.finds
        else:
            self._solver = solver.sweep(BURN_IN) if isinstance(solver, Sampler) else solver
        if row.single_site and zeros_may_trap(problem.model):
            self.remarks.append(
                "Zeros may trap this method: changing one variable at a time may never reach some "
                "possible states, however long it runs."
            )
        self.advance()
