"""The one shape of every lab: a stage, with its controls beside it."""

from collections.abc import Callable
from typing import Any, TypeGuard

import htpy as h

from .parts import Live, Part, Refresh, drawn_only, enlist, live


def dashboard(
    *stage: h.Node, controls: Callable[[], h.Node] | None = None, readouts: Callable[[], h.Node] | None = None
) -> h.Node:
    """`stage` is stacked and fills the lab's fixed height; `readouts` runs along the top of it."""
    return h.div(".dashboard")[
        h.div(".stage.column")[readouts and live(readouts, classes="strip"), stage],
        controls and control_form(controls),
    ]


def control_form(controls: Callable[[], h.Node]) -> h.Node:
    return h.form(".controls")[live(controls, classes="stack", refresh=Refresh.ON_CHANGE)]


def row(*children: h.Node, grow: float = 1, wrap: bool = False) -> h.Node:
    """Side by side. On a phone they stack, or with `wrap` go two to a line."""
    return h.div(_share(grow), class_=["row", {"wrap": wrap}])[children]


def column(*children: h.Node, grow: float = 1) -> h.Node:
    return h.div(".column", _share(grow))[children]


def card(
    title: Live[h.Node],
    *children: h.Node,
    note: Live[h.Node] = None,
    grow: float = 1,
    when: Callable[[], bool] | None = None,
    name: str | None = None,
) -> h.Node:
    """A titled part, with any `note` in small letters after the title. A function among these is `live`.

    `grow` is its share of the room (0: just what it needs). `when` shows or hides it, and nothing in it is
    drawn while it is hidden. A lesson's figure asks for it by its `name`.
    """

    def heading() -> h.Node:
        small = note() if _is_function(note) else note
        return [title, small and [" ", h.small[small]]]

    changes = _is_function(title) or _is_function(note)
    content = [
        title and h.div(".card-title")[live(heading) if changes else heading()],
        [live(child) if _is_function(child) else child for child in children],
    ]
    if when is None:
        return h.div(".card", _share(grow), data_shows=name)[content]
    return _switched(when, content, class_="card", data_shows=name, **_share(grow))


def named(name: str, *children: h.Node) -> h.Node:
    """Anything else that a lesson's figure may ask for, or leave out of a card."""
    return h.div(".named", data_shows=name)[children]


def only(when: Callable[[], bool], *rows: h.Node) -> h.Node:
    """The rows and cards of one of a lab's modes. They come and go together, as a card does by its `when`."""
    return _switched(when, rows, class_="named")


def _switched(when: Callable[[], bool], content: h.Node, **attributes: Any) -> h.Node:
    part = Part(lambda: ({"shown": bool(when())}, b""), Refresh.OFTEN, ({"shown": False}, b""))
    return enlist(part, h.div, drawn_only(when, content), **attributes)


def _is_function(node: object) -> TypeGuard[Callable[[], h.Node]]:
    return callable(node) and not isinstance(node, h.BaseElement)


def _share(grow: float) -> dict[str, str]:
    return {"style": f"--grow:{grow}"} if grow else {"data-fit": ""}
