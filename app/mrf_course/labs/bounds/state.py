"""Bounds and estimates close in on ln Z, or on the least energy, beside the exact value while it exists."""

from collections import defaultdict
from typing import Any

import param

from mrf_core.bounds import AnnealedImportance, ImportanceEstimate, TreeReweighted
from mrf_core.solver import Solver
from mrf_core.variational import BeliefPropagation, MeanField

from ...experiment import Trace, seed_setting
from ...experiment.finite import FiniteRun
from .models import lattice, triangle

MOST_SWEEPS = 60
LENGTHS = (4, 16, 64, 256, 1024)  # of the annealing runs, which are made in turn
_TEMPERATURES_PER_SWEEP = 32  # enough to finish them all, with their trial runs
_PROBLEM = ("show", "model", "size", "coupling", "field", "seed")


class BoundsState(FiniteRun):
    title = "Bounds from both sides"
    summary = "Trap ln Z between mean field and reweighted trees, then prove a labelling best, or nearly so."

    show = param.Selector(
        objects={"ln Z": "log-z", "Least energy": "energy", "Triangle": "triangle"}, label="Show"
    )
    model = param.Selector(
        objects={"Spin glass": "glass", "Ferromagnet": "ferromagnet", "Tree": "tree"}, label="Model"
    )
    size = param.Selector(default=12, objects={str(side): side for side in (4, 8, 12, 30)}, label="Side")
    coupling = param.Number(
        default=1.0, bounds=(0.0, 2.0), step=0.05, label="Coupling J", doc="The typical size of a coupling."
    )
    field = param.Number(
        default=0.3, bounds=(0.0, 3.0), step=0.05, label="Field h", doc="The typical size of a spin's field."
    )
    length = param.Selector(
        default=LENGTHS[-1], objects={str(length): length for length in LENGTHS}, label="Annealing steps"
    )
    seed = seed_setting()

    def reset(self) -> None:
        self.lattice = lattice(self.model, self.size, self.coupling, self.field, self.seed)
        self.triangle = triangle(self.coupling)
        model = self.lattice.model
        self._solvers: dict[str, Solver] = {}
        if self.show == "log-z":
            self._solvers["mean-field"] = MeanField(model)
            self._solvers["bethe"] = BeliefPropagation(model, damping=0.0 if self.model == "tree" else 0.5)
            self._solvers["reweighted"] = TreeReweighted(model, tolerance=1e-6)
        elif self.show == "energy":
            self._solvers["mode"] = TreeReweighted(model, mode="max")
        self.sweeps, self.has_run = 0, False
        self.estimates: dict[int, ImportanceEstimate] = {}
        self._annealer: AnnealedImportance | None = None
        self.traces: dict[str, Trace] = defaultdict(lambda: Trace(MOST_SWEEPS + 1))
        self._record()

    @param.depends(*_PROBLEM, watch=True)
    def _follow(self) -> None:
        self.reset()
        self.running = not self.done

    @property
    def pace(self) -> float:
        return 0.15 if self.sweeps < 5 else 1 / 30

    @property
    def done(self) -> bool:
        if self.show == "log-z" and len(self.estimates) < len(LENGTHS):
            return False
        return self.sweeps >= MOST_SWEEPS or all(solver.done for solver in self._solvers.values())

    @property
    def exact(self) -> float | None:
        return self.lattice.least_energy if self.show == "energy" else self.lattice.log_z

    def update(self, whole_frame: bool) -> None:
        for solver in self._solvers.values():
            solver.sweep()
        if self.show == "log-z":
            self._anneal()
        self.sweeps += 1
        self._record()

    def _anneal(self) -> None:
        if len(self.estimates) < len(LENGTHS):
            length = LENGTHS[len(self.estimates)]
            annealer = self._annealer or AnnealedImportance(self.lattice.model, sweeps=length, seed=self.seed)
            self._annealer = None if annealer.sweep(_TEMPERATURES_PER_SWEEP).done else annealer
            if annealer.done:
                self.estimates[length] = annealer.result()

    def _record(self) -> None:
        self.results: dict[str, Any] = {name: solver.result() for name, solver in self._solvers.items()}
        for name, result in self.results.items():
            if name == "mode":
                self.traces["energy"].add(self.sweeps, result.energy)
                self.traces["bound"].add(self.sweeps, result.lower_bound)
            else:
                self.traces[name].add(self.sweeps, result.log_z)
