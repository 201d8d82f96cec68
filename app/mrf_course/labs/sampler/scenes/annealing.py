"""The scene of ICM beside annealing."""

from functools import partial

import htpy as h
import numpy as np

from mrf_core.arrays import Ints

from .... import ui
from ..annealing import COLD, Annealing
from ..state import SamplerState
from .scene import SECOND, Scene, chart, panels


def annealing(state: SamplerState) -> Scene:
    run = partial(state.open, Annealing)

    def readouts() -> h.Node:
        mode, target = run().mode, run().target
        return ui.readouts(
            ui.readout("The mode", target.states[mode], tone="exact", name="mode"),
            ui.readout(
                "ICM: at the mode", f"{(run().descended == mode).sum()} of 16", tone=SECOND, name="icm"
            ),
            ui.readout(
                "Annealing: at the mode",
                f"{(run().annealed == mode).sum()} of 16",
                tone="estimate",
                name="annealed",
            ),
            ui.readout("Sweeps", f"{run().sweeps:,} of {state.sweeps:,}", name="sweeps"),
            ui.readout("Temperature", ui.number(run().temperature, 2), name="temperature-now"),
        )

    def sweeps() -> Ints:
        return np.arange(1, state.sweeps + 1)

    return Scene(
        readouts,
        lambda: [ui.slider(state, "hot"), ui.slider(state, "sweeps")],
        hint=(
            f"The four students, from each of the 16 states ABCD. Annealing cools to {COLD}, by the "
            "same ratio after each Gibbs sweep. P is the probability in the model itself."
        ),
        above=panels(
            ("ICM", "start → end", lambda: _ends(run(), run().descended)),
            ("Annealing", "start → now", lambda: _ends(run(), run().annealed)),
        ),
        charts=[
            chart(
                "left-plot",
                "The schedule",
                ui.line(lambda: (sweeps(), run().schedule), "Temperature", "ink"),
                ui.marker(lambda: run().sweeps, "Now"),
                x_label="Sweeps",
                y_label="T",
                y_range=(0, None),
            ),
            chart(
                "right-plot",
                "Mean energy of the 16",
                ui.line(lambda: (sweeps(), run().equilibrium), "Exact at each T", "exact", dashed=True),
                ui.level(lambda: float(run().energies[run().descended].mean()), "ICM", SECOND),
                ui.line(lambda: (range(run().sweeps + 1), run().mean_energies), "Annealing"),
                x_label="Sweeps",
                y_label="E",
            ),
        ],
    )


def _ends(run: Annealing, ends: Ints) -> h.Node:
    states, joint = run.target.states, run.target.joint
    tiles = (
        h.li(class_={"at-mode": end == run.mode})[
            h.span[f"{start} → ", h.b[states[end]]],
            h.small["✓ " if end == run.mode else "", f"P = {ui.number(joint[end])}"],
        ]
        for start, end in zip(states, ends, strict=True)
    )
    return h.ul(".ends")[tiles]
