"""Runs a student's code against a suite of cases, and says what is wrong with it.

This file stands alone, on Python and NumPy: the browser's worker runs its text, and `grade` runs it as a
child process. A suite is plain data, whose values are Python expressions:

    function   the name to call
    solution   a right version of it, which answers the cases that have no `expected`
    library    the functions that it may call
    cases      each with a `call`, and the `expected` value or, for a sampler, the `law` of its outcomes
    mistakes   each with the `source` of a faulty version, and `why` it is wrong
    tolerance  absolute, beside a relative one of a millionth
    figure     if there is one, the source of `figure`, which takes the function and yields frames
"""

import ast
import copy
import inspect
import io
import json
import math
import reprlib
import sys
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

FILE = "solution.py"
COURSE = ("mrf_core", "mrf_course", "mrf_lessons")
DRAWS = 3000  # of a sampler, on each case
FALSE_ALARM = 1e-6  # the most often that a right sampler fails a suite
MAX_PRINTED, MAX_SHOWN = 1_000_000, 2000  # characters from one call
MAX_LINES = 100  # of those shown
MAX_MEMORY = 2**31
_ITEM = "has an item that "

Report = dict[str, Any]  # texts for the student, and how many cases `passed` of the `total`


class Halt(BaseException):
    """Stops the student's code. `except Exception` does not catch it."""


class Fault(Exception):
    def __init__(self, message: str, line: int = 0, changed: str = "") -> None:
        super().__init__(f"Line {line}: {message}" if line else message)
        self.line, self.changed = line, changed  # the name of an input that the call overwrote


class Missing(Fault):
    """The code runs, but lacks the function."""


# Running the student's code


class _Printed(io.StringIO):
    length = 0

    # Scripts on Windows use these two to choose the encoding of what they print.
    @property
    def buffer(self) -> Any:  # type: ignore[override]
        return io.BytesIO()

    def reconfigure(self, **_: Any) -> None:
        pass

    def write(self, text: str) -> int:
        super().write(text[: max(0, MAX_SHOWN - self.length)])
        self.length += len(text)
        if self.length > MAX_PRINTED:
            raise Halt("Your code keeps printing, so it was stopped here. Does this loop ever end?")
        return len(text)

    def __str__(self) -> str:
        start = "".join(self.getvalue().splitlines(keepends=True)[:MAX_LINES])
        return start + "\n… and more" * (self.length > len(start))


class _Instrument(ast.NodeTransformer):
    """A worker gets no signals, so each loop and call looks at the clock. Each `return` notes its line."""

    def visit(self, node: Any) -> Any:
        self.generic_visit(node)
        tick = ast.Call(ast.Name("__tick__", ast.Load()), [], [])
        if isinstance(node, ast.For | ast.While | ast.FunctionDef):
            node.body.insert(0, ast.Expr(tick))
        elif isinstance(node, ast.comprehension):
            node.ifs.insert(0, tick)
        elif isinstance(node, ast.Return) and node.value:
            noted = [node.value, ast.Constant(node.lineno)]
            node.value = ast.Call(ast.Name("__returns__", ast.Load()), noted, [])
        return node


