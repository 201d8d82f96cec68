"""`mrf-course assignment` and `mrf-course grade`, as a student and an instructor use them."""

import json
import re
import subprocess
import sys
from base64 import b64encode
from zlib import compress

import pytest

from mrf_course import cli
from mrf_course.questions.coding import child
from mrf_course.questions.coding.tasks import ASSIGNMENTS, solution_text, tasks_of


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["mrf-course", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, capsys.readouterr().out

    return run


def results(folder):
    """Checked against the "Output format" of Gradescope's autograder specifications."""
    whole = json.loads((folder / "results.json").read_text())
    number, shared = (int, float), {"score": (int, float), "output": str, "visibility": str}
    for record, kinds in (
        (whole, shared | {"execution_time": number, "tests": list}),
        *((test, shared | {"max_score": number, "name": str, "number": str}) for test in whole["tests"]),
    ):
        assert all(isinstance(value, kinds[key]) for key, value in record.items())
        assert record.get("visibility") in (None, "hidden", "after_due_date", "after_published", "visible")
    assert whole["score"] == pytest.approx(sum(test["score"] for test in whole["tests"]))
    return {test["name"]: test for test in whole["tests"]}


def test_the_list_and_the_refusals(command, tmp_path):
    assert tuple(line.split()[0] for line in command("assignment")[1].splitlines()) == ASSIGNMENTS
    assert "They are elimination" in command("assignment", "nothing", tmp_path)[0]
    assert "--assignment" in command("grade", tmp_path)[0]
    assert "There is no" in command("grade", tmp_path / "absent")[0]
    assert "seed must be" in command("grade", tmp_path, "--seed", "-1")[0]
    (tmp_path / "solution.py").write_text("mine")
    assert "may hold your work" in command("assignment", "crf", tmp_path)[0]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_the_starter_earns_nothing_and_the_solution_everything(command, tmp_path, name):
    assert command("assignment", name, tmp_path)[0] == 0
    assert (tmp_path / "solution.py").read_text().count("raise NotImplementedError") == len(tasks_of(name))
    assert command("grade", tmp_path)[0] == 1 and not any(t["score"] for t in results(tmp_path).values())
    (tmp_path / "solution.py").write_text(solution_text(name))
    code, report = command("grade", tmp_path, "--seed", 5)
    assert code == 0 and report.endswith("Total: 100 of 100\n"), report
    printed = subprocess.check_output([sys.executable, tmp_path / "solution.py"], text=True)
    assert re.search(r"\d", printed) and "nan" not in printed


def test_each_part_is_marked_on_its_own(command, tmp_path):
    """The last part is right, and earns its marks although it calls those that are not."""
    command("assignment", "mean-field", tmp_path)
    parts, source = tasks_of("mean-field"), solution_text("mean-field")
    transposed = next(iter(parts["update"].mistakes))
    for name, text in {
        "boltzmann": "def boltzmann(*given):\n    import mrf_core\n",
        "expected_energy": "def expected_energy(*given):\n    import os; os._exit(0)\n",
        "bound": "# é\n",
        "update": parts["update"].faulty(transposed),
    }.items():
        source = source.replace(parts[name].solution, text)
    (tmp_path / "solution.py").write_text(source, encoding="utf-16", newline="\r\n")
    code, report = command("grade", tmp_path)
    marks = results(tmp_path)
    assert code == 1 and 0 < marks["update"]["score"] <= 12.5 and marks["mean_field"]["score"] == 25
    assert transposed in marks["update"]["output"] and "Smallest failing input" in report
    for name, said in (
        ("boltzmann", "engine may not"),
        ("expected_energy", "stopped"),
        ("bound", "no function"),
    ):
        assert marks[name]["score"] == 0 and said in marks[name]["output"]


@pytest.mark.parametrize("file", ["solution", "parts"])
def test_a_mistake_costs_once_whichever_part_calls_it_in_whichever_file(command, tmp_path, file):
    """Our `update` calls no `expected_energy`."""
    source = (
        solution_text("mean-field")
        + """
def expected_energy(*given):
    return 0.0
def update(q, unary, edges, tables, i):
    fixed = (np.vstack([q[:i], row, q[i + 1 :]]) for row in np.eye(q.shape[1]))
    return boltzmann(np.array([expected_energy(each, unary, edges, tables) for each in fixed]), 1)
"""
    )
    (tmp_path / "solution.py").write_text("from parts import *")
    (tmp_path / f"{file}.py").write_text(source, encoding="utf-8")
    assert command("grade", tmp_path, "--assignment", "mean-field")[1].endswith("Total: 85 of 100\n")


def test_a_helper_that_overwrites_its_first_input_costs_once_and_the_input_is_named(command, tmp_path):
    """Their `gradient` runs `forward` itself."""
    source = solution_text("crf").replace("np.array(scores, dtype=float)", "scores")
    source = source.replace("pairs = marginals(", "pairs = again(")
    source += tasks_of("crf")["marginals"].solution.replace("def marginals", "def again")
    (tmp_path / "solution.py").write_text(source, encoding="utf-8")
    assert command("grade", tmp_path, "--assignment", "crf")[1].endswith("Total: 81.1 of 100\n")
    assert "also changed scores" in results(tmp_path)["marginals"]["output"]


def test_right_parts_keep_their_marks_when_they_rely_on_a_failed_helper(command, tmp_path):
    """`update` makes up for the sign of their `boltzmann`, and `mean_field` also needs a right `bound`."""
    parts = tasks_of("mean-field")
    source = f"""{solution_text("mean-field")}
right = boltzmann
def boltzmann(scores, T):
    return right(-scores, T) if T == 1 else None
def bound(*given):
    pass
{parts["update"].solution.replace("boltzmann(", "boltzmann(-")}"""
    (tmp_path / "solution.py").write_text(source, encoding="utf-8")
    command("grade", tmp_path, "--assignment", "mean-field")
    full = [name for name, test in results(tmp_path).items() if test["score"] == test["max_score"]]
    assert full == ["expected_energy", "update", "mean_field"]


def test_a_part_keeps_its_marks_when_it_needs_one_helper_as_written_and_one_put_right(command, tmp_path):
    parts = tasks_of("mean-field")
    source = f"""{solution_text("mean-field")}
def bound(*given):
    pass
{parts["update"].solution.replace("(q, unary, edges, tables, i)", "(i, q, unary, edges, tables)")}
{parts["mean_field"].solution.replace("(q, unary, edges, tables, i)", "(i, q, unary, edges, tables)")}"""
    (tmp_path / "solution.py").write_text(source, encoding="utf-8")
    assert command("grade", tmp_path, "--assignment", "mean-field")[1].endswith("Total: 55 of 100\n")


@pytest.mark.parametrize("name", ["ann.zip", "ann.ipynb"])
def test_an_archive_or_a_notebook_is_named_as_such(command, tmp_path, name):
    (tmp_path / name).write_text("{}")
    assert "is not a Python file" in command("grade", tmp_path / name, "--assignment", "crf")[1]


def test_mean_field_that_stops_once_settled_lacks_the_later_bounds():
    stop = "        if len(bounds) > 1 and bounds[-1] - bounds[-2] < 1e-12: break\n    return q, bounds"
    source = solution_text("mean-field").replace("    return q, bounds", stop)
    report = child.check(source, tasks_of("mean-field")["mean_field"].suite())
    assert 0 < report["passed"] < report["total"]


def test_a_missing_return_gets_a_short_report_that_does_not_blame_the_sweep_for_changing_its_spins():
    part = tasks_of("denoising")["icm_sweep"]
    source = part.solution.replace("return spins", "print('0\\n' * 500); spins *= -1")
    report = child.check(source, part.suite())
    assert report["message"].endswith("Is a return missing?")
    assert report["printed"] == "0\n" * 100 + "\n… and more"


def test_a_list_that_is_too_long_is_given_its_length():
    part = tasks_of("mean-field")["mean_field"]
    with_the_start = """
right = mean_field
def mean_field(*given):
    q, bounds = right(*given)
    return q, [0.0, *bounds]
"""
    assert (
        "should be a list of length 1."
        in child.check(part.solution + with_the_start, part.suite())["message"]
    )


def test_a_helper_that_spoils_an_input_is_pointed_out():
    parts = tasks_of("mean-field")
    spoiling = """
right = update
def update(q, unary, *rest):
    unary += 1
    return right(q, unary, *rest)
"""
    report = child.check(parts["mean_field"].solution + spoiling, parts["mean_field"].suite())
    assert (
        "result has an item that is not the expected one. The call also changed unary." in report["message"]
    )


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "There is no solution.py"),
        (b"\xef\xbb\xbf# caf\xe9\r\ndef f(:", "Line 2: Python cannot read"),
        (b"\nwhile True: pass", "Line 2: Your code was still running"),
        (b"#" * 1_000_001, "over the limit"),
        (b"PK\x03\x04\x00", "Python cannot read"),
    ],
    ids=["missing", "syntax", "endless", "large", "binary"],
)
def test_work_that_cannot_run_still_gets_its_results(command, tmp_path, content, said):
    (tmp_path / "results.json").write_text('{"score": 100}')
    if content:
        (tmp_path / "solution.py").write_bytes(content)
    assert command("grade", tmp_path, "--assignment", "crf", "--seconds", 0.3)[0] == 1
    assert all(test["score"] == 0 and said in test["output"] for test in results(tmp_path).values())


