"""The scenes about single updates: Gibbs beside Metropolis, and neighbours redrawn at once."""

from functools import partial

import htpy as h
import numpy as np

from mrf_core.arrays import Ints

from .... import ui
from ..experiment import Target
from ..state import SamplerState
from ..steps import MOST_SWEEPS, Steps, independent_distance
from ..together import REMEMBERED, Together
from .scene import SECOND, Scene, chart, histogram, panels, strips, trap_warning

_DRAWS = np.unique(np.geomspace(1, MOST_SWEEPS, 30).round())


def steps(state: SamplerState) -> Scene:
    run = partial(state.open, Steps)

    def readouts() -> h.Node:
        gibbs, metropolis = run().target.distance(run().shares)
        return ui.readouts(
            ui.readout("Sweeps", ui.number(run().sweeps, 2), name="sweeps"),
            ui.readout("Gibbs: distance to exact", ui.number(gibbs), tone="estimate", name="gibbs"),
            ui.readout(
                "Metropolis: distance to exact", ui.number(metropolis), tone=SECOND, name="metropolis"
            ),
            ui.readout(
                "Proposals accepted", f"{run().metropolis.accepted:,} of {run().updates:,}", name="accepted"
            ),
        )

    def distances(column: int, name: str, tone: str) -> ui.Series:
        return ui.line(lambda: np.array(run().history).T[[0, column]].tolist(), name, tone)

    return Scene(
        readouts,
        lambda: [
            ui.choice(state, "speed"),
            ui.choice(state, "model"),
            ui.slider(state, "temperature"),
            trap_warning(run().target),
        ],
        hint=lambda: f"The ringed node was visited last. {run().target.example.credit}",
        above=panels(
            ("Gibbs", "draws from the conditional", lambda: _gibbs(run())),
            ("Metropolis", "proposes, then decides", lambda: _metropolis(run())),
        ),
        charts=[
            histogram(
                "Time spent in each state",
                lambda: run().target,
                {"Gibbs": lambda: run().shares[0], "Metropolis": lambda: run().shares[1]},
            ),
            chart(
                "log-plot",
                "Distance to the exact distribution",
                ui.line(
                    lambda: (_DRAWS, independent_distance(run().target.joint, _DRAWS)),
                    "Independent draws",
                    "exact",
                    dashed=True,
                ),
                distances(1, "Gibbs", "estimate"),
                distances(2, "Metropolis", SECOND),
                x_label="Sweeps",
                y_label="Total variation",
                x_range=(0.25, MOST_SWEEPS),
                y_range=(0.002, 1.2),
                log_x=True,
                log_y=True,
            ),
        ],
    )


def _gibbs(run: Steps) -> h.Node:
    step, node = run.draw, run.target.nodes[run.draw.variable]
    outcome = "as it was" if step.state == step.previous else "a change"
    return _update(
        run.target,
        run.gibbs.labels,
        node,
        "estimate",
        h.p[f"Redraw {node}, given its neighbours."],
        *(
            _chance(f"P({node} = {value})", chance, "estimate")
            for value, chance in enumerate(step.conditional)
        ),
        h.p[h.strong[f"Drew {node} = {step.state}"], f", {outcome}."],
    )


def _metropolis(run: Steps) -> h.Node:
    step, node = run.proposal, run.target.nodes[run.proposal.variable]
    verdict = h.strong["✓ Accepted."] if step.accepted else h.strong(".rejected")["✗ Rejected."]
    return _update(
        run.target,
        run.metropolis.labels,
        node,
        SECOND if step.accepted else "bad",
        h.p[f"Propose {node}: {step.previous} → {step.proposal}."],
        h.p[f"ΔE = {ui.number(step.energy_change, signed=True)}"],
        _chance("Accept", step.acceptance, SECOND),
        h.p[verdict, "" if step.accepted else " The old state counts again."],
    )


def _chance(label: str, chance: float, tone: str) -> h.Node:
    return h.p(".chance")[label, ui.meter(chance, tone), ui.number(chance)]


def _update(target: Target, labels: Ints, visited: str, tone: str, *words: h.Node) -> h.Node:
    example = target.example
    nodes = [
        ui.Node(
            name,
            example.places[name],
            label=f"{name}={value}",
            fill=f"state-{value}",
            ring=tone * (name == visited),
            dashed_ring=tone == "bad",
        )
        for name, value in zip(target.nodes, labels, strict=True)
    ]
    pairs = {(a, b) for scope in example.edges or example.tables for a in scope for b in scope if a < b}
    edges = [ui.Edge(a, b) for a, b in sorted(pairs)]
    return h.div(".update")[
        ui.graph(nodes, edges, label="The present state", size=(240, 210), radius=23), h.div[words]
    ]


def together(state: SamplerState) -> Scene:
    run = partial(state.open, Together)
    names = ("One at a time", "Both at once")

    def agreement(index: int, tone: str) -> h.Node:
        share, exact = ui.number(run().agreement[index]), ui.number(run().exact)
        return ui.readout(
            f"{names[index]}: share with A = B",
            share,
            exact=exact,
            tone=tone,
            name=("in-turn", "at-once")[index],
        )

    def panel(index: int) -> tuple:
        def recent() -> h.Node:
            return strips(run().recent[index].T, f"{names[index]}: recent values of A and B", ("0", "1"))

        return names[index], f"A above B, over the last {REMEMBERED} sweeps", recent

    return Scene(
        lambda: ui.readouts(
            ui.readout("Sweeps", f"{run().sweeps:,}", name="sweeps"),
            agreement(0, "estimate"),
            agreement(1, SECOND),
        ),
        lambda: [ui.slider(state, "together_odds")],
        hint=(
            "One edge joins A and B. Both samplers use the same conditionals. The second draws "
            "each end from the other’s old value, which is a mistake."
        ),
        above=panels(panel(0), panel(1)),
        charts=[
            histogram(
                "Time spent in each state",
                lambda: run().target,
                {names[0]: lambda: run().shares[0], names[1]: lambda: run().shares[1]},
            ),
            chart(
                "right-plot",
                "How often the ends agree",
                ui.level(lambda: run().exact, "Exact"),
                ui.line(lambda: run().traces[0].points(), names[0]),
                ui.line(lambda: run().traces[1].points(), names[1], SECOND),
                x_label="Sweeps",
                y_label="Share with A = B",
                y_range=(0, 1.03),
            ),
        ],
    )
