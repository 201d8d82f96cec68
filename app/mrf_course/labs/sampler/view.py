"""Each of the seven experiments has a scene of its own, and one is on show."""

import htpy as h

from ... import ui
from ...ui.parts import current
from .scenes.annealing import annealing
from .scenes.errors import burn_in, correlation
from .scenes.lattices import chains, slowing
from .scenes.updates import steps, together
from .state import SamplerState

_SCENES = {
    "steps": steps,
    "together": together,
    "burn-in": burn_in,
    "correlation": correlation,
    "chains": chains,
    "slowing": slowing,
    "annealing": annealing,
}


def view(state: SamplerState) -> h.Node:
    scenes = {mode: make(state) for mode, make in _SCENES.items()}

    def stage(mode: str) -> h.Node:
        return ui.only(lambda: state.mode == mode, scenes[mode].above, ui.row(scenes[mode].charts, grow=5))

    return ui.dashboard(
        *map(stage, scenes),
        readouts=lambda: scenes[state.mode].readouts(),
        controls=lambda: [
            ui.choice(state, "mode"),
            ui.transport(state),
            scenes[state.mode].controls(),
            ui.seed(state),
            ui.hint(current(scenes[state.mode].hint)),
        ],
    )
