"""Each edit gives a new drawing, or raises a Refusal."""

import math
import re
from collections.abc import Sequence
from itertools import count, product
from string import ascii_uppercase
from typing import Any, TypeVar

import numpy as np

from mrf_core import Refusal

from ...experiment.drawing import MAX_ENTRIES, OUT_OF_RANGE, Drawing, Factor, Variable, check_limit, numbered
from ...experiment.potentials import parse_potential
from ...experiment.state import OUT_OF_DATE

_Item = TypeVar("_Item")


def item(items: tuple[_Item, ...], index: int) -> _Item:
    if not 0 <= index < len(items):
        raise Refusal("That is no longer part of the model.")
    return items[index]


def place_now(index: object, before: Sequence[object], now: Sequence[object]) -> int:
    """Where the item that was at `index`, as the page wrote it, is now."""
    was = {str(place): each for place, each in enumerate(before)}.get(str(index))
    if was not in now:
        raise Refusal(OUT_OF_DATE)
    return now.index(was)


def _spliced(items: tuple[_Item, ...], index: int, *new: _Item) -> tuple[_Item, ...]:
    item(items, index)
    return (*items[:index], *new, *items[index + 1 :])


def free_place(drawing: Drawing) -> tuple[int, int]:
    """The point of a coarse grid that is furthest from every variable."""
    places = np.array(list(product(range(0, 101, 10), range(0, 101, 25))))
    offsets = places[:, None] - [(v.x, v.y) for v in drawing.variables]
    x, y = places[np.linalg.norm(offsets, axis=2).min(axis=1).argmax()].tolist()
    return x, y


def add_variable(drawing: Drawing, x: int, y: int) -> Drawing:
    taken = {variable.name for variable in drawing.variables}
    names = (f"{letter}{round_ or ''}" for round_ in count() for letter in ascii_uppercase)
    name = next(name for name in names if name not in taken)
    return Drawing((*drawing.variables, Variable(name, numbered(2), x, y)), drawing.factors)


def change_variable(drawing: Drawing, index: int, **fields: Any) -> Drawing:
    changed = item(drawing.variables, index)._replace(**fields)
    return Drawing(_spliced(drawing.variables, index, changed), drawing.factors)


def remove_variable(drawing: Drawing, index: int) -> Drawing:
    """Its factors go with it."""
    factors = tuple(
        Factor(tuple(other - (other > index) for other in scope), entries)
        for scope, entries in drawing.factors
        if index not in scope
    )
    return Drawing(_spliced(drawing.variables, index), factors)


def set_states(drawing: Drawing, index: int, text: str) -> Drawing:
    """From a count or a list of names. Entries follow a state that is moved or renamed; new ones are 1."""
    old, text = item(drawing.variables, index), text.strip()
    if re.fullmatch(r"\d{1,9}", text):
        states = numbered(int(text))
    else:
        parts = re.split("[,;]", text) if re.search("[,;]", text) else text.split()
        states = tuple(filter(None, map(str.strip, parts)))
    Drawing((old._replace(states=states, observed=None),))  # refuse bad states before resizing any table
    sources = state_sources(old.states, states)

    def resized(factor: Factor) -> Factor:
        if index not in factor.scope:
            return factor
        padding = [(0, int(other == index)) for other in factor.scope]
        table = np.pad(drawing.table(factor), padding, constant_values=1.0)
        return Factor(factor.scope, tuple(table.take(sources, factor.scope.index(index)).ravel().tolist()))

    observed = sources.index(old.observed) if old.observed in sources else None
    variables = _spliced(drawing.variables, index, old._replace(states=states, observed=observed))
    return Drawing(variables, tuple(map(resized, drawing.factors)))


def state_sources(old: tuple[str, ...], new: tuple[str, ...]) -> list[int]:
    """The old place of each new state, or `len(old)` for one that is added.

    A name keeps its entries, and a new name takes those of the name that it replaces. Where that would drop
    one state and add another, as from 0, 1 to 1, 2, the states are renamed in order instead.
    """
    added = len(old)
    replaced = {place for place, name in enumerate(old) if name not in new}
    by_name = [
        old.index(name) if name in old else place if place in replaced else added
        for place, name in enumerate(new)
    ]
    if added in by_name and not replaced.issubset(by_name):
        return [min(place, added) for place in range(len(new))]
    return by_name


def add_factor(drawing: Drawing, scope: tuple[int, ...]) -> Drawing:
    """A table of ones, which changes no probability."""
    size = math.prod(drawing.shape(scope))
    check_limit(size, MAX_ENTRIES, "table entries")
    return Drawing(drawing.variables, (*drawing.factors, Factor(scope, (1.0,) * size)))


def remove_factor(drawing: Drawing, index: int) -> Drawing:
    return Drawing(drawing.variables, _spliced(drawing.factors, index))


def set_entry(drawing: Drawing, index: int, place: int, text: str) -> Drawing:
    scope, entries = item(drawing.factors, index)
    value = parse_potential(text)
    if value == 0 and re.match(r"[^eE×x*/]*[1-9]", text):  # 1e-400 must not turn into a hard zero
        raise Refusal(OUT_OF_RANGE)
    factor = Factor(scope, _spliced(entries, place, value))
    return Drawing(drawing.variables, _spliced(drawing.factors, index, factor))
