"""A view is fixed HTML with live parts in it. Each frame carries the parts that have changed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple, TypeAlias, TypeVar

import htpy as h

_Value = TypeVar("_Value")
Live: TypeAlias = _Value | Callable[[], _Value]  # fixed, or read afresh for each frame
Payload = tuple[dict[str, Any], bytes]


class Refresh(IntEnum):
    """When a part is redrawn. Each level includes the ones below it."""

    EVERY_FRAME = 0
    OFTEN = 1  # a few times a second while running: nobody reads a number at 30 fps
    ON_CHANGE = 2  # after the reader's move, or when a setting changes


@dataclass(frozen=True)
class Part:
    draw: Callable[[], Payload]
    refresh: Refresh
    blank: Payload  # in place of what it would draw, while its card is hidden


class _Scope(NamedTuple):
    parts: list[Part]  # of the whole view
    shown: Callable[[], bool] = lambda: True


_SCOPE: h.Context[_Scope] = h.Context("scope")


def current(value: Live[_Value]) -> _Value:
    return value() if callable(value) else value


def enlist(part: Part, element: h.Element, *children: h.Node, **attributes: Any) -> h.Renderable:
    """The element that shows `part`. Rendering it adds the part to the view's list."""

    @_SCOPE.consumer
    def placed(scope: _Scope) -> h.Node:
        scope.parts.append(replace(part, draw=lambda: part.draw() if scope.shown() else part.blank))
        return element(data_part=len(scope.parts) - 1, **attributes)[children]

    return placed()


@_SCOPE.consumer
def drawn_only(scope: _Scope, when: Callable[[], bool], content: h.Node) -> h.Node:
    """The parts in `content` stay blank, and their functions uncalled, except `when` it says so."""
    return _SCOPE.provider(_Scope(scope.parts, lambda: scope.shown() and when()), content)


def live(
    render: Callable[[], h.Node], *, classes: str = "", refresh: Refresh = Refresh.OFTEN
) -> h.Renderable:
    """HTML or SVG that follows the state. It may hold controls, but no other part."""
    part = Part(lambda: ({"html": str(h.fragment[render()])}, b""), refresh, ({"html": ""}, b""))
    return enlist(part, h.div, class_=["live", classes])


def assemble(view: h.Node) -> tuple[str, list[Part]]:
    parts: list[Part] = []
    return str(_SCOPE.provider(_Scope(parts), view)), parts
