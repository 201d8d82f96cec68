"""A question answered by typing a number."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import htpy as h
from markupsafe import Markup, escape

from mrf_core import Refusal

from ..experiment.numbers import MAX_LENGTH, last_place, parse_number, plain_number
from ..markup.fields import ContentError, Fields, Text
from .base import Group, Prose, Question, Response, Verdict, paragraph
from .graph import Graph


@dataclass(frozen=True)
class NumberMistake:
    value: float
    tolerance: float
    why: Markup


@dataclass(frozen=True, kw_only=True)
class NumberQuestion(Question):
    keys = ("answer", "tolerance", "mistakes")
    kind = "number"

    answer: float
    shown: str  # the answer as the solution prints it
    tolerance: float
    mistakes: tuple[NumberMistake, ...] = ()

    @classmethod
    def recognizes(cls, fields: Fields, graph: Graph | None) -> bool:
        return bool(fields.text("answer"))

    @classmethod
    def read(cls, fields: Fields, prose: Prose, **common: Any) -> Self:
        answer, given = fields.text("answer"), fields.text("tolerance")
        value, tolerance = answer.number(), _tolerance(answer, given)
        mistakes = []
        for item in fields.records("mistakes", ("answer", "why")):
            wrong = item.text("answer", required=True)
            if abs(wrong.number() - value) <= tolerance:
                raise ContentError(wrong.line, f"the mistake {wrong} is within tolerance of the right answer")
            why = prose.blocks(item.text("why", required=True))
            mistakes.append(NumberMistake(wrong.number(), _tolerance(wrong, given), why))
        return cls(**common, answer=value, shown=str(answer), tolerance=tolerance, mistakes=tuple(mistakes))

    def inputs(self) -> h.Node:
        box = h.input(
            type="text", name="response", maxlength=MAX_LENGTH, spellcheck="false", autocapitalize="off"
        )
        return h.label(".question-number")["Your answer", box]

    def _grade(self, response: Response) -> Verdict:
        if len(response) != 1 or not (typed := plain_number(response[0])):
            raise Refusal("Type a number first.")
        value, answer, tolerance = parse_number(response[0]), self.answer, self.tolerance
        if _within(value, answer, tolerance):
            return Verdict("right")
        for mistake in sorted(self.mistakes, key=lambda mistake: abs(mistake.value - value)):
            if _within(value, mistake.value, mistake.tolerance):
                return Verdict("wrong", mistake.why)
        in_percent = self._is_percentage or 0 < answer <= 1 < value
        # A slip of unit is pointed out for wrong guesses too, or the prompt would give the answer away.
        is_vast = self._is_percentage and abs(value) > max(1, 2 * abs(answer))
        if "%" not in typed and (is_vast or (in_percent and _within(value / 100, answer, tolerance))):
            raise Refusal("If that is a percentage, add the % sign and send it again.")
        if abs(answer) > 1 and "%" in typed and not self._is_percentage:
            raise Refusal("Type the number without the % sign, and send it again.")
        if _within(-value, answer, tolerance):
            hint = "The size is right. Check the sign."
        elif 0 < answer < 1 and _within(1 - value, answer, tolerance):
            hint = "That is one minus the answer. Check which state the question asks about."
        elif _within(value, answer, 4 * tolerance):
            margin = f"±{self._brief(tolerance)}" if self._is_percentage else f"{tolerance:.2g}"
            hint = f"Close, but it must be within {margin}. Keep more digits as you work."
        else:
            hint = f"That is too {'large' if value > answer else 'small'}."
        return Verdict("wrong", paragraph(hint))

    def right_answer(self) -> h.Node:
        return self.shown

    def in_words(self, response: Response) -> str:
        return _written(parse_number(response[0]))

    def from_words(self, words: str) -> Response:
        return [words]

    def mark(self, words: str) -> bool | None:
        right = super().mark(words)
        too_few_digits = not right and words == _written(self.answer)
        return None if too_few_digits else right

    def groups(self, lines: Sequence[str]) -> list[Group]:
        """The right answers are one group. Any other joins a commoner one that is within tolerance of it."""
        marks = {line: self.mark(line) for line in lines}
        near: dict[tuple[float, bool | None], list[str]] = {}
        for line in (line for line in lines if marks[line] is not None):
            value, right = parse_number(line), marks[line]
            alike = (centre for centre, mark in near if mark == right)
            centre = next((each for each in alike if right or _within(value, each, self.tolerance)), value)
            near.setdefault((centre, right), []).append(line)
        groups = []
        for (_, right), members in sorted(near.items()):
            low, high = (self._brief(end(map(parse_number, members))) for end in (min, max))
            groups.append(Group(escape(low if low == high else f"{low} to {high}"), members, right))
        return groups + super().groups([line for line in lines if marks[line] is None])

    @property
    def _is_percentage(self) -> bool:
        return "%" in plain_number(self.shown)

    def _brief(self, value: float) -> str:
        """In the answer's own unit. On the projector 3/7 needs no twelve digits."""
        value, unit = (100 * value, "%") if self._is_percentage else (value, "")
        return (f"{value:.5g}" if abs(value) < 1000 else _written(value)) + unit


def _written(value: float) -> str:
    return f"{value + 0.0:.12g}"


def _within(value: float, target: float, tolerance: float) -> bool:
    """The edge of the tolerance counts, whichever way the last bit rounds."""
    return abs(value - target) <= tolerance + 4 * math.ulp(max(abs(target), tolerance))


def _tolerance(target: Text, given: Text) -> float:
    """Unless it is given, a whole number is met exactly; any other to its last digit, and within 5%."""
    size, written = abs(target.number()), plain_number(target)
    if given:
        if given.number() < 0:
            raise ContentError(given.line, "a tolerance cannot be negative")
        if plain_number(given).endswith("%"):
            return given.number() * size
        is_vast = given.number() >= (size if size > 1 else 0.25) or given.number() >= 5 * size > 0
        in_points = written.endswith("%") and is_vast  # or nearly all would pass
        return given.number() / (100 if in_points else 1)
    if "/" in written:
        return 0.005 * size
    place = last_place(target)
    return min(place / 2, 0.05 * size) if place < 1 or re.search("[ex*]", written) else 0.0
