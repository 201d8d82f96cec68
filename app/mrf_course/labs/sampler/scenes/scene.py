"""What an experiment shows, and the drawings that several of them use."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import htpy as h
import numpy as np

from mrf_core.arrays import Floats, Ints

from .... import ui
from ....ui.parts import Live, current
from ..experiment import Target

SECOND = "series-2"  # the tone of the second of two methods


class Scene(NamedTuple):
    """Only the open experiment's functions are called. Lessons ask for its cards by their places."""

    readouts: Callable[[], h.Node]
    controls: Callable[[], h.Node]
    hint: Live[str]
    above: h.Node  # a row of panels or of lattices
    charts: list[h.Node]


def panels(*shown: tuple[str, str, Callable[[], h.Node]]) -> h.Node:
    """One or two, each as its title, its note and its drawing."""
    cards = [
        ui.card(title, ui.live(draw, classes="sampling"), note=note, name=name)
        for name, (title, note, draw) in zip(("left-panel", "right-panel"), shown, strict=False)
    ]
    return ui.row(cards, grow=4)


def lattice_card(number: int, title: Live[str], spins: Callable[[], np.ndarray]) -> h.Node:
    picture = ui.picture(
        lambda: spins() > 0, lambda: f"The spins. {current(title)}", tones=("state-0", "state-1")
    )
    return ui.card(title, picture, name=f"lattice-{number}")


def chart(name: str, title: Live[str], *series: ui.Series, **axes: Any) -> h.Node:
    return ui.card(title, ui.plot(*series, label=title, **axes), name=name)


def histogram(
    title: Live[str], target: Callable[[], Target], shares: Mapping[str, Callable[[], Floats]]
) -> h.Node:
    """One or two estimates of each state's probability, inside the outline of the exact one."""

    def estimate(index: int, name: str) -> ui.Series:
        shift = 0.34 * (index - (len(shares) - 1) / 2)
        return ui.bars(
            lambda: (np.arange(target().joint.size) + shift, shares[name]()),
            name,
            ("estimate", SECOND)[index],
            width=0.32,
        )

    exact = ui.bars(
        lambda: (range(target().joint.size), target().joint), "Exact", "exact", width=0.86, outline=True
    )
    return chart(
        "histogram",
        title,
        exact,
        *map(estimate, range(2), shares),
        x_label=lambda: f"State {''.join(target().nodes)}",
        y_label="Probability",
        x_range=lambda: (-0.6, target().joint.size - 0.4),
        y_range=(0, None),
        x_ticks=lambda: dict(enumerate(target().states)),
        upright_ticks=True,
    )


def strips(rows: Ints, label: str, keys: tuple[str, str], cursor: int | None = None) -> h.Node:
    """Each row of 0s and 1s as a band, with time running to the right. `cursor` veils the later columns."""
    height, width = rows.shape
    edges = np.argwhere(np.diff(rows, prepend=0, append=0)).reshape(-1, 4).tolist()
    ones = "".join(f"M{first} {row + 0.5}H{stop}" for row, first, _, stop in edges)
    drawing = h.svg(
        ".graph.strips",
        viewBox=f"0 0 {width} {height}",
        preserveAspectRatio="none",
        role="img",
        aria_label=label,
    )[
        h.path(".zeros", d="".join(f"M0 {row + 0.5}H{width}" for row in range(height))),
        h.path(".ones", d=ones),
        cursor is not None and h.rect(x=cursor + 1, width=width - cursor - 1, height=height),
    ]
    return [drawing, ui.legend(("box", "state-0", keys[0]), ("box", "state-1", keys[1]))]


def trap_warning(target: Target) -> h.Node:
    return (
        target.may_trap
        and h.p(".trap", role="note")[
            h.strong["This model has zeros. "],
            "Changing one variable at a time may never reach some possible states, however long the run.",
        ]
    )
