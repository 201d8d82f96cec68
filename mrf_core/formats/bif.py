"""Bayesian networks in the Bayesian Interchange Format.

Its writers leave spaces and brackets in names unquoted, so the text is cut into statements, not tokens.
"""

import re
from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from math import prod
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..errors import Refusal
from ..model import Model
from .files import File, read_bytes

MAX_BYTES = MAX_ENTRIES = 2**26
MAX_PARENTS = 31
_ROUNDING = 0.05  # how far from 1 a row may sum

_QUOTED = r'"[^"\n]*+"'
_INSIDE = rf"(?:[^\"{{}};]++|{_QUOTED}|\")*+"
_COMMENT = re.compile(rf"({_QUOTED})|//(?<![a-zA-Z:]//)[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_HEAD = re.compile(rf"(network|variable|probability)\b({_INSIDE})\{{", re.IGNORECASE)
_STATEMENT = re.compile(
    rf"property\b(?:[^\";]++|\"[^\"]*+\"|\")*+;|(type\b{_INSIDE}\{{{_INSIDE}\}}|{_INSIDE}(?=;))",
    re.IGNORECASE,
)
_TYPE = re.compile(r"type\s+discrete\s*\[\s*(\d{1,9})\s*\]\s*\{(.*)\}", re.DOTALL | re.IGNORECASE)
_ROW = re.compile(r"(?:(table|default)\b|\((.*)\))(.*)", re.DOTALL | re.IGNORECASE)
_GAP = re.compile(r"[\s;]*")
_NUMBER = re.compile(r"\+?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d+)?|-0\.?0*")
# A list's names are parted by commas; by those outside intervals such as (0, 5]; or by spaces.
_NAMES = [
    re.compile(rf"{_QUOTED}|{name}")
    for name in (r"[^,\s][^,]*", r"[\[(][^,\[(]*+,[^,\])]*+[\])]|[^,\s][^,]*", r"[^,\s]+")
]

States = dict[str, dict[str, int]]  # each variable's states, and their indices


class _Piece(NamedTuple):
    """Some of the file's text, which knows its place."""

    text: str
    source: str
    at: int

    def fault(self, message: str) -> Refusal:
        line = self.source.count("\n", 0, self.at) + 1
        return Refusal(f"Line {line}: {message}")


def read_bif(file: File, *, max_bytes: int = MAX_BYTES) -> Model:
    """Read a Bayesian network from a BIF file, as pgmpy, pyAgrum and bnlearn write it.

    Parameters
    ----------
    file
        A path, or a file open for text or bytes. It may be compressed by gzip, xz or bzip2.
    max_bytes
        The limit on the file's size, before and after it is expanded.

    Returns
    -------
    Model
        With the file's names, as strings. Each table is a factor on the parents and then the child.

    Examples
    --------
    >>> import io
    >>> import mrf_core as mrf
    >>> text = "variable rain { type discrete [2] { no, yes }; } probability (rain) { table 0.75, 0.25; }"
    >>> mrf.exact(mrf.read_bif(io.StringIO(text))).marginals
    {'rain': [0.75, 0.25]}
    """
    states: States = {}
    declared, families = {}, []
    for kind, head, body in _blocks(_text(read_bytes(file, max_bytes))):
        if kind == "variable":
            if (name := _unquoted(head.text)) in states:
                raise head.fault(f"the variable {name!r:.60} is declared twice.")
            states[name], declared[name] = _states(head, body), head
        elif kind == "probability":
            families.append((head, body))
    if not states:
        raise Refusal("The file declares no variables. A BIF file has a block such as `variable rain { … }`.")

    model, parents, entries = Model({name: list(each) for name, each in states.items()}), {}, 0
    for head, body in families:
        child, *given = _family(head, states)
        if child in parents:
            raise head.fault(f"{child!r:.60} has a second probability block.")
        parents[child], declared[child] = given, head
        entries += prod(len(states[name]) for name in (child, *given))
        if entries > MAX_ENTRIES:
            raise head.fault(f"the tables pass the limit of {MAX_ENTRIES:,} probabilities.")
        model.add_factor([*given, child], _table(head, body, child, given, states))
    for name in states:
        if name not in parents:
            raise declared[name].fault(f"{name!r:.60} has no probability block. Is the file cut short?")
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        cycle = error.args[1]
        raise declared[cycle[0]].fault(f"the arrows form a cycle: {' → '.join(cycle):.200}.") from None
    return model


def _text(content: bytes) -> str:
    """Without comments, but with every line in its place."""
    try:
        text = content.decode().replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = len(content[: error.start + 1].splitlines())
        raise Refusal(f"Line {line} is not UTF-8 text. Save the file as UTF-8.") from None
    return _COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)


def _blocks(text: str) -> Iterator[tuple[str, _Piece, list[_Piece]]]:
    """Each block's kind, what stands before its brace, and its statements other than properties."""

    def skip(at: int) -> int:
        return _GAP.match(text, at).end()  # type: ignore[union-attr]

    def unexpected(expected: str) -> Refusal:
        found = repr(text[at : at + 40].splitlines()[0]) if at < len(text) else "the end of the file"
        return _Piece("", text, at).fault(f"expected {expected}, but found {found}.")

    at = skip(0)
    while at < len(text):
        if not (head := _HEAD.match(text, at)):
            raise unexpected("a BIF block: `network`, `variable` or `probability`, a name and `{`")
        at, body = skip(head.end()), []
        while not text.startswith("}", at):
            if not (statement := _STATEMENT.match(text, at)):
                raise unexpected("`}`, or a statement that ends in `;`")
            if statement[1]:
                body.append(_Piece(statement[1], text, at))
            at = skip(statement.end())
        yield head[1].lower(), _Piece(head[2].strip(), text, head.start()), body
        at = skip(at + 1)


def _unquoted(name: str) -> str:
    name = name.strip()
    return name[1:-1] if len(name) > 1 and name[0] == name[-1] == '"' else name


def _names(text: str, fits: Callable[[list[str]], bool]) -> list[str]:
    """The first reading of a list that fits, or else the reading by commas."""
    for pattern in _NAMES:
        if fits(names := list(map(_unquoted, pattern.findall(text)))):
            return names
    return list(map(_unquoted, _NAMES[0].findall(text)))


def _states(head: _Piece, body: list[_Piece]) -> dict[str, int]:
    if len(body) != 1 or not (declared := _TYPE.fullmatch(body[0].text)):
        raise head.fault(f"{head.text:.60} needs one statement such as `type discrete [2] {{ no, yes }};`.")
    count = int(declared[1])
    names = _names(declared[2], lambda names: len(names) == count)
    if not 0 < count == len(names) == len(set(names)):
        raise body[0].fault(
            f"{head.text:.60} needs {count or '1 or more'} states with different names, "
            f"but lists {names!r:.100}."
        )
    return {name: index for index, name in enumerate(names)}


def _family(head: _Piece, states: States) -> list[str]:
    """The child and then its parents. Old files have no bar between them."""
    inside = head.text.removeprefix("(").removesuffix(")")
    listed = re.sub(rf"({_QUOTED})|\|", lambda found: found[1] or ",", inside)
    names = _names(listed, lambda names: all(name in states for name in names))
    for name in names or [""]:
        if name not in states:
            raise head.fault(f"no variable is named {name!r:.60}.")
    if len(set(names)) < len(names):
        raise head.fault(f"{head.text:.100} names a variable twice.")
    if len(names) > MAX_PARENTS + 1:
        raise head.fault(f"{names[0]!r:.60} has {len(names) - 1} parents; the limit is {MAX_PARENTS}.")
    return names


def _table(head: _Piece, body: list[_Piece], child: str, parents: list[str], states: States) -> Floats:
    """P(child | parents), with the child's axis last."""
    shape = [len(states[name]) for name in (*parents, child)]
    table, default = np.full(shape, np.nan), None
    for statement in body:
        if not (row := _ROW.fullmatch(statement.text)):
            found = statement.text.splitlines()[0]
            raise statement.fault(
                f"expected `table`, `default` or states in brackets, but found {found!r:.60}."
            )
        keyword = (row[1] or "").lower()
        if keyword == "default" and default is None:
            default = _distributions(statement, row[3], shape[-1], 1)[0]
            continue
        target = table if keyword else table[_row_index(statement, row[2], parents, states)]
        if keyword == "default" or not np.isnan(target).all():
            raise statement.fault(f"these probabilities of {child!r:.60} were given already.")
        values = _distributions(statement, row[3], shape[-1], target.size // shape[-1])
        target[...] = values.reshape(target.shape)
    missing = np.isnan(table[..., 0])
    if default is not None:
        table[missing] = default
    elif missing.any():
        first = np.unravel_index(missing.argmax(), missing.shape) if parents else ()
        names = ", ".join(list(states[name])[index] for name, index in zip(parents, first, strict=True))
        raise head.fault(f"{child!r:.60} has no probabilities{f' for ({names:.100})' if parents else ''}.")
    return table


def _row_index(statement: _Piece, text: str, parents: list[str], states: States) -> tuple[int, ...]:
    names = _names(text, lambda names: len(names) == len(parents))
    if len(names) != len(parents):
        raise statement.fault(f"expected one state for each of {parents!r:.100}, but found ({text:.60}).")
    for parent, name in zip(parents, names, strict=True):
        if name not in states[parent]:
            raise statement.fault(
                f"{parent!r:.60} has no state {name!r:.60}, only {[*states[parent]]!r:.100}."
            )
    return tuple(states[parent][name] for parent, name in zip(parents, names, strict=True))


def _distributions(statement: _Piece, text: str, states: int, rows: int) -> Floats:
    """Shape (rows, states). The file lists the first state's probability in every row, then the second's."""
    tokens = text.replace(",", " ").split()
    for token in tokens:
        if not _NUMBER.fullmatch(token):
            raise statement.fault(f"{token!r:.40} is not a probability such as 0.5.")
    if len(tokens) != states * rows:
        raise statement.fault(
            f"expected {states * rows:,} probabilities such as 0.5 and then `;`, but found {len(tokens):,}."
        )
    values = np.array(tokens, float).reshape(states, rows).T
    sums = values.sum(axis=1)
    if abs((worst := sums[np.abs(sums - 1).argmax()]) - 1) > _ROUNDING:
        order = " In a `table`, the child changes slowest and the last parent fastest." if rows > 1 else ""
        raise statement.fault(f"a distribution sums to {worst:.4g}, not 1.{order}")
    return values / sums[:, None]  # or a rounded row would count as evidence about the parents
