"""Three sets of nodes: what the graph promises about them, beside what the numbers show."""

from itertools import product

import param

import mrf_core as mrf
from mrf_core import Refusal, graphs

from ...experiment import action, parse_setting
from ...experiment.dependence import StatementLab
from ...experiment.examples import EXAMPLES
from ...experiment.presets import EditableLab, edited, example_setting
from .properties import failures, graph_for, statements

MOST_PATHS = 12


class IndependenceState(StatementLab, EditableLab):
    title = "Separation and independence"
    summary = (
        "Choose three sets of nodes, trace the paths between them, and check the graph against the numbers."
    )
    naming = ("edit", "assign", "ask")

    model = example_setting(
        "grid", "chain", "cycle", "cancelling", "cliques", "moussouris", "three-copies", "four-copies"
    )

    @param.depends("model", "edits", "first", "second", "given", watch=True)
    def reset(self) -> None:
        example = edited(self.model, self.edits)
        model = example.model()
        mrf.exact(model)  # refuses tables that allow no state, even while a set is empty
        self.pose(model)
        self.example, self.graph = example, graph_for(example)
        self.statements, self.failures = statements(self.model), failures(self.model, self.edits)
        found = (
            graphs.paths(self.graph, *self.statement.sets, limit=MOST_PATHS + 1) if self.measurement else []
        )
        self.paths, self.more_paths = found[:MOST_PATHS], len(found) > MOST_PATHS

    @property
    def separated(self) -> bool:
        return all(path.blocked_by for path in self.paths)  # the open paths are listed first

    @action
    def choose(self, model: str) -> None:
        chosen = parse_setting(IndependenceState, "model", model)
        second = "C" if len(EXAMPLES[chosen].places) <= 4 else max(EXAMPLES[chosen].places)
        self.change({"model": chosen, "edits": "", "first": "A", "second": second, "given": ""})

    @action
    def show_next(self, title: str) -> None:
        """The next statement of a Markov property. If it fails, its failures come first."""
        listed = sorted(self.statements.get(title, ()), key=lambda each: each not in self.failures)
        if not listed:
            raise Refusal("That property asks nothing of this graph.")
        place = listed.index(self.statement) + 1 if self.statement in listed else 0
        self.ask(*listed[place % len(listed)])

    @action
    def give_blanket(self) -> None:
        first = self.statement.first
        given = "".join(sorted(graphs.blanket(self.graph, list(first))))
        self.ask(first, "".join(node for node in self.graph if node not in first + given), given)

    def support(self) -> tuple[list[str], dict[str, set[str]], list[str]]:
        """The possible states; the pairs that they show on each edge; the states made only of such pairs."""
        nodes = list(self.graph)
        joint = mrf.exact(self.example.model()).joint(nodes).ravel()
        states = ["".join(values) for values in product("01", repeat=len(nodes))]
        possible = [state for state, chance in zip(states, joint, strict=True) if chance > 0]

        def pair(state: str, edge: str) -> str:
            return "".join(state[nodes.index(node)] for node in edge)

        cliques = [*self.example.edges, *(node for node in nodes if not self.graph[node])]
        seen = {clique: {pair(state, clique) for state in possible} for clique in cliques}
        return possible, seen, [s for s in states if all(pair(s, clique) in seen[clique] for clique in seen)]
