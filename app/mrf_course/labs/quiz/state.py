"""The quiz has no state on the server: a reader's answers stay in their browser."""

from typing import Any, ClassVar

from ... import content
from ...experiment import LabState


class _AuthorsTitle:
    def __get__(self, *_: object) -> Any:
        return content.current_course().quiz.title


class QuizState(LabState):
    title: ClassVar[Any] = _AuthorsTitle()
    summary = "Questions from across the course, one at a time, with an explanation for every choice."
