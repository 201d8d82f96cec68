"""A function to complete. The reader's browser runs and checks it, and sends nothing but its verdict."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import htpy as h
from markupsafe import Markup

from mrf_core import Refusal

from ..markup.fields import ContentError, Fields, Text
from .base import Prose, Question, Response, Verdict
from .coding.tasks import IMPORTS, TOLERANCE, all_tasks
from .graph import Graph

PYTHON_KEYS = ("starter", "solution", "cases", "code")  # their texts are not Markdown
RANDOM_CASES = 10  # from each call that uses `rng`
_WORDS = {"passed": "Passed (self-reported)", "failed": "Did not pass (self-reported)"}


@dataclass(frozen=True, kw_only=True)
class CodeQuestion(Question):
    keys = ("task", "starter", "solution", "cases", "tolerance", "mistakes")
    kind = "code"
    instruction = "Write the function"

    starter: str
    answer: Markup
    task: str = ""  # a part of an assignment, or else
    own_suite: dict[str, Any] = field(default_factory=dict, hash=False)

    @classmethod
    def recognizes(cls, fields: Fields, graph: Graph | None) -> bool:
        return any(key in fields for key in ("task", "starter", "solution", "cases"))

    @classmethod
    def read(cls, fields: Fields, prose: Prose, **common: Any) -> Self:
        if common["predict"]:
            raise ContentError(common["line"], "a code question cannot be a prediction; remove “predict”")
        if name := fields.text("task"):
            fields.allow([key for key in fields if key not in cls.keys[1:]])
            if not (task := all_tasks().get(name)):
                raise ContentError(name.line, f"no task “{name}”; the tasks are {', '.join(all_tasks())}")
            starter, solution, suite = IMPORTS + task.starter, task.solution, {}
        else:
            suite = _own_suite(fields)
            starter, solution = _tidy(fields.text("starter", required=True)), suite["solution"]
        answer = prose.blocks(Text(f"~~~~~~python\n{solution.rstrip()}\n~~~~~~"))
        return cls(**common, starter=starter, answer=answer, task=str(name), own_suite=suite)

    def suite(self) -> dict[str, Any]:
        return all_tasks()[self.task].suite() if self.task else self.own_suite

    def problems(self) -> Iterator[str]:
        """Runs an author's own solution, starter and mistakes, each in a child process."""
        from .coding.child import check, in_words

        if not (suite := self.own_suite):
            return
        if "message" in (report := check(suite["solution"], suite)):
            yield f"the solution does not pass its own cases. {in_words(report)}"
            return
        if "message" not in check(self.starter, suite):
            yield "the starter passes every case already"
        for mistake in suite["mistakes"]:
            if check(mistake["source"], suite).get("mistake") != mistake["why"]:
                yield f"no case gives a wrong answer that is special to the mistake “{mistake['why']}”"

    def inputs(self) -> h.Node:
        typing = {"spellcheck": "false", "autocapitalize": "off", "autocorrect": "off", "wrap": "off"}
        return h.mrf_code[
            h.div(".editor.highlight")[
                h.pre(aria_hidden="true")[(h.span[f"{line}\n"] for line in self.starter.split("\n"))],
                h.textarea(typing, aria_label="Your code", aria_describedby=f"keys-{self.id}")[self.starter],
            ],
            h.p(".editor-tools")[
                _button("indent", "Indent"),
                _button("outdent", "Outdent"),
                _button("restart", "Start again"),
                _button("back", "Bring it back", hidden=True),
                _button("download", "Download"),
                h.span(id=f"keys-{self.id}")["Ctrl+Enter runs. Ctrl+] and Ctrl+[ indent. Tab moves on."],
            ],
            h.input(type="text", name="response", hidden=True),
        ]

    def other_buttons(self) -> h.Node:
        return [_button("run", "Run"), _button("stop", "Stop", hidden=True)]

    def _grade(self, response: Response) -> Verdict:
        if len(response) != 1 or response[0] not in _WORDS:
            raise Refusal("Press Check, to run your code in this browser.")
        return Verdict("right" if response[0] == "passed" else "wrong")

    def right_answer(self) -> h.Node:
        return self.answer

    def solution(self) -> h.Renderable:
        return h.fragment[self.answer, self.explanation]

    def in_words(self, response: Response) -> str:
        return _WORDS[response[0]]

    def from_words(self, words: str) -> Response:
        return [verdict for verdict, written in _WORDS.items() if written == words]


def _button(action: str, label: str, hidden: bool = False) -> h.Node:
    return h.button(
        type="button", data_code=action, data_repeats=action in ("indent", "outdent"), hidden=hidden
    )[label]


def _own_suite(fields: Fields) -> dict[str, Any]:
    """The author's Python is only parsed here. It runs in the reader's browser, and under `check`."""
    solution, cases, name = fields.text("solution", required=True), [], ""
    for text in fields.sequence("cases"):
        if not isinstance(text, Text):
            raise ContentError(solution.line, "put a case that holds “: ” on its own line after `>`")
        match _parsed(text).body:
            case [ast.Expr(ast.Call(ast.Name(called), keywords=[]) as call)] if name in ("", called):
                name = called
                is_random = any(isinstance(node, ast.Name) and node.id == "rng" for node in ast.walk(call))
                cases += [{"call": str(text)}] * (RANDOM_CASES if is_random else 1)
            case _:
                raise ContentError(
                    text.line, "each case is a call of one function, without keywords: f(1, 2)"
                )
    if not cases:
        raise ContentError(solution.line, "“cases” is missing; list some calls of the function")

    def defining(code: Text) -> str:
        if not any(isinstance(node, ast.FunctionDef) and node.name == name for node in _parsed(code).body):
            raise ContentError(code.line, f"this code does not define {name}, which the cases call")
        return _tidy(code)

    tolerance = fields.text("tolerance")
    if tolerance and (tolerance.number() < 0 or "%" in tolerance):
        raise ContentError(tolerance.line, "a code question's tolerance is a plain number, 0 or more")
    mistakes = [
        {"source": defining(each.text("code", required=True)), "why": str(each.text("why", required=True))}
        for each in fields.records("mistakes", ("code", "why"))
    ]
    return {
        "function": name,
        "solution": defining(solution),
        "library": "",
        "cases": cases,
        "mistakes": mistakes,
        "tolerance": tolerance.number() if tolerance else TOLERANCE,
    }


def _tidy(code: Text) -> str:
    return "".join(f"{line.rstrip()}\n" for line in code.split("\n"))


def _parsed(code: Text) -> ast.Module:
    try:
        return ast.parse(code)
    except SyntaxError as error:
        line = code.line + (error.lineno or 1) - 1
        raise ContentError(line, f"Python cannot read this: {error.msg}. Put code after `|`") from error
