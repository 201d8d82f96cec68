import htpy as h

from mrf_core import graphs

from ... import ui
from ...experiment.dependence import Statement
from ...experiment.examples import SQUARE, TRIANGLE, Places
from ...ui import dependence
from .networks import read_arrows, write_arrows
from .state import NETWORKS, BayesState

_FIVE = {"A": (0.1, 0.0), "B": (0.5, 0.38), "C": (0.9, 0.0), "D": (0.28, 1.0), "E": (0.72, 1.0)}
_PLACES: dict[int, Places] = {3: TRIANGLE, 4: SQUARE, 5: _FIVE}
_SIZE = (300, 230)


def view(state: BayesState) -> h.Node:
    return ui.dashboard(
        ui.row(
            ui.card(
                "Directed", lambda: _directed(state), note="click an arrow to reverse it", name="directed"
            ),
            ui.card(
                "Undirected",
                lambda: _undirected(state),
                note=lambda: "the moral graph" if state.marry else "arrowheads dropped",
                name="undirected",
            ),
            grow=2,
        ),
        ui.card(None, lambda: _key(state), grow=0, name="key"),
        ui.row(
            ui.card(
                lambda: dependence.chances_title(state),
                lambda: dependence.chances_table(state),
                name="chances",
            ),
            ui.card("Where the two graphs disagree", lambda: _differences(state), name="differences"),
        ),
        readouts=lambda: _readouts(state),
        controls=lambda: _controls(state),
    )


def _controls(state: BayesState) -> h.Node:
    both, arrows = state.comparison, write_arrows(read_arrows(state.arrows))
    return [
        ui.preset_picker("Network", "draw", NETWORKS, arrows),
        h.label(".control")[
            h.span[state.param.arrows.label], h.input(ui.on("draw"), type="text", value=arrows)
        ],
        ui.toggle(state, "marry"),
        ui.choice(state, "role"),
        ui.slider(state, "reliability"),
        ui.hint(
            "A node without parents is a fair coin. Any other is 1 with probability r if a parent is 1, "
            "and with probability 1 − r if none is."
        ),
        ui.readouts(
            ui.readout(
                "Undirected graph",
                "Chordal" if graphs.is_chordal(both.undirected) else "Not chordal",
                name="chordal",
            ),
            ui.readout(
                "Ways to direct it that keep its meaning",
                f"{both.matches} of {both.orientations}",
                name="orientations",
            ),
        ),
    ]


def _readouts(state: BayesState) -> h.Node:
    verdicts = ["Separated" if each else "Not separated" for each in state.verdicts or ()] or ["—", "—"]
    return ui.readouts(
        ui.readout("The claim", str(state.statement), name="claim"),
        ui.readout("The arrows say", verdicts[0], name="d-separation"),
        ui.readout("The edges say", verdicts[1], name="separation"),
        dependence.measured_readouts(state),
    )


def _key(state: BayesState) -> h.Node:
    added = len(state.comparison.undirected.edges) > len(state.comparison.directed.edges)
    return dependence.statement_legend(*[("dashed", "estimate", "added between parents")] * added)


def _drawing(state: BayesState, edges: list[ui.Edge], label: str) -> h.Node:
    nodes = dependence.statement_nodes(state.statement, _PLACES[len(state.comparison.directed)])
    return ui.graph(nodes, edges, label=label, size=_SIZE)


def _product(name: str, terms: list[str]) -> h.Node:
    return h.p(".product", data_shows=name)[([h.span[term], " "] for term in terms)]


def _directed(state: BayesState) -> h.Node:
    graph = state.comparison.directed
    edges = [
        ui.Edge(a, b, "ink", arrow=True, description=f"Reverse {a} to {b}", click=ui.on("reverse", a, b))
        for a, b in sorted(graph.edges, key=sorted)  # a reversed arrow keeps its place, and so the focus
    ]
    terms = [_table(state, node) for node in graph]
    return [_drawing(state, edges, "The directed graph"), _product("conditionals", terms)]


def _table(state: BayesState, node: str) -> str:
    parents = ", ".join(sorted(state.comparison.directed.predecessors(node)))
    return f"P({node} | {parents})" if parents else f"P({node})"


def _undirected(state: BayesState) -> h.Node:
    directed, graph = state.comparison.directed, state.comparison.undirected
    edges = [
        ui.Edge(a, b, "ink", description=f"Edge {a} to {b}")
        if directed.has_edge(a, b) or directed.has_edge(b, a)
        else ui.Edge(a, b, "estimate", width=3.5, dashed=True, description=f"Added edge {a} to {b}")
        for a, b in graph.edges
    ]
    cliques = graphs.maximal_cliques(graph)
    terms = [*(f"ψ({', '.join(clique)})" for clique in cliques), "/ Z"]
    for node in directed:
        if not any({node, *directed.predecessors(node)} <= set(clique) for clique in cliques):
            terms = ["No clique can hold", _table(state, node)]
    return [_drawing(state, edges, "The undirected graph"), _product("potentials", terms)]


def _differences(state: BayesState) -> h.Node:
    def listed(heading: str, statements: tuple[Statement, ...]) -> h.Node:
        asks = (ui.button(str(each), "ask", *each) for each in statements)
        return bool(statements) and [ui.hint(heading), ui.buttons(*asks)]

    lost, added = state.comparison.lost, state.comparison.added
    return h.div(".scroll.differences")[
        listed("Lost: only the arrows show", lost),
        listed("Invented: only the edges claim", added),
        not (lost or added) and ui.hint("Nowhere. They show exactly the same independences."),
    ]
