"""YAML with every scalar as text (so that `No` stays a word) and a line number on everything."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from mrf_core import Refusal

from ..experiment.numbers import parse_number

MAX_BYTES = 1_000_000
MAX_DEPTH = 8
_OWN_LINE = "on its own line after `>`"
_HINT = f"Put text that holds “: ”, or starts with a bracket, a star or a quote, {_OWN_LINE}"
_NO_COMMENT = re.compile(r" +#\S|(?<=\b[Tt]he) +#|(?<=[a-z]{2}) # of\b")  # “state #2”, “the # of states”
_ONE_TEXT = re.compile(r"\$[^\s$](?:[^$]*[^\s$])?\$(?!\d)|“[^”]*”|\([^()[\]]*\)")


class ContentError(Refusal):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class Text(str):
    line: int

    def __new__(cls, text: str, line: int = 0) -> "Text":
        made = super().__new__(cls, text)
        made.line = line
        return made

    def number(self) -> float:
        try:
            return parse_number(self)
        except Refusal as error:
            raise ContentError(self.line, str(error)) from error


class Fields(dict[Text, "Value"]):
    def __init__(self, line: int) -> None:
        self.line = line

    def allow(self, names: Collection[str]) -> None:
        for key in self:
            if key not in names:
                raise ContentError(key.line, f"unknown key “{key}”; the keys here are {', '.join(names)}")

    def text(self, key: str, *, required: bool = False) -> Text:
        value = self._value(key)
        if not isinstance(value, Text):
            raise ContentError(self._line_of(key), f"“{key}” must be text, with no [ ] around it. {_HINT}")
        if required and not value:
            raise ContentError(self._line_of(key), f"“{key}” is missing")
        return value

    def switch(self, key: str) -> bool:
        value = self.text(key)
        if value.lower() not in ("", "true", "yes", "false", "no"):
            raise ContentError(value.line, f"“{key}” must be true or false")
        return value.lower() in ("true", "yes")

    def sequence(self, key: str) -> list["Value"]:
        """The list under `key`; a single value counts as a list of one."""
        value = self._value(key)
        return value if isinstance(value, list) else [value] if value else []

    def records(self, key: str, names: Collection[str]) -> list["Fields"]:
        records = []
        for item in self.sequence(key):
            if not isinstance(item, Fields):
                raise ContentError(self._line_of(key), f"each of “{key}” takes the keys {', '.join(names)}")
            item.allow(names)
            records.append(item)
        return records

    def texts(self, but: Collection[str] = ()) -> Iterator[Text]:
        """Every value, however deep, but for those under the keys named."""
        values: list[Value] = [self]
        for value in values:
            if isinstance(value, Text):
                yield value
            else:
                values += (
                    [value[key] for key in value if key not in but] if isinstance(value, Fields) else value
                )

    def _value(self, key: str) -> "Value":
        return self.get(Text(key), Text("", self.line))

    def _line_of(self, key: str) -> int:
        return next((name.line for name in self if name == key), self.line)


Value = Text | Fields | list["Value"]


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ContentError(1, f"the file is over the limit of {MAX_BYTES:,} bytes; split it")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ContentError(line, "the file is not UTF-8; save it again with the encoding UTF-8") from error
    except OSError as error:
        raise ContentError(1, f"the file cannot be read: {error.strerror}") from error


def read_fields(source: str, first_line: int = 1) -> Fields:
    try:
        loader = yaml.BaseLoader(source.replace("\xa0", " ").expandtabs(2))  # YAML indents only by spaces
        loader.get_event()
        if loader.check_event(yaml.StreamEndEvent):
            return Fields(first_line)
        loader.get_event()
        value = _next_value(loader, first_line, 0)
        loader.get_event()
        if not loader.check_event(yaml.StreamEndEvent):
            raise ContentError(first_line + loader.peek_event().start_mark.line, "remove this `---`")
    except yaml.MarkedYAMLError as error:
        line = first_line + (error.problem_mark.line if error.problem_mark else 0)
        raise ContentError(line, f"this is not valid YAML: {error.problem}. {_HINT}") from error
    except yaml.YAMLError as error:
        raise ContentError(first_line, "this holds an invisible control character; remove it") from error
    if not isinstance(value, Fields):
        raise ContentError(first_line, "expected lines of the form `key: value`")
    return value


def _next_value(loader: yaml.BaseLoader, first_line: int, depth: int) -> Value:
    event = loader.get_event()
    line = first_line + event.start_mark.line
    if isinstance(event, yaml.AliasEvent) or event.anchor or event.tag:
        raise ContentError(line, f"YAML gives a leading *, & or ! a meaning of its own. {_HINT}")
    if depth > MAX_DEPTH:
        raise ContentError(line, f"this is nested more than {MAX_DEPTH} deep")
    if isinstance(event, yaml.ScalarEvent):
        _refuse_lost_text(event, line)
        return Text(event.value.strip(), line + (event.style in ("|", ">")))
    items = []
    while not loader.check_event(yaml.SequenceEndEvent, yaml.MappingEndEvent):
        items.append(_next_value(loader, first_line, depth + 1))
    end: Any = loader.get_event()
    if isinstance(end, yaml.SequenceEndEvent):
        if event.flow_style:
            _refuse_split_number(items, event, end, line)
            _refuse_split_text(items, line)
        return items
    fields = Fields(line)
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, Text):
            raise ContentError(line, f"a key must be plain text. {_HINT}")
        if key in fields:
            raise ContentError(key.line, f"“{key}” is given twice")
        fields[key] = value
    return fields


def _refuse_lost_text(event: Any, line: int) -> None:
    """YAML would cut `state #2` short, and read the start of `"\\theta"` as a tab."""
    source, start, end = event.start_mark.buffer, event.start_mark.pointer, event.end_mark.pointer
    if not event.style and _NO_COMMENT.match(source, end):
        raise ContentError(line, f"YAML drops what follows “ #”. Put this text {_OWN_LINE}")
    if event.style == '"' and re.search(r"\\[A-Za-z]", source[start:end].replace("\\\\", "")):
        raise ContentError(line, f"YAML changes a \\ between double quotes. Put this text {_OWN_LINE}")


def _refuse_split_number(items: list[Value], start: Any, end: Any, line: int) -> None:
    """In [1,024, 512] and [0,5, 1,5] the spaces show which commas part the items. In [1,2,3] all do."""
    source = start.start_mark.buffer[start.start_mark.pointer : end.end_mark.pointer]
    number = r"\d+,\d+" if re.search(r"\d,\d+, +\d+,\d", source) else r"\d{1,3},\d{3}"
    for whole in (f"{before},{after}" for before, after in pairwise(items)):
        if ", " in source and re.fullmatch(number, whole) and whole in source:
            raise ContentError(
                line, f"a comma splits {whole} in two; quote it, or add a space after the comma"
            )


def _refuse_split_text(items: list[Value], line: int) -> None:
    texts = "\n".join(item for item in items if isinstance(item, Text))
    for span in _ONE_TEXT.findall(texts):
        if "\n" in span:
            whole = span.replace("\n", ", ")
            raise ContentError(
                line, f"a comma splits {whole} in two; give each item its own line, after `- `"
            )
