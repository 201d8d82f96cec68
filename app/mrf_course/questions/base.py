"""What every kind of question has, and what each must supply. Every text here is finished HTML."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol, Self

import htpy as h
from markupsafe import Markup, escape

from mrf_core import Refusal

from ..markup.fields import Fields, Text
from .drawing import graph_figure
from .graph import Graph

EDITED = "The question has been edited. Reload the page and answer it again."
NOTHING = Markup()
Response = Sequence[str]  # the values that a form sends: places of choices, names of nodes, or typed text


class Prose(Protocol):
    """Renders an author's text, and follows its links."""

    def blocks(self, text: Text) -> Markup: ...
    def phrase(self, text: Text) -> Markup: ...
    def address(self, written: str, line: int) -> str: ...


@dataclass(frozen=True)
class Verdict:
    """`restate` means that the response could not be read: it is neither right nor wrong."""

    outcome: Literal["right", "wrong", "restate"]
    feedback: Markup = NOTHING


@dataclass(frozen=True)
class Group:
    """Lines of stored answers that a class sees as one."""

    label: Markup
    lines: Sequence[str]
    right: bool | None  # None if it is no answer to the question as it now stands
    offered: bool = False  # the form lists it, so it is shown though nobody chose it


@dataclass(frozen=True, kw_only=True)
class Question(ABC):
    keys: ClassVar[tuple[str, ...]]  # of its block, beside those that every kind takes

    id: str
    prompt: Markup
    explanation: Markup = NOTHING
    graph: Graph | None = None
    predict: bool = False
    review: str = ""  # the address of the section that teaches it
    line: int = 0

    # Reading

    @classmethod
    @abstractmethod
    def recognizes(cls, fields: Fields, graph: Graph | None) -> bool:
        """Whether a block is of this kind."""

    @classmethod
    @abstractmethod
    def read(cls, fields: Fields, prose: Prose, **common: Any) -> Self:
        """The question in a block, given the fields that every kind has. Raises ContentError."""

    # Drawing. Nothing here may depend on which answer is right.

    @property
    @abstractmethod
    def kind(self) -> str:
        """Its name for style sheets."""

    @property
    def instruction(self) -> str:
        return ""

    def figure(self) -> h.Node:
        return graph_figure(self.graph) if self.graph else None

    def inputs(self) -> h.Node:
        return None

    def other_buttons(self) -> h.Node:
        return None

    @property
    def version(self) -> str:
        """A saved answer is put back only into the form that it was given to. Progress files hold this."""
        return checksum(self.prompt + Markup(h.fragment[self.inputs()]))

    @property
    def choices_version(self) -> str:
        """Changes when the same response would come to mean another answer."""
        return checksum("[]")

    def form(self, heading: str = "") -> Markup:
        anchor = f"q-{self.id}"
        attributes = {
            "data-question": self.id,
            "data-kind": self.kind,
            "data-version": self.version,
            "data-choices": self.choices_version,
            "class": "question prediction" if self.predict else "question",
        }
        title = heading or ("Predict" if self.predict else "Question")
        return Markup(
            h.form(attributes, id=anchor, method="post", action="app/answer", autocomplete="off")[
                h.input(type="hidden", name="question", value=self.id),
                h.p(".question-kind")[title, self.instruction and f" · {self.instruction}"],
                h.div(".question-prompt", id=f"{anchor}-prompt")[self.prompt],
                h.fieldset(aria_labelledby=f"{anchor}-prompt")[self.figure(), self.inputs()],
                h.div(".question-submit")[
                    h.button(".primary", type="submit")["Commit to it" if self.predict else "Check"],
                    self.other_buttons(),
                ],
                h.div(".question-feedback", aria_live="polite", tabindex=-1),
            ]
        )

    # Grading

    @abstractmethod
    def _grade(self, response: Response) -> Verdict:
        """Raises Refusal if the response cannot be read."""

    def grade(self, response: Response) -> Verdict:
        try:
            return self._grade(response)
        except Refusal as refusal:
            return Verdict("restate", paragraph(str(refusal)))

    def as_meant(self, response: Response, seen: str) -> Response | None:
        """A response to the `seen` choices, in terms of the present ones. None if a chosen one is gone."""
        return response if seen in ("", self.choices_version, self.version) else None

    # Describing

    @abstractmethod
    def right_answer(self) -> h.Node: ...

    def solution(self) -> h.Renderable:
        return h.fragment[h.p[h.strong["Answer: "], self.right_answer()], self.explanation]

    def other_answers(self, response: Response) -> h.Node:
        """Notes on the answers that the verdict did not mention."""
        return None

    def feedback(self, response: Response, verdict: Verdict) -> Markup:
        """After a wrong answer the solution starts folded, so that the reader can try again."""
        if verdict.outcome == "restate":
            return verdict.feedback
        right = verdict.outcome == "right"
        if self.predict:
            headline = "You predicted it." if right else "It turns out otherwise."
        else:
            headline = "Right." if right else "Not quite."
        told, others = right or self.predict, self.other_answers(response)
        solution = self.explanation if right else self.solution()
        parts = h.fragment[
            h.p(".verdict")[headline],
            verdict.feedback,
            told and solution,
            (not told or bool(others))
            and h.details(".solution")[
                h.summary["About the other choices" if told else "Show the solution"],
                not told and solution,
                others,
            ],
            self.review and h.p(".review")[h.a(href=self.review)["Read the section on this"]],
        ]
        return Markup(parts)

    @abstractmethod
    def in_words(self, response: Response) -> str:
        """A graded response as a room stores it, in a form that outlives an edit to the lesson."""

    @abstractmethod
    def from_words(self, words: str) -> Response:
        """The reverse. Words that are no longer an answer give a response that cannot be read."""

    def mark(self, words: str) -> bool | None:
        """Whether a stored answer is right by today's key; None if that cannot be told."""
        return {"right": True, "wrong": False}.get(self.grade(self.from_words(words)).outcome)

    def in_present_words(self, words: str) -> str:
        """A stored answer as it would be stored today, so that equal answers read alike."""
        return words

    def groups(self, lines: Sequence[str]) -> list[Group]:
        """The distinct lines of a class's answers, given commonest first, grouped in the order to show."""
        marks = {line: self.mark(line) for line in sorted(lines)}
        return [
            Group(escape(f"{line} (since edited)" if right is None else line), [line], right)
            for line, right in marks.items()
        ]


def paragraph(text: str) -> Markup:
    return Markup("<p>{}</p>").format(text)


def checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):x}"
