"""A Bayesian network beside the undirected graph that it turns into."""

import param

from mrf_core import Refusal, graphs

from ...experiment import action
from ...experiment.dependence import StatementLab
from ...experiment.state import OUT_OF_DATE
from .networks import compare, network_model, read_arrows, write_arrows

NETWORKS = {
    "Two causes": "AB CB",
    "A chain": "AB BC",
    "A common cause": "BA BC",
    "A cycle of four": "AB AD BC DC",
    "A cycle with a chord": "AB AD BC BD DC",
    "Two causes, two reports": "AB BD BE CB",
    "Three causes": "AD BD CD",
}


class BayesState(StatementLab):
    title = "Arrows against edges"
    summary = "Turn a Bayesian network into a Markov network, and see which independences survive."

    arrows = param.String(default="AB CB", label="Arrows, such as AB for A→B")
    marry = param.Boolean(default=True, label="Marry each node’s parents")
    reliability = param.Number(default=0.9, bounds=(0.5, 1.0), step=0.01, label="Reliability r")

    @param.depends("arrows", "marry", "reliability", "first", "second", "given", watch=True)
    def reset(self) -> None:
        comparison = compare(read_arrows(self.arrows), self.marry)
        self.pose(network_model(comparison.directed, self.reliability))
        self.comparison = comparison

    @property
    def verdicts(self) -> tuple[bool, bool] | None:
        """Whether the directed graph, and the undirected one, separate the two sets."""
        if not self.measurement:
            return None
        both, sets = self.comparison, self.statement.sets
        return graphs.d_separated(both.directed, *sets), graphs.separated(both.undirected, *sets)

    @action
    def draw(self, arrows: str) -> None:
        """Take new arrows, and keep the question if its nodes are all still there."""
        listed = read_arrows(arrows)
        kept = set("".join(self.statement)) <= set(compare(listed, self.marry).directed)
        question = {} if kept else {"first": "A", "second": "C", "given": ""}
        self.change({"arrows": write_arrows(listed), **question})

    @action
    def reverse(self, parent: str, child: str) -> None:
        if (parent, child) not in read_arrows(self.arrows):
            raise Refusal(OUT_OF_DATE)
        arrows = (each[::-1] if each == (parent, child) else each for each in read_arrows(self.arrows))
        self.draw(write_arrows(tuple(arrows)))
