"""Reads one lesson. A fault costs only the block that holds it."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from pathlib import Path

from markdown_it.token import Token

from ..markup.fields import ContentError, Fields, read_fields, read_text
from ..markup.markdown import CALLOUTS, MARKDOWN, callout_parts, plain_text, slugify
from ..questions import Question, read_question
from .lab_blocks import LabBlocks
from .model import Fact, Lesson, Passage
from .prose import Prose
from .slips import block_fault, find_slips, with_retyping_hint

NO_CHAPTER = -1
_ENDS_A_FIGURE = (("heading_open", "h2"), ("footnote_block_open", ""))
_FACT = re.compile(r"\{\{([a-z][\w.-]*): *([-+−]?[\d.][\d.,/eE+−-]*%?) *\}\}")
_BROKEN_FACT = re.compile(r"\{\{[a-z][\w.-]*:")


def read_lesson(path: Path, folder: Path) -> Lesson:
    prose = Prose(path, folder)
    source = ""
    with prose.reporting():
        source = read_text(path)
        if not source.strip():
            raise ContentError(1, "the file is empty")
    facts = [
        Fact(match[1], match[2], number)
        for number, line in enumerate(source.split("\n"), 1)
        for match in _FACT.finditer(line)
    ]
    body = with_facts_printed(source)
    # Front matter counts only on the first line, so parse from there and renumber.
    blank = body[: len(body) - len(body.lstrip())].count("\n")
    tokens = MARKDOWN.parse(body.lstrip() if blank else body)
    for token in tokens:
        token.map = token.map and [line + blank for line in token.map]
    for slip in find_slips(tokens, body):
        prose.report(slip)
    _drop_faulty_blocks(tokens, prose)
    title, summary, chapter, order = _front_matter(tokens, prose)
    heading = _take_title(tokens)
    title = title or heading or path.stem.replace("-", " ").replace("_", " ").strip().capitalize()
    sections, anchors = _name_headings(tokens, prose)
    passages = tuple(_passages(tokens, title))
    _check_marks(tokens, prose)
    _place_labs(tokens, prose, body)
    questions = _place_questions(tokens, prose, body)
    html = prose.render(tokens)
    return Lesson(
        slug=slugify(path.stem) or "lesson",
        title=title,
        summary=summary,
        chapter=chapter,
        order=order,
        path=path,
        html=html,
        sections=sections,
        anchors=anchors | {f"q-{question.id}" for question in questions},
        labs=tuple(prose.labs),
        lab_phrases=tuple(prose.lab_phrases),
        questions=questions,
        question_ids=tuple(question.id for question in questions),
        links=tuple(prose.links),
        files=frozenset(prose.files),
        facts=tuple(facts),
        passages=passages,
        problems=tuple(prose.problems),
    )


def with_facts_printed(source: str) -> str:
    return _FACT.sub(r"\2", source)


def _line(token: Token) -> int:
    return token.map[0] + 1 if token.map else 1


def _fields(token: Token) -> Fields:
    return read_fields(token.content, _line(token) + 1)


def _front_matter(tokens: Sequence[Token], prose: Prose) -> tuple[str, str, int, float]:
    title, summary, chapter, order = "", "", NO_CHAPTER, math.inf
    with prose.reporting():
        if tokens and tokens[0].type == "front_matter":
            fields = _fields(tokens[0])
            title, summary = str(fields.text("title")), str(fields.text("summary"))
            if number := fields.text("chapter"):
                if not re.fullmatch(r"[0-9]{1,4}", number):
                    raise ContentError(number.line, f"chapter is “{number}”, but must be a whole number")
                chapter = int(number)
            if place := fields.text("order"):
                order = place.number()
            fields.allow(("title", "summary", "chapter", "order", "author", "date", "tags"))
    return title, summary, chapter, order


def _take_title(tokens: list[Token]) -> str:
    """Remove the first h1, which the page prints itself. Any other becomes an h2."""
    title = ""
    first = next((index for index, token in enumerate(tokens) if token.type == "heading_open"), None)
    if first is not None and tokens[first].tag == "h1":
        title = plain_text(tokens[first + 1])
        del tokens[first : first + 3]
    for token in tokens:
        token.tag = "h2" if token.tag == "h1" else token.tag
    return title


def _name_headings(
    tokens: Sequence[Token], prose: Prose
) -> tuple[tuple[tuple[str, str], ...], frozenset[str]]:
    sections, anchors = [], set[str]()
    repeats: dict[str, Iterator[int]] = {}
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            title = plain_text(tokens[index + 1])
            anchor = stem = slugify(title) or "section"
            while anchor in anchors:
                anchor = f"{stem}-{next(repeats.setdefault(stem, count(2)))}"
            anchors.add(anchor)
            token.attrSet("id", anchor)
            if token.tag == "h2":
                sections.append((anchor, title))
                prose.section_lines.append(_line(token))
    return tuple(sections), frozenset(anchors)


def _passages(tokens: Sequence[Token], title: str) -> Iterator[Passage]:
    anchor, heading, texts, bold = "", title, list[str](), set[str]()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            yield Passage(anchor, heading, " ".join(texts), frozenset(bold))
            anchor, heading, texts, bold = str(token.attrs["id"]), plain_text(tokens[index + 1]), [], set()
        elif token.type == "container_callout_open":
            texts.append(callout_parts(token)[1])
        elif token.type == "inline" and tokens[index - 1].type != "heading_open":
            parts = token.children or []
            texts.append("".join(_searchable(part) for part in parts))
            pairs = pairwise(parts)
            bold.update(text.content.lower() for mark, text in pairs if mark.type == "strong_open")
    yield Passage(anchor, heading, " ".join(texts), frozenset(bold))


def _searchable(token: Token) -> str:
    if token.type.startswith("math"):
        return f"${token.content}$"
    return " " if "break" in token.type else token.content


def _check_marks(tokens: Sequence[Token], prose: Prose) -> None:
    for token in tokens:
        if token.type == "container_callout_open" and (kind := callout_parts(token)[0]) not in CALLOUTS:
            prose.report(ContentError(_line(token), f"no call-out “{kind}”; use {', '.join(CALLOUTS)}"))
        is_code = token.type == "fence" and not is_block(token, "question")
        if not is_code and (mark := _BROKEN_FACT.search(token.content)):
            line = _line(token) + token.content.count("\n", 0, mark.start()) + (token.type == "fence")
            prose.report(ContentError(line, "write a fact on one line, as {{name: 0.66}}, with one number"))


def is_block(token: Token, kind: str) -> bool:
    return token.type == "fence" and token.info.strip().lower() == kind


def _replace(token: Token, html: str) -> None:
    token.type, token.content = "html_block", html


def _place_labs(tokens: list[Token], prose: Prose, source: str) -> None:
    blocks = LabBlocks(prose.labs)
    placed = []
    for token in tokens:
        if is_block(token, "lab"):
            try:
                _replace(token, blocks.place(_fields(token), token, _line(token)))
            except ContentError as error:
                prose.report(with_retyping_hint(error, source))
                _replace(token, "")
        elif not token.level and (token.type, token.tag) in _ENDS_A_FIGURE:
            placed.append(Token("html_block", "", 0, content=blocks.end_figure()))
        placed.append(token)
    tokens[:] = [*placed, Token("html_block", "", 0, content=blocks.end_figure())]


def _place_questions(tokens: Sequence[Token], prose: Prose, source: str) -> tuple[Question, ...]:
    questions = []
    for token in tokens:
        if is_block(token, "question"):
            try:
                questions.append(read_question(_fields(token), prose))
                _replace(token, questions[-1].form())
            except ContentError as error:
                prose.report(with_retyping_hint(error, source))
                _replace(token, "")
    return tuple(questions)


def _drop_faulty_blocks(tokens: Sequence[Token], prose: Prose) -> None:
    """Shown as code, they could print an answer."""
    for token in tokens:
        if fault := block_fault(token):
            prose.report(ContentError(_line(token), fault))
            _replace(token, "")
