"""The one training control, and the plot of scores that goes with it."""

from collections.abc import Callable

import htpy as h

from ..experiment.training import TrainingState
from . import controls as control
from .layout import dashboard
from .parts import Live, current
from .plot import Limits, Series, plot, trail
from .readouts import readout
from .readouts import readouts as readout_list


def training_dashboard(
    state: TrainingState, *stage: h.Node, readouts: Callable[[], h.Node], controls: Callable[[], h.Node]
) -> h.Node:
    """A dashboard with Train, Step, Reset, progress and a seed. `readouts` gives `readout`s."""
    return dashboard(
        *stage,
        readouts=lambda: readout_list(readouts(), _progress(state)),
        controls=lambda: [_buttons(state), controls(), control.seed(state)],
    )


def score_line(
    state: TrainingState, name: Live[str], label: str = "", tone: str = "estimate", *, dashed: bool = False
) -> list[Series]:
    return trail(lambda: state.curve(current(name)), label, tone, dashed=dashed)


def score_plot(
    state: TrainingState, *series: Series, y_label: Live[str], y_range: Live[Limits] = (None, None)
) -> h.Node:
    return plot(
        *series,
        label="Scores against the training step. The readouts give their present values.",
        x_label="Training steps",
        y_label=y_label,
        x_range=lambda: (-0.02 * (last := max(10, state.learner.steps)), 1.04 * last),
        y_range=y_range,
    )


def _buttons(state: TrainingState) -> h.Node:
    if state.can_train:
        return control.transport(state, run="Train more" if state.learner.steps == state.goal else "Train")
    return h.div(".buttons.transport", data_control="run")[
        control.button("Train", "", primary=True, disabled=True),
        control.button("Step", "press_step", disabled=True),
        control.button("Reset", "press_reset"),
    ]


def _progress(state: TrainingState) -> h.Node:
    steps = state.learner.steps
    label, done = f"Step {steps:,} of {state.goal:,}", 1 - (state.goal - steps) / state.steps_per_run
    if state.converged:
        label, done = f"Converged at step {steps:,}", 1
    elif state.diverged:
        label = f"Diverged at step {steps + 1:,}"
    return readout(
        label, h.progress(".training", max=1, value=f"{done:.3f}", aria_label="Training"), name="progress"
    )
