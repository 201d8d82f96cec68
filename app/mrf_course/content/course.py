"""Reads a folder of lessons, and reads it again when a file changes."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from importlib.resources import files
from itertools import groupby
from pathlib import Path

import htpy as h
from markupsafe import Markup

from ..experiment import lab_names
from ..markup.fields import ContentError, Fields, read_fields, read_text
from .glossary import read_glossary
from .lesson import NO_CHAPTER, read_lesson
from .links import link_fault
from .model import Chapter, Course, Lesson, Link, Passage, Problem
from .prose import Prose

BUILT_IN = Path(str(files("mrf_lessons")))
DEFAULT_TITLE = "Markov random fields"
QUIZ_FILE = "_quiz.md"
_MISNAMED = {
    ".md.txt": ".md",
    ".markdown": ".md",
    ".yaml.txt": ".yaml",
    "course.yml": "course.yaml",
    "glossary.yml": "glossary.yaml",
}
_Stamp = tuple[Path, int, int]
_Headings = dict[int, tuple[str, str, str]]  # each chapter's title, summary and picture


def course_folder() -> Path:
    return Path(os.environ.get("MRF_LESSONS") or BUILT_IN)


def current_course() -> Course:
    return load_course(course_folder())


def load_course(folder: Path | str) -> Course:
    return _read_course(Path(folder), tuple(_stamps(Path(folder))))


def _stamps(folder: Path) -> Iterator[_Stamp]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] not in "._")
        for name in sorted(name for name in names if name[0] not in ".~"):
            path = Path(parent, name)
            try:
                status = path.stat()
            except OSError:  # an editor is replacing it this instant
                continue
            yield path, status.st_mtime_ns, status.st_size


def _is_lesson(path: Path) -> bool:
    return path.suffix.lower() == ".md" and path.stem.lower() != "readme" and not path.name.startswith("_")


@lru_cache(maxsize=512)
def _cached_lesson(stamp: _Stamp, folder: Path, _others: frozenset[Path]) -> Lesson:
    """A picture that comes or goes changes a lesson's problems, so the other files are part of the key."""
    return read_lesson(stamp[0], folder)


@lru_cache(maxsize=4)
def _read_course(folder: Path, stamps: tuple[_Stamp, ...]) -> Course:
    others = frozenset(path for path, *_ in stamps if not _is_lesson(path))
    outline, glossary = Prose(folder / "course.yaml", folder), Prose(folder / "glossary.yaml", folder)
    title, summary, headings = _read_outline(outline)
    found = [_cached_lesson(stamp, folder, others) for stamp in stamps if stamp[0] not in others]
    problems = [] if found else [Problem(folder, 1, "there is no lesson here; a lesson is a .md file")]
    problems += _misnamed(others)
    ordered = _with_distinct_names(_in_reading_order(found, headings), problems)
    quiz, *ordered = _with_distinct_ids([_read_quiz(folder), *ordered], problems)
    lessons = {lesson.slug: lesson for lesson in ordered}

    glossary_html, terms = Markup(), tuple[Passage, ...]()
    with glossary.reporting():
        glossary_html, terms = read_glossary(_fields_of(glossary.path), glossary, ordered)
    problems += [*outline.problems, *glossary.problems]
    problems += _broken_links(glossary.path, glossary.links, None, lessons)
    for lesson in (*ordered, quiz):
        problems += [*lesson.problems, *_broken_links(lesson.path, lesson.links, lesson, lessons)]
    problems.sort()

    lessons = {lesson.slug: _finished(lesson, quiz, problems) for lesson in ordered}
    return Course(
        folder=folder,
        title=title,
        summary=summary,
        chapters=_chapters(lessons.values(), headings),
        lessons=lessons,
        questions={question.id: question for each in (*ordered, quiz) for question in each.questions},
        quiz=quiz,
        files=frozenset(glossary.files).union(*(each.files for each in (*ordered, quiz))),
        glossary_html=glossary_html,
        glossary=terms,
        problems=tuple(problems),
    )


def _misnamed(paths: Iterable[Path]) -> Iterator[Problem]:
    """Notepad adds .txt to a name, and Windows hides it."""
    for path in paths:
        for ending, meant in _MISNAMED.items():
            if path.name.lower().endswith(ending) and not path.name.startswith("_"):
                yield Problem(path, 1, f"this file is not read; rename it {path.name[: -len(ending)]}{meant}")


def _fields_of(path: Path) -> Fields:
    return read_fields(read_text(path)) if path.exists() else Fields(1)


