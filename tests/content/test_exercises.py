"""Each exercise is solved again from what the reader sees, by brute force and without the engine."""

import math
import re
from itertools import combinations, permutations, product

import numpy as np
import pytest

from mrf_course.labs.practice.state import TOPICS
from mrf_course.questions import ChoiceQuestion, NumberQuestion
from mrf_course.questions.drawing import lay_out
from mrf_course.questions.exercises import KINDS, exercise, exercise_named

SEEDS = range(200)


def tables_in(question):
    tables = {}
    for html in re.findall(r"<table>.*?</table>", question.prompt, re.S):
        columns = re.findall(r">([A-Z])=(\d)</th>", html) or [None]
        for name, value, cells in re.findall(r"<td>([A-Z])=(\d)</td>(.*?)</tr>", html, re.S):
            for column, entry in zip(columns, re.findall(r">(\d+)<", cells), strict=True):
                tables[(name, value), *([column] if column else [])] = int(entry)
    return tables


def picks(tables, **fixed):
    """The entries that each state takes, for the states that agree with `fixed`."""
    names = sorted({name for cell in tables for name, _ in cell})
    states = (dict(zip(names, values, strict=True)) for values in product("01", repeat=len(names)))
    return [
        [entry for cell, entry in tables.items() if all(state[name] == value for name, value in cell)]
        for state in states
        if fixed.items() <= state.items()
    ]


def weight(tables, **fixed):
    return sum(map(math.prod, picks(tables, **fixed)))


def scope_of(cell):
    return "".join(name for name, _ in cell)


def keep(tables, wanted):
    return {cell: entry for cell, entry in tables.items() if wanted(scope_of(cell))}


def transposed(tables, wanted):
    def swapped(cell):
        return tuple(zip(scope_of(cell), [value for _, value in reversed(cell)], strict=True))

    return {cell: tables[swapped(cell) if wanted(scope_of(cell)) else cell] for cell in tables}


def values_in(question):
    return dict(re.findall(r"([A-Za-z])=([-+]?[\d.]*\d)", question.prompt.partition("<table>")[0]))


def joined(graph, a, b):
    return (a, b) in graph.edges or (b, a) in graph.edges


def subsets(nodes):
    return [frozenset(chosen) for size in range(len(nodes) + 1) for chosen in combinations(nodes, size)]


def solve_z(question):
    return weight(tables_in(question))


def solve_marginal(question):
    values, [asked] = values_in(question), question.graph.given
    evidence = {name: value for name, value in values.items() if name != asked}
    assert set(evidence) == question.graph.observed
    return weight(tables_in(question), **values) / weight(tables_in(question), **evidence)


solve_conditional = solve_marginal


def solve_message(question):
    return chance_of_c(keep(tables_in(question), lambda scope: scope != "C"))


def chance_of_c(tables):
    return weight(tables, C="1") / weight(tables)


def solve_mode(question):
    tables = tables_in(question)
    weights = {a + b + c: weight(tables, A=a, B=b, C=c) for a, b, c in product("01", repeat=3)}
    [best] = [state for state in weights if weights[state] == max(weights.values())]
    return {best}


def flip_odds(question):
    values = {name: float(value) for name, value in values_in(question).items()}
    spin = int(re.search(r"X is (?:<[^>]*>)+([-+]1)", question.prompt)[1])

    def chance(s):
        energy = -values["J"] * sum(s * values[name] for name in "ABCD") - values["h"] * s
        return math.exp(-energy / values["T"])

    return chance(-spin) / chance(spin)


def solve_acceptance(question):
    return min(1, flip_odds(question))


def solve_cliques(question):
    graph = question.graph
    cliques = [s for s in subsets(graph.nodes) if all(joined(graph, a, b) for a, b in combinations(s, 2))]
    maximal = {"".join(sorted(s)) for s in cliques if not any(s < other for other in cliques)}
    assert set(re.findall(r"\b[A-H]{2,}\b", question.explanation)) == maximal
    return maximal & {choice.text for choice in question.choices}


def reached(graph, start, passable):
    found = {start}
    for _ in graph.nodes:
        found |= {b for a in found if a == start or a in passable for b in graph.nodes if joined(graph, a, b)}
    return found


def solve_separation(question):
    graph, (a, b) = question.graph, sorted(question.graph.given)
    free = set(graph.nodes) - {a, b}
    cuts = [cut for cut in subsets(free) if b not in reached(graph, a, free - cut)]
    for selection in subsets(free):
        assert ("still open" in question.grade(list(selection) or ["no node"]).feedback) == (
            selection not in cuts
        )
    return {cut for cut in cuts if len(cut) == len(cuts[0])}


def solve_moralization(question):
    graph, [node] = question.graph, question.graph.given
    families = [{child, *(a for a, b in graph.edges if b == child)} for child in graph.nodes]
    return {frozenset().union(*(family for family in families if node in family)) - {node}}


def solve_width(question, fill=True):
    """A node's neighbours at its turn are the later nodes that it reaches through earlier ones."""
    order = re.search(r"order ([A-H, ]+)\.", question.prompt)[1].split(", ")
    assert sorted(order) == sorted(question.graph.nodes)
    return max(
        len(reached(question.graph, node, order[:i] if fill else []) & set(order[i + 1 :]))
        for i, node in enumerate(order)
    )


