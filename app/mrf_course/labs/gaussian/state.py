from collections import deque
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np
import param

import mrf_core as mrf
from mrf_core.arrays import Floats
from mrf_core.gaussian import GaussianGibbs, GaussianMeanField, GaussianPropagation

from ...experiment import LabState, action, format_setting, parse_setting, seed_setting
from .fields import EXAMPLES, Example, field_of, parse_entry, precision_of
from .lasso import Pair, fitted_pairs

CLOUD = 300  # exact samples
TRAIL = 40  # the latest updates, which are drawn
MOST_SWEEPS = 2000  # of mean field and propagation
MODES = {
    "The matrix": "matrix",
    "Gibbs sampling": "gibbs",
    "Mean field": "mean-field",
    "Belief propagation": "propagation",
    "A graph from data": "lasso",
}


class GaussianState(LabState):
    title = "Gaussian fields"
    summary = "Edit a precision matrix beside its graph and its samples, and find a graph in real data."
    naming = ("edit", "observe")

    mode = param.Selector(objects=MODES, label="Scene")
    model = param.Selector(objects={each.title: name for name, each in EXAMPLES.items()}, label="Field")
    edits = param.String(doc="Entries that replace the field's own, such as AB:-0.5;CC:3")
    observed = param.String(doc="The observed nodes, such as BD")
    value = param.Number(default=0.0, bounds=(-5.0, 5.0), step=0.1, label="Observed value")
    axes = param.Selector(objects=[a + b for a, b in combinations("ABCD", 2)], label="Variables plotted")
    data = param.Selector(objects={"Marks": "marks", "Cells": "sachs"}, label="Data")
    alpha = param.Number(default=0.5, bounds=(0.0, 0.9), step=0.01, label="Penalty α")
    seed = seed_setting()

    @param.depends("mode", "model", "edits", "observed", "value", "seed", watch=True)
    def reset(self) -> None:
        names, seen = self.example.names, set(self.observed.upper())
        if not seen <= set(names):
            raise mrf.Refusal(f"“{self.observed[:40]}” does not name nodes of this field, which has {names}.")
        if seen == set(names):
            raise mrf.Refusal("That would observe every node. Leave one free.")
        field = field_of(self.example, self.edits)
        self.prior = mrf.exact(field)
        self.field = field.given(dict.fromkeys(sorted(seen), self.value))
        self.exact = mrf.exact(self.field)
        self.cloud = self.exact.sample(CLOUD, seed=self.seed)
        self.solver: Any = self._solver()
        self.steps, self.last_update = 0, None
        self._sums = np.zeros((2, len(names)))  # of Gibbs's states, less the exact mean, and their squares
        self.start = self._position() if self.solver else self.exact.mean
        self.trail: deque[Floats] = deque([self.start] if self.solver else [], TRAIL)

    @param.depends("running", watch=True)
    def _run_again(self) -> None:
        if self.running and self.done:
            self.reset()

    def _solver(self) -> Any:
        if self.mode == "gibbs":
            return GaussianGibbs(self.field, seed=self.seed)
        method = {"mean-field": GaussianMeanField, "propagation": GaussianPropagation}.get(self.mode)
        return method and method(self.field)

    def _position(self) -> Floats:
        return np.array(self.solver.state if self.mode == "gibbs" else self.solver.result().mean)

    @property
    def example(self) -> Example:
        return EXAMPLES[self.model]

    @property
    def plotted(self) -> str:
        return self.axes if set(self.axes) <= set(self.example.names) else "AB"

    @property
    def pairs(self) -> list[Pair]:
        return fitted_pairs(self.data, self.alpha)

    @property
    def sweeps(self) -> float:
        free = len(self.example.names) - len(self.field.evidence)
        return self.steps if self.mode == "propagation" else self.steps / free

    @property
    def done(self) -> bool:
        return not self.solver or (self.mode != "gibbs" and (self.solver.done or self.sweeps >= MOST_SWEEPS))

    @property
    def estimate(self) -> tuple[Floats, Floats] | None:
        """The solver's means and variances, if it has any to give."""
        if self.mode == "gibbs" and self.steps > 1:
            offset, square = self._sums / self.steps
            return self.exact.mean + offset, square - offset**2
        if self.mode == "gibbs" or not self.solver or self.diverged:
            return None
        result = self.solver.result()
        return result.mean, result.variance

    @property
    def diverged(self) -> bool:
        return self.mode == "propagation" and self.solver.result().diverged

    @property
    def not_in_link(self) -> str:
        return "the run so far" if self.steps else ""

    @property
    def pace(self) -> float:
        return 0.25 if self.steps < 12 else 0.08

    def step(self) -> None:
        """One variable's update, or one round of messages."""
        if not self.done:
            self.last_update = self.solver.sweep() if self.mode == "propagation" else self.solver.step()
            self.steps += 1
            if not self.diverged:
                self.trail.append(self._position())
            offset = self.trail[-1] - self.exact.mean
            self._sums += offset, offset**2
        self.running = self.running and not self.done

    def advance(self) -> None:
        """A long run gathers speed."""
        for _ in range(min(1 + self.steps // 24, 30)):
            self.step()

    @action
    def choose(self, model: str) -> None:
        self.change({"model": parse_setting(GaussianState, "model", model), "edits": "", "observed": ""})

    @action
    def observe(self, node: str) -> None:
        self.change({"observed": "".join(sorted(set(self.observed.upper()) ^ {node}))})

    @action
    def edit(self, pair: str, text: str) -> None:
        """The setting lists only the entries that differ from the example's own."""
        own = precision_of(self.example)
        new = precision_of(self.example, f"{self.edits};{pair}:{parse_entry(text)}")
        changed = (
            f"{a}{b}:{format_setting(float(new[i, j]))}"
            for (i, a), (j, b) in combinations_with_replacement(enumerate(self.example.names), 2)
            if new[i, j] != own[i, j]
        )
        self.change({"edits": ";".join(changed)})

    @action
    def restore(self) -> None:
        self.change({"edits": "", "observed": ""})
