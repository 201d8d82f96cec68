from collections.abc import Iterator

import htpy as h

from mrf_core.sampling import GibbsStep, MetropolisStep

from ... import ui
from .state import COUPLING, EDGES, FIELD, NODES, STATES, ExplorerState

PLACES = {"A": (0, 0.5), "B": (0.45, 0.06), "C": (0.45, 0.94), "D": (1, 0.06), "E": (1, 0.94)}
_FRIENDS = ("Ann", "Ben", "Cat", "Dev", "Eve")
_RULES = {
    "gibbs": "draws it a new value",
    "metropolis": "flips it with probability min(1, exp(−ΔE/T))",
    "icm": "gives it the value of lower energy, whatever the temperature",
}


def view(state: ExplorerState) -> h.Node:
    return ui.dashboard(
        ui.row(
            ui.card(
                "The graph", lambda: _graph(state), note="click a node to toggle it", grow=3, name="graph"
            ),
            ui.card(
                lambda: f"The last {state.label_of('method')} step",
                ui.live(lambda: _last_step(state), classes="stack"),
                grow=2,
                name="step",
            ),
            grow=5,
        ),
        ui.card("All 32 states", _all_states(state), note="written as ABCDE", grow=4, name="states"),
        readouts=lambda: _readouts(state),
        controls=lambda: [
            ui.transport(state),
            ui.choice(state, "method"),
            ui.slider(state, "temperature"),
            ui.choice(state, "speed"),
            ui.choice(state, "clique"),
            ui.seed(state),
            ui.maths(r"E(x) = -J\sum_{(i,j)} s_i s_j - h\sum_i s_i", display=True),
            ui.hint(f"Values 0 and 1 count as spins s = −1 and +1, with J = {COUPLING} and h = {FIELD}."),
        ],
    )


def _readouts(state: ExplorerState) -> h.Node:
    histogram, probability = state.histogram, state.exact_joint[state.index]
    return ui.readouts(
        ui.readout("State ABCDE", STATES[state.index], name="state"),
        ui.readout("Energy E(x)", ui.number(state.energy, 2), name="energy"),
        ui.readout("Weight exp(−E(x)/T)", ui.significant(state.weight, 3), name="weight"),
        ui.readout("Z, the sum of weights", ui.significant(state.z, 3), name="z"),
        ui.readout("Exact P(x)", ui.significant(probability, 4), tone="exact", name="probability"),
        ui.readout(
            f"Share of visits, n = {state.visits.sum():,}",
            ui.number(None if histogram is None else histogram[state.index], 4),
            tone="estimate",
            name="share",
        ),
    )


def _graph(state: ExplorerState) -> h.Node:
    values, blanket = state.values, state.blanket
    clique = "" if state.clique == "none" else state.clique
    nodes = [
        ui.Node(
            name,
            PLACES[name],
            label=f"{name}={values[name]}",
            fill=f"state-{values[name]}",
            ring="estimate" if name == state.updated else "muted" if name in blanket else "",
            dashed_ring=name in blanket,
            click=ui.on("toggle", name),
        )
        for name in NODES
    ]
    edges = [
        ui.Edge(a, b, tone="ink", width=3)
        if values[a] == values[b]
        else ui.Edge(a, b, tone="bad", dashed=True)
        for a, b in map(tuple, EDGES)
    ]

    def shade(canvas: ui.Canvas) -> h.Node:
        corners = " ".join("{},{}".format(*canvas.place(PLACES[name])) for name in clique)
        return bool(clique) and h.polygon(".region", points=corners)

    def friends(canvas: ui.Canvas) -> Iterator[h.Node]:
        for name, (x, y) in zip(_FRIENDS, map(canvas.place, PLACES.values()), strict=True):
            y += 40 if y > canvas.height / 2 else -40
            yield h.text(".note", x=f"{x:.0f}", y=f"{y:.0f}", data_shows="names")[name]

    return [
        ui.graph(nodes, edges, label="The five nodes", size=(440, 256), radius=23, under=shade, over=friends),
        ui.legend(
            ("line", "ink", ["aligned", ui.named("costs", f": energy −{COUPLING}")]),
            ("dashed", "bad", ["misaligned", ui.named("costs", f": energy +{COUPLING}")]),
        ),
    ]


def _last_step(state: ExplorerState) -> h.Node:
    step, node = state.last_step, state.updated
    if step is None:
        return ui.hint(
            f"Press Step. {state.label_of('method')} takes one node, looks only at its neighbours "
            f"(its Markov blanket), and {_RULES[state.method]}."
        )
    value, given = (
        state.values[NODES[step.variable]],
        ", ".join(f"{n}={state.values[n]}" for n in state.blanket),
    )
    if isinstance(step, GibbsStep):
        title, heading, mark = f"P({node} | {given})", "Chance", "drawn"
        numbers = list(step.conditional)
    elif isinstance(step, MetropolisStep):
        title = f"Flip {node}? ΔE = {ui.number(step.energy_change, 2, signed=True)}"
        heading, mark = "Chance", "accepted" if step.accepted else "kept"
        numbers = [step.acceptance if each == step.proposal else 1 - step.acceptance for each in (0, 1)]
    else:
        title, heading, mark = f"The terms with {node}, given {given}", "Energy", "lower"
        numbers = list(step.energies)
    rows = [
        (
            f"{node} = {each}",
            heading == "Chance" and ui.meter(number, f"state-{each}"),
            ui.number(number),
            each == value and mark,
        )
        for each, number in enumerate(numbers)
    ]
    return [
        ui.legend(
            ("ring", "estimate", f"node {node}"),
            ("dashed", "muted", f"its blanket, {', '.join(state.blanket)}"),
        ),
        h.div[h.strong[title]],
        ui.data_table(("Value", "", heading, ""), rows, label="The choice between the node's values"),
        ui.hint(
            f"{node} {'stayed at' if value == step.previous else 'changed to'} {value}.",
            state.stuck and " No single flip lowers the energy, so ICM stops here.",
        ),
    ]


def _all_states(state: ExplorerState) -> h.Node:
    places = range(len(STATES))
    return ui.plot(
        ui.bars(lambda: (places, state.exact_joint), "Exact probability", "exact", width=0.84, outline=True),
        ui.bars(
            lambda: None if state.histogram is None else (places, state.histogram),
            "Share of visits",
            width=0.46,
        ),
        ui.marker(lambda: state.index, "Current state"),
        label=lambda: f"Bars for the 32 states. The most probable is {STATES[state.exact_joint.argmax()]}.",
        x_label="",
        y_label="Probability",
        x_range=(-0.7, 31.7),
        y_range=(0, None),
        x_ticks=dict(enumerate(STATES)),
        upright_ticks=True,
    )
