"""Belief propagation and mean field, one update at a time, beside the exact answer."""

from typing import NamedTuple

import numpy as np
import param

import mrf_core as mrf
from mrf_core.arrays import Floats
from mrf_core.variational import Approximation, BeliefPropagation, MeanField, MeanFieldStep

from ...experiment import Trace, action
from ...experiment.finite import FiniteRun
from .models import MODELS, coupled, edges_of

MOST_ITERATIONS = 200
COUPLINGS = np.linspace(0, 2, 41)


class Answers(NamedTuple):
    """What the three methods say of one model."""

    chances: Floats  # exact P(X = 1) for each node
    log_z: float
    propagation: Approximation
    mean_field: Approximation


class MessagesState(FiniteRun):
    title = "Messages and mean field"
    summary = "Pass messages one by one, fit a mean field, and hold both against the exact answer."

    mode = param.Selector(
        objects={
            "Propagation": "propagation",
            "Mean field": "mean-field",
            "Coupling scan": "coupling",
        },
        label="Show",
    )
    model = param.Selector(
        default="tree", objects={example.title: name for name, example in MODELS.items()}, label="Model"
    )
    coupling = param.Number(
        default=1.0,
        bounds=(0.0, 2.0),
        step=0.05,
        label="Coupling strength",
        doc="Every edge's table is raised to this power.",
    )
    damping = param.Number(
        default=0.0,
        bounds=(0.0, 0.9),
        step=0.05,
        label="Damping of messages",
        doc="The share of the old message that an update keeps.",
    )
    start = param.Number(
        default=0.6,
        bounds=(0.0, 1.0),
        step=0.05,
        label="Mean field starts at",
        doc="Every node's q(1) before the first update.",
    )
    node = param.Selector(objects=list(MODELS["frustrated"].places), label="Plot node")

    _scanned_for: tuple | None = None

    @param.depends("mode", "model", "coupling", "damping", "start", watch=True)
    def reset(self) -> None:
        self.example = coupled(self.model, self.coupling)
        self.nodes, self.edges = list(self.example.places), edges_of(self.example)
        self.node = self.watched
        model = self.example.model()
        self._final = self._solve(model)
        self.messages, self.field = self._solvers(model)
        self.sent: list[str] = []  # in this iteration; "AB" went from A to B
        self.last_update: MeanFieldStep | None = None
        self.beliefs, self.bound = {node: Trace(600) for node in self.nodes}, Trace(1000)
        self._updates, self.has_run = 0, False
        self._record()
        self._rescan()

    @property
    def solver(self) -> BeliefPropagation | MeanField:
        """The one that is being stepped."""
        return self.field if self.mode == "mean-field" else self.messages

    @property
    def done(self) -> bool:
        return self.mode == "coupling" or self.solver.converged or self.solver.iterations >= MOST_ITERATIONS

    @property
    def watched(self) -> str:
        """The chosen node, unless this model lacks it."""
        return self.node if self.node in self.nodes else self.nodes[0]

    @property
    def answers(self) -> Answers:
        """The method that is being stepped as it stands now, and the other as it ends."""
        if self.mode == "propagation":
            return self._final._replace(propagation=self.messages.result())
        if self.mode == "mean-field":
            return self._final._replace(mean_field=self.field.result())
        return self._final

    @property
    def pace(self) -> float:
        return 1 / 30 if self.solver.iterations else min(0.6, 4 / self.solver.sweep_length)

    def update(self, whole_frame: bool) -> None:
        """The first iteration goes one update at a time, and the later ones a whole one to a frame."""
        self._update()
        while whole_frame and self.solver.iterations and self._updates % self.solver.sweep_length:
            self._update()
        self._record()

    @action
    def finish(self) -> None:
        self.running = False
        while not self.done:
            self.advance()

    def message(self, way: str) -> Floats:
        """The message from the first node named to the second, scaled to sum to 1."""
        return self.messages.to_variable(self._factor(way), self.nodes.index(way[1]))

    def gathered(self, way: str) -> Floats:
        """What that message was made from: the sender's own factor times its other incoming messages."""
        return self.messages.to_factor(self._factor(way), self.nodes.index(way[0]))

    def table(self, way: str) -> Floats:
        """The edge's potentials, with rows for the first node named."""
        return np.asarray(self.example.tables[way]) if way in self.edges else self.table(way[::-1]).T

    def _factor(self, way: str) -> int:
        return self.edges.index(way if way in self.edges else way[::-1])

    def _solvers(self, model: mrf.Model) -> tuple[BeliefPropagation, MeanField]:
        return (
            BeliefPropagation(model, damping=self.damping),
            MeanField(model, start=[1 - self.start, self.start]),
        )

    def _solve(self, model: mrf.Model) -> Answers:
        truth = mrf.exact(model)
        results = (solver.sweep(MOST_ITERATIONS).result() for solver in self._solvers(model))
        return Answers(np.array([truth.marginals[node][1] for node in self.nodes]), truth.log_z, *results)

    def _rescan(self) -> None:
        """The scan covers every coupling, so that slider leaves it as it is."""
        settings = self.mode, self.model, self.damping, self.start
        if settings != self._scanned_for:
            couplings = COUPLINGS if self.mode == "coupling" else ()
            self.scan = [self._solve(coupled(self.model, each).model()) for each in couplings]
            self._scanned_for = settings

    def _update(self) -> None:
        if self.mode == "mean-field":
            self.last_update = self.field.step()
        else:
            message = self.messages.step()
            edge = self.edges[message.factor]
            way = edge if edge[1] == self.nodes[message.variable] else edge[::-1]
            self.sent = [*self.sent, way] if self._updates % self.messages.sweep_length else [way]
        self._updates += 1

    def _record(self) -> None:
        iterations, marginals = self._updates / self.solver.sweep_length, self.solver.marginals
        for node, trace in self.beliefs.items():
            trace.add(iterations, marginals[node][1])
        self.bound.add(iterations, self.field.log_z)
