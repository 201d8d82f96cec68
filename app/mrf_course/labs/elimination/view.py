import htpy as h

from mrf_core import graphs
from mrf_core.elimination.steps import Elimination

from ... import ui
from ...ui.tables import binary_table, table_shelf
from .state import EliminationState
from .tree import junction_drawing

_MOST_SHOWN = 4  # variables in a table whose entries are listed


def view(state: EliminationState) -> h.Node:
    return ui.dashboard(
        ui.row(
            ui.card("The graph", lambda: _graph(state), note="click a node to sum it out", name="graph"),
            ui.card(
                "The junction tree",
                lambda: _tree(state),
                note="cliques, and what they share",
                when=lambda: bool(state.done),
                name="tree",
            ),
            ui.card(
                "The factors",
                lambda: _factors(state),
                note="before any node is summed out",
                when=lambda: not state.done,
                name="factors",
            ),
            grow=1.9,
        ),
        ui.row(
            ui.card("Entries at each step", _sizes(state), grow=4, name="sizes"),
            ui.card("Steps", lambda: _steps(state), note="newest first", grow=4, name="steps"),
            ui.card("The newest factor", lambda: _newest(state), grow=3, name="newest"),
        ),
        readouts=lambda: _readouts(state),
        controls=lambda: [
            ui.preset_picker("Model", "choose", state.param.model.get_range(), state.model),
            ui.text(state, "order"),
            ui.buttons(
                ui.button("Greedy step", "press_step", primary=True, disabled=state.finished, repeats=True),
                ui.button("Undo", "undo", disabled=not state.done, repeats=True),
            ),
            ui.buttons(
                ui.button("Use the best order", "use_best"),
                ui.button("Clear", "clear", disabled=not state.done),
            ),
            ui.hint("A greedy step takes the node that adds the fewest fill edges."),
            ui.maths(r"\tau(\text{neighbours}) = \sum_{x_i} \prod_{c \ni i} \psi_c(x_c)", display=True),
            ui.hint(
                "Summing out a node multiplies the factors that mention it. That ties its neighbours "
                "together in one new factor."
            ),
            state.example.credit and ui.hint(state.example.credit),
        ],
    )


def _fill(elimination: Elimination) -> list[tuple[str, str]]:
    return [edge for step in elimination.steps for edge in step.fill_edges]


def _readouts(state: EliminationState) -> h.Node:
    def against_best(name: str, label: str, yours: int, best: int) -> h.Node:
        return ui.readout(
            label if state.finished else f"{label} so far",
            [f"{yours:,} ", h.small[f"best found {best:,}"]],
            name=name,
        )

    yours, best = state.elimination, state.best
    return ui.readouts(
        against_best("width", "Width", yours.width, best.width),
        against_best("entries", "Entries", yours.cost, best.cost),
        against_best("fill", "Fill edges", len(_fill(yours)), len(_fill(best))),
        ui.readout("Z by your order", ui.number(state.z, 0), exact=ui.number(state.exact_z, 0), name="z"),
    )


def _graph(state: EliminationState) -> h.Node:
    steps, places = state.elimination.steps, state.example.places
    tied = steps[-1].clique[1:] if steps else ()
    nodes = [
        ui.Node(
            name,
            at,
            fill="sunken",
            faded=not state.finished,
            description=f"summed out at step {state.done.index(name) + 1}",
            click={**ui.on("take", name), "aria-disabled": "true"},  # still a button, to keep the focus
        )
        if name in state.done
        else ui.Node(name, at, fill="accent-wash" if name in tied else "", click=ui.on("take", name))
        for name, at in places.items()
    ]

    def gone(*ends: str) -> bool:
        return not state.finished and any(end in state.done for end in ends)

    edges = [
        ui.Edge(a, b, "rule" if gone(a, b) else "edge")
        for a, b in graphs.graph_of(state.example.model()).edges
    ]
    edges += [
        ui.Edge(a, b, "rule" if gone(a, b) else "estimate", dashed=True, description=f"Fill edge {a} to {b}")
        for a, b in _fill(state.elimination)
    ]
    return [
        ui.graph(nodes, edges, label="The graph", size=(380, 290), radius=18),
        ui.named(
            "keys",
            ui.legend(("dashed", "estimate", "fill edge"), ("dot", "accent-wash", "in the newest factor")),
        ),
    ]


def _tree(state: EliminationState) -> h.Node:
    return junction_drawing(state.elimination.junction_tree, set(state.elimination.steps[-1].clique))


def _factors(state: EliminationState) -> h.Node:
    return table_shelf(*(binary_table(scope, table) for scope, table in state.example.tables.items()))


def _sizes(state: EliminationState) -> h.Node:
    def bars(elimination: Elimination) -> tuple[range, list[int]]:
        return range(1, len(elimination.steps) + 1), [step.table_size for step in elimination.steps]

    return ui.plot(
        ui.bars(lambda: bars(state.best), "Best found", "muted", width=0.84, outline=True),
        ui.bars(lambda: bars(state.elimination), "Your order", width=0.46),
        label=lambda: (
            f"Entries at each step. Yours: {bars(state.elimination)[1]}. Best: {bars(state.best)[1]}."
        ),
        x_label="",
        y_label="Entries",
        x_range=lambda: (0.4, len(state.best.steps) + 0.6),
        y_range=(0, None),
        x_ticks=lambda: {float(place): node for place, node in enumerate(state.done, 1)},
    )


def _steps(state: EliminationState) -> h.Node:
    rows = [
        (step.variable, "".join(sorted(step.clique)), f"{step.table_size:,}", len(step.fill_edges))
        for step in reversed(state.elimination.steps)
    ]
    if not rows:
        return ui.hint("Each node that you sum out makes a clique with its neighbours.")
    return ui.data_table(("Node", "Clique", "Entries", "Fill"), rows, label="The steps so far")


def _newest(state: EliminationState) -> h.Node:
    if not state.made:
        return ui.hint("None yet.")
    scope, values = state.made[-1]
    if not scope:
        return ui.hint(f"No variable is left, only a number: Z\u00a0=\u00a0{ui.number(values.item(), 0)}.")
    if len(scope) > _MOST_SHOWN:
        return ui.hint(f"τ({', '.join(scope)}) has {values.size:,} entries, too many to list.")
    return table_shelf(binary_table(scope, values, symbol="τ"), label="The newest factor")