class Program:
    """Code whose every failure is a `Fault`."""

    def __init__(self, seconds: float = math.inf) -> None:
        self.seconds, self.deadline = seconds, time.monotonic() + seconds
        self.printed, self.line, self.halted = _Printed(), 0, False
        self.borrowed: set[str] = set()  # the replacements that it has called

    def load(self, source: str, name: str, library: str, replace: tuple[str, ...] = ()) -> "Program":
        """The library's functions stand in for those that are missing, and for those to `replace`."""
        lent: dict[str, Any] = {"np": np}
        exec(library, lent)
        module = sys.modules["solution"] = ModuleType("solution")  # as if imported: dataclasses look it up
        names = vars(module)
        names |= lent | {
            "__file__": str(Path.cwd() / FILE),
            "__tick__": self._tick,
            "__returns__": self._returns,
        }
        with self.guard():
            tree = ast.fix_missing_locations(_Instrument().visit(ast.parse(source, FILE)))
            exec(compile(tree, FILE, "exec"), names)
        if not callable(names.get(name)):
            raise Missing(f"There is no function named {name}. Keep the line that starts “def {name}”.")
        homes = [each.__globals__ for each in names.values() if inspect.isfunction(each)]
        for each, theirs in [(each, names.get(each)) for each in replace if each in lent]:
            for home in (names, *homes):  # the work may be split into several files
                if home.get(each) is theirs:
                    home[each] = partial(self._borrow, lent[each])
        self.function = names[name]
        return self

    def call(self, arguments: tuple[Any, ...]) -> Any:
        self.printed.seek(0)
        self.printed.length = self.printed.truncate()
        self.line = 0
        self.given = [_copied(each) for each in arguments]
        return self.function(*self.given)

    @contextmanager
    def guard(self) -> Iterator[None]:
        try:
            with redirect_stdout(self.printed), redirect_stderr(self.printed), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                yield
        except Fault:
            raise
        except BaseException as error:
            self.halted = isinstance(error, Halt | MemoryError)
            lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if _is_theirs(frame)]
            if isinstance(error, SyntaxError) and error.filename == FILE:
                lines.append(error.lineno or 0)
            if isinstance(error, RecursionError):
                lines = lines[:-1]  # the last call may have got no further than its first line
            raise Fault(_explained(error), lines[-1] if lines else 0) from None

    def _borrow(self, function: Callable[..., Any], /, *given: Any, **named: Any) -> Any:
        self.borrowed.add(function.__name__)
        return function(*given, **named)

    def _tick(self) -> bool:
        if time.monotonic() > self.deadline:
            raise Halt(
                f"Your code was still running after {self.seconds:g} seconds. Does this loop ever end?"
            )
        return True

    def _returns(self, value: Any, line: int) -> Any:
        self.line = line
        return value


def _is_theirs(frame: Any) -> bool:
    return frame.f_code.co_filename == FILE


