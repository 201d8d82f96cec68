import math

import htpy as h
import numpy as np

from mrf_core import datasets

from ... import ui
from ...ui.training import score_line, score_plot, training_dashboard
from .state import DREAM_SWEEPS, SHOWN, RbmState, independent_pixels

PIXELS = ("state-0", "state-1", "surface")  # off, on, and the gap between pictures
WEIGHTS = ("series-1", "surface", "series-2")
TILE = 16  # a picture's side in a mosaic


def view(state: RbmState) -> h.Node:
    def data() -> np.ndarray:
        return _mosaic(state.data[: 30 if state.side == 4 else 25], state.side, 2)

    def filters() -> np.ndarray:
        return _mosaic(
            0.5 + state.learner.weights.T / (2 * max(_largest_weight(state), 0.5)), state.side, 0.5
        )

    def completed() -> str:
        return f"The completed picture, rounded, row by row: {_spell(state.completed)}."

    likelihood = score_plot(
        state,
        *score_line(state, "log_likelihood", "Machine"),
        ui.level(lambda: state.best_possible if state.side == 4 else None, "Best possible"),
        ui.level(lambda: None if state.side == 4 else independent_pixels(), "Independent pixels"),
        y_label="Per picture",
    )
    error = score_plot(
        state,
        *score_line(state, "reconstruction_error", "Mean square", "series-2"),
        y_label="Per pixel",
        y_range=(0, None),
    )
    return training_dashboard(
        state,
        ui.row(
            ui.card(
                "Data",
                ui.picture(data, "The training pictures.", tones=PIXELS),
                ui.legend(("box", "state-0", "0"), ("box", "state-1", "1")),
                note=lambda: "all 30" if state.side == 4 else f"25 of {len(state.data):,}",
                name="data",
            ),
            ui.card(
                "Filters",
                ui.picture(
                    filters,
                    lambda: f"The weights. The largest is {_largest_weight(state):.2f}.",
                    tones=WEIGHTS,
                    overlay=lambda: _outlines(state.hidden),
                ),
                ui.legend(("box", WEIGHTS[0], "negative"), ("box", WEIGHTS[2], "positive weight")),
                note="one for each hidden unit",
                name="filters",
            ),
            ui.card(
                "Dreams",
                ui.picture(
                    lambda: _mosaic(state.dreams, state.side, 2),
                    lambda: f"{SHOWN} samples, of which {state.true_dreams} are pictures of the data.",
                    tones=PIXELS,
                ),
                ui.buttons(
                    ui.button("Dream again", "dream_again"),
                    ui.button("One sweep", "sweep_dreams", repeats=True),
                ),
                note=f"{DREAM_SWEEPS} sweeps from noise",
                name="dreams",
            ),
            grow=1.05,
            wrap=True,
        ),
        ui.row(
            ui.card(
                "Exact log-likelihood",
                likelihood,
                note=lambda: state.side > 4 and "held out",
                grow=3,
                when=lambda: "log_likelihood" in state.scores,
                name="curve",
            ),
            ui.card("Reconstruction error", error, grow=3, name="error-curve"),
            ui.card(
                "Draw",
                h.div(".pair")[
                    ui.picture(
                        lambda: np.nan_to_num(state.drawing, nan=2).astype(int),
                        lambda: f"Your drawing, row by row: {_spell(state.drawing)}.",
                        tones=(*PIXELS[:2], "edge"),
                        on_stroke="paint",
                    ),
                    ui.picture(lambda: state.completed, completed, tones=PIXELS[:2]),
                ],
                ui.buttons(
                    ui.button("Another picture", "next_picture", repeats=True), ui.button("Wipe", "wipe")
                ),
                note="on the left; it fills in the grey",
                grow=3.4,
                name="completion",
            ),
        ),
        ui.named(
            "credit", ui.live(lambda: state.side > 4 and ui.credit(f"Digits: {datasets.credit('digits')}"))
        ),
        readouts=lambda: _readouts(state),
        controls=lambda: [
            (ui.choice(state, name) for name in ("pictures", "hidden", "chains", "k", "rate")),
            ui.toggle(state, "steady"),
            ui.choice(state, "pen"),
        ],
    )


def _readouts(state: RbmState) -> h.Node:
    exact = state.scores.get("log_likelihood")
    return [
        ui.readout(
            "Exact log-likelihood",
            "too costly" if exact is None else ui.number(exact, 2),
            tone="estimate",
            name="likelihood",
        ),
        ui.readout(
            "Reconstruction error",
            ui.number(state.scores["reconstruction_error"], 4),
            tone="series-2",
            name="error",
        ),
        ui.readout("Dreams that are data", f"{state.true_dreams} of {SHOWN}", name="true-dreams"),
        exact is not None
        and ui.readout(
            "Fill-in's sampling error", ui.number(state.completion_error, 2), name="completion-error"
        ),
    ]


def _largest_weight(state: RbmState) -> float:
    return float(np.abs(state.learner.weights).max())


def _spell(picture: np.ndarray) -> str:
    return " ".join("".join("?" if np.isnan(cell) else f"{cell:.0f}" for cell in row) for row in picture)


def _columns(count: int) -> int:
    return math.ceil(count**0.5)


def _outlines(count: int) -> h.Node:
    """Round the pictures of a mosaic, for when a pixel may have the colour of the gaps."""
    places = (divmod(index, _columns(count)) for index in range(count))
    return h.path(
        ".outlines",
        d="".join(f"M{(TILE + 1) * x} {(TILE + 1) * y}h{TILE}v{TILE}h-{TILE}z" for y, x in places),
    )


def _mosaic(rows: np.ndarray, side: int, gap: float) -> np.ndarray:
    """Square pictures in a grid, enlarged so that the gaps between them are thin."""
    columns, zoom, pitch = _columns(len(rows)), TILE // side, TILE + 1
    tiles = np.full((math.ceil(len(rows) / columns) * columns, pitch, pitch), gap)
    tiles[: len(rows), :TILE, :TILE] = rows.reshape(-1, side, side).repeat(zoom, 1).repeat(zoom, 2)
    return tiles.reshape(-1, columns, pitch, pitch).swapaxes(1, 2).reshape(-1, pitch * columns)[:-1, :-1]
