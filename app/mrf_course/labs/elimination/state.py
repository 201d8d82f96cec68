"""Variable elimination in the reader's own order, beside the best order that the engine finds."""

import math
from functools import cache

import param

import mrf_core as mrf
from mrf_core.elimination.steps import Elimination, best_order, eliminate

from ...experiment import LabState, action, parse_setting
from ...experiment.dependence import parse_nodes
from ...experiment.examples import EXAMPLES
from ...experiment.presets import example_setting
from .sums import sum_out


@cache
def _best(name: str) -> tuple[Elimination, float]:
    model = EXAMPLES[name].model()
    return eliminate(model, best_order(model)), math.exp(mrf.exact(model).log_z)


class EliminationState(LabState):
    title = "Variable elimination"
    summary = (
        "Sum out nodes in an order of your own, and watch fill edges, tables and the junction tree form."
    )
    handmade, pace = "order", 0.8
    naming = ("take",)

    model = example_setting("grid", "chain", "star", "students", "cliques", "large-grid")
    order = param.String(default="AC", label="Order so far")

    @param.depends("model", "order", watch=True)
    def reset(self) -> None:
        example = EXAMPLES[self.model]
        self.done = parse_nodes(self.order, example.places)
        self.example, self._model = example, example.model()
        self.elimination = eliminate(self._model, list(self.done))
        self.best, self.exact_z = _best(self.model)
        self.made, left = sum_out(example, self.done)
        self.z = math.prod(table.values.item() for table in left) if self.finished else None

    @property
    def finished(self) -> bool:
        return not self.elimination.remaining

    def step(self) -> None:
        """The greedy choice: the fewest fill edges, and then the smallest table."""
        if not self.finished:
            trials = (eliminate(self._model, [*self.done, node]) for node in self.elimination.remaining)
            steps = (trial.steps[-1] for trial in trials)
            self.take(min(steps, key=lambda step: (len(step.fill_edges), step.table_size)).variable)
        self.running = self.running and not self.finished

    @action
    def take(self, node: str) -> None:
        self.change({"order": self.done + node})

    @action
    def undo(self) -> None:
        self.change({"order": self.done[:-1], "running": False})

    @action
    def clear(self) -> None:
        self.change({"order": "", "running": False})

    @action
    def use_best(self) -> None:
        self.change({"order": "".join(step.variable for step in self.best.steps)})

    @action
    def choose(self, model: str) -> None:
        self.change({"model": parse_setting(EliminationState, "model", model), "order": ""})