def test_right_work_that_runs_as_a_script_is_marked_right(tmp_path):
    (tmp_path / "data.json").write_text("[]")
    task = tasks_of("mean-field")["boltzmann"]
    habits = """from __future__ import annotations
import argparse, dataclasses, io, pathlib, sys, numba
sys.stdout.reconfigure(encoding="utf-8")
sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8")
argparse.ArgumentParser().parse_args()
print(pathlib.Path(__file__).with_name("data.json").read_text())
@dataclasses.dataclass
class Point:
    x: int
@numba.njit
"""
    report = child.check(habits + task.solution, task.suite(), folder=tmp_path)
    assert report["passed"] == report["total"], report


def test_a_call_that_never_returns_is_killed(monkeypatch):
    monkeypatch.setattr(child, "GRACE", 0.5)
    report = child.check("sum(iter(int, 1))", tasks_of("crf")["path_score"].suite(), 0.1)
    assert report["passed"] == 0 and "still running" in report["message"]


def test_grading_the_wrong_folder_leaves_its_results_alone(command, tmp_path):
    (tmp_path / "results.json").write_text("a month of experiments")
    assert "--assignment" in command("grade", tmp_path)[0]
    suite = json.dumps(tasks_of("mean-field")["boltzmann"].suite()).encode()
    download = f"{solution_text('mean-field')}# mrf-course cases: {b64encode(compress(suite)).decode()}"
    (tmp_path / "boltzmann.py").write_text(download, encoding="utf-8")
    assert command("grade", tmp_path / "boltzmann.py")[0] == 0
    assert (tmp_path / "results.json").read_text() == "a month of experiments"


@pytest.mark.parametrize(
    ("name", "part", "right", "wrong"),
    [
        ("elimination", "eliminate", "return result", "return result if factors[1:] else factors[0]"),
        ("mean-field", "boltzmann", "energies.min()", "energies[0]"),
        ("mean-field", "bound", "q[q > 0]", "q[(q > 0).all(axis=1)]"),
    ],
    ids=["unsorted-scope", "overflow", "row-with-a-zero"],
)
def test_work_that_breaks_its_docstring_on_a_rare_input_fails(name, part, right, wrong):
    task = tasks_of(name)[part]
    report = child.check(task.solution.replace(right, wrong), task.suite())
    assert report["passed"] < report["total"]


@pytest.mark.parametrize("part", ["gibbs_sweep", "metropolis_sweep"])
def test_a_sampler_that_ignores_the_coupling_fails_where_the_drawn_ones_are_near_1(part):
    task = tasks_of("denoising")[part]
    report = child.check(task.solution.replace("field, J, i", "field, 1, i"), task.suite(12))
    assert report["passed"] < report["total"]
