"""A question answered by selecting nodes of a graph."""

import re
from dataclasses import dataclass
from typing import Any, Self

import htpy as h
from markupsafe import Markup

from mrf_core import Refusal

from ..experiment.numbers import plain_number
from ..experiment.wording import listed
from ..markup.fields import ContentError, Fields, Text
from .base import Prose, Question, Response, Verdict, paragraph
from .drawing import graph_figure
from .graph import Graph, read_nodes

NO_NODE = "no node"  # the empty set as an answer, which a slip of the hand cannot send
_NUMBER = re.compile(r"[-+]?[\d.][\d.,/%e+-]*")


@dataclass(frozen=True)
class NodeMistake:
    """Met by a selection that holds all of `includes` and none of `omits`."""

    includes: frozenset[str]
    omits: frozenset[str]
    why: Markup


@dataclass(frozen=True, kw_only=True)
class NodeQuestion(Question):
    keys = ("answer", "mistakes")
    kind = "nodes"
    instruction = "select nodes"

    graph: Graph
    answers: tuple[frozenset[str], ...]  # any one of them is right
    mistakes: tuple[NodeMistake, ...] = ()

    @classmethod
    def recognizes(cls, fields: Fields, graph: Graph | None) -> bool:
        answer = fields.text("answer")
        if not (graph and answer) or "tolerance" in fields:
            return False
        return answer in graph.nodes or not _NUMBER.fullmatch(plain_number(answer))

    @classmethod
    def read(cls, fields: Fields, prose: Prose, **common: Any) -> Self:
        free, answer = common["graph"].free, fields.text("answer")
        answers = tuple(read_nodes(Text(part.strip(), answer.line), free) for part in answer.split("|"))
        mistakes = []
        for item in fields.records("mistakes", ("answer", "includes", "omits", "why")):
            includes, omits = read_nodes(item.text("includes"), free), read_nodes(item.text("omits"), free)
            if "answer" in item:
                includes = read_nodes(item.text("answer"), free)
                omits = frozenset(free) - includes
                if includes in answers:
                    raise ContentError(item.line, "this mistake is a right answer")
            mistakes.append(NodeMistake(includes, omits, prose.blocks(item.text("why", required=True))))
        return cls(**common, answers=answers, mistakes=tuple(mistakes))

    def figure(self) -> h.Node:
        return graph_figure(self.graph, selectable=True)

    def other_buttons(self) -> h.Node:
        return h.button(type="submit", name="response", value=NO_NODE)["None of them"]

    def _grade(self, response: Response) -> Verdict:
        if not response:
            raise Refusal("Select a node first, or press “None of them”.")
        selected = frozenset(response) - {NO_NODE}
        if not selected <= set(self.graph.free):
            raise Refusal("That does not fit this graph, which may have changed. Reload the page.")
        if selected in self.answers:
            return Verdict("right")
        for mistake in self.mistakes:
            if mistake.includes <= selected and not mistake.omits & selected:
                return Verdict("wrong", mistake.why)
        nearest = min(self.answers, key=lambda answer: len(answer ^ selected))
        notes = []
        if extra := selected - nearest:
            notes.append(f"{name_nodes(extra)} {'does' if len(extra) == 1 else 'do'} not belong.")
        if missing := len(nearest - selected):
            notes.append("One node is missing." if missing == 1 else f"{missing} nodes are missing.")
        return Verdict("wrong", paragraph(" ".join(notes)))

    def right_answer(self) -> h.Node:
        return "; or ".join(map(name_nodes, self.answers))

    def in_words(self, response: Response) -> str:
        return name_nodes(frozenset(response) - {NO_NODE})

    def from_words(self, words: str) -> Response:
        return re.split(", | and ", words)


def name_nodes(nodes: frozenset[str]) -> str:
    return listed(*sorted(nodes)) or NO_NODE
