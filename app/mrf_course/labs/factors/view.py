from collections.abc import Iterator

import htpy as h

from mrf_core import graphs

from ... import ui
from ...ui.tables import binary_table, table_shelf
from .state import FactorsState, Row


def view(state: FactorsState) -> h.Node:
    return ui.dashboard(
        ui.row(
            ui.column(
                ui.card(
                    "The graph",
                    lambda: _graph(state),
                    note="each node’s chance of 1; click one to observe it",
                    name="graph",
                ),
                ui.card(
                    "The factors",
                    ui.live(lambda: _tables(state), classes="factor-tables"),
                    note="edit any entry",
                    grow=0,
                    name="factors",
                ),
            ),
            ui.card(
                "The joint",
                ui.live(lambda: _joint(state), classes="joint"),
                note=lambda: _count(state),
                grow=0.92,
                name="joint",
            ),
        ),
        readouts=lambda: _readouts(state),
        controls=lambda: [
            ui.preset_picker("Model", "choose", state.param.model.get_range(), state.model),
            ui.slider(state, "temperature"),
            ui.text(state, "evidence"),
            ui.text(state, "data"),
            _scores(state),
            ui.buttons(ui.button("Restore the tables", "restore", disabled=not state.edits)),
            ui.maths(r"P(x) = \frac1Z \prod_c \psi_c(x_c)^{1/T}", display=True),
            state.example.credit and ui.hint(state.example.credit),
        ],
    )


def _with_chance(row: Row) -> h.Node:
    return [row.state, " ", h.small[f"P = {ui.significant(row.probability, 4)}"]]


def _readouts(state: FactorsState) -> h.Node:
    modes, peaks = state.modes, state.peaks
    tied = len(modes) > 1 and h.small[f" and {len(modes) - 1} more"]
    return ui.readouts(
        ui.readout(
            "Z, given the evidence" if state.observed else "Z, the sum of weights",
            ui.amount(state.z),
            name="z",
        ),
        ui.readout(f"Mode of {state.nodes}", [_with_chance(modes[0]), tied], name="mode"),
        ui.readout("Each variable’s own peak", _with_chance(peaks) if peaks else "A tie", name="peaks"),
        ui.readout("Entropy", f"{ui.number(state.truth.entropy)} nats", name="entropy"),
    )


def _scores(state: FactorsState) -> h.Node:
    if state.log_scores is None:
        return None
    score, likelihood = state.log_scores
    return ui.readouts(
        ui.readout("Product of weights", ui.from_log(score), name="score"),
        ui.readout(
            "Likelihood", ui.from_log(likelihood, lambda value: ui.significant(value, 5)), name="likelihood"
        ),
    )


def _graph(state: FactorsState) -> h.Node:
    def node(name: str, at: tuple[float, float]) -> ui.Node:
        click = ui.on("observe", name)
        if (value := state.observed.get(name)) is not None:
            return ui.Node(name, at, f"{name}={value}", f"state-{value}", square=True, click=click)
        return ui.Node(name, at, share=state.truth.marginals[name][1], share_tone="exact", click=click)

    def chances(canvas: ui.Canvas) -> Iterator[h.Node]:
        """Above the top row and below the others, where no edge runs."""
        for name, at in state.example.places.items():
            if name not in state.observed:
                x, y = canvas.place(at)
                chance = ui.chance(state.truth.marginals[name][1])
                yield h.text(".note", x=f"{x:.0f}", y=f"{y + (33 if at[1] else -32):.0f}")[
                    f"P({name}=1) = {chance}".replace("= <", "< ") if len(state.nodes) <= 4 else chance
                ]

    nodes = [node(name, at) for name, at in state.example.places.items()]
    edges = [ui.Edge(a, b) for a, b in graphs.graph_of(state.example.model()).edges]
    label = "The variables, each with its chance of being 1"
    return ui.graph(nodes, edges, label=label, size=(370, 200), radius=20, over=chances)


def _tables(state: FactorsState) -> h.Node:
    editors = (
        binary_table(scope, table, "edit", scope, marginal=state.factor_marginals[scope])
        for scope, table in state.example.tables.items()
    )
    key = ui.legend(("box", "muted", "left: share of its table"), ("box", "exact", "right: true marginal"))
    return [table_shelf(*editors), ui.named("shares", key)]


def _count(state: FactorsState) -> str:
    total = 2 ** len(state.nodes)
    return (
        f"{len(state.rows)} of {total} states agree with the evidence"
        if state.observed
        else f"all {total} states"
    )


def _joint(state: FactorsState) -> h.Node:
    modes = state.modes
    rows = (
        (
            h.mark[row.state] if row in modes else row.state,
            h.span(".entries")[" × ".join(f"{entry:g}" for entry in row.entries)],
            ui.amount(row.weight),
            h.span(".chance")[ui.meter(row.probability, "exact"), ui.chance(row.probability)],
        )
        for row in state.rows.values()
    )
    weight: h.Node = "Weight" if state.temperature == 1 else ["Product", h.sup["1/T"]]
    factors: h.Node = [["ψ", h.sub[scope], " "] for scope in state.example.tables]
    headings = (state.nodes, factors, weight, "Weight ÷ Z")
    return ui.data_table(headings, rows, label="Every state's weight and probability")
