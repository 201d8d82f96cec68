"""A task is one function of an assignment. Its starter and faulty versions come from its solution's text."""

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from importlib.resources import files
from typing import Any

import numpy as np

ASSIGNMENTS = ("elimination", "sum-product", "denoising", "mean-field", "pseudo-likelihood", "crf")
IMPORTS = "import numpy as np\n\n\n"
TOLERANCE = 1e-6

Rng = np.random.Generator
Cases = Iterable[tuple[tuple[Any, ...], Any]]  # the arguments, and the engine's answer


class Law(dict[tuple[float, ...], float]):
    """A sampler's answer: the probability of each outcome, which is like its first argument, flattened."""


@dataclass(frozen=True)
class Task:
    assignment: str
    name: str
    points: int
    cases: Callable[[Rng], Cases]
    tolerance: float
    mistakes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # patches, by why each is wrong

    @property
    def solution(self) -> str:
        return _functions(self.assignment)[self.name]

    @property
    def starter(self) -> str:
        heading, statement, _ = self.solution.split('"""')
        return f'{heading}"""{statement}"""\n    raise NotImplementedError\n'

    @property
    def uses(self) -> list[str]:
        """The earlier parts that its solution calls, directly or not."""
        parts = tasks_of(self.assignment)
        names = {node.id for node in ast.walk(ast.parse(self.solution)) if isinstance(node, ast.Name)}
        called = names & parts.keys()
        return [name for name in parts if name in called or any(name in parts[each].uses for each in called)]

    @property
    def figure(self) -> str:
        return _functions("figures").get(self.name, "").replace(f"def {self.name}(", "def figure(")

    def faulty(self, why: str) -> str:
        source = self.solution
        for right, wrong in self.mistakes[why].items():
            assert right in source, f"{self.name} no longer holds {right}"
            source = source.replace(right, wrong)
        return source

    def suite(self, seed: int = 0) -> dict[str, Any]:
        """What checker.py reads."""
        cases = []
        for arguments, answer in self.cases(np.random.default_rng(seed)):
            case = {"call": self.name + literal(arguments), "expected": literal(answer)}
            if isinstance(answer, Law):
                case |= {"law": case["expected"], "expected": literal(np.zeros(arguments[0].shape))}
            cases.append(case)
        return {
            "function": self.name,
            "solution": self.solution,
            "library": "\n".join(_functions(self.assignment)[name] for name in self.uses),
            "cases": cases,
            "mistakes": [{"why": why, "source": self.faulty(why)} for why in self.mistakes],
            "tolerance": self.tolerance,
            "figure": self.figure and f"{_functions('figures')['scene']}\n{self.figure}",
            "seed": seed,
        }


def task(points: int, tolerance: float = TOLERANCE) -> Callable[[Callable[[Rng], Cases]], Task]:
    """Marks the cases of the function that has the same name, in the file of the same name in `solutions`."""

    def made(cases: Callable[[Rng], Cases]) -> Task:
        assignment = cases.__module__.rpartition(".")[2].replace("_", "-")
        return Task(assignment, cases.__name__, points, cases, tolerance)

    return made


def mistake(why: str, patch: Mapping[str, str]) -> Callable[[Task], Task]:
    """Stands above `task`. The patch turns pieces of the solution into faulty ones, in order."""
    return lambda part: replace(part, mistakes={why: patch, **part.mistakes})


def cases_module(assignment: str) -> Any:
    return import_module(f".cases.{assignment.replace('-', '_')}", __package__)


def tasks_of(assignment: str) -> dict[str, Task]:
    return {name: each for name, each in vars(cases_module(assignment)).items() if isinstance(each, Task)}


def all_tasks() -> dict[str, Task]:
    """By names such as `elimination/multiply`."""
    return {f"{each}/{name}": part for each in ASSIGNMENTS for name, part in tasks_of(each).items()}


def solution_text(assignment: str) -> str:
    return (files(__package__) / "solutions" / f"{assignment.replace('-', '_')}.py").read_text("utf-8")


@cache
def _functions(assignment: str) -> dict[str, str]:
    text = solution_text(assignment)
    found = (node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef))
    return {node.name: f"{ast.get_source_segment(text, node)}\n" for node in found}


def literal(value: Any) -> str:
    """Python that rebuilds a value. Its integers then take the size that they have where it is read."""
    if isinstance(value, np.ndarray):
        return f"np.array({value.tolist()})" if value.size else f"np.zeros({value.shape})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(each)}" for key, each in value.items()) + "}"
    if isinstance(value, tuple | list):
        items = "".join(f"{literal(each)}," for each in value)
        return f"({items})" if isinstance(value, tuple) else f"[{items}]"
    if isinstance(value, Rng):
        return "rng"
    return repr(value.item() if isinstance(value, np.generic) else value)
