"""One exercise, and the means to get another."""

import htpy as h

from ... import ui
from ...questions.exercises import exercise
from .state import TOPICS, PracticeState


def view(state: PracticeState) -> h.Node:
    def sheet() -> h.Node:
        return exercise(state.kind, state.seed).form(TOPICS[state.kind])

    def controls() -> h.Node:
        return [
            ui.buttons(
                ui.button("New exercise", "another", primary=True), ui.button("Any topic", "surprise")
            ),
            h.div(".long-choice")[ui.choice(state, "kind")],
            ui.seed(state),
            ui.hint(
                "The same topic and seed always give the same exercise, so a link can be set as homework."
            ),
        ]

    return ui.dashboard(
        ui.live(sheet, classes="practice-sheet", refresh=ui.Refresh.ON_CHANGE), controls=controls
    )
