"""Pictures: arrays that the browser paints on a canvas, and the strokes that it reports back."""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

import htpy as h
import numpy as np

from .parts import Live, Part, Payload, Refresh, current, enlist, live

_GREYS = ("black", "white")
_BLANK: Payload = {"picture": "labels", "height": 1, "width": 1, "tones": ["sunken"], "label": ""}, b"\0"


class Bits(NamedTuple):
    """A two-colour picture already packed by `np.packbits` over its flattened rows."""

    height: int
    width: int
    packed: bytes


def picture(
    pixels: Callable[[], np.ndarray | Bits | None],
    label: Live[str],
    *,
    tones: Live[Sequence[str]] = _GREYS,
    smooth: bool = False,
    on_stroke: str = "",
    on_point: str = "",
    on_press: str = "",
    overlay: Callable[[], h.Node] | None = None,
) -> h.Node:
    """A canvas that fills its card. `label` says what it shows, for a reader who cannot see it.

    Booleans and integers pick from `tones`; floats in 0..1 run along a ramp through them; (H, W, 3) is
    colour, as bytes or as floats. Return a read-only array and it is encoded only once. A large one
    in colour, or `smooth` and grey, is taken for a photograph, and may travel as a JPEG.

    The action `on_stroke` gets (points, starts): a list of (x, y) in pixels, and whether they begin a
    stroke. `on_point` gets the (x, y) under the pointer, and `on_press` that of a click or tap. All work by
    keyboard too, and a finger draws only while the picture's Draw button is down, so that scrolling never
    does. `overlay` draws SVG in the picture's pixel coordinates.
    """
    last: list = [None, None, None]  # the pixels, their tones, and their encoding

    def draw() -> Payload:
        shown, palette = pixels(), current(tones)
        unchanged = isinstance(shown, np.ndarray) and shown is last[0] and not shown.flags.writeable
        if not (unchanged and palette == last[1]):
            last[:] = shown, palette, _encode(shown, palette, smooth)
        facts, data = last[2]
        return {**facts, "label": current(label)}, data

    space = " Space puts the pen down or lifts it." if on_stroke else " Space presses." if on_press else ""
    keys = f"Arrow keys move the pointer.{space}"
    surface = [
        h.canvas(role="img", class_={"smooth": smooth}),
        overlay and live(lambda: _overlay(last[2], overlay), classes="overlay"),
        (on_stroke or on_point or on_press)
        and h.div(".pad", tabindex=0, role="application", aria_label=keys, title=keys)[h.i(".cursor")],
        on_stroke and h.button(".finger-draws", type="button", aria_pressed="false")["Draw"],
    ]
    pointer = json.dumps({"stroke": on_stroke, "point": on_point, "press": on_press})
    part = Part(draw, Refresh.EVERY_FRAME, _BLANK)
    return enlist(part, h.div, h.div(".frame")[surface], class_="picture", data_pointer=pointer)


def _overlay(drawn: Payload, shapes: Callable[[], h.Node]) -> h.Node:
    facts, _ = drawn
    box = f"0 0 {facts['width']} {facts['height']}"
    return h.svg(viewBox=box, preserveAspectRatio="none", aria_hidden="true")[shapes()]


def _encode(pixels: np.ndarray | Bits | None, tones: Sequence[str], smooth: bool) -> Payload:
    if pixels is None:
        return _BLANK
    if isinstance(pixels, Bits):
        kind, (height, width, data) = "bits", pixels
    elif pixels.dtype == bool:
        kind, (height, width), data = "bits", pixels.shape, np.packbits(pixels).tobytes()
    else:
        height, width = pixels.shape[:2]
        scaled = pixels.dtype.kind == "f"
        kind = "colour" if pixels.ndim == 3 else "ramp" if scaled else "labels"
        data = (pixels.clip(0, 1) * 255 + 0.5 if scaled else pixels).astype(np.uint8).tobytes()
    photograph = kind == "colour" or (smooth and kind == "ramp" and tones == _GREYS)
    return {"picture": kind, "height": height, "width": width, "tones": tones, "photograph": photograph}, data
