"""`mrf-course assignment` and `mrf-course grade`."""

import ast
import base64
import codecs
import io
import json
import math
import re
import sys
import textwrap
import time
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mrf_core import Refusal

from . import child
from .checker import FILE, Report
from .tasks import ASSIGNMENTS, cases_module, solution_text, tasks_of

NAME_FILE = "assignment.txt"
MAX_BYTES = 1_000_000
_OWN_SUITE = re.compile(r"^# mrf-course cases: (\S+)", re.MULTILINE)  # the last line of a downloaded exercise
_HOW = """\
## What to do

Fill in the functions of `solution.py`, whose docstrings say exactly what each must do. Allow two to four
hours. Use Python and NumPy; an answer that imports the course's engine earns nothing.

| Part | Function | Marks | May call |
|---|---|---|---|
{parts}

```sh
mrf-course grade .   # in this folder: marks, and the smallest input that each part gets wrong
python solution.py   # your functions at work on data.json
```

A part earns its marks when every case passes, and otherwise up to half of them. If a part fails, the later
ones are graded with a right version in its place. Your instructor may grade on other cases of the same kinds.
Keep your own trials and plots, with their imports, under `if __name__ == "__main__":`. Any other line outside
the functions runs when you are graded, and if it fails there, so does every part.
"""


def listing() -> str:
    return "\n".join(f"{name:19}{_statement(name)[0]}" for name in ASSIGNMENTS)


def starter(name: str) -> str:
    text = solution_text(name)
    text = f'"""{_statement(name)[0]}. README.md has the task."""\n\n{text[text.index("import json") :]}'
    for task in tasks_of(name).values():
        text = text.replace(task.solution, task.starter)
    return text


