import math

import htpy as h
import numpy as np

from mrf_core.learning import Rounds

from ... import ui
from ...ui.training import score_line, score_plot, training_dashboard
from .state import LOOPS, NODES, ROUNDS, UNSEEN, GnnState, propagation_errors, training_graphs

PLACES = ui.ring_positions(list(NODES))
RADIUS, BP = 17, "series-2"


def view(state: GnnState) -> h.Node:
    curve = score_plot(
        state,
        *score_line(state, lambda: str(state.loops), "Network"),
        ui.level(lambda: propagation_errors(state.loops)[0], "Belief propagation", BP),
        y_label="Mean error",
        y_range=(-0.005, None),
    )
    return training_dashboard(
        state,
        ui.row(
            ui.card(
                "Belief propagation",
                lambda: _side(state, state.propagation, BP),
                note="derived",
                name="propagation",
            ),
            ui.card(
                "Graph network",
                lambda: _side(state, state.network, "estimate"),
                note="learned",
                name="network",
            ),
            grow=1.75,
        ),
        ui.row(
            ui.card(
                "Mean error",
                lambda: _errors(state),
                note=f"each row is {UNSEEN} unseen graphs",
                name="errors",
            ),
            ui.card("In training", curve, note=lambda: f"unseen graphs, loops: {state.loops}", name="curve"),
        ),
        readouts=lambda: [
            ui.readout(
                "Error on this graph: propagation",
                ui.number(state.error(state.propagation)),
                tone=BP,
                name="propagation-error",
            ),
            ui.readout(
                "Error on this graph: network",
                ui.number(state.error(state.network)),
                tone="estimate",
                name="network-error",
            ),
        ],
        controls=lambda: [
            ui.choice(state, "loops"),
            ui.slider(state, "graph"),
            ui.slider(state, "rounds", marks={ROUNDS: "trained"}),
            ui.choice(state, "rate"),
            ui.hint(
                "A node's arc is its belief P(+1), and the green tick is exact. Press a node to see its last "
                "round. A dashed edge has J < 0."
            ),
            ui.hint(
                f"The network learns from the exact marginals of {len(training_graphs())} other graphs: "
                "half are trees, and the rest have 1 to 8 loops."
            ),
        ],
    )


def _side(state: GnnState, rounds: Rounds, tone: str) -> h.Node:
    shown, beliefs = state.shown, rounds.beliefs[-1]
    nodes = [
        ui.Node(
            name,
            PLACES[name],
            fill="accent-wash" if name == state.node else "",
            share=belief,
            share_tone=tone,
            description=f"belief {belief:.3f}, exact {exact:.3f}",
            click=ui.on("look_at", name),
        )
        for name, belief, exact in zip(NODES, beliefs, shown.marginals, strict=True)
    ]

    def edge(ends: np.ndarray, coupling: float) -> ui.Edge:
        start, end = sorted((NODES[at] for at in ends), key=lambda name: name == state.node)
        arrives = end == state.node
        return ui.Edge(
            start,
            end,
            tone="ink" if arrives else "edge",
            width=0.8 + 1.8 * abs(coupling),
            dashed=coupling < 0,
            arrow=arrives,
        )

    def ticks(canvas: ui.Canvas) -> h.Node:
        return (
            h.path(
                ".exact-tick",
                d=f"M0 {5 - RADIUS}v-13",
                transform="translate({:.1f} {:.1f}) rotate({:.1f})".format(*canvas.place(at), 360 * exact),
            )
            for at, exact in zip(PLACES.values(), shown.marginals, strict=True)
        )

    edges = map(edge, shown.edges, shown.couplings)
    return [
        ui.graph(nodes, edges, label="The beliefs", size=(380, 230), radius=RADIUS, over=ticks),
        _three_steps(state, rounds, tone),
    ]


def _three_steps(state: GnnState, rounds: Rounds, tone: str) -> h.Node:
    inbox, at = state.inbox(rounds), NODES.index(state.node)
    belief, exact = rounds.beliefs[-1, at], state.shown.marginals[at]
    return h.dl(".three-steps", style=ui.tone_style(tone))[
        h.dt["Message"],
        h.dd[(h.span[h.small[sender], _vector(message)] for sender, message in inbox.items())],
        h.dt["Aggregate"],
        h.dd[h.span[h.small["sum"], _vector(np.sum(list(inbox.values()), axis=0))]],
        h.dt["Update"],
        h.dd[
            h.span[h.small["state"], _vector(rounds.states[-1, at])],
            h.span[h.small[f"P({state.node}=+1)"], h.b[ui.number(belief)]],
            h.span(".exact")[f"exact {ui.number(exact)}"],
        ],
    ]


def _vector(values: np.ndarray) -> h.Node:
    """One number as itself, and several as tiny bars."""
    if len(values) == 1:
        return ui.number(values[0], 2, signed=True)
    bars = "".join(f"M{3 * at + 1} 8v{-8 * math.tanh(value):.1f}" for at, value in enumerate(values))
    spoken = ", ".join(ui.number(value, 2) for value in values)
    return h.svg(".vector", viewBox=f"0 0 {3 * len(values)} 16", role="img", aria_label=spoken)[
        h.title[spoken], h.path(d=bars)
    ]


def _errors(state: GnnState) -> h.Node:
    def row(loops: int) -> list[h.Node]:
        errors = [*propagation_errors(loops), state.scores[str(loops)]]
        texts = list(map(ui.number, errors))
        best = ui.number(min(errors))
        return [str(loops or "0 (trees)"), *(h.b[text] if text == best else text for text in texts)]

    headings = ("Loops", f"BP, {ROUNDS} rounds", "BP, run on", "Network")
    return ui.data_table(headings, map(row, LOOPS), label="Mean error on unseen graphs; the least is bold")
