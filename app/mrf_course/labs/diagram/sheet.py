"""What every diagram is drawn with. Places are in pixels of a sheet that fits a phone's figure."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import htpy as h
from markupsafe import Markup

from ... import ui
from ...ui.graph import Point

WIDTH, HEIGHT = 360, 230
LIT = "series-2"  # the tone of whatever a stage is about


class Stage(NamedTuple):
    caption: str
    drawing: Markup


def stage(
    caption: str,
    nodes: Sequence[ui.Node] = (),
    edges: Iterable[ui.Edge] = (),
    *,
    under: h.Node = None,
    over: h.Node = None,
    radius: float = 15,
) -> Stage:
    margin = radius + 20

    def unit(x: float, y: float) -> Point:
        return (x - margin) / (WIDTH - 2 * margin), (y - margin) / (HEIGHT - 2 * margin)

    drawing = ui.graph(
        [replace(node, at=unit(*node.at)) for node in nodes],
        edges,
        label="The diagram that the caption describes",
        size=(WIDTH, HEIGHT),
        radius=radius,
        under=lambda _: under,
        over=lambda _: over,
    )
    unbroken_sums = re.sub(" ([+−×=≤→]) ", "\u00a0\\1\u00a0", caption)
    return Stage(unbroken_sums, Markup(drawing))


def text(words: Any, x: float, y: float, tone: str = "muted") -> h.Node:
    return h.text(".note", x=f"{x:.1f}", y=f"{y:.1f}", style=ui.tone_style(tone))[str(words)]


def along(start: Point, end: Point, share: float) -> Point:
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])


def box(x: float, y: float, width: float, height: float, kind: str, style: str | None = None) -> h.Node:
    place = {"x": x, "y": y, "width": width, "height": height}
    return h.rect({key: f"{value:.1f}" for key, value in place.items()}, class_=kind, rx=3, style=style)


def table(
    title: str,
    rows: Sequence[Sequence[Any]],
    at: Point,
    *,
    cell: Point = (34, 28),
    down: Sequence[str] = (),
    across: Sequence[str] = (),
    lit: Iterable[tuple[int, int]] = (),
    tint: Any = None,
) -> h.Node:
    """`at` is the first cell's corner. `lit` cells are outlined, and `tint` shades each from 0 to 1."""
    (left, top), (wide, high) = at, cell

    def entry(row: int, column: int, value: Any) -> h.Node:
        x, y = left + column * wide, top + row * high
        shade = f"--share:{0.15 if tint is None else tint[row][column]:.2f}"
        return [
            box(x + 1, y + 1, wide - 2, high - 2, "cell", shade),
            h.text(x=str(x + wide / 2), y=str(y + high / 2))[str(value)],
        ]

    spoken = (
        f"{name} {', '.join(map(str, row))}" for name, row in zip(down or [""] * len(rows), rows, strict=True)
    )
    return h.g(role="img", aria_label=f"{title} {', '.join(across)}: {'; '.join(spoken)}")[
        text(title, left + wide * len(rows[0]) / 2, top - (28 if across else 11), "ink"),
        [text(name, left + (column + 0.5) * wide, top - 10) for column, name in enumerate(across)],
        [text(name, left - 6 - 3.6 * len(name), top + (row + 0.5) * high) for row, name in enumerate(down)],
        [entry(row, column, value) for row, values in enumerate(rows) for column, value in enumerate(values)],
        [
            box(left + column * wide + 1, top + row * high + 1, wide - 2, high - 2, "lit")
            for row, column in lit
        ],
    ]
