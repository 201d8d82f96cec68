"""The one table editor: a factor of any arity, with a box for each entry."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import htpy as h
import numpy as np
from numpy.typing import ArrayLike

from mrf_core.arrays import Floats

from ..experiment.potentials import format_potential
from .controls import on
from .readouts import number


def table_editor(
    scope: Mapping[Any, Sequence[Any]],
    potentials: ArrayLike,
    action: str = "",
    *arguments: Any,
    marginal: Floats | None = None,
    symbol: str = "ψ",
) -> h.Node:
    """`scope` gives each variable's states, in the order of the axes; the last one runs across.

    A changed box calls `action` with (*arguments, the entry's flat index, its text): read that text with
    `experiment.potentials.parse_potential`. Without an action the table is only shown. With `marginal`, each
    entry has its share of the table and its true probability beneath it.
    """
    values = np.asarray(potentials, float).ravel()
    title = f"{symbol}({', '.join(map(str, scope))})"
    *down, across = [[f"{name}={state}" for state in states] for name, states in scope.items()] or [[""]]
    scaled = values / (values.max() or 1)  # the plain sum could overflow
    shares = scaled / (scaled.sum() or 1)

    def cell(index: int, states: Sequence[str]) -> h.Node:
        text = format_potential(values[index])
        name = f"{title} at {', '.join(states)}"
        box = {"type": "text", "inputmode": "decimal", "autocomplete": "off", "aria-label": name}
        return h.td(style=f"--share:{scaled[index]:.2f};--letters:{min(len(text), 7)}")[
            h.input(box, on(action, *arguments, index), value=text) if action else h.span(".entry")[text],
            marginal is not None
            and h.small(data_shows="shares")[
                h.span(title="Its share of the table")[number(shares[index])],
                h.b(".exact", title="The true marginal")[number(marginal.flat[index])],
            ],
        ]

    def row(first: int, states: Sequence[str]) -> h.Node:
        return h.tr[
            h.th(scope="row")[" ".join(states)] if states else h.td,
            (cell(index, (*states, last)) for index, last in enumerate(across, first)),
        ]

    return h.table(".factor")[
        h.thead[h.tr[h.th(".symbol", scope="col")[title], (h.th(scope="col")[state] for state in across)]],
        h.tbody[(row(index * len(across), states) for index, states in enumerate(product(*down)))],
    ]


def binary_table(scope: str, potentials: ArrayLike, *action: Any, **options: Any) -> h.Node:
    """For the named examples, whose variables are single letters with the states 0 and 1."""
    return table_editor(dict.fromkeys(scope, "01"), potentials, *action, **options)


def table_shelf(*tables: h.Node, label: str = "The factors") -> h.Node:
    """Tables side by side, wrapping and then scrolling. Put it in `live`."""
    return h.div(".scroll.shelf", tabindex=0, role="group", aria_label=label)[tables]
