"""What the picture labs draw alike: layers over a photograph, file buttons, and solvers side by side."""

import base64
from collections.abc import Callable, Sequence

import htpy as h
import numpy as np

from ..experiment.pictures import png
from ..experiment.runs import Run
from ..experiment.solvers import PICTURE_SOLVERS
from ..experiment.solving import SolvingState
from .controls import upload
from .readouts import data_table, number, readout


def layer(indices: np.ndarray, palette: Sequence[Sequence[int]]) -> h.Node:
    """For a picture's `overlay`. A palette PNG is a few kilobytes; the repainted photograph would be 800."""
    encoded = base64.b64encode(png(indices.astype(np.uint8, copy=False), palette)).decode()
    return h.image(href=f"data:image/png;base64,{encoded}", width="100%", height="100%")


def picture_upload(label: str, action: str, *, drawn_on: bool = False) -> h.Node:
    confirm = "Replace your last upload, and lose what you have drawn on it?" if drawn_on else ""
    return upload(label, action, accept="image/*,.heic,.heif,.pgm,.ppm", confirm=confirm)


def penalty(prior: str, variable: str, truncation: float) -> str:
    """What two neighbours pay under one of `imaging.PRIORS`, in TeX."""
    gap = f"{variable}_i - {variable}_j"
    return {
        "quadratic": f"({gap})^2",
        "truncated-quadratic": rf"\min(|{gap}|, {truncation})^2",
        "truncated-linear": rf"\min(|{gap}|, {truncation})",
        "potts": rf"[{variable}_i \ne {variable}_j]",
    }[prior]


def iterations(run: Run) -> h.Node:
    return readout(
        f"Iterations ({run.solver.unit})",
        [str(run.iterations), run.done and h.small["finished"]],
        name="iterations",
    )


def lower_bound(state: SolvingState, decimals: int) -> h.Node:
    """Where there is no exact minimum: an energy that no labelling can go below."""
    return state.bound is not None and readout(
        "Lower bound", number(state.bound.value, decimals), tone="series-1", name="lower-bound"
    )


def solver_table(
    state: SolvingState,
    decimals: int,
    score: tuple[str, Callable[[Run], str]],
    *,
    first: Sequence[Sequence[h.Node]] = (),
) -> h.Node:
    """Energy, a score and time for each solver on offer, after any `first` rows."""
    heading, measure = score
    rows = list(first)
    for name in state.offered:
        title, run = PICTURE_SOLVERS[name].title, state.runs.get(name)
        if run is None:
            rows.append([title, "—", "—", "—"])
        else:
            seconds = f"{1000 * run.seconds:.0f} ms" if run.seconds < 1 else f"{run.seconds:.1f} s"
            rows.append(
                [title, number(run.energy, decimals), measure(run), seconds if run.done else f"{seconds}…"]
            )
    return h.div(".scroll.solvers")[
        data_table(("Solver", "Energy", heading, "Time"), rows, label="The solvers compared")
    ]
