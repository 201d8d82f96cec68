"""Grades what a question's form sends. Every host calls this one function."""

from collections.abc import Mapping
from typing import Any

from ..questions.base import EDITED
from .course import current_course

MAX_ANSWER = 4096  # bytes, as a form
TOO_LONG = f"An answer may have at most {MAX_ANSWER:,} bytes."


def answer(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The verdict on a question of the course, or on a generated one such as `practice:z:7`.

    `fields` holds `question` (its id), `response` (a list of texts) and `choices` (the version that the
    reader saw). The reply has `outcome`, `html` and `predict`; a refusal has `error` and an HTTP `status`.
    """
    name, response = fields.get("question", ""), fields.get("response", [])
    if (question := current_course().questions.get(name)) is None:
        from ..questions.exercises import exercise_named  # it brings the engine, which no page waits for

        question = exercise_named(name)
    if question is None:
        missing = "This question is not in the course just now. Your answer is kept: reload the page later."
        return {"error": missing, "status": 404}
    if (response := question.as_meant(response, fields.get("choices", ""))) is None:
        return {"error": EDITED, "status": 409}
    verdict = question.grade(response)
    html = str(question.feedback(response, verdict))
    return {"outcome": verdict.outcome, "html": html, "predict": question.predict}
