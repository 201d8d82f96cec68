"""The graph view that labs and questions share, as SVG."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import htpy as h

from .readouts import tone_style

Point = tuple[float, float]
_HALF_LETTER, _LINE = 3.6, 14  # of a note
_STEPS_ASIDE = sorted(product(range(64, -65, -8), repeat=2), key=lambda step: math.hypot(*step))


@dataclass(frozen=True)
class Node:
    name: Hashable
    at: Point  # from (0, 0) at the top left to (1, 1)
    label: str | None = None  # the name, unless given
    fill: str = ""  # a tone
    share: float | None = None  # a probability, drawn as an arc around the node in `share_tone`
    share_tone: str = "estimate"
    ring: str = ""  # the tone of a halo
    dashed_ring: bool = False
    square: bool = False  # a factor, a clique or an observed variable
    faded: bool = False
    note: str = ""  # small text beneath
    short_note: str | None = None  # in its place, where there is no room for it
    description: str = ""  # for screen readers, after the label
    click: Mapping[str, str] = field(default_factory=dict)  # `on(...)`, or other attributes of a button
    drag: str = ""  # an action, called with (name, x, y) while it is dragged or moved by arrow keys


@dataclass(frozen=True)
class Edge:
    start: Hashable
    end: Hashable
    tone: str = "edge"
    width: float = 2.5
    dashed: bool = False
    arrow: bool = False
    label: str = ""
    description: str = ""
    click: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Square:
    """A factor. It finds its own place: amid its variables, or on the shoulder of its only one."""

    scope: tuple[Hashable, ...]
    description: str
    label: str = ""
    chosen: bool = False
    joined: bool = True  # to its variables, as in a factor graph
    notes: Mapping[Any, str] = field(default_factory=dict)  # on the edges to some of them
    click: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Canvas:
    """Turns unit coordinates into the drawing's own."""

    width: float
    height: float
    margin: float

    def place(self, at: Point) -> Point:
        x, y = at
        margin = self.margin
        return margin + x * (self.width - 2 * margin), margin + y * (self.height - 2 * margin)


def graph(
    nodes: Sequence[Node],
    edges: Iterable[Edge],
    *,
    label: str,
    squares: Sequence[Square] = (),
    size: Point = (480, 320),
    radius: float = 22,
    under: Any = None,
    over: Any = None,
    on_blank: str = "",
) -> h.Element:
    """A drawing that scales to its card.

    `under` and `over` are functions that take the `Canvas` and give more SVG. `on_blank` is an action,
    called with the (x, y) of a click on the background.
    """
    canvas = Canvas(*size, margin=radius + 20)
    places = {node.name: canvas.place(node.at) for node in nodes}
    boxes = {node.name: _half_width(node, radius) for node in nodes if node.square}

    placed = list(zip(squares, _square_places(squares, places, radius, size), strict=True))

    def wire(edge: Edge) -> h.Node:
        start, end = places[edge.start], places[edge.end]
        bow = 0 if edge.arrow else _bow(start, end, places.values(), canvas.place((0.5, 0.5)), radius)
        return _edge(edge, start, end, bow, radius, boxes.get(edge.end))

    def note(node: Node) -> str:
        if node.short_note is None or _note_fits(node, nodes, places, radius, canvas.width):
            return node.note
        return node.short_note

    return h.svg(
        ".graph",
        viewBox=f"0 0 {size[0]} {size[1]}",
        role="group",
        aria_label=label,
        style=f"--radius:{radius}px;--across:{size[0]:.0f}px;--down:{size[1]:.0f}px",
        data_margin=str(canvas.margin),
        data_blank=on_blank or None,
    )[
        h.g[under and under(canvas)],
        h.g[
            map(wire, edges), (_spokes(square, at, places, radius) for square, at in placed if square.joined)
        ],
        h.g[(_node(node, places[node.name], radius, note(node)) for node in nodes)],
        h.g[(_square(square, at) for square, at in placed), over and over(canvas)],
    ]


def _role(click: Mapping[str, str], name: str) -> dict[str, Any]:
    if click:
        return {"role": "button", "tabindex": 0, "aria-label": name, **click}
    return {"role": "img", "aria-label": name} if name else {}


def _bow(start: Point, end: Point, nodes: Iterable[Point], middle: Point, radius: float) -> float:
    """How far an edge swings aside, towards the middle, if a straight one would hide behind a node."""
    origin, along = complex(*start), complex(*end) - complex(*start)
    if not along:
        return 0
    passed = ((complex(*node) - origin) / along for node in nodes if node != end)
    if not any(0 < at.real < 1 and abs(at.imag * along) < radius for at in passed):
        return 0
    inwards = ((complex(*middle) - origin) / along).imag > 0
    return max(1.8 * radius, 0.16 * abs(along)) * (1 if inwards else -1)


