"""The state's map, with each county shaded along a scale."""

import math
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import htpy as h
import numpy as np

from mrf_core.arrays import Floats

from ... import ui
from .rates import COUNTIES, NAMES

_WIDTH, _HEIGHT = 900, 350


class Scale(NamedTuple):
    tones: tuple[str, ...]
    ticks: Mapping[float, str]  # evenly spaced, from one end to the other

    def shares(self, values: Floats) -> Floats:
        return np.interp(values, (min(self.ticks), max(self.ticks)), (0, 1))

    def colour(self, share: float) -> str:
        place = share * (len(self.tones) - 1)
        low = min(int(place), len(self.tones) - 2)
        return f"color-mix(in srgb,var(--{self.tones[low]}),var(--{self.tones[low + 1]}) {place - low:.0%})"

    def key(self) -> h.Node:
        style = "--ramp:" + ",".join(f"var(--{tone})" for tone in self.tones)
        return h.div(".ramp", style=style)[(h.span[label] for label in self.ticks.values())]


@cache
def _outlines() -> list[str]:
    """A degree of longitude is shortened to its length at the state's middle."""
    everywhere = np.concatenate([ring for rings in COUNTIES["outlines"] for ring in rings])
    (west, south), (east, north) = everywhere.min(axis=0), everywhere.max(axis=0)
    stretch = (_WIDTH - 8) / (east - west) * np.array([1, -1 / math.cos(math.radians((south + north) / 2))])

    def path(ring: Floats) -> str:
        points = np.rint(4 + (ring - (west, north)) * stretch).astype(int)
        return "M{} {}l{}z".format(*points[0], " ".join(map(str, np.diff(points, axis=0).ravel())))

    return ["".join(map(path, rings)) for rings in COUNTIES["outlines"]]


def county_map(
    values: Floats, shaded: Floats, scale: Scale, label: str, chosen: int, blank: bool = False
) -> h.Node:
    """`shaded` is `values` in the scale's units. With `blank`, the chosen county shows no value."""

    def county(index: int, share: float) -> h.Node:
        hidden = blank and index == chosen
        look = {
            "d": _outlines()[index],
            "style": f"fill:{'var(--estimate)' if hidden else scale.colour(share)}",
        }
        words = "hidden" if hidden else ui.number(values[index], 2)
        return h.path(look, ui.on("select", NAMES[index]))[h.title[f"{NAMES[index]}: {words}"]]

    spoken = f"{label}, from {ui.number(values.min(), 2)} to {ui.number(values.max(), 2)}."
    drawing = h.svg(".graph.map", viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=spoken)[
        h.g[(county(*each) for each in enumerate(scale.shares(shaded)))],
        (h.path(class_=stroke, d=_outlines()[chosen]) for stroke in ("casing", "chosen")),
    ]
    return [drawing, scale.key()]
