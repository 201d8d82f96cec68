from functools import cache

import htpy as h

from ... import ui
from . import chains, cuts, gaussians, trees
from .sheet import Stage
from .state import DiagramState

_DRAWINGS = {
    "min-cut": cuts.min_cut,
    "expansion": cuts.expansion,
    "message": trees.message,
    "junction-tree": trees.junction_tree,
    "transitions": chains.transitions,
    "precision": gaussians.precision,
    "unrolling": gaussians.unrolling,
    "borrowing": gaussians.borrowing,
    "rbm": chains.rbm,
    "trellis": chains.trellis,
}


@cache
def stages(subject: str) -> tuple[Stage, ...]:
    return tuple(_DRAWINGS[subject]())


def view(state: DiagramState) -> h.Node:
    def shown() -> Stage:
        return stages(state.subject)[state.stage]

    return ui.dashboard(
        ui.card(
            None,
            ui.live(lambda: shown().drawing, classes="diagram"),
            h.div(".diagram-caption", aria_live="polite")[ui.live(lambda: shown().caption)],
            name="drawing",
        ),
        controls=lambda: [
            ui.preset_picker("Subject", "choose", state.param.subject.get_range(), state.subject),
            h.div(".buttons.stepper", data_control="stage")[
                ui.button("Previous", "back", disabled=not state.stage, repeats=True),
                h.span[f"{state.stage + 1} of {state.last + 1}"],
                ui.button(
                    "Next", "press_step", primary=True, disabled=state.stage == state.last, repeats=True
                ),
            ],
        ],
    )