def _copied(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    return copy.deepcopy(value) if isinstance(value, list | tuple | dict | set) else value


def _explained(error: BaseException) -> str:
    said = str(error)[:300]
    if isinstance(error, Halt):
        return said
    if isinstance(error, SyntaxError):
        is_curly = any(quote in error.msg for quote in "“”‘’")  # as a phone types them
        return f"Python cannot read this: {'it needs straight quotes' if is_curly else error.msg}."
    if isinstance(error, NotImplementedError):
        return "This function is not written yet."
    if isinstance(error, MemoryError) or said.startswith(("array is too big", "Maximum allowed")):
        return "This needs more memory than there is. Check the size of the array."
    if isinstance(error, RecursionError):
        return "A function keeps calling itself, and never returns."
    if isinstance(error, ImportError) and (error.name or "").partition(".")[0] in COURSE:
        return "The course's own engine may not be used here. Write it with Python and NumPy."
    if isinstance(error, SystemExit):
        return "Your code exits here. Remove that: a function should return its answer."
    return f"{type(error).__name__}: {said}"


# Comparing values


def difference(got: Any, expected: Any, tolerance: float) -> str:
    """How a value falls short, as the end of a sentence about it; empty if it does not."""
    if got is None and expected is not None:
        return "is None. Is a return missing?"
    if isinstance(expected, dict):
        if not isinstance(got, dict) or got.keys() != expected.keys():
            return f"should be a dict with the keys {shown(list(expected))}."
        return difference([got[key] for key in expected], list(expected.values()), tolerance)
    if isinstance(expected, tuple | list):
        if not (isinstance(got, tuple | list) or getattr(got, "shape", None)) or len(got) != len(expected):
            return f"should be a {type(expected).__name__} of length {len(expected)}."
        faults = (difference(*pair, tolerance) for pair in zip(got, expected, strict=True))
        return next((_ITEM + fault.removeprefix(_ITEM) for fault in faults if fault), "")
    if not isinstance(expected, np.ndarray | np.number | np.bool | int | float):
        if isinstance(expected, str) and isinstance(got, tuple | list):
            expected = type(got)(expected)  # a scope may come as its letters
        return "" if np.array_equal(got, expected) else "is not the expected one."
    if (numbers := _numbers(got)) is None:
        return f"should be {'an array of numbers' if np.ndim(expected) else 'a number'}."
    if numbers.size == np.size(expected) == 0:  # as from an empty list, which cannot know its shape
        return ""
    if numbers.shape != np.shape(expected):
        wanted = f"have shape {np.shape(expected)}" if np.ndim(expected) else "be one number"
        return f"has shape {numbers.shape}, and should {wanted}."
    if np.allclose(numbers, expected, rtol=1e-6, atol=tolerance, equal_nan=True):
        return ""
    if not np.isfinite(numbers[np.isfinite(expected)]).all():
        return "holds NaN or infinity. Look for 0/0, the log of 0, or an exp that overflows."
    return "is not the expected one."


def _numbers(value: Any) -> np.ndarray | None:
    with suppress(ValueError, TypeError):
        if (array := np.asarray(value)).dtype.kind in "biuf":
            return array
    return None


class _Brief(reprlib.Repr):
    def repr1(self, value: Any, level: int) -> str:
        if isinstance(value, np.ndarray | np.generic):
            return np.array2string(np.asarray(value), 72, 6, True, ", ", threshold=100)
        if isinstance(value, np.random.Generator):
            return "a random generator"
        return f"{value:.7g}" if isinstance(value, float) else super().repr1(value, level)


def shown(value: Any) -> str:
    brief = _Brief()
    brief.maxlist = brief.maxtuple = brief.maxdict = 20
    brief.maxstring = 80
    return brief.repr(value)[:MAX_SHOWN]


# Judging a sampler


def _events(law: dict[tuple[float, ...], float]) -> Counter[Any]:
    """The probability of each whole outcome, and of each value of each entry."""
    events: Any = Counter()
    for outcome, share in law.items():
        for event in (("all", outcome), *enumerate(outcome)):
            events[event] += share
    return events


def _divergence(seen: float, chance: float) -> float:
    """Between two coins, in nats."""
    chance = min(max(chance, 1e-300), 1 - 1e-15)
    return sum(p * math.log(p / q) for p, q in ((seen, chance), (1 - seen, 1 - chance)) if p > 1e-12)


def unlikely_event(seen: Counter[Any], law: Counter[Any], alarm: float) -> Any:
    """The event whose frequency is furthest from its probability, if chance cannot explain it.

    By Chernoff's bound, DRAWS times an event's divergence passes c with probability at most 2 exp(-c). So
    whatever the law, a right sampler has such an event with probability at most `alarm`.
    """
    worst = max(seen | law, key=lambda event: _divergence(seen[event], law[event]))
    return worst if DRAWS * _divergence(seen[worst], law[worst]) > math.log(2 * len(law) / alarm) else None


# A suite


@dataclass
class Case:
    arguments: tuple[Any, ...]
    expected: Any  # for a sampler, any one outcome
    law: Counter[Any] | None = None


@dataclass
class Outcome:
    value: Any = None  # for a sampler, the frequencies of its events
    fault: Fault | None = None
    crashed: bool = False
    texts: dict[str, str] = field(default_factory=dict)


class Checker:
    def __init__(self, suite: dict[str, Any]) -> None:
        self.suite, self.name, self.tolerance = suite, suite["function"], suite["tolerance"]
        self.right = self._program(suite["solution"])
        cases = [self._case(case, seed) for seed, case in enumerate(suite["cases"])]
        self.cases = sorted(cases, key=lambda case: _size(case.arguments))
        self._known: dict[tuple[str, int], Outcome] = {}

    def check(self, program: Program) -> Report:
        """With the smallest input that fails, and the mistake that would explain every answer."""
        outcomes = []
        for case in self.cases:
            outcomes.append(self._try(program, case))
            if program.halted:
                break
        failed = [(case, each) for case, each in zip(self.cases, outcomes, strict=False) if each.fault]
        report: Report = {"passed": len(outcomes) - len(failed), "total": len(self.cases)}
        if not failed:
            return report
        case, outcome = failed[-1 if program.halted else 0]
        if not program.halted and not all(each.crashed for _, each in failed):
            matching = (each for each in self.suite["mistakes"] if self._acts_like(each["source"], outcomes))
            report["mistake"] = next((each["why"] for each in matching), "")
        return report | _told(outcome.fault) | outcome.texts | {"input": self._input(case)}

    def run(self, program: Program) -> Report:
        """One call on a small case, with no verdict."""
        case, before = self.cases[len(self.cases) // 4], str(program.printed)
        report = {"input": self._input(case)}
        try:
            with program.guard():
                report["got"] = shown(program.call(case.arguments))
        except Fault as fault:
            report |= _told(fault)
        return report | {"printed": before + str(program.printed)}

    def draw(self, program: Program, show: Callable[[str], object]) -> Report:
        """Shows each frame of the figure: a caption, and named pictures whose values lie in 0 to 1."""

        def function(*arguments: Any) -> Any:
            result = _numbers(program.call(arguments))
            if result is None or result.shape != arguments[0].shape or not np.isfinite(result).all():
                wanted = f"an array of shape {arguments[0].shape}, with no NaN"
                raise Fault(f"To draw the figure, {self.name} must return {wanted}.", program.line)
            return result

        names: dict[str, Any] = {"np": np}
        exec(self.suite["figure"], names)
        try:
            with program.guard():
                for caption, pictures in names["figure"](function):
                    levels = {name: np.clip(each, 0, 1).round(2).tolist() for name, each in pictures.items()}
                    show(json.dumps({"caption": caption, "pictures": levels}))
        except Fault as fault:
            return _told(fault)
        return {}

    def _program(self, source: str) -> Program:
        return Program().load(source, self.name, self.suite["library"])

    def _case(self, case: dict[str, str], seed: int) -> Case:
        def value(text: str) -> Any:
            rng = np.random.default_rng([self.suite.get("seed", 0), seed])
            return eval(text, {"np": np, "inf": math.inf, "rng": rng, self.name: lambda *given: given})

        try:
            with self.right.guard():
                arguments = value(case["call"])
                expected = value(case["expected"]) if "expected" in case else self.right.call(arguments)
        except Fault as fault:
            raise Fault(f"Its solution fails on {case['call'][:200]}. {fault}") from None
        return Case(arguments, expected, _events(value(case["law"])) if "law" in case else None)

    def _input(self, case: Case) -> str:
        named = zip(inspect.signature(self.right.function).parameters, case.arguments, strict=False)
        lines = (f"{name} = {shown(value)}".replace("\n", "\n   " + " " * len(name)) for name, value in named)
        return "\n".join(lines)

    def _try(self, program: Program, case: Case) -> Outcome:
        outcome = Outcome()
        try:
            with program.guard():
                (self._sample if case.law else self._compute)(program, case, outcome)
        except Fault as fault:
            outcome.fault, outcome.crashed = fault, not outcome.texts
            outcome.texts["printed"] = str(program.printed)
        return outcome

    def _compute(self, program: Program, case: Case, outcome: Outcome) -> None:
        outcome.value = program.call(case.arguments)
        if fault := difference(outcome.value, case.expected, self.tolerance):
            outcome.texts = {"expected": shown(case.expected), "got": shown(outcome.value)}
            # A helper that passes its own cases may spoil what it is lent. A first input that comes back in
            # the result is the state that the function is meant to change, and so it may be if nothing does.
            returned = map(id, outcome.value if isinstance(outcome.value, tuple | list) else ())
            state = bool(program.given) and id(program.given[0]) in (id(outcome.value), *returned)
            state |= outcome.value is None
            names = inspect.signature(self.right.function).parameters
            inputs = list(zip(names, program.given, case.arguments, strict=False))[state:]
            changed = next((name for name, now, before in inputs[::-1] if shown(now) != shown(before)), "")
            if changed:
                fault += f" The call also changed {changed}. Does a function change it with += or *=?"
            raise Fault(f"The result {fault}", program.line, changed)

    def _sample(self, program: Program, case: Case, outcome: Outcome) -> None:
        assert case.law
        shape, counts = np.shape(case.expected), Counter[bytes]()
        for _ in range(DRAWS):
            numbers = _numbers(drawn := program.call(case.arguments))
            if numbers is None or numbers.shape != shape or not math.isfinite(numbers.sum()):
                outcome.texts = {"expected": f"an array of shape {shape}", "got": shown(drawn)}
                raise Fault(f"The result {difference(drawn, case.expected, 0)}", program.line)
            counts[numbers.astype(float).tobytes()] += 1
        law: Any = Counter()
        for drawn, count in counts.items():
            law[tuple(np.frombuffer(drawn).round(5).tolist())] += count / DRAWS
        outcome.value = seen = _events(law)
        if event := unlikely_event(seen, case.law, FALSE_ALARM / len(self.cases)):
            where, value = event
            if where == "all":
                what = f"{shown(np.reshape(value, shape))}\n"
            else:
                what = f"{value:g} at {list(map(int, np.unravel_index(where, shape)))} "
            outcome.texts = {
                "expected": f"{what}with probability {case.law[event]:.3f}",
                "got": f"{what}in {seen[event]:.3f} of {DRAWS:,} calls",
            }
            raise Fault("The results do not have the right distribution.", program.line)

    def _acts_like(self, source: str, outcomes: list[Outcome]) -> bool:
        faulty = self._program(source)
        for index, (case, theirs) in enumerate(zip(self.cases, outcomes, strict=True)):
            if (source, index) not in self._known:
                self._known[source, index] = self._try(faulty, case)
            if not self._alike(theirs, self._known[source, index], case):
                return False
        return True

    def _alike(self, one: Outcome, other: Outcome, case: Case) -> bool:
        if one.crashed or other.crashed:  # the same slip may raise in one program and not in another
            return bool(one.fault and other.fault)
        if "NaN" in str(one.fault) and "NaN" in str(other.fault):
            return True
        if not case.law:
            return not difference(one.value, other.value, self.tolerance)
        if not (one.value and other.value):
            return False
        for event in one.value | other.value:
            shares = one.value[event], other.value[event]
            if DRAWS * sum(_divergence(share, sum(shares) / 2) for share in shares) > 15:  # 5.5 sigma
                return False
        return True


def _size(value: Any) -> int:
    if isinstance(value, list | tuple | dict):
        return sum(map(_size, value))
    return getattr(value, "size", 1)


def _told(fault: Any) -> Report:
    return {"message": str(fault), "line": fault.line, "changed": fault.changed}


def respond(job: dict[str, Any], show: Callable[[str], object] = print) -> Report:
    """Does the job's `action` (check, run or draw) with its `source` and `suite`, within its `seconds`."""
    try:
        return _respond(Checker(job["suite"]), job, show)
    except Fault as fault:
        return {"message": f"The question itself is at fault. {fault}", "passed": 0, "total": 1}


def _respond(checker: Checker, job: dict[str, Any], show: Callable[[str], object]) -> Report:
    program = Program(job["seconds"])
    try:
        program.load(job["source"], checker.name, checker.suite["library"], job.get("replace", ()))
    except Fault as fault:
        report = {"printed": str(program.printed), "unloaded": not isinstance(fault, Missing)}
        return _told(fault) | report | {"passed": 0, "total": len(checker.cases)}
    if job["action"] == "draw":
        return checker.draw(program, show)
    report = checker.run(program) if job["action"] == "run" else checker.check(program)
    return report | {"borrowed": sorted(program.borrowed)} if program.borrowed else report


def _main(path: Path) -> None:
    """As a child process: the report takes the place of the job, in its file."""
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    sys.modules.update(dict.fromkeys(COURSE))  # type: ignore[arg-type]
    sys.path.append(str(Path.cwd()))  # a student may split the work into several files
    job = json.loads(path.read_bytes())
    path.unlink()
    path.write_text(json.dumps(respond(job)), encoding="utf-8")


if __name__ == "__main__":
    _main(Path(sys.argv.pop()))