def write_starter(name: str, folder: Path) -> str:
    title, statement = _statement(_known(name))
    rows = (
        f"| {number} | `{task.name}` | {task.points} | {', '.join(task.uses)} |"
        for number, task in enumerate(tasks_of(name).values(), 1)
    )
    contents = {
        FILE: starter(name),
        "README.md": f"# {title}\n\n{statement}\n\n{_HOW.format(parts=chr(10).join(rows))}",
        "data.json": json.dumps(cases_module(name).data(np.random.default_rng(0)), default=np.ndarray.tolist),
        NAME_FILE: f"{name}\n",
    }
    if taken := [file for file in contents if (folder / file).exists()]:
        raise Refusal(f"{folder / taken[0]} exists already, and may hold your work. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in contents.items():
        (folder / file).write_text(text, encoding="utf-8")
    return f"Wrote {', '.join(contents)} to {folder}. Start with README.md."


def grade(path: Path, name: str | None = None, seed: int = 0, seconds: float = child.SECONDS) -> bool:
    """Prints a report on a folder or a file, and an assignment's results.json. True for full marks."""
    if not path.exists():
        raise Refusal(f"There is no {path}. Name the folder that holds {FILE}.")
    if seed < 0 or not 0 < seconds <= 3600:
        raise Refusal("The seed must be 0 or more, and the time limit above 0 and at most 3600 seconds.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # the report quotes the student's text
    file, started = path / FILE if path.is_dir() else path, time.monotonic()
    tests: list[dict[str, Any]] = []
    results = file.with_name("results.json")
    # One that came with an assignment must never stand. Anywhere else, it is somebody's own file.
    if has_results := bool(name or file.with_name(NAME_FILE).is_file()):
        results.unlink(missing_ok=True)
    for number, (part, points, report) in enumerate(_reports(file, name, seed, seconds), 1):
        share, output = report["passed"] / report["total"], child.in_words(report)
        score = points if share == 1 else math.floor(5 * points * share) / 10
        print(f"{number}. {part}: {score:g} of {points}\n{textwrap.indent(output, '   ')}\n", flush=True)
        marks = {"score": score, "max_score": points}
        tests.append(
            {"name": part, "number": str(number), **marks, "output": output, "visibility": "visible"}
        )
    score, most = (round(sum(test[key] for test in tests), 1) for key in ("score", "max_score"))
    print(total := f"Total: {score:g} of {most}")
    whole = {"score": score, "execution_time": round(time.monotonic() - started), "output": total}
    if has_results:
        results.write_text(json.dumps(whole | {"tests": tests}, indent=2), encoding="utf-8")
    return score == most


def _reports(file: Path, name: str | None, seed: int, seconds: float) -> Iterator[tuple[str, int, Report]]:
    report: Report = {}
    try:
        source = _read(file)
    except Refusal as refusal:
        source, report = "", {"message": str(refusal), "passed": 0, "total": 1, "unloaded": True}
    is_assignment = name or (file.name == FILE and file.with_name(NAME_FILE).is_file())
    if not is_assignment and (own := _OWN_SUITE.search(source)):
        suite = _unpacked(own[1])
        yield suite["function"], 1, child.check(source, suite, seconds, file.parent)
        return
    if not (name or file.with_name(NAME_FILE).is_file()):
        raise Refusal(f"{file.parent} has no {NAME_FILE}. Say which assignment it is with --assignment NAME.")
    failed: list[str] = []
    earlier = ""  # every part so far: a student may call one that our solution does not
    for task in tasks_of(_known(name or _read(file.with_name(NAME_FILE)).strip())).values():
        if not report.get("unloaded"):  # a file that cannot be run fails every part alike
            suite = task.suite(seed) | {"library": earlier}
            first, *others = _attempts(partial(child.check, source, suite, seconds, file.parent), failed)
            report = max([first, *others], key=lambda each: each["passed"])
            if first["passed"] < first["total"]:
                failed.append(task.name)  # even if it passes beside their helpers: it breaks beside ours
                if report.get("changed"):  # a helper that passed may be the one at fault
                    failed += task.uses
        earlier += task.solution
        yield task.name, task.points, report


def _attempts(check: Callable[..., Report], failed: list[str]) -> Iterator[Report]:
    """With our versions of the failed helpers, then each mixture of ours and theirs, until it passes.

    A part may rely on a sign or a default that one of their helpers has, and still need another put right.
    """
    mixtures = [set(failed)]
    for ours in mixtures:
        yield (report := check(replace=sorted(ours)))
        if report["passed"] == report["total"]:
            return
        mixtures += [ours - {name} for name in report.get("borrowed", ()) if ours - {name} not in mixtures]


def _read(file: Path) -> str:
    """Bytes that are not UTF-8 can only be in comments and strings, where they do no harm."""
    if not file.is_file():
        raise Refusal(f"There is no {file.name}. The file must have exactly that name.")
    if file.suffix.lower() in (".zip", ".ipynb"):
        raise Refusal(f"{file.name} is not a Python file. Unpack it, or export its code, to get {FILE}.")
    if file.stat().st_size > MAX_BYTES:
        raise Refusal(f"{file.name} is over the limit of {MAX_BYTES:,} bytes.")
    content = file.read_bytes()
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return re.sub(r"\r\n?", "\n", content.decode("utf-16" if wide else "utf-8-sig", errors="replace"))


def _unpacked(text: str) -> dict[str, Any]:
    try:
        return json.loads(zlib.decompress(base64.b64decode(text)))
    except (ValueError, zlib.error) as error:
        raise Refusal(
            "The file's last line, which holds its cases, is damaged. Download it again."
        ) from error


def _known(name: str) -> str:
    if name not in ASSIGNMENTS:
        raise Refusal(f"There is no assignment “{name[:40]}”. They are {', '.join(ASSIGNMENTS)}.")
    return name


def _statement(name: str) -> list[str]:
    """Its title, and the rest."""
    return (ast.get_docstring(ast.parse(solution_text(name))) or "").split("\n\n", 1)
