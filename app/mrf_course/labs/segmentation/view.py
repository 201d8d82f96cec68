from collections.abc import Callable

import htpy as h
import numpy as np

from mrf_core import imaging
from mrf_core.arrays import frozen

from ... import ui
from ...experiment.pictures import UPLOAD, dimensions
from ...ui.images import layer, picture_upload
from .scenes import SCENES
from .state import LABELS, SegmentationState

_INKS = ((70, 150, 255), (255, 214, 51), (40, 220, 160), (255, 110, 210))  # of the four labels
_CLEAR, _OUTLINE, _FIRST_STROKE = 4, 5, 6  # places in the palette, after the four washes
_PALETTE = (
    (12, 30, 70, 165),
    (*_INKS[1], 30),
    *((*ink, 100) for ink in _INKS[2:]),
    (0, 0, 0, 0),
    (255, 255, 255, 255),
    *((*ink, 255) for ink in _INKS),
)


def view(state: SegmentationState) -> h.Node:
    def photograph(label: str, regions: Callable[[], np.ndarray | None], on_stroke: str = "") -> h.Node:
        return ui.picture(
            lambda: state.canvas.photograph,
            label,  # fixed, or each stroke would send the photograph again
            smooth=True,
            overlay=lambda: _regions(state, regions(), outlined=bool(on_stroke)),
            on_stroke=on_stroke,
        )

    return ui.dashboard(
        ui.row(
            ui.card(
                "The cut-out",
                ui.named("shares", ui.live(lambda: ui.hint(_shares(state)))),
                photograph("The regions by the full model", lambda: state.labels, on_stroke="draw"),
                note="draw on it",
                grow=2,
                name="cutout",
            ),
            ui.column(
                ui.card(
                    "The data term alone",
                    photograph("The regions by the data alone", lambda: state.by_data),
                    name="data",
                ),
                ui.card(
                    "The price of a border",
                    ui.picture(_prices(state), "The weights of the edges, low along outlines", smooth=True),
                    note="dark is cheap",
                    name="prices",
                ),
            ),
        ),
        ui.live(lambda: _footer(state), classes="footer"),
        readouts=lambda: _readouts(state),
        controls=lambda: _controls(state),
    )


def _borders(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return labels[:, 1:] != labels[:, :-1], labels[1:] != labels[:-1]


def _regions(state: SegmentationState, labels: np.ndarray | None, outlined: bool) -> h.Node:
    scribbles = state.scribbles
    shown = np.full(scribbles.shape, _CLEAR, np.int8)
    if labels is not None and (state.shaded or not outlined):
        shown[:] = labels
    if outlined and labels is not None:
        across, down = _borders(labels)
        shown[:, 1:][across] = shown[:, :-1][across] = shown[1:][down] = shown[:-1][down] = _OUTLINE
    return layer(np.where(scribbles == imaging.UNMARKED, shown, scribbles + _FIRST_STROKE), _PALETTE)


def _prices(state: SegmentationState) -> Callable[[], np.ndarray]:
    """The lighter of each pixel's edges to the right and below, worked out again only when it changes."""
    last: list = [None, None, None]

    def pixels() -> np.ndarray:
        segmenter = state.canvas.segmenter
        if last[:2] != [segmenter, state.contrast]:
            across, down = segmenter.edge_weights(state.contrast)
            weights = np.ones(segmenter.shape)
            weights[:, :-1] = across
            np.minimum(weights[:-1], down, out=weights[:-1])
            last[:] = segmenter, state.contrast, frozen(weights)
        return last[2]

    return pixels


def _shares(state: SegmentationState) -> str:
    if (labels := state.labels) is None:
        return "Draw on the object with one pen, and on the background with another."
    return ", ".join(f"{LABELS[label]} {ui.percent(np.mean(labels == label))}" for label in state.used)


def _readouts(state: SegmentationState) -> h.Node:
    def border(labels: np.ndarray | None) -> str:
        return ui.number(None if labels is None else sum(map(np.count_nonzero, _borders(labels))), 0)

    exact = state.used.size <= 2
    method = "Graph cut, exact" if exact else "Expansion, refining" if state.search else "Expansion"
    return ui.readouts(
        ui.readout("Solver", method, name="solver"),
        ui.readout(
            "Energy reached", ui.number(state.energy, 0), tone="exact" if exact else "estimate", name="energy"
        ),
        ui.readout("Energy, data alone", ui.number(state.data_energy, 0), name="data-energy"),
        ui.readout("Border length", border(state.labels), name="border"),
        ui.readout("Border, data alone", border(state.by_data), name="data-border"),
    )


def _controls(state: SegmentationState) -> h.Node:
    return [
        ui.choice(state, "picture", only=None if state.uploaded else SCENES),
        _pens(state),
        ui.buttons(
            ui.button("Undo", "undo", disabled=not state.can_undo, repeats=True),
            ui.button("Clear", "clear", disabled=not state.used.size),
            state.picture != UPLOAD and ui.button("Restore", "restore", title="Bring back the first strokes"),
        ),
        ui.slider(state, "smoothness"),
        ui.slider(state, "contrast"),
        ui.toggle(state, "shaded"),
        ui.maths(r"E = \sum D_i(x_i) + \beta \sum w_{ij}[x_i \ne x_j]"),
        ui.hint(
            "D grows as a pixel is less like a pen's strokes, and further away. The weight w is the price "
            "of a border."
        ),
    ]


def _pens(state: SegmentationState) -> h.Node:
    def pen(name: str, label: int) -> h.Node:
        ink = "transparent" if label == imaging.UNMARKED else "rgb({} {} {})".format(*_INKS[label])
        radio = h.input(
            type="radio", name="pen", value=str(label), checked=label == state.pen, data_setting="pen"
        )
        return h.label[radio, h.i(style=f"background:{ink}"), name]

    return h.div(".control", role="radiogroup", aria_label="Pen")[
        h.span(aria_hidden="true")["Pen"],
        h.div(".segments.pens")[(pen(*option) for option in state.param.pen.get_range().items())],
    ]


def _footer(state: SegmentationState) -> h.Node:
    size = dimensions(state.mask_shape)
    return [
        ui.credit(state.caption),
        ui.buttons(
            picture_upload("Upload a photograph", "upload", drawn_on=state.has_marked_upload),
            ui.button(
                "Download the mask", "download", disabled=state.labels is None, title=f"A PNG of {size}"
            ),
        ),
    ]
