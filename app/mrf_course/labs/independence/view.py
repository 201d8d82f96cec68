from itertools import pairwise

import htpy as h

from mrf_core.graphs import Path

from ... import ui
from ...experiment.examples import LINE
from ...ui import dependence
from ...ui.tables import binary_table, table_shelf
from .state import MOST_PATHS, IndependenceState


def view(state: IndependenceState) -> h.Node:
    return ui.dashboard(
        ui.row(
            ui.card(
                "The graph",
                lambda: _graph(state),
                note="click a node to move it in or out of a set",
                grow=3,
                name="graph",
            ),
            ui.column(
                ui.card(
                    "Paths", lambda: _paths(state), note=lambda: _path_counts(state), grow=2, name="paths"
                ),
                ui.card(
                    lambda: dependence.chances_title(state),
                    lambda: dependence.chances_table(state),
                    grow=3,
                    name="chances",
                ),
                grow=2,
            ),
            grow=3.4,
        ),
        ui.card(
            "The factors",
            lambda: _tables(state),
            note="edit any entry",
            when=lambda: not state.example.edges,
            name="factors",
        ),
        ui.card(
            "Could a factor on each edge give this?",
            ui.live(lambda: _support(state), classes="support"),
            grow=0,
            when=lambda: bool(state.example.edges),
            name="support",
        ),
        readouts=lambda: _readouts(state),
        controls=lambda: [
            ui.preset_picker("Model", "choose", state.param.model.get_range(), state.model),
            ui.choice(state, "role"),
            ui.buttons(
                ui.button("Give the first set’s blanket", "give_blanket", disabled=not state.statement.first)
            ),
            _properties(state),
            not state.example.edges
            and ui.buttons(ui.button("Restore the tables", "restore", disabled=not state.edits)),
            state.example.credit and ui.hint(state.example.credit),
        ],
    )


def _readouts(state: IndependenceState) -> h.Node:
    verdict = "Separated" if state.separated else "Not separated"
    return ui.readouts(
        ui.readout("The claim", str(state.statement), name="claim"),
        ui.readout("The graph says", verdict if state.measurement else "—", name="separation"),
        dependence.measured_readouts(state),
    )


def _graph(state: IndependenceState) -> h.Node:
    def steps(blocked: bool) -> set[frozenset[str]]:
        chosen = (path for path in state.paths if bool(path.blocked_by) == blocked)
        return {frozenset(step) for path in chosen for step in pairwise(path.nodes)}

    flowing, blocked = steps(False), steps(True)

    def edge(a: str, b: str) -> ui.Edge:
        if {a, b} in flowing:
            return ui.Edge(a, b, "estimate", width=5.5)
        return ui.Edge(a, b, dashed={a, b} in blocked)

    nodes = dependence.statement_nodes(state.statement, state.example.places)
    size = (440, 90 if state.example.places == LINE else 260)
    return [
        ui.graph(nodes, [edge(*ends) for ends in state.graph.edges], label="The graph", size=size),
        dependence.statement_legend(),
        ui.named(
            "path-key",
            ui.legend(("line", "estimate", "on an open path"), ("dashed", "edge", "on a blocked one")),
        ),
    ]


def _path_counts(state: IndependenceState) -> h.Node:
    blocked = sum(bool(path.blocked_by) for path in state.paths)
    counts = f"{len(state.paths) - blocked} open, {blocked} blocked"
    return [counts, state.more_paths and f" among the first {MOST_PATHS}"]


def _paths(state: IndependenceState) -> h.Node:
    def row(path: Path) -> tuple[str, h.Node]:
        blocked = f"blocked at {', '.join(path.blocked_by)}"
        return "–".join(path.nodes), blocked if path.blocked_by else h.b(".estimate")["open"]

    if not state.paths:
        return ui.hint("No path joins the first set to the second.")
    return ui.data_table(("Path", "Verdict"), map(row, state.paths), label="Paths between the two sets")


def _tables(state: IndependenceState) -> h.Node:
    tables = state.example.tables
    return table_shelf(*(binary_table(scope, table, "edit", scope) for scope, table in tables.items()))


def _support(state: IndependenceState) -> h.Node:
    possible, seen, forced = state.support()
    extra = len(forced) - len(possible)
    return [
        h.p[f"Possible states of {''.join(state.graph)}: ", h.b[" ".join(possible)]],
        h.ul[(h.li[f"{clique} takes {' '.join(sorted(pairs))}"] for clique, pairs in seen.items())],
        h.p[
            f"None of those entries may be 0, so a product allows at least {len(forced)} states",
            [", ", h.b[f"{extra} too many"], "."] if extra else ".",
        ],
    ]


def _properties(state: IndependenceState) -> h.Node:
    def row(title: str) -> h.Node:
        listed = state.statements[title]
        failed = len(state.failures.intersection(listed))
        verdict = f"fails {failed} of {len(listed)}" if failed else "holds" if listed else "asks nothing"
        return h.div(".property")[
            ui.button(title.title(), "show_next", title, disabled=not listed, repeats=True),
            h.b(class_="fails" if failed else "exact")[verdict],
        ]

    return h.div(".stack", data_shows="properties")[
        h.div(".card-title")["The three Markov properties"],
        map(row, state.statements),
        ui.hint("Press one to go through its claims."),
    ]
