"""A course once it has been read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from markupsafe import Markup

from ..questions import Question
from ..ui.figure import Showing


@dataclass(frozen=True, order=True)
class Problem:
    path: Path
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


@dataclass(frozen=True)
class LabBlock:
    name: str
    settings: dict[str, str]
    line: int
    stages: list[Showing] = field(default_factory=list)  # none if it is the whole lab


@dataclass(frozen=True)
class Link:
    """An address inside the course, such as `?lesson=ising#cooling`."""

    address: str
    line: int


@dataclass(frozen=True)
class Fact:
    """A number that the text quotes under a name, so that a test can compute it again."""

    name: str
    quoted: str
    line: int


@dataclass(frozen=True)
class Passage:
    """The plain text under one heading, for search. It holds no answers."""

    anchor: str
    heading: str
    text: str
    defines: frozenset[str] = frozenset()  # the terms set in bold, in lower case


@dataclass(frozen=True)
class Lesson:
    slug: str
    title: str
    summary: str
    chapter: int
    order: float
    path: Path
    html: Markup
    sections: tuple[tuple[str, str], ...]  # (anchor, title) of each h2
    anchors: frozenset[str]
    labs: tuple[LabBlock, ...]
    lab_phrases: tuple[LabBlock, ...]  # a lab's settings after a phrase in the prose has changed them
    questions: tuple[Question, ...]
    question_ids: tuple[str, ...]  # with the quiz's, if the lesson shows it
    links: tuple[Link, ...]
    files: frozenset[str]  # pictures and downloads, relative to the course's folder
    facts: tuple[Fact, ...]
    passages: tuple[Passage, ...]
    problems: tuple[Problem, ...]


@dataclass(frozen=True)
class Chapter:
    number: int
    title: str
    summary: str
    picture: str  # the lab whose thumbnail is on its card, if any
    lessons: tuple[Lesson, ...]


@dataclass(frozen=True, eq=False)
class Course:
    folder: Path
    title: str
    summary: str
    chapters: tuple[Chapter, ...]  # those that have a lesson
    lessons: Mapping[str, Lesson]  # in reading order
    questions: Mapping[str, Question]  # the quiz's among them
    quiz: Lesson  # read like a lesson, but only its questions are shown
    files: frozenset[str]
    glossary_html: Markup
    glossary: tuple[Passage, ...]
    problems: tuple[Problem, ...]
