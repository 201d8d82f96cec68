"""Every part of every assignment, and so every exercise of the lessons, against right and faulty answers."""

import json
import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom

from mrf_course.questions.coding import checker
from mrf_course.questions.coding.checker import Checker, Program, respond
from mrf_course.questions.coding.tasks import ASSIGNMENTS, all_tasks, tasks_of
from support import other_solutions

OTHER = Path(other_solutions.__file__).read_text()


@pytest.mark.parametrize("seed", [0, pytest.param(2027, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", all_tasks())
def test_right_answers_pass_and_each_mistake_is_named(name, seed):
    task = all_tasks()[name]
    judge = Checker(json.loads(json.dumps(task.suite(seed))))

    def check(source):
        return judge.check(Program().load(source, task.name, judge.suite["library"]))

    for source in (task.solution, OTHER):
        assert check(source) == {"passed": len(judge.cases), "total": len(judge.cases)}
    unwritten = check(task.starter)
    assert unwritten["passed"] == 0 and "not written" in unwritten["message"] and "mistake" not in unwritten
    assert len(task.mistakes) >= 2
    assert [check(task.faulty(why)).get("mistake") for why in task.mistakes] == list(task.mistakes)


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("crf/gradient", "pairs.sum(axis=0)", "np.stack(list(pairs)).sum(axis=0)"),
        ("crf/forward", "np.array(scores, dtype=float)", "np.log(np.exp(scores))"),
        ("elimination/min_fill", "|=", "^="),
        ("sum-product/beliefs", "range(rounds)", "range(10)"),
        ("sum-product/decode", "range(rounds)", "range(10)"),
        ("sum-product/parity_messages", "1e-15", "1e-3"),
        ("denoising/icm_sweep", "J, i, j", "abs(J), i, j"),
        ("denoising/posterior", "range(burn_in + sweeps)", "range(min(3, burn_in + sweeps))"),
        ("denoising/posterior", "ups += spins == 1", "ups[0] += spins[0] == 1"),
        ("denoising/posterior", "+= spins == 1", "+= spins.flatten('F').reshape(ups.shape) == 1"),
        ("pseudo-likelihood/fit", "max(abs(dW).max(), abs(db).max())", "abs(db).max()"),
    ],
)
def test_a_slip_that_only_an_unusual_input_shows_is_caught(name, right, wrong):
    task = all_tasks()[name]
    source = task.solution.replace(right, wrong)
    report = respond({"action": "check", "source": source, "suite": task.suite(), "seconds": 60})
    assert 0 < report["passed"] < report["total"]


def test_each_assignment_is_out_of_100():
    assert [sum(task.points for task in tasks_of(name).values()) for name in ASSIGNMENTS] == [100] * 6


def test_a_seed_gives_its_own_cases():
    task = all_tasks()["crf/forward"]
    assert task.suite(1) == task.suite(1) and task.suite(1)["cases"] != task.suite(2)["cases"]


@pytest.mark.parametrize("chance", [1e-6, 1e-3, 0.1, 0.5, 0.999])
def test_a_right_sampler_is_rarely_failed(chance):
    """The exact probability of a false alarm, from the binomial distribution."""
    law, counts = Counter({"up": chance, "down": 1 - chance}), np.arange(checker.DRAWS + 1)
    seen = (Counter(up=share, down=1 - share) for share in counts / checker.DRAWS)
    alarms = [checker.unlikely_event(each, law, checker.FALSE_ALARM) is not None for each in seen]
    assert 0 < binom.pmf(counts[alarms], checker.DRAWS, chance).sum() < checker.FALSE_ALARM


@pytest.fixture(scope="module")
def told():
    suite = all_tasks()["mean-field/boltzmann"].suite()

    def check(*lines, action="check"):
        source = "def boltzmann(energies, T):\n" + "".join(f"    {line}\n" for line in lines)
        seconds = 0.2 if "True: pass" in source or "iter(" in source else 60
        return respond({"action": action, "source": source, "suite": suite, "seconds": seconds})

    return check


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("return (1 +", "cannot read"),
        ("return energies[9]", "IndexError"),
        ("return np.linalg.inv(energies)", "LinAlgError"),
        ("return np.ones((2, 3))", "has shape (2, 3), and should have shape (2,)"),
        ("return np.broadcast_to(1.0, (10**6, 10**6))", "has shape (1000000, 1000000)"),
        ("return energies * np.nan", "NaN"),
        ("return 'half'", "should be an array of numbers"),
        ("return [[1], [1, 2]]", "should be an array of numbers"),
        ("while True: pass", "still running"),
        ("return [0 for _ in iter(int, 1) if _]", "still running"),
        ("while True: print('again' * 9)", "keeps printing"),
        ("return np.ones((10**8, 10**8))", "more memory"),
        ("return boltzmann(energies, T)", "keeps calling itself"),
        ("raise SystemExit", "exits here"),
    ],
)
def test_bad_code_gets_a_plain_message_with_its_line(told, line, said):
    report = told("assert T", line)
    assert report["passed"] == 0 and report["message"].startswith("Line 3: ") and said in report["message"]
    assert len(json.dumps(report)) < 5000


def test_a_failure_shows_the_smallest_input_that_fails(told):
    report = told("w = np.exp(min(energies) / T - energies / T)", "print(len(w))", "return w / w[:2].sum()")
    assert report["printed"] == "3\n" and report["input"].count(",") == 2 and report["mistake"] == ""
    assert math.isclose(sum(json.loads(report["expected"])), 1, abs_tol=1e-5) and report["passed"] >= 4
    assert "Is a return missing" in told("pass")["message"]


def test_a_mistake_is_known_by_what_it_does(told):
    report = told("w = [np.exp(-e / T) for e in energies]", "return [each / sum(w) for each in w]")
    assert "overflows" in report["mistake"]


def test_run_shows_one_call_and_no_verdict(told):
    report = told("print('<b>')", "return 7", action="run")
    assert (report["printed"], report["got"]) == ("<b>\n", "7") and "passed" not in report


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [("gibbs_sweep", (50, 75), (90, 100)), ("icm_sweep", (13, 17), (0, 4)), ("posterior", (0, 8), (0, 3))],
)
def test_the_function_drives_its_figure(name, first, last):
    task, frames = all_tasks()[f"denoising/{name}"], []
    job = {"action": "draw", "suite": task.suite(), "seconds": 60}
    assert respond(job | {"source": task.solution}, frames.append) == {}
    for frame, (low, high) in ((frames[0], first), (frames[-1], last)):
        assert low <= float(json.loads(frame)["caption"].split("%")[0].split()[-1]) <= high
    flat = respond(job | {"source": f"def {name}(*given):\n    return 1"}, frames.append)
    assert flat["message"].startswith("Line 2: To draw the figure")
