from collections.abc import Callable

import htpy as h
import numpy as np

from ... import ui
from ...experiment.pictures import UPLOAD, dimensions, upload_note
from ...ui.images import iterations, layer, lower_bound, penalty, picture_upload, solver_table
from .pairs import TRUNCATION
from .state import StereoState

_DEPTH_TONES = tuple(f"depth-{index}" for index in range(5))
_BAD = ((0, 0, 0, 130), (255, 130, 110, 255))  # the good pixels are dimmed, so that hue is not the only cue


def view(state: StereoState) -> h.Node:
    def on_right() -> bool:
        return state.shown.truth is None or state.beside == "right"

    def shaded(disparities: np.ndarray) -> np.ndarray:
        return np.divide(disparities, state.shown.disparities - 1, dtype=np.float32)

    def beside() -> np.ndarray:
        truth = state.shown.truth
        return state.shown.right if truth is None or on_right() else shaded(truth)

    def pointed(label: str, pixels: Callable[[], np.ndarray], overlay: Callable[[], h.Node]) -> h.Node:
        return ui.picture(pixels, label, tones=_DEPTH_TONES, on_point="point", overlay=overlay)

    def depth_map(name: str, title: Callable[[], str], labels: Callable[[], np.ndarray]) -> h.Node:
        return ui.card(
            title,
            pointed(
                "A map of disparities, in which lighter is nearer",
                lambda: shaded(labels()),
                lambda: [_bad_pixels(state, labels()), _ring(state)],
            ),
            note=lambda: f"d = {labels()[state.pixel]} here",
            name=name,
        )

    pictures = ui.column(
        ui.row(
            ui.card(
                "Left picture",
                pointed("The left picture", lambda: state.shown.left, lambda: _ring(state)),
                note="point at a pixel",
                name="left",
            ),
            ui.card(
                lambda: (
                    ["Right picture ", h.small["the match"]]
                    if on_right()
                    else ["True disparity ", h.small["light is near"]]
                ),
                pointed(
                    "The right picture, or the true disparities",
                    beside,
                    lambda: _ring(state, state.run.estimate.labels[state.pixel] if on_right() else 0),
                ),
                name="beside",
            ),
            wrap=True,
        ),
        ui.row(
            depth_map("winners", lambda: "Winner takes all", lambda: state.shown.winners),
            depth_map("smoothed", lambda: state.run.solver.title, lambda: state.run.estimate.labels),
            wrap=True,
        ),
        grow=1.7,
    )
    return ui.dashboard(
        ui.row(
            pictures,
            ui.column(_costs(state), ui.card("", lambda: _table(state), grow=0, name="solvers")),
        ),
        ui.live(lambda: _footer(state), classes="footer"),
        readouts=lambda: _readouts(state),
        controls=lambda: _controls(state),
    )


def _ring(state: StereoState, shift: int = 0) -> h.Node:
    row, column = state.pixel
    return h.circle(".pointed", cx=str(column - shift + 0.5), cy=str(row + 0.5), r="2%")


def _bad_pixels(state: StereoState, labels: np.ndarray) -> h.Node:
    if not state.mark_bad or state.shown.scored_truth is None:
        return None
    return layer(np.abs(labels - state.shown.scored_truth) > 1, _BAD)


def _readouts(state: StereoState) -> h.Node:
    run = state.run
    return ui.readouts(
        iterations(run),
        ui.readout("Energy reached", ui.number(run.energy, 0), tone="estimate", name="energy"),
        lower_bound(state, 0),
        state.shown.truth is not None
        and [
            ui.readout(
                "Energy of the truth", ui.number(state.true_energy, 0), tone="exact", name="true-energy"
            ),
            ui.readout(
                "Bad pixels",
                ui.percent(state.shown.bad_share(run.estimate.labels)),
                tone="estimate",
                name="bad",
            ),
            ui.readout(
                "Bad, winner takes all",
                ui.percent(state.shown.bad_share(state.shown.winners)),
                name="winners-bad",
            ),
        ],
        ui.readout("Pixel (x, y)", "{1}, {0}".format(*state.pixel), name="pixel"),
    )