def _read_outline(prose: Prose) -> tuple[str, str, _Headings]:
    title, summary, headings = DEFAULT_TITLE, "", {}
    with prose.reporting():
        fields = _fields_of(prose.path)
        fields.allow(("title", "summary", "chapters"))
        title, summary = str(fields.text("title") or title), str(fields.text("summary"))
        for number, chapter in enumerate(fields.records("chapters", ("title", "summary", "picture")), 1):
            name, picture = chapter.text("title", required=True), chapter.text("picture")
            headings[number] = (str(name), str(chapter.text("summary")), picture.lower())
            if picture and picture.lower() not in lab_names():
                fault = f"“picture” must name a lab; the labs are {', '.join(lab_names())}"
                prose.report(ContentError(picture.line, fault))
    return title, summary, headings


def _read_quiz(folder: Path) -> Lesson:
    if (folder / QUIZ_FILE).exists():
        return read_lesson(folder / QUIZ_FILE, folder)
    # The built-in quiz, without its links to lessons that this folder does not have.
    quiz = read_lesson(BUILT_IN / QUIZ_FILE, BUILT_IN)
    return replace(quiz, links=(), questions=tuple(replace(each, review="") for each in quiz.questions))


def _in_reading_order(found: list[Lesson], headings: _Headings) -> list[Lesson]:
    """Lessons that name no chapter go into one more, which is added to `headings`."""
    spare = max([0, *headings, *(lesson.chapter for lesson in found)]) + 1
    headings[spare] = ("More lessons" if spare > 1 else "Lessons", "", "")

    def place(lesson: Lesson) -> tuple[int, float, str]:
        week2_before_week10 = re.sub(
            r"\d+", lambda number: number[0].zfill(12), lesson.path.as_posix().lower()
        )
        return lesson.chapter, lesson.order, week2_before_week10

    return sorted(
        (replace(each, chapter=spare) if each.chapter == NO_CHAPTER else each for each in found), key=place
    )


def _with_distinct_names(lessons: list[Lesson], problems: list[Problem]) -> list[Lesson]:
    named: dict[str, Lesson] = {}
    for lesson in lessons:
        if (first := named.setdefault(lesson.slug, lesson)) is not lesson:
            message = f"repeated name: {first.path} is also the lesson “{lesson.slug}”; rename one"
            problems.append(Problem(lesson.path, 1, message))
    return list(named.values())


def _with_distinct_ids(lessons: list[Lesson], problems: list[Problem]) -> list[Lesson]:
    """A form with a repeated id would be graded as the other question, so it is taken off its page."""
    first_use: dict[str, str] = {}
    distinct = []
    for lesson in lessons:
        html, kept = lesson.html, []
        for question in lesson.questions:
            if question.id in first_use:
                message = f"repeated id “{question.id}”, first used at {first_use[question.id]}"
                problems.append(Problem(lesson.path, question.line, message))
                before, _, after = html.rpartition(question.form())
                html = before + after
            else:
                first_use[question.id] = f"{lesson.path.name}:{question.line}"
                kept.append(question)
        distinct.append(replace(lesson, html=html, questions=tuple(kept)))
    return distinct


def _broken_links(
    path: Path, links: Iterable[Link], home: Lesson | None, lessons: Mapping[str, Lesson]
) -> Iterator[Problem]:
    for link in links:
        if fault := link_fault(link.address, home, lessons):
            yield Problem(path, link.line, f"broken link: {fault}")


def _finished(lesson: Lesson, quiz: Lesson, problems: list[Problem]) -> Lesson:
    """With what only the whole course can tell: its problems, and the questions of the quiz."""
    own = tuple(problem for problem in problems if problem.path == lesson.path)
    notice = (
        bool(own)
        and h.aside(".callout.lesson-problems")[
            h.p(".callout-title")[f"Parts of {lesson.path.name} need its author’s attention"],
            h.ul[(h.li[f"Line {problem.line}: {problem.message}"] for problem in own)],
        ]
    )
    questions = lesson.questions + quiz.questions * any(lab.name == "quiz" for lab in lesson.labs)
    return replace(
        lesson,
        html=Markup(h.fragment[notice, lesson.html]),
        problems=own,
        question_ids=tuple(question.id for question in questions),
    )


def _chapters(lessons: Iterable[Lesson], headings: _Headings) -> tuple[Chapter, ...]:
    return tuple(
        Chapter(number, *headings.get(number, (f"Chapter {number}", "", "")), tuple(members))
        for number, members in groupby(lessons, key=lambda lesson: lesson.chapter)
    )
