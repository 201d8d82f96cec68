"""What every chapter of the built-in course must have."""

import re

import pytest

from mrf_course.content import current_course


def test_the_course_loads_without_a_problem():
    assert [str(problem) for problem in current_course().problems] == []


@pytest.mark.parametrize("number", [chapter.number for chapter in current_course().chapters])
def test_a_chapter_has_objectives_a_summary_and_five_questions_of_several_kinds(number):
    lessons = [lesson for lesson in current_course().lessons.values() if lesson.chapter == number]
    questions = [question for lesson in lessons for question in lesson.questions if not question.predict]
    assert len(questions) >= 5
    assert len({question.kind for question in questions}) >= 2
    for callout in ("objectives", "summary"):
        assert any(f'class="callout {callout}"' in lesson.html for lesson in lessons)


def test_each_quiz_question_links_to_a_section():
    assert [question.id for question in current_course().quiz.questions if "#" not in question.review] == []


@pytest.mark.parametrize("lesson", current_course().lessons.values(), ids=lambda lesson: lesson.slug)
def test_every_phrase_lies_in_the_text_of_the_figure_that_it_sets(lesson):
    """Elsewhere, its effect could be off the screen."""
    figure, astray = None, []
    marks = r'"scene"><div class="lab" data-lab="(\d+)"|data-for-lab="(\d+)"([^<]*)|</div></section>'
    for opened, lab, phrase in re.findall(marks, lesson.html):
        if not lab:
            figure = opened
        elif lab != figure:
            astray.append(phrase)
    assert astray == []