def _edge(edge: Edge, start: Point, end: Point, bow: float, radius: float, box: float | None) -> h.Node:
    """`box` is the half-width of the end node, if that is square."""
    length, angle = math.dist(start, end), math.atan2(end[1] - start[1], end[0] - start[0])
    inside = 1 / max(abs(math.cos(angle)) / box, abs(math.sin(angle)) / radius) if box else radius
    tip = length - inside - 2
    stop, pull = tip - 10 if edge.arrow else length, f"Q{length / 2:.1f} "
    band = f"M0 -11{pull}{2 * bow - 11:.1f} {length:.1f} -11v22{pull}{2 * bow + 11:.1f} 0 11z"
    name = edge.description or (f"Edge {edge.start} to {edge.end}" if edge.click else "")
    wire = h.g(
        _role(edge.click, name),
        class_=["edge", {"dashed": edge.dashed}],
        style=f"{tone_style(edge.tone)};--width:{edge.width:.2f}px",
        transform=f"translate({start[0]:.1f} {start[1]:.1f}) rotate({math.degrees(angle):.1f})",
    )[
        bool(edge.click) and h.path(".target", d=band),
        h.path(
            ".wire", d=f"M0 0{pull}{2 * bow:.1f} {stop:.1f} 0" if bow else f"M0 0H{stop:.1f}", fill="none"
        ),
        edge.arrow and h.path(".head", d=f"M{tip:.1f} 0l-13 -6.5v13z"),
    ]
    return [wire, _note(edge.label, ((start[0] + end[0]) / 2, (start[1] + end[1]) / 2))]


def _square_places(
    squares: Sequence[Square], places: Mapping[Hashable, Point], radius: float, size: Point
) -> list[Point]:
    """Each takes the nearest free spot in the drawing, or its own if none is near."""
    taken: list[Point] = []

    def is_free(at: Point) -> bool:
        return (
            all(8 <= along <= most - 8 for along, most in zip(at, size, strict=True))
            and all(math.dist(at, node) >= radius + 8 for node in places.values())
            and all(math.dist(at, other) >= 15 for other in reversed(taken))
        )

    for square in squares:
        ends = [complex(*places[variable]) for variable in square.scope]
        at = sum(ends) / len(ends) if ends else 12 + 12j
        if len(ends) == 1:
            at += (radius + 6) * (1 - 1j)
        near = ((at.real + x, at.imag + y) for x, y in _STEPS_ASIDE)
        taken.append(next(filter(is_free, near), (at.real, at.imag)))
    return taken


def _spokes(square: Square, at: Point, places: Mapping[Hashable, Point], radius: float) -> h.Node:
    tone, width = ("accent", 3) if square.chosen else ("edge", 1.5)
    return [
        _edge(Edge("", end, tone, width, label=square.notes.get(end, "")), at, places[end], 0, radius, None)
        for end in square.scope
    ]


def _square(square: Square, at: Point) -> h.Node:
    half = 18 if square.label else 6
    return h.g(
        _role(square.click, square.description),
        class_=["factor-square", {"chosen": square.chosen, "labelled": bool(square.label)}],
        transform=f"translate({at[0]:.1f} {at[1]:.1f})",
    )[
        bool(square.click) and h.circle(".target", r="13"),
        h.rect(x=-half, y=-half, width=2 * half, height=2 * half, rx=2),
        square.label and h.text[square.label],
    ]


def _label(node: Node) -> str:
    return str(node.name) if node.label is None else node.label


def _half_width(node: Node, radius: float) -> float:
    return max(radius, 0.26 * radius * len(_label(node)) + 6)


def _note_fits(
    node: Node, nodes: Sequence[Node], places: Mapping[Hashable, Point], radius: float, width: float
) -> bool:
    """Whether it stays in the drawing, and meets no other node or note."""
    (x, y), half = places[node.name], _HALF_LETTER * len(node.note)
    others = ((*places[each.name], _HALF_LETTER * len(each.note)) for each in nodes if each is not node)
    return half <= x <= width - half and not any(
        (abs(x - u) < half + radius and abs(y + radius + _LINE - v) < radius + _LINE / 2)
        or (other and abs(x - u) < half + other and abs(y - v) < _LINE)
        for u, v, other in others
    )


def _node(node: Node, at: Point, radius: float, note: str) -> h.Node:
    label, half_width = _label(node), _half_width(node, radius)
    fill = node.fill and f"--fill:var(--{node.fill});--on-fill:var(--on-{node.fill}, var(--surface))"
    box = {"x": str(-half_width), "y": str(-radius), "width": str(2 * half_width), "height": str(2 * radius)}
    drag = {"data-drag": node.drag, "data-name": str(node.name), "data-at": "{} {}".format(*node.at)}
    crowded = not node.square and len(label) > 3
    arc = {"r": str(radius), "pathLength": "1", "style": tone_style(node.share_tone)}
    shape = h.g(
        _role(node.click, ", ".join(filter(None, (label, node.description)))),
        drag if node.drag else {},
        class_=["node", {"faded": node.faded}],
        style=fill or None,
        transform=f"translate({at[0]:.1f} {at[1]:.1f})",
    )[
        node.ring
        and h.circle(
            class_=["halo", {"dashed": node.dashed_ring}], r=str(radius + 7), style=tone_style(node.ring)
        ),
        h.rect(".body", box, rx=6) if node.square else h.circle(".body", r=str(radius)),
        node.share is not None and h.circle(".share", arc, stroke_dasharray=f"{node.share:.3f} 1"),
        h.text(".name", style=f"--fit:{max(0.55, 3.6 / len(label)):.2f}" if crowded else None)[label],
    ]
    return h.g[shape, _note(note, (at[0], at[1] + radius + _LINE))]


def _note(text: str, at: Point) -> h.Node:
    return text and h.text(".note", x=f"{at[0]:.1f}", y=f"{at[1]:.1f}")[text]
