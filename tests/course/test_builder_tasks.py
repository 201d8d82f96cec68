import numpy as np
import pytest

from mrf_course.experiment import Signal
from mrf_course.experiment import drawing_link as link
from mrf_course.experiment.drawing import Drawing, Factor, Variable, numbered
from mrf_course.labs.builder.state import BuilderState
from mrf_course.labs.builder.tasks import TASKS
from support.oracle import enumerate_model

TWO, NINE, FLAT = [2, 1, 1, 2], [9, 1, 1, 9], [1, 1, 1, 1]


def triangle(odds):
    return {edge: [odds, 1, 1, odds] for edge in ("AB", "BC", "AC")}


def built(task, seen="", **tables):
    names = sorted(set("".join(tables)))
    drawing = Drawing(
        tuple(Variable(name, numbered(2), 0, 0, 1 if name in seen else None) for name in names),
        tuple(Factor(tuple(map(names.index, scope)), tuple(table)) for scope, table in tables.items()),
    )
    return BuilderState(task=task, model=link.encode(drawing))


@pytest.mark.parametrize(
    ("task", "tables"),
    [
        ("mode", {"AB": [4, 1, 3, 3]}),
        ("mode", {"AB": [4, 1, 3, 3], "C": [1, 1]}),  # a tie elsewhere spoils nothing
        ("mode", {"ABC": [0, 1, 1, 0, 1.5, 0, 0, 0]}),
        ("icm", {"AB": [3, 1, 1, 9]}),
        ("icm", {"AB": NINE, "A": [1, 2]}),
        ("belief-propagation", {"A": [1, 2], **triangle(9)}),
        ("belief-propagation", {"A": [1, 2], **triangle(5)}),  # off by 0.106
        ("factor", {"AB": [1, 2, 2, 1], "BC": NINE, "CD": NINE, "DA": NINE}),
        ("factor", {"A": [2, 1], "AB": NINE, "B": [1, 9]}),
        ("independent", {"AB": TWO, "BC": TWO, "AC": [4, 5, 5, 4]}),
        ("independent", {"AB": [3, 1, 1, 3], "BC": [3, 1, 1, 3], "AC": [1, 5 / 3, 5 / 3, 1], "A": [1, 7]}),
        ("independent", {"ABC": [9, 1, 1, 9, 1, 9, 9, 1]}),
    ],
)
def test_a_real_counterexample_passes(task, tables):
    assert built(task, **tables).verdict.solved


@pytest.mark.parametrize(
    ("task", "tables"),
    [
        ("mode", {"AB": [1, 3, 3, 1]}),  # tied modes and tied marginals
        ("mode", {"AB": [4, 1, 3, 2]}),  # a tied marginal
        ("mode", {"AB": [3, 0, 3, 1]}),  # the peaks make another mode
        ("icm", {"AB": NINE}),
        ("icm", {"AB": [1, 1, 1, 9]}),  # a plateau
        ("belief-propagation", {"AB": NINE, "BC": NINE, "A": [1, 2]}),
        ("belief-propagation", {"A": [1, 2], **triangle(4)}),  # off by 0.074
        ("belief-propagation", {"A": [1, 2], **triangle(1 / 99)}),  # far off, but it never settles
        ("factor", {"AB": FLAT, "BC": [9, 1, 1, 1]}),
        ("factor", {"AB": TWO, "BA": [1, 9, 9, 1]}),  # really one table
        ("factor", {"AB": [9, 1, 1, 2], "seen": "A"}),
        ("factor", {"AB": TWO, "A": [1, 5]}),  # one of two favourites wins
        ("independent", {"AB": FLAT}),
        ("independent", {"AB": [1, 2, 3, 6]}),  # two unary factors in disguise
        ("independent", {"AB": TWO, "BA": [1, 2, 2, 1]}),
        ("independent", {"AB": [1 + 1e-10, 1, 1, 1]}),
        ("independent", {"AB": NINE, "A": [0, 1]}),
        ("independent", {"AB": NINE, "A": [1e-30, 1]}),
        ("independent", {"AB": NINE, "seen": "A"}),
        ("independent", {"AB": TWO, "BC": TWO, "AC": [4, 5.01, 5, 4]}),
        ("independent", {"AB": [0, 0, 0, 0]}),
    ],
)
def test_a_tie_a_trick_or_a_near_miss_does_not(task, tables):
    verdict = built(task, **tables).verdict
    assert not verdict.solved
    assert 0 <= verdict.nearness < 1


def test_verdicts_on_random_triangles_match_enumeration():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(60):
        tables = {scope: rng.lognormal(size=4).tolist() for scope in ("AB", "BC", "AC")}
        state = built("mode", **tables)
        truth = enumerate_model(state.drawing.model())
        peaks = tuple(marginal.argmax() for marginal in truth.marginals.values())
        differs = truth.joint[peaks] < truth.joint.max()
        pairs = zip(tables.values(), (2, 0, 1), strict=True)
        overruled = any(np.argmax(table) != truth.joint.sum(axis).argmax() for table, axis in pairs)
        assert (state.verdict.solved, built("factor", **tables).verdict.solved) == (differs, overruled)
        seen |= {("mode", differs), ("factor", overruled)}
    assert len(seen) == 4


@pytest.mark.parametrize("task", TASKS)
def test_a_task_starts_unsolved_and_keeps_the_readers_model_in_the_history(task):
    state = BuilderState(model="students")
    state.choose_task(task)
    assert not state.verdict.solved
    state.undo()
    assert state.model == "students"


def test_edits_come_nearer_and_the_one_that_solves_it_signals():
    state = BuilderState(task="independent")
    nearness = [state.verdict.nearness]
    for place, text in (0, "1"), (3, "1/2"):
        assert state.set_entry(2, place, text) is None
        nearness.append(state.verdict.nearness)
    assert nearness == sorted(set(nearness))
    assert state.set_entry(2, 3, "16/25") == Signal("mrf:solved", {"id": "counterexample:independent"})


@pytest.mark.parametrize(("entry", "solved"), [("5/4", True), ("1.2500000001", False)])
def test_only_an_exact_cancellation_is_called_independent(entry, solved):
    state = BuilderState(task="independent")
    for place, text in enumerate(["1", entry, entry, "1"]):
        state.set_entry(2, place, text)
    assert state.verdict.solved == solved
