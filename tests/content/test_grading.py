import subprocess
import sys

import pytest

from mrf_course.content import answer

SINGLE = "choices:\n- {wrong: a, why: Not a.}\n- {right: b, why: Yes $b$.}"
MULTIPLE = "choices:\n- {wrong: a, why: Not a.}\n- {right: b, why: Yes b.}\n- {right: c, why: Yes c.}"
NUMBER = "answer: 0.66\ntolerance: 0.01\nmistakes:\n- {answer: 0.2, why: The joint.}"
NODES = (
    "graph: A-B-C-D-E-A\ngiven: A\nanswer: B D | B E\nmistakes:\n- {answer: B, why: Only one.}\n"
    "- {includes: C, omits: B, why: Too far.}"
)


@pytest.fixture
def ask(write):
    def question(body):
        course = write(a=f"```question\nid: q\nprompt: Which?\nexplanation: Because.\n{body}\n```")
        assert not course.problems
        return course.questions["q"]

    return question


@pytest.mark.parametrize(
    ("body", "response", "outcome", "words"),
    [
        (SINGLE, ["1"], "right", '<span class="math">b</span>'),
        (SINGLE, ["0"], "wrong", "Not a."),
        (SINGLE, [], "restate", "Choose"),
        (SINGLE, ["0", "1"], "restate", "does not fit"),
        (SINGLE, ["-1"], "restate", "does not fit"),
        (MULTIPLE, ["2", "1"], "right", ""),
        (MULTIPLE, ["1"], "wrong", "Yes c."),
        (MULTIPLE, ["0", "1", "2"], "wrong", "Not a."),
        *((NUMBER, [text], "right", "") for text in ("0,66", "66%", "2/3", "6.6e−1", "0.65", "0.67")),
        (NUMBER, ["0.671"], "wrong", "Close"),
        (NUMBER, ["0.205"], "wrong", "The joint."),
        (NUMBER, ["0.34"], "wrong", "one minus"),
        (NUMBER, ["−0.66"], "wrong", "sign"),
        (NUMBER, ["5"], "wrong", "too large"),
        (NUMBER, ["66"], "restate", "% sign"),
        (NUMBER, ["1,234"], "restate", "1234 or 1.234"),
        (NUMBER, ["<b>"], "restate", "&lt;b&gt;"),
        (NUMBER, [" "], "restate", "Type"),
        ("answer: 75", ["75%"], "restate", "without the % sign"),
        ("answer: 75", ["60%"], "restate", "without the % sign"),
        ("answer: 50%", ["30"], "restate", "add the % sign"),
        ("answer: 10%", ["0.9"], "wrong", "one minus"),
        ("answer: 50%\ntolerance: 5", ["54%"], "right", ""),
        ("answer: 50%\ntolerance: 5", ["56%"], "wrong", ""),
        ("answer: 80%\ntolerance: 0.5", ["80.4%"], "right", ""),
        ("answer: 80%\ntolerance: 0.5", ["40%"], "wrong", ""),
        ("answer: 0.5%\ntolerance: 0.1", ["0.6%"], "right", ""),
        ("answer: 0.5%\ntolerance: 0.1", ["0.7%"], "wrong", ""),
        ("answer: 25%\ntolerance: 1", ["27%"], "wrong", "within ±1%."),
        ("answer: 0%\ntolerance: 0.01", ["1%"], "right", ""),
        ("answer: 150%\ntolerance: 0.5", ["190%"], "right", ""),
        ("answer: 0.5", ["0.5%"], "wrong", ""),
        *((f"answer: {text}%", [text], "restate", "add the % sign") for text in ("0.5", "150", "-20")),
        ("answer: 3", ["3.4"], "wrong", ""),
        ("answer: 0.5", ["0.54"], "wrong", ""),
        ("answer: 0.667", ["2/3"], "right", ""),
        ("answer: 7,201,840", ["7201840.4"], "wrong", ""),
        ("answer: 200\ntolerance: 1%", ["202"], "right", ""),
        ("answer: 200\ntolerance: 1%", ["203"], "wrong", ""),
        ("graph: A-B\nanswer: 1", ["1"], "right", ""),
        ("graph: A-B\nanswer: 2/3", ["0.667"], "right", ""),
        ("graph: A-B\nanswer: none", ["no node"], "right", ""),
        ("graph: A-B\nanswer: none", [], "restate", "Select a node"),
        (NODES, [], "restate", "Select a node"),
        (NODES, ["no node"], "wrong", "2 nodes are missing"),
        ("answer: 10%\ntolerance: 2%", ["11.9%"], "wrong", ""),
        ("answer: 10%\ntolerance: 2%", ["10.2%"], "right", ""),
        ("answer: 10%\ntolerance: 0.02", ["11.9%"], "right", ""),
        ("answer: 200\ntolerance: 1％\u200b", ["202"], "right", ""),
        ("answer: 6.6 × 10^-1", ["0.68"], "wrong", ""),
        ("answer: 1.5 × 10³", ["1540"], "right", ""),
        ("answer: 0,66", ["0.664"], "right", ""),
        ("answer: 7.201.840", ["7201840.0004"], "wrong", ""),
        ("answer: ⅔", ["0.667"], "right", ""),
        ("graph: A-B\nanswer: ½", ["0.5"], "right", ""),
        *(("answer: -0.25", [f"{c}-0.{c}25{c}"], "right", "") for c in "\u200b\u200e\u2060\ufeff\xad\ufe0f"),
        (NUMBER, ["\u200b"], "restate", "Type"),
        (NODES, ["E", "B"], "right", ""),
        (NODES, ["B"], "wrong", "Only one."),
        (NODES, ["C", "D"], "wrong", "Too far."),
        (NODES, ["B", "C"], "wrong", "C does not belong. One node is missing."),
        (NODES, ["B", "D", "E"], "wrong", "E does not belong."),
        (NODES, ["A"], "restate", "does not fit"),
    ],
)
def test_verdicts(ask, body, response, outcome, words):
    question = ask(body)
    verdict = question.grade(response)
    assert verdict.outcome == outcome
    assert words in verdict.feedback
    assert ("Because." in question.feedback(response, verdict)) == (outcome != "restate")
    if outcome != "restate":
        assert question.mark(question.in_words(response)) == (outcome == "right")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (SINGLE, "choices: [a, b]\nanswer: a"),
        (MULTIPLE, "choices: [a, b, c]\nanswer: a\nmultiple: true"),
        (NUMBER, "answer: 12"),
        (NODES, "graph: A-B-C-D-E-A\ngiven: A\nanswer: C"),
    ],
)
def test_a_form_is_the_same_whatever_the_answer(ask, one, other):
    assert ask(one).form() == ask(other).form()


def test_a_stored_answer_with_too_few_digits_to_tell_is_not_marked_again(ask):
    question = ask("answer: 1099511627776")
    assert question.mark(question.in_words(["1099511627776"])) is None


def test_any_host_can_grade_with_one_function(ask, tmp_path, monkeypatch):
    monkeypatch.setenv("MRF_LESSONS", str(tmp_path))
    fields = {"question": "q", "choices": ask(SINGLE).choices_version, "response": ["1"]}
    assert answer(fields)["outcome"] == "right"
    assert "edited" in answer(fields | {"choices": "older"})["error"]
    ask("choices:\n- {right: b}\n- {wrong: another}")  # a choice is known by its words
    assert answer(fields)["outcome"] == "right"
    assert "edited" in answer(fields | {"response": ["0"]})["error"]
    assert "not in the course" in answer(fields | {"question": "gone"})["error"]
    code = "import sys, mrf_course.content; sys.exit('tornado' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_course_is_read_and_graded_without_the_libraries_that_are_slow_to_import():
    code = (
        "import sys; from mrf_course.content import answer; answer({'question': 'no-edge'});"
        "sys.exit(str({'numba', 'networkx'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr.strip() == b"set()"
