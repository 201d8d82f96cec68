"""A question answered by choosing one, or several, from a list."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Self

import htpy as h
from markupsafe import Markup, escape

from mrf_core import Refusal

from ..markup.fields import ContentError, Fields, Text
from .base import NOTHING, Group, Prose, Question, Response, Verdict, checksum
from .graph import Graph

MAX_CHOICES = 26
_ABOUT_CHOICE = Markup('<p class="about-choice">{} {}</p>{}')
_PICTURE = re.compile(r'<img src="(?:app/file/)?([^"]*)"[^>]*>')


@dataclass(frozen=True)
class Choice:
    text: Markup
    right: bool
    why: Markup = NOTHING


@dataclass(frozen=True, kw_only=True)
class ChoiceQuestion(Question):
    keys = ("answer", "choices", "multiple")

    choices: tuple[Choice, ...]
    multiple: bool = False

    @classmethod
    def recognizes(cls, fields: Fields, graph: Graph | None) -> bool:
        return "choices" in fields

    @classmethod
    def read(cls, fields: Fields, prose: Prose, **common: Any) -> Self:
        choices = _read_choices(fields, prose)
        several = fields.switch("multiple") or sum(choice.right for choice in choices) > 1
        return cls(**common, choices=choices, multiple=several)

    @property
    def kind(self) -> str:
        return "multiple" if self.multiple else "single"

    @property
    def instruction(self) -> str:
        return "choose all that apply" if self.multiple else ""

    @property
    def choices_version(self) -> str:
        return " ".join(checksum(choice.text) for choice in self.choices)

    def as_meant(self, response: Response, seen: str) -> Response | None:
        then = {str(index): text for index, text in enumerate(seen.split())}
        now = {text: str(index) for index, text in enumerate(self.choices_version.split())}
        if seen != self.choices_version and all(then.get(index) in now for index in response):
            return [now[then[index]] for index in response]
        return super().as_meant(response, seen)

    def inputs(self) -> h.Node:
        control = "checkbox" if self.multiple else "radio"
        short = all(len(choice.text) <= 8 for choice in self.choices)
        return h.div(class_=["question-choices", {"short": short}])[
            (
                h.label(".question-choice")[
                    h.input(type=control, name="response", value=index), h.span[choice.text]
                ]
                for index, choice in enumerate(self.choices)
            )
        ]

    def _grade(self, response: Response) -> Verdict:
        chosen, choices = set(response), {str(index): choice for index, choice in enumerate(self.choices)}
        if not chosen:
            raise Refusal("Choose at least one answer first." if self.multiple else "Choose an answer first.")
        if not chosen <= set(choices) or (len(chosen) > 1 and not self.multiple):
            raise Refusal("That does not fit this question, which may have changed. Reload the page.")
        if not self.multiple:
            choice = choices[chosen.pop()]
            return Verdict("right" if choice.right else "wrong", choice.why)
        notes = [
            _ABOUT_CHOICE.format("You left out:" if choice.right else "You chose:", choice.text, choice.why)
            for index, choice in choices.items()
            if choice.right != (index in chosen)
        ]
        return Verdict("wrong" if notes else "right", Markup().join(notes))

    def right_answer(self) -> h.Node:
        return Markup("; ").join(choice.text for choice in self.choices if choice.right)

    def other_answers(self, response: Response) -> h.Node:
        def in_verdict(choice: Choice, chosen: bool) -> bool:
            return chosen != choice.right if self.multiple else chosen

        items = [
            h.li(class_="right" if choice.right else "wrong")[
                _ABOUT_CHOICE.format("Right:" if choice.right else "Wrong:", choice.text, choice.why)
            ]
            for index, choice in enumerate(self.choices)
            if choice.why and not in_verdict(choice, str(index) in response)
        ]
        return h.ul(".each-choice")[items] if items else None

    def in_words(self, response: Response) -> str:
        return "\n".join(line for index, line in enumerate(self._lines) if str(index) in response)

    def from_words(self, words: str) -> Response:
        return [str(self._place(line)) for line in words.split("\n")]

    def mark(self, words: str) -> bool | None:
        """By the choices alone, since a corrected key can turn tick boxes into radio buttons."""
        places = [self._place(line) for line in words.split("\n")]
        right = {index for index, choice in enumerate(self.choices) if choice.right}
        if None not in places:
            return set(places) == right
        return None if set(places) <= {*right, None} and len(places) >= len(right) else False

    def in_present_words(self, words: str) -> str:
        places = ((self._place(line), line) for line in words.split("\n"))
        lines = sorted((MAX_CHOICES, line) if at is None else (at, self._lines[at]) for at, line in places)
        return "\n".join(line for _, line in lines)

    def groups(self, lines: Sequence[str]) -> list[Group]:
        places = {line: self._place(line) for line in sorted(lines)}
        offered = [
            Group(choice.text, [line for line in places if places[line] == index], choice.right, offered=True)
            for index, choice in enumerate(self.choices)
        ]
        gone = (line for line, place in places.items() if place is None)
        return [*offered, *(Group(escape(f"{line} (since edited)"), [line], None) for line in gone)]

    @cached_property
    def _lines(self) -> list[str]:
        """A picture goes by its file, so that its votes follow it. Numbered, as words may still be alike."""
        texts = (Markup(_PICTURE.sub(r"[\1]", choice.text)) for choice in self.choices)
        return [f"{number}. {text.striptags()}" for number, text in enumerate(texts, 1)]

    def _place(self, stored: str) -> int | None:
        """A choice keeps its votes when an edit only moves it."""
        # Rooms of earlier versions hold a choice without the names of its pictures.
        bare = (f"{number}. {choice.text.striptags()}" for number, choice in enumerate(self.choices, 1))
        for index, line in chain(enumerate(self._lines), enumerate(bare)):
            if line == stored:
                return index
        words = stored.partition(". ")[2]
        same = [index for index, line in enumerate(self._lines) if line.partition(". ")[2] == words]
        return same[0] if len(same) == 1 else None


def _read_choices(fields: Fields, prose: Prose) -> tuple[Choice, ...]:
    items, answers = fields.sequence("choices"), fields.sequence("answer")
    if not 2 <= len(items) <= MAX_CHOICES:
        line = items[0].line if items and isinstance(items[0], Text) else fields.line
        raise ContentError(line, f"a question takes 2 to {MAX_CHOICES} choices, each on a line after `- `")
    choices: dict[str, Choice] = {}
    for item in items:
        if isinstance(item, Text):
            text, right, why = item, item in answers, Text("", item.line)
        elif isinstance(item, Fields) and ("right" in item) != ("wrong" in item):
            item.allow(("right", "wrong", "why"))
            right = "right" in item
            text, why = item.text("right" if right else "wrong", required=True), item.text("why")
        else:
            line = item.line if isinstance(item, Fields) else fields.line
            raise ContentError(line, "a choice is plain text, or has one of “right” and “wrong”, and a “why”")
        if text in choices:
            raise ContentError(text.line, f"the choice “{text}” is given twice")
        choices[text] = Choice(prose.phrase(text), right, prose.blocks(why))
    for answer in answers:
        if not (isinstance(answer, Text) and answer in choices and choices[answer].right):
            line = answer.line if isinstance(answer, Text) else fields.line
            raise ContentError(line, f"no right answer: “{answer}” is not one of the choices")
    if not any(choice.right for choice in choices.values()):
        raise ContentError(fields.line, "no right answer: start a choice with “right:”, or give “answer”")
    return tuple(choices.values())
