"""The NumPy listing of chapter 11: its text, places in it, and the class that a text defines."""

import ast
from importlib.resources import files
from typing import Any

import mrf_core as mrf

FILENAME = "markov_random_field.py"
SOURCE = (files("mrf_lessons") / FILENAME).read_text(encoding="utf-8")
PAIR_TABLE = ((1, 6), (2, 1))  # asymmetric, so that swapped axes show


def line_of(code: str, source: str = SOURCE) -> int:
    """Places are named by their code, never by number, so an edit either moves them or fails here."""
    if (count := source.count(code)) != 1:
        raise LookupError(f"{FILENAME} must hold {code!r} exactly once, but holds it {count} times.")
    return source.count("\n", 0, source.index(code)) + 1


def function_lines(source: str) -> dict[str, range]:
    functions = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef))
    return {node.name: range(node.lineno, (node.end_lineno or node.lineno) + 1) for node in functions}


def field_class(source: str = SOURCE) -> Any:
    """Runs `source`, which must be the course's own text and never a reader's."""
    namespace: dict[str, Any] = {"__name__": "markov_random_field"}
    exec(compile(source, FILENAME, "exec"), namespace)
    return namespace["MarkovRandomField"]


def listing_pair(field: Any, table: Any = PAIR_TABLE) -> Any:
    model = field(2)
    model.set_pairwise_potential(0, 1, table)
    return model


def engine_pair(table: Any = PAIR_TABLE) -> mrf.Model:
    model = mrf.Model({0: 2, 1: 2})
    model.add_factor([0, 1], table)
    return model
