"""`mrf-course check`: everything that the loader finds, every lab's settings, the code and the maths."""

import io
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from mrf_core import Refusal

from ..experiment import lab_class, lab_names, parse_setting
from ..markup.fields import Text
from ..questions import CodeQuestion
from ..runtime import LabSession
from ..ui.figure import names_in
from .course import course_folder, load_course
from .maths import maths_problems
from .model import LabBlock, Lesson, Problem

SILENT_SECONDS = 4.0
_STILL_CHECKING = "Still checking. The first time, this compiles the labs' code, which can take minutes."


@dataclass(frozen=True)
class CheckResult:
    problems: tuple[Problem, ...]
    lessons: int
    labs: int
    questions: int


def check_course(folder: Path | str | None = None) -> CheckResult:
    course = load_course(folder or course_folder())
    lessons = course.lessons.values()
    problems = set(course.problems)
    for lesson in lessons:
        problems.update(list(_bad_settings(lesson)) or _bad_figures(lesson))
    for lesson in (*lessons, course.quiz):
        for question in (each for each in lesson.questions if isinstance(each, CodeQuestion)):
            problems.update(Problem(lesson.path, question.line, fault) for fault in question.problems())
    paths = [course.folder / "glossary.yaml", course.quiz.path, *(lesson.path for lesson in lessons)]
    problems.update(maths_problems(paths))
    labs = sum(len(lesson.labs) for lesson in lessons)
    return CheckResult(
        tuple(sorted(problems)), len(lessons), labs, sum(len(lesson.question_ids) for lesson in lessons)
    )


def report_check(folder: Path | str | None = None) -> int:
    """Print the problems, or the counts if there are none, and return the exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # messages quote the lessons, and a console may not have π
    if folder and not Path(folder).is_dir():
        print(f"{folder} is not a folder. Name the folder that holds the lessons.")
        return 1
    notice = threading.Timer(SILENT_SECONDS, print, [_STILL_CHECKING], {"file": sys.stderr, "flush": True})
    notice.start()
    try:
        result = check_course(folder)
    finally:
        notice.cancel()
    for problem in result.problems:
        print(problem)
    if result.problems:
        print(f"{_count(len(result.problems), 'problem')}.")
        return 1
    counts = (
        _count(result.lessons, "lesson"),
        _count(result.labs, "lab"),
        _count(result.questions, "question"),
    )
    print(f"No problems: {', '.join(counts)}.")
    return 0


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _bad_settings(lesson: Lesson) -> Iterator[Problem]:
    for use in (*lesson.labs, *lesson.lab_phrases, *_linked_labs(lesson)):
        lab, values = lab_class(use.name), {}
        for name, text in use.settings.items():
            try:
                values[str(name)] = parse_setting(lab, name, str(text))
            except Refusal as error:
                line = text.line if isinstance(text, Text) else use.line
                yield Problem(lesson.path, line, f"lab {use.name}: {error}")
        if values and len(values) == len(use.settings):
            try:
                lab(**values)  # only the lab knows which values go together
            except Refusal as error:
                yield Problem(lesson.path, use.line, f"lab {use.name}: {error}")


def _bad_figures(lesson: Lesson) -> Iterator[Problem]:
    """A name must appear in the lab as it opens, or as one of the lesson's phrases sets it."""
    for block in (block for block in lesson.labs if block.stages):
        uses = (use for use in (block, *lesson.lab_phrases) if use.name == block.name)
        known: dict[str, set[str]] = {"parts": set(), "controls": set()}
        named = [
            (kind, name, each.line) for each in block.stages for kind in known for name in getattr(each, kind)
        ]
        while any(name not in known[kind] for kind, name, _ in named) and (use := next(uses, None)):
            session = LabSession(use.name, use.settings)
            markup = "".join(
                [session.skeleton, *(facts.get("html", "") for facts, _ in session.frame().parts)]
            )
            known = {kind: names | names_in(markup, kind) for kind, names in known.items()}
        for kind, name, line in named:
            if name not in known[kind]:
                listed = ", ".join(sorted(known[kind])) or "none"
                yield Problem(lesson.path, line, f"lab {block.name} has no “{name}”; its {kind} are {listed}")


def _linked_labs(lesson: Lesson) -> Iterator[LabBlock]:
    for link in lesson.links:
        settings = dict(parse_qsl(urlsplit(link.address).query))
        if (name := settings.pop("lab", "")) in lab_names():
            yield LabBlock(name, settings, link.line)