def solve_gaussian(question, scale=1, shifted=1):
    """From the covariance, which is not how the solution goes."""
    cells = re.findall(r">(−?\d+)</td>", question.prompt)
    table = np.reshape([int(cell.replace("−", "-")) for cell in cells], (4, 5))
    covariance, values = np.linalg.inv(table[:, :4]), values_in(question)
    mean = shifted * covariance @ table[:, 4]
    [asked], seen = map("ABCD".index, question.graph.given), list(map("ABCD".index, values))
    gain = np.linalg.solve(covariance[np.ix_(seen, seen)], covariance[seen, asked])
    return mean[asked] + gain @ (scale * np.array(list(values.values()), float) - mean[seen])


def slips_gaussian(question):
    [asked] = map("ABCD".index, question.graph.given)
    diagonal = int(re.findall(r">(−?\d+)</td>", question.prompt)[6 * asked])
    return {
        "the sign": solve_gaussian(question, scale=-1),
        "Divide": diagonal * solve_gaussian(question),
        "left out": solve_gaussian(question, shifted=0),
    }


def slips_z(question):
    """For each kind: words from the feedback on a slip, and the number that the slip gives."""
    tables = tables_in(question)
    totals = (sum(keep(tables, scope.__eq__).values()) for scope in set(map(scope_of, tables)))
    return {
        "sum to 1": 1,
        "totals": math.prod(totals),
        "You added": sum(map(sum, picks(tables))),
        "largest": max(map(math.prod, picks(tables))),
    }


def slips_marginal(question):
    tables, [asked] = tables_in(question), question.graph.given
    return {
        "the joint": weight(tables, **values_in(question)) / weight(tables),
        "no evidence": weight(tables, **{asked: "1"}) / weight(tables),
    }


def slips_conditional(question):
    [asked] = question.graph.given
    near = keep(tables_in(question), lambda scope: asked in scope)
    fixed = {
        name: value for name, value in values_in(question).items() if name in "".join(map(scope_of, near))
    }

    def odds(tables, combine):
        [low], [high] = (picks(tables, **fixed | {asked: value}) for value in "01")
        return combine(high) / combine(low)

    return {
        "You added": 1 / (1 + 1 / odds(near, sum)),
        "the odds": odds(near, math.prod),
        "row of every": 1 / (1 + 1 / odds(transposed(near, lambda scope: scope[1] == asked), math.prod)),
    }


def slips_message(question):
    tables = tables_in(question)
    behind = keep(tables, lambda scope: scope != "C")
    low, high = (max(map(math.prod, picks(behind, C=value))) for value in "01")
    return {
        "belief": chance_of_c(tables),
        "left out": chance_of_c(keep(behind, lambda scope: "C" in scope)),
        "max-product": high / (low + high),
        "wrong way": chance_of_c(transposed(behind, lambda scope: "C" in scope)),
    }


def slips_acceptance(question):
    odds = flip_odds(question)
    return {
        "Gibbs": odds / (1 + odds),
        "left out": odds ** float(values_in(question)["T"]),
        "half": math.sqrt(odds),
        "sign of": min(1, 1 / odds),
        "ratio": odds,
    }


def slips_width(question):
    return {"node too": solve_width(question) + 1, "new edges": solve_width(question, fill=False)}


@pytest.mark.parametrize(
    "kind", ["z", "marginal", "conditional", "message", "acceptance", "width", "gaussian"]
)
def test_feedback_names_the_slip_that_really_gives_that_number(kind):
    for seed in range(50):
        question = exercise(kind, seed)
        slips = globals()[f"slips_{kind}"](question)
        for mistake in question.mistakes:
            assert [value for words, value in slips.items() if words in mistake.why] == [
                pytest.approx(mistake.value)
            ]


@pytest.mark.parametrize("kind", KINDS)
def test_the_answer_is_that_of_enumeration(kind):
    seen = set()
    for seed in SEEDS:
        question = exercise(kind, seed)
        truth = globals()[f"solve_{kind}"](question)
        seen.add((question.prompt, question.graph))
        assert question.explanation
        if isinstance(question, NumberQuestion):
            assert question.answer == pytest.approx(truth, rel=1e-12)
            assert question.shown in question.explanation or question.answer == 1
            assert question.grade([f"{truth:.2f}"]).outcome == "right"
            assert question.grade([f"{truth + 0.011}"]).outcome == "wrong"
            for mistake in question.mistakes:
                verdict = question.grade([f"{mistake.value:.2f}"])
                assert (verdict.outcome, verdict.feedback) == ("wrong", mistake.why)
        elif isinstance(question, ChoiceQuestion):
            assert {choice.text for choice in question.choices if choice.right} == truth
        else:
            assert set(question.answers) == truth
    assert len(seen) > 0.9 * len(SEEDS)


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_gives_one_exercise(kind):
    first = exercise(kind, 7)
    exercise.cache_clear()
    assert exercise_named(f"practice:{kind}:7") == first != exercise(kind, 8)
    assert str(first.explanation) not in first.form()


@pytest.mark.parametrize(
    "name", ["practice:z", "practice:z:-1", "practice:nothing:1", "practice:z:" + "9" * 10]
)
def test_other_names_give_none(name):
    assert exercise_named(name) is None


@pytest.mark.parametrize("kind", ["cliques", "separation", "moralization"])
def test_no_node_of_a_drawing_covers_another(kind):
    for seed in range(20):
        places, (across, down) = lay_out(exercise(kind, seed).graph)
        points = [(x * across, y * down) for x, y in places.values()]
        assert min(math.dist(a, b) for a, b in permutations(points, 2)) > 0.99


def test_the_practice_lab_offers_every_kind():
    assert list(TOPICS) == list(KINDS)
