"""A room's answers, marked by today's key and pooled for the class to see."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from markupsafe import Markup

from ..questions import Question
from .store import Row

MAX_BARS = 8  # of numbers or sets of nodes; rarer ones share a bar


@dataclass
class Bar:
    label: Markup
    correct: bool | None  # None for a bar that mixes answers
    first: int = 0
    latest: int = 0
    offered: bool = False  # the question itself lists it

    @property
    def changed(self) -> bool:
        return self.first != self.latest


@dataclass
class Score:
    answered: int = 0
    first: int = 0  # students who were right at their first try
    latest: int = 0


@lru_cache(maxsize=8192)
def _mark(question: Question, words: str) -> bool | None:
    """An open page of results asks every second."""
    return question.mark(words)


def is_right(row: Row, which: str, question: Question | None) -> bool:
    """Of the "first" or "latest" answer. One that the question no longer takes keeps its last mark."""
    right = _mark(question, getattr(row, f"{which}_response")) if question else None
    return getattr(row, f"{which}_correct") if right is None else right


def scores(pools: Iterable[Row], questions: Mapping[str, Question]) -> dict[str, Score]:
    found: dict[str, Score] = {}
    for pool in (pool for pool in pools if pool.question in questions):
        score, question = found.setdefault(pool.question, Score()), questions[pool.question]
        score.answered += pool.students
        score.first += pool.students * is_right(pool, "first", question)
        score.latest += pool.students * is_right(pool, "latest", question)
    return found


def bars(question: Question, pools: Iterable[Row]) -> list[Bar]:
    """Neither their order nor their labels show which is right, and a right answer is never "Other"."""
    first, latest, in_right_answers = Counter[str](), Counter[str](), set[str]()
    for pool in (pool for pool in pools if pool.question == question.id):
        first.update(dict.fromkeys(pool.first_response.split("\n"), pool.students))
        latest.update(dict.fromkeys(pool.latest_response.split("\n"), pool.students))
        for which in ("first", "latest"):
            if is_right(pool, which, question):
                in_right_answers.update(getattr(pool, f"{which}_response").split("\n"))
    lines = sorted(first | latest, key=lambda line: (-first[line] - latest[line], line))
    found = []
    for group in question.groups(lines):
        at_first, now = (sum(count[line] for line in group.lines) for count in (first, latest))
        kept_its_mark = group.right is None and in_right_answers.issuperset(group.lines)
        found.append(Bar(group.label, kept_its_mark or group.right, at_first, now, group.offered))
    unoffered = (bar for bar in found if not bar.offered)
    ranked = sorted(unoffered, key=lambda bar: (not bar.correct, -bar.first - bar.latest))
    rare = [bar for bar in ranked[MAX_BARS:] if not bar.correct]
    shown = [bar for bar in found if bar not in rare]
    if rare:
        totals = sum(bar.first for bar in rare), sum(bar.latest for bar in rare)
        shown.append(Bar(Markup("Other answers"), None, *totals))
    return shown
