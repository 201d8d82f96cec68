"""A room's results as CSV."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping

from ..content import Course
from .outline import Place
from .results import is_right
from .store import Row

_WHICH = ("first", "latest")
_COUNTED = ("answered", "right_at_first", "right_in_the_end")
_COLUMNS = [
    *("nickname", "lesson", "question", "prompt", "prediction", "attempts"),
    *(f"{which}_{name}" for which in _WHICH for name in ("answer", "correct", "time_utc")),
]


def results_csv(sheet: Iterable[Row], places: Mapping[str, Place]) -> bytes:
    about, rows = {name: _about(place) for name, place in places.items()}, []
    for row in sheet:
        cells = {"nickname": _as_text(row.nickname), "attempts": row.attempts or 0}
        if row.question:
            cells |= {"question": _as_text(row.question), **about.get(row.question, {})}
            cells |= _answers(row, places.get(row.question))
        rows.append(cells)
    return _csv(_COLUMNS, rows)


def summary_csv(sheet: Iterable[Row], course: Course) -> bytes:
    """A row for each student. A question that has left the course counts only in the totals."""
    groups = {
        question.id: f"chapter_{chapter.number}_"
        for chapter in course.chapters
        for lesson in chapter.lessons
        for question in lesson.questions
    } | {question.id: "quiz_" for question in course.quiz.questions}
    students: dict[str, Counter[str]] = {}
    for row in sheet:
        counts = students.setdefault(row.nickname, Counter())
        for group in {"", groups.get(row.question, "")} if row.question else ():
            marks = (is_right(row, which, course.questions.get(row.question)) for which in _WHICH)
            counts.update({group + name: int(one) for name, one in zip(_COUNTED, (1, *marks), strict=True)})
    columns = [group + name for group in dict.fromkeys(["", *groups.values()]) for name in _COUNTED]
    rows = (
        {"nickname": _as_text(nickname), **{column: counts[column] for column in columns}}
        for nickname, counts in students.items()
    )
    return _csv(["nickname", *columns], rows)


def _csv(columns: list[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    text = io.StringIO()
    # Quoted throughout, so that a spreadsheet that expects semicolons does not split a nickname.
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode("utf-8-sig")  # the mark tells Excel the encoding


def _about(place: Place) -> dict[str, object]:
    return {
        "lesson": _as_text(place.lesson.title),
        "prompt": _as_text(place.question.prompt.striptags()),
        "prediction": int(place.question.predict),
    }


def _answers(row: Row, place: Place | None) -> dict[str, object]:
    cells: dict[str, object] = {}
    for which in _WHICH:
        words = getattr(row, f"{which}_response")
        answer = (place.question.in_present_words(words) if place else words).replace("\n", " | ")
        cells[f"{which}_answer"] = answer if re.fullmatch(r"-[\d.]+(e[+-]\d+)?", answer) else _as_text(answer)
        cells[f"{which}_correct"] = int(is_right(row, which, place.question if place else None))
        cells[f"{which}_time_utc"] = f"{getattr(row, f'{which}_received_at'):%Y-%m-%d %H:%M:%S}"
    return cells


def _as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if unicodedata.normalize("NFKC", cell).lstrip().startswith(tuple("=+-@")) else cell
