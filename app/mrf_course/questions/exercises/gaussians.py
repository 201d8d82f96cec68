"""An exercise on a Gaussian field."""

from random import Random

import numpy as np

import mrf_core as mrf

from ..base import Question
from ..graph import Graph
from .parts import number_exercise, stated

_NAMES = "ABCD"
_GRAPHS = (("AB", "BC", "CD"), ("AB", "BC", "CD", "AD"), ("AB", "BC", "AC", "CD"))


def conditional_mean(rng: Random) -> Question | None:
    edges, precision = rng.choice(_GRAPHS), np.zeros((4, 4), int)
    for edge in edges:
        i, j = map(_NAMES.index, edge)
        precision[i, j] = precision[j, i] = rng.choice([-3, -2, -1, 1, 2])
    precision += np.diag([sum(abs(row)) + rng.randint(1, 3) for row in precision])  # so it is definite
    shift, name = [rng.randint(1, 6) for _ in _NAMES], rng.choice("BC")
    seen = {other: rng.choice([-2, -1, 1, 2, 3]) for other in _NAMES if other != name}
    i = _NAMES.index(name)
    answer = float(mrf.exact(mrf.GaussianField(precision, shift, list(_NAMES)).given(seen)).mean[i])
    terms = [(entry, seen[other]) for entry, other in zip(precision[i], _NAMES, strict=True) if other != name]
    pull, own = sum(entry * value for entry, value in terms), precision[i, i]
    mistakes = [
        ((shift[i] + pull) / own, "Check the sign: the neighbours’ terms are *subtracted* from the shift."),
        (shift[i] - pull, "That is the new shift. Divide it by the diagonal entry to get the mean."),
        (-pull / own, f"You left out $h_{name}$."),
    ]
    rows = (
        f"| {each} | {' | '.join(map(str, row))} | {own_shift} |".replace("-", "−")
        for each, row, own_shift in zip(_NAMES, precision, shift, strict=True)
    )
    prompt = (
        "A Gaussian field, $E = \\frac12 x^\\top Q x - h^\\top x$, has the precision and shift below. "
        f"Given ${stated(seen)}$, what is the mean of {name}, to two decimals?\n\n"
        + "\n".join(["| $Q$ | A | B | C | D | $h$ |", "|---|--:|--:|--:|--:|--:|", *rows])
    )
    products = " + ".join(f"({entry})({value})" for entry, value in terms)
    solution = (
        f"Only row {name} matters. Its other entries, times the observed values, give ${products} = {pull}$. "
        "Subtract that from the shift, and divide by the diagonal: "
        f"$({shift[i]} - ({pull})) / {own} = {answer:.3f}$."
    )
    graph = Graph(
        tuple(_NAMES), tuple((e[0], e[1]) for e in edges), observed=frozenset(seen), given=frozenset(name)
    )
    return number_exercise(prompt, graph, answer, [(float(value), why) for value, why in mistakes], solution)
