"""Runs the checker in a child process, with a time limit. This guards against accidents: it is no sandbox."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from . import checker
from .checker import Report

SECONDS = 20.0
GRACE = 10.0  # for Python to start and for a mistake to be named; after it, the child is killed
_HEADINGS = {"input": "Smallest failing input", "expected": "Expected", "got": "Got", "printed": "Printed"}


def check(
    source: str, suite: dict[str, Any], seconds: float = SECONDS, folder: Path | None = None, **more: Any
) -> Report:
    job = {"action": "check", "source": source, "suite": suite, "seconds": seconds, **more}
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        (path := Path(scratch, "job.json")).write_text(json.dumps(job), encoding="utf-8")
        try:
            subprocess.run(
                [sys.executable, "-P", "-B", checker.__file__, path],
                cwd=folder or scratch,
                # Each thread reserves memory, and Numba cannot compile the checker's looks at the clock.
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "NUMBA_DISABLE_JIT": "1"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=seconds + GRACE,
            )
            return json.loads(path.read_bytes())
        except subprocess.TimeoutExpired:
            message = f"Your code was still running after {seconds:g} seconds, so it was stopped."
        except FileNotFoundError:
            message = "Python stopped before your code had finished. It may have run out of memory."
    return {"message": message, "passed": 0, "total": len(suite["cases"])}


def in_words(report: Report) -> str:
    tally = not report.get("unloaded") and f"{report['passed']} of {report['total']} cases pass."
    lines: list[Any] = [tally, report.get("message")]
    lines.append(report.get("mistake") and f"Likely mistake: {report['mistake']}")
    for key, heading in _HEADINGS.items():
        lines.append(report.get(key) and f"{heading}:\n{report[key].rstrip()}".replace("\n", "\n    "))
    return "\n".join(filter(None, lines))
