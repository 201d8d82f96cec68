"""The diagrams of Gaussian fields: taking a variable out, unrolling a loop, and borrowing strength."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

import mrf_core as mrf
from mrf_core.arrays import Floats

from ... import ui
from .sheet import LIT, Stage, stage, table

CHAIN = np.array([[2.0, -1, 0], [-1, 2, -1], [0, -1, 2]])
ENDS = np.ix_([0, 2], [0, 2])
SEEN = 2  # the value of B
LOOP_DIAGONAL = 2.5  # with −1 on each edge
NEIGHBOURS, SCORE = (2, 3, 3, 4), 6


def without_b() -> Floats:
    """The Schur complement."""
    return (CHAIN - np.outer(CHAIN[1], CHAIN[1]) / CHAIN[1, 1])[ENDS]


def unrolled_variance(depth: int) -> float:
    """At the middle of a chain that runs `depth` nodes each way."""
    message = 0.0
    for _ in range(depth):
        message = -1 / (LOOP_DIAGONAL + message)
    return 1 / (LOOP_DIAGONAL + 2 * message)


def _written(values: Floats) -> list[list[str]]:
    return [list(map(ui.amount, row)) for row in values.reshape(len(values), -1)]


def precision() -> Iterator[Stage]:
    def shown(
        caption: str, matrix: Floats, shift: Floats, lit: Sequence[tuple[int, int]] = (), seen: bool = False
    ) -> Stage:
        names = "ABC" if len(matrix) == 3 else "AC"
        nodes = [
            ui.Node(name, (70 + 110 * "ABC".index(name), 30), fill="state-0" * fixed, square=fixed)
            for name, fixed in ((name, seen and name == "B") for name in names)
        ]
        edges = [
            ui.Edge(names[i], names[j], LIT if (i, j) in lit else "edge")
            for i, j in np.argwhere(np.triu(matrix, 1))
        ]
        tables = [
            table("Q", _written(matrix), (80, 110), cell=(48, 32), down=names, across=names, lit=lit),
            table("h", _written(shift), (264, 110), cell=(48, 32)),
        ]
        return stage(caption, nodes, edges, over=tables)

    column, none, pulled = [(0, 1), (2, 1)], np.zeros(3), -SEEN * CHAIN[[0, 2], 1]
    yield shown(
        "A chain of three. No edge joins A and C, so their entry is 0.", CHAIN, none, [(0, 2), (2, 0)]
    )
    yield shown(
        f"Observe B = {SEEN}. Its column, times {SEEN}, is subtracted from h: A and C each get "
        f"0 − (−1) × {SEEN} = {pulled[0]:g}.",
        CHAIN,
        none,
        column,
        seen=True,
    )
    yield shown(
        "Strike out B's row and column. No edge is left: given B, the ends are independent.",
        CHAIN[ENDS],
        pulled,
    )
    yield shown(
        "Now integrate B out instead. Each entry between its neighbours loses (−1) × (−1) / 2 = 0.5.",
        CHAIN,
        none,
        [*column, (1, 1)],
    )
    yield shown(
        "The zero has become −0.5. Elimination has joined B's neighbours by a fill edge.",
        without_b(),
        none[:2],
        [(0, 1), (1, 0)],
    )


def unrolling() -> Iterator[Stage]:
    corners = {"A": (180, 28), "B": (225, 72), "C": (180, 116), "D": (135, 72)}
    loop = [ui.Node(name, at, fill="accent-wash" * (name == "A")) for name, at in corners.items()]
    ring = [ui.Edge(a, b) for a, b in pairwise("ABCDA")]
    field = mrf.GaussianField.on_graph(
        4, [(0, 1), (1, 2), (2, 3), (3, 0)], 1.0, np.full(4, LOOP_DIAGONAL - 2)
    )
    captions = {
        0: "Before any message, A knows only its own precision, 2.5. Its variance is",
        1: "After one round it has heard from B and D, as if it were the middle of a chain of three:",
        2: "After two it has heard from C twice, and takes the two for different variables:",
        4: "After four it hears from copies of itself. The variance has nearly settled, at",
    }
    for depth, caption in captions.items():
        places = range(-depth, depth + 1)
        chain = [
            ui.Node(k, (180 + 40 * k, 188), "ABCD"[k % 4], fill="accent-wash" * (k == 0)) for k in places
        ]
        links = [ui.Edge(a, b, LIT) for a, b in pairwise(places)]
        yield stage(
            f"{caption} {ui.number(unrolled_variance(depth))}.", loop + chain, ring + links, radius=13
        )
    yield stage(
        f"The endless chain gives {ui.number(unrolled_variance(50))}. But its copies are not tied together, "
        f"as the loop ties them. The truth is {ui.number(mrf.exact(field).variance[0])}.",
        loop + chain,
        ring + links,
        radius=13,
    )


def borrowing() -> Iterator[Stage]:
    total, count = sum(NEIGHBOURS), len(NEIGHBOURS)
    around = [ui.Node(k, (60 + 80 * k, 40), str(value)) for k, value in enumerate(NEIGHBOURS)]
    for weight, opening in (
        (0, "With no data, a county expects its neighbours' average:"),
        (1, "With 1,000 births, its own score counts as one more neighbour:"),
        (20, "With 20,000 births, its own score outweighs them all:"),
    ):
        mean = (total + weight * SCORE) / (count + weight)
        nodes = [*around, ui.Node("x", (180, 122), f"{mean:g}", fill="accent-wash")]
        edges = [ui.Edge(k, "x", label="τ = 1" * (k in (0, count - 1))) for k in range(count)]
        if weight:
            nodes.append(ui.Node("y", (180, 204), f"y = {SCORE}", square=True))
            edges.append(ui.Edge("x", "y", LIT, 2 + weight / 4, label=f"w = {weight}"))
        sum_ = f"({total} + {weight} × {SCORE}) / ({count} + {weight})" if weight else f"{total} / {count}"
        yield stage(f"{opening} {sum_} = {mean:g}.", nodes, edges, radius=18)
