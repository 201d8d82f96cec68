"""Bokeh plots. BokehJS builds each from a description, and its data travel with the frames."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import htpy as h
import numpy as np
from numpy.typing import ArrayLike

from .parts import Live, Part, Payload, Refresh, current, enlist, live
from .readouts import legend

Columns = Callable[[], Sequence[ArrayLike] | None]  # None hides the series, and its key in the legend
Limits = tuple[float | None, float | None]  # None follows the data


@dataclass(frozen=True)
class Series:
    read: Columns
    columns: tuple[str, ...]  # each name starts with the axis that it lies on
    glyphs: Mapping[str, Mapping[str, Any]]  # Bokeh's glyphs by name, with their properties
    shape: str
    tone: str
    label: Live[str]


def line(read: Columns, label: Live[str] = "", tone: str = "estimate", *, dashed: bool = False) -> Series:
    """`read` gives (x, y)."""
    return Series(read, ("x", "y"), {"Line": _stroke(dashed)}, "dashed" if dashed else "line", tone, label)


def level(read: Callable[[], float | None], label: Live[str] = "", tone: str = "exact") -> Series:
    """A dashed horizontal line."""
    return Series(_single(read), ("y",), {"HSpan": _stroke(True)}, "dashed", tone, label)


def marker(read: Callable[[], float | None], label: Live[str] = "", tone: str = "muted") -> Series:
    """A dashed vertical line."""
    return Series(_single(read), ("x",), {"VSpan": _stroke(True)}, "dashed", tone, label)


def points(
    read: Columns, label: Live[str] = "", tone: str = "estimate", *, errors: bool = False, shape: str = "dot"
) -> Series:
    """`read` gives (x, y), or with `errors` (x, y, half the error bar). `shape`: dot, box or triangle."""
    ends = {"x0": "x", "x1": "x", "y0": "y_low", "y1": "y_high"}
    glyphs: dict[str, Any] = (
        {"Segment": {end: {"field": name} for end, name in ends.items()}} if errors else {}
    )
    glyphs["Scatter"] = {"size": 6, "marker": {"dot": "circle", "box": "square"}.get(shape, shape)}

    def with_ends() -> Sequence[ArrayLike] | None:
        data = read()
        return data and (data[0], data[1], np.subtract(data[1], data[2]), np.add(data[1], data[2]))

    columns = ("x", "y", "y_low", "y_high") if errors else ("x", "y")
    return Series(with_ends if errors else read, columns, glyphs, shape, tone, label)


def trail(
    read: Columns, label: Live[str] = "", tone: str = "estimate", *, dashed: bool = False
) -> list[Series]:
    """A line that ends in a dot, so that its first point shows too."""
    newest = points(lambda: (data := read()) and [np.asarray(column)[-1:] for column in data], tone=tone)
    return [line(read, label, tone, dashed=dashed), newest]


def bars(
    read: Columns, label: Live[str] = "", tone: str = "estimate", *, width: float = 0.8, outline: bool = False
) -> Series:
    """`read` gives (x, height). Exact bars are outlines, so that an estimate can be drawn inside them."""
    look = {"fill_alpha": 0.12, "line_width": 1.25} if outline else {"line_alpha": 0}
    shape = "outline" if outline else "box"
    glyphs = {"VBar": {"top": {"field": "y"}, "width": width, **look}}
    return Series(read, ("x", "y"), glyphs, shape, tone, label)


def band(read: Columns, label: Live[str] = "", tone: str = "estimate") -> Series:
    """`read` gives (x, low, high)."""
    return Series(read, ("x", "y1", "y2"), {"VArea": {"fill_alpha": 0.18}}, "box", tone, label)


def plot(
    *series: Series,
    label: Live[str],
    x_label: Live[str],
    y_label: Live[str],
    x_range: Live[Limits] = (None, None),
    y_range: Live[Limits] = (None, None),
    log_x: bool = False,
    log_y: bool = False,
    x_ticks: Live[Mapping[Any, str]] | None = None,
    upright_ticks: bool = False,
) -> h.Node:
    """A plot that fills its card. `label` says what it shows, for a reader who cannot see it."""
    present = [False] * len(series)

    def draw() -> Payload:
        arrays, lengths = [], []
        on_axis: dict[str, list[np.ndarray]] = {"x": [], "y": []}
        for index, each in enumerate(series):
            data = each.read()
            table = np.array(data if data is not None else [()] * len(each.columns), dtype=np.float64)
            present[index] = data is not None
            arrays.append(table.tobytes())
            lengths.append(table.shape[1])
            for name, values in zip(each.columns, table, strict=True):
                on_axis[name[0]].append(values)
        facts = {
            "plot": lengths,
            "label": current(label),
            "names": [
                current(each.label) if here else "" for each, here in zip(series, present, strict=True)
            ],
            "titles": [current(x_label), current(y_label)],
            "ranges": [
                _limits(current(x_range), on_axis["x"], log_x, margin=0.02),
                _limits(current(y_range), on_axis["y"], log_y, margin=0.08),
            ],
            "ticks": None if x_ticks is None else [[float(x), t] for x, t in current(x_ticks).items()],
        }
        return facts, b"".join(arrays)

    def keys() -> h.Node:
        shown = (each for each, here in zip(series, present, strict=True) if here and each.label)
        return legend(*((each.shape, each.tone, current(each.label)) for each in shown))

    figure = {
        "series": [{"glyphs": each.glyphs, "columns": each.columns, "tone": each.tone} for each in series],
        "logs": [log_x, log_y],
        "fixedTicks": x_ticks is not None,
        "uprightTicks": upright_ticks,
    }
    blank = {"plot": [0] * len(series), "label": "", "names": [], "titles": ["", ""], "ranges": [[1, 10]] * 2}
    part = Part(draw, Refresh.OFTEN, (blank, b""))
    save = h.button(".save-plot", type="button", aria_label="Save the plot as a picture")["Save"]
    return [
        enlist(part, h.div, save, class_="plot", role="figure", data_figure=json.dumps(figure)),
        any(each.label for each in series) and live(keys, classes="keys"),
    ]


def _stroke(dashed: bool) -> dict[str, Any]:
    return {"line_width": 2, "line_join": "round", "line_dash": [6, 4] if dashed else []}


def _single(read: Callable[[], float | None]) -> Columns:
    return lambda: None if (value := read()) is None else [[value]]


def _limits(given: Limits, data: list[np.ndarray], log: bool, margin: float) -> list[float]:
    low, high = given
    if low is not None and high is not None and low < high:
        return [float(low), float(high)]
    values = np.concatenate([*data, [end for end in given if end is not None]])
    values = values[np.isfinite(values)]
    values = np.log10(values[values > 0]) if log else values
    first, last = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
    flat = math.isclose(first, last, rel_tol=1e-6, abs_tol=1e-9)
    room = max(0.5, 0.01 * abs(last)) if flat else margin * (last - first)
    start, end = (10 ** (first - room), 10 ** (last + room)) if log else (first - room, last + room)
    start = start if low is None else float(low)
    return [start, end if high is None or high <= start else float(high)]