def _costs(state: StereoState) -> h.Node:
    def title() -> h.Node:
        hidden = state.shown.scored_truth is not None and bool(
            np.isnan(state.shown.scored_truth[state.pixel])
        )
        costs = state.shown.costs[state.pixel]
        span = f"{ui.number(costs.min(), 0)} to {ui.number(costs.max(), 0)}"
        return ["Matching cost here ", h.small["hidden from the right" if hidden else span]]

    def truth() -> float | None:
        return None if state.shown.truth is None else state.shown.truth[state.pixel]

    def answer() -> tuple[list[int], list[float]]:
        chosen = state.run.estimate.labels[state.pixel]
        return [chosen], [state.shown.costs[state.pixel][chosen]]

    return ui.card(
        title,
        ui.plot(
            ui.bars(lambda: (range(state.shown.disparities), state.shown.costs[state.pixel]), tone="edge"),
            ui.marker(truth, lambda: f"True, {ui.number(truth(), 1)}", "exact"),
            ui.points(answer, lambda: state.run.solver.title),
            label=lambda: f"Each disparity's cost here. The least is at {state.shown.winners[state.pixel]}.",
            x_label="Disparity d",
            y_label="Colour difference",
            x_range=lambda: (-0.7, state.shown.disparities - 0.3),
            y_range=(0, None),
        ),
        name="costs",
    )


def _table(state: StereoState) -> h.Node:
    alone = (
        "Winner takes all",
        ui.number(state.winners_energy, 0),
        ui.percent(state.shown.bad_share(state.shown.winners)),
        "",
    )
    return solver_table(
        state, 0, ("Bad", lambda run: ui.percent(state.shown.bad_share(run.estimate.labels))), first=[alone]
    )


def _controls(state: StereoState) -> h.Node:
    own = state.pair == UPLOAD
    return [
        ui.transport(state),
        ui.choice(state, "solver", only=state.offered),
        ui.toggle(state, "compare"),
        ui.slider(state, "smoothness"),
        ui.choice(state, "prior"),
        ui.maths(r"E = \sum D_i(d_i) + \beta \sum V(d_i, d_j)"),
        ui.maths("V = " + penalty(state.prior, "d", TRUNCATION)),
        bool(state.uploaded) and ui.choice(state, "pair"),
        ui.slider(state, "disparities")
        if own
        else [ui.choice(state, "beside"), ui.toggle(state, "mark_bad")],
        ui.hint(
            "Your pair must be rectified: each point lies on the same row in both, and further left in the "
            "right picture. Its true depth is unknown, so no pixel is scored."
            if own or state.waiting
            else "A pixel is bad, and marked in bright pink, if its disparity is more than 1 from the truth. "
            "Points that only the left camera sees are not scored."
        ),
    ]


def _footer(state: StereoState) -> h.Node:
    if len(state.waiting) == 2:
        sizes = (f"the {side} is {dimensions(each.original_shape)}" for side, each in state.waiting.items())
        note = f"The sizes differ: {' and '.join(sizes)}. Replace either."
    elif state.waiting:
        ((side, picture),) = state.waiting.items()
        note = f"The {side} picture is here. Now upload the other, also {dimensions(picture.original_shape)}."
    elif state.pair == UPLOAD:
        note = state.doubt or upload_note(state.uploaded["left"].original_shape, state.shown.left.shape)
    else:
        note = "A rendered scene. Its poster is by Stefan van der Walt (CC0)"
    return [
        ui.credit(h.span(role="status")[note]),
        ui.buttons(
            picture_upload("Upload left", "upload_left"),
            picture_upload("Upload right", "upload_right"),
            state.pair == UPLOAD and ui.button("Swap", "swap", title="Exchange left and right"),
            ui.button("Download the map", "download"),
        ),
    ]
