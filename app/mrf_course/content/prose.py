"""Renders one file's text, and follows its links: to lessons, to files and to labs."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from markdown_it.token import Token
from markupsafe import Markup

from ..markup.fields import ContentError, Text
from ..markup.markdown import MARKDOWN, slugify
from .model import LabBlock, Link, Problem

PRIVATE_SUFFIXES = (".md", ".yaml")  # these hold answers, so they are never served


class Prose:
    def __init__(self, path: Path, folder: Path) -> None:
        self.path, self.folder = path, folder
        self.labs: list[LabBlock] = []
        self.section_lines: list[int] = []
        self.lab_phrases: list[LabBlock] = []
        self._reached: dict[int, dict[str, str]] = {}  # each lab's settings after its phrases so far
        self.links: list[Link] = []
        self.files: set[str] = set()
        self.problems: list[Problem] = []

    def report(self, error: ContentError) -> None:
        self.problems.append(Problem(self.path, error.line, str(error)))

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """A fault ends only this `with` block, and becomes one of the file's problems."""
        try:
            yield
        except ContentError as error:
            self.report(error)

    def blocks(self, text: Text) -> Markup:
        return self.render(MARKDOWN.parse(text), text.line)

    def phrase(self, text: Text) -> Markup:
        return self.render(MARKDOWN.parseInline(text), text.line)

    def render(self, tokens: Sequence[Token], first_line: int = 1) -> Markup:
        line = first_line
        for token in tokens:
            line = first_line + token.map[0] if token.map else line
            if token.children:
                self._follow_links(token.children, line)
        return Markup(MARKDOWN.renderer.render(tokens, MARKDOWN.options, {}))

    def address(self, written: str, line: int) -> str:
        """Where the browser should go for a link as an author wrote it."""
        try:
            parts = urlsplit(written)
        except ValueError as error:
            raise ContentError(line, f"broken link: “{written}” is not an address") from error
        if parts.scheme or parts.netloc:
            return written
        path = unquote(parts.path).replace("\\", "/")
        if path.lower().endswith(".md"):
            written = f"?lesson={slugify(Path(path).stem)}{'#' * bool(parts.fragment)}{parts.fragment}"
        elif path in ("app", "/app"):
            written = f"?{written.partition('?')[2]}"
        elif path:
            return f"app/file/{quote(self._file(path, line))}"
        self.links.append(Link(written, line))
        return written

    def _file(self, written: str, line: int) -> str:
        path = Path(os.path.normpath(self.path.parent / written))
        if not os.path.isfile(path) or not path.resolve().is_relative_to(self.folder.resolve()):  # noqa: PTH113
            raise ContentError(line, f"broken link: there is no file “{written}” in the course's folder")
        if path.suffix.lower() in PRIVATE_SUFFIXES:
            raise ContentError(line, f"broken link: {path.suffix} files are not served")
        name = Path(os.path.relpath(path, self.folder)).as_posix()
        self.files.add(name)
        return name

    def _follow_links(self, tokens: Sequence[Token], line: int) -> None:
        tag = "a"
        for token in tokens:
            line += (token.type in ("softbreak", "hardbreak")) + token.content.count("\n")
            with self.reporting():
                if token.type == "image":
                    token.attrSet("src", self.address(str(token.attrs["src"]), line))
                elif token.type == "link_close":
                    token.tag = tag
                elif token.type == "link_open":
                    written, tag = str(token.attrs.pop("href")), "a"
                    if written.startswith("lab:"):
                        token.attrs.update(self._lab_button(written.removeprefix("lab:"), line))
                        token.tag = tag = "button"
                    else:
                        token.attrSet("href", self.address(written, line))

    def _lab_button(self, written: str, line: int) -> dict[str, str]:
        name, _, query = written.rpartition("?")
        candidates = [index for index, lab in enumerate(self.labs) if name in ("", lab.name)]
        if not candidates:
            raise ContentError(line, f"this phrase sets a lab, but the lesson has no {name or 'such'} lab")

        def remoteness(index: int) -> tuple[bool, int, bool, int]:
            start, end = sorted((line, self.labs[index].line))
            headings_between = sum(start < heading <= end for heading in self.section_lines)
            superseded = index + 1 < len(self.labs) and self.labs[index + 1].line < line
            beside = self.labs[index].stages and start < line and not (headings_between or superseded)
            return (
                not beside,
                headings_between,
                self.labs[index].line > line and headings_between > 0,
                end - start,
            )

        index = min(candidates, key=remoteness)
        lab, settings = self.labs[index], dict(parse_qsl(query, keep_blank_values=True))
        own = {name: Text(value, line) for name, value in settings.items()}
        self._reached[index] = self._reached.get(index, lab.settings) | own
        self.lab_phrases.append(LabBlock(lab.name, self._reached[index], line))
        return {
            "type": "button",
            "class": "lab-link",
            "data-for-lab": str(index),
            "data-settings": urlencode(settings),
        }
