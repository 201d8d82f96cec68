"""A model as the reader draws it. It is immutable, and cannot be made in a form that breaks a limit."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

import mrf_core as mrf
from mrf_core import Refusal
from mrf_core.arrays import Floats

MAX_VARIABLES, MAX_STATES, MAX_NAME = 500, 32, 24
MAX_FACTORS, MAX_ARITY, MAX_ENTRIES = 1500, 14, 20_000
SMALLEST, LARGEST = 1e-300, 1e300  # of a potential other than 0
DRAWN_WHOLE = 40  # with more variables than this, the picture shows one neighbourhood
OUT_OF_RANGE = f"An entry must be 0, or from {SMALLEST:g} to {LARGEST:g}."
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")  # fixed, so that a link opens on any Python


class Variable(NamedTuple):
    name: str
    states: tuple[str, ...]
    x: int  # per cent of the picture, from the left
    y: int  # and from the top
    observed: int | None = None  # a state's index

    @property
    def at(self) -> tuple[float, float]:
        return self.x / 100, self.y / 100


class Factor(NamedTuple):
    scope: tuple[int, ...]  # indices of variables
    entries: tuple[float, ...]  # potentials; the last variable changes fastest


@dataclass(frozen=True)
class Drawing:
    variables: tuple[Variable, ...]
    factors: tuple[Factor, ...] = ()

    def __post_init__(self) -> None:
        if not self.variables:
            raise Refusal("A model needs at least one variable.")
        check_limit(len(self.variables), MAX_VARIABLES, "variables")
        check_limit(len(self.factors), MAX_FACTORS, "factors")
        check_limit(sum(len(factor.entries) for factor in self.factors), MAX_ENTRIES, "table entries")
        _check_names([variable.name for variable in self.variables], "variable")
        for variable in self.variables:
            _check_variable(variable)
        for factor in self.factors:
            self._check_factor(factor)

    def names(self, scope: tuple[int, ...]) -> list[str]:
        return [self.variables[index].name for index in scope]

    def shape(self, scope: tuple[int, ...]) -> list[int]:
        return [len(self.variables[index].states) for index in scope]

    def table(self, factor: Factor) -> Floats:
        return np.reshape(factor.entries, self.shape(factor.scope))

    def title(self, factor: Factor) -> str:
        return f"ψ({', '.join(self.names(factor.scope))})"

    @property
    def evidence(self) -> dict[str, str]:
        return {v.name: v.states[v.observed] for v in self.variables if v.observed is not None}

    def model(self) -> mrf.Model:
        model = mrf.Model({variable.name: variable.states for variable in self.variables})
        for factor in self.factors:
            model.add_factor(self.names(factor.scope), self.table(factor))
        return model.given(self.evidence)

    def _check_factor(self, factor: Factor) -> None:
        scope, entries = factor
        check_limit(len(scope), MAX_ARITY, "variables in one factor")
        if len(set(scope)) < len(scope) or not all(0 <= index < len(self.variables) for index in scope):
            raise Refusal("A factor must be on distinct variables of the model.")
        if len(entries) != math.prod(self.shape(scope)):
            raise Refusal("A factor needs one entry for each combination of its variables' states.")
        if not all(entry == 0 or SMALLEST <= entry <= LARGEST for entry in entries):
            raise Refusal(OUT_OF_RANGE)


def numbered(count: int) -> tuple[str, ...]:
    check_limit(count, MAX_STATES, "states in one variable")
    return tuple(map(str, range(count)))


def short_names(names: Iterable[object]) -> tuple[str, ...]:
    """As the builder takes them. If two would be alike, all lose their shared start, or are numbered."""
    texts = [_CONTROL.sub("�", str(name)) for name in names]
    stem = commonprefix(texts).rpartition(" ")[0]  # noqa: RUF071, as these are no paths
    if stem and len(set(map(_cut, texts))) < len(set(texts)):
        texts = [f"…{text.removeprefix(stem).lstrip()}" for text in texts]
    if len({_cut(text) for text in texts if text.strip()}) < len(texts):
        texts = [f"{number} {text}" for number, text in enumerate(texts, 1)]
    return tuple(map(_cut, texts))


def _cut(text: str) -> str:
    return text if len(text) <= MAX_NAME else f"{text[: MAX_NAME - 1]}…"


def per_cent(x: float, y: float) -> tuple[int, int]:
    return round(100 * min(max(x, 0), 1)), round(100 * min(max(y, 0), 1))


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Refusal(
            f"That would be {count:,} {what}, and the builder takes up to {limit:,}. "
            "A larger model needs the Python library."
        )


def _check_variable(variable: Variable) -> None:
    check_limit(len(variable.states), MAX_STATES, "states in one variable")
    if not variable.states:
        raise Refusal("A variable needs at least one state. Type their count, or names such as: no, yes")
    _check_names(list(variable.states), "state")
    if variable.observed is not None and not 0 <= variable.observed < len(variable.states):
        raise Refusal(f"Variable “{variable.name}” has no state {variable.observed} to observe.")
    if not (0 <= variable.x <= 100 and 0 <= variable.y <= 100):
        raise Refusal(f"Variable “{variable.name}” lies outside the picture.")


def _check_names(names: list[str], kind: str) -> None:
    seen = set()
    for name in names:
        if not 0 < len(name.strip()) <= len(name) <= MAX_NAME or _CONTROL.search(name):
            shown = _CONTROL.sub("�", name[:40])
            raise Refusal(f"A {kind}'s name needs from 1 to {MAX_NAME} visible characters, unlike “{shown}”.")
        if name in seen:
            raise Refusal(f"Two {kind}s cannot both be called “{name}”. Choose another name.")
        seen.add(name)
