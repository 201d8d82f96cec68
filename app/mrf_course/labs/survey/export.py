"""A learned model as a link to the builder, and as the Python that learns it again."""

from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np

import mrf_core as mrf

from ...experiment.drawing import MAX_VARIABLES, Drawing, Factor, Variable, per_cent, short_names
from ...experiment.drawing_link import TOO_LARGE, encode
from ...experiment.layout import ring_positions
from .data import Survey
from .fits import Fit
from .places import MOST_DRAWN, Point, walk


def to_builder(survey: Survey, fit: Fit, tree: Fit, order: list[int]) -> tuple[str, int]:
    """The builder's `model`, and how many questions it holds: all, or else the first of `order` that fit.

    The others are then fixed at their commonest answers, so the result is a conditional of the model.
    """
    commonest = {
        name: Counter(x for x in column if x is not None).most_common(1)[0][0]
        for name, column in survey.training.items()
    }
    for most in MAX_VARIABLES, MOST_DRAWN, 10, 5, 2, 1:
        kept = dict(sorted(ring_positions(walk(tree.edges, order[:most])).items()))
        with suppress(mrf.Refusal):  # past a limit of the builder's
            if (packed := encode(_drawing(fit.model, kept, commonest, survey.labels))) != TOO_LARGE:
                break
    return packed, len(kept)


def to_python(survey: Survey, penalty: float | None, seed: int) -> str:
    options = 'structure="tree"' if penalty is None else f"penalty={penalty!r}, seed={seed}"
    lines = [
        "import mrf_core as mrf",
        *survey.python,
        f"model = mrf.learn(training, {options})",
        "print([factor.scope for factor in model.factors if len(factor.scope) == 2])",
    ]
    scores = "print(mrf.log_likelihood(model, training), mrf.log_likelihood(model, held_out))"
    return "\n".join(
        [*lines, f"# Only if the graph is sparse enough: {scores}" if survey.is_wide else scores, ""]
    )


def _drawing(model: mrf.Model, kept: dict[int, Point], answers: dict[str, Any], labels: list[str]) -> Drawing:
    variables = model.variables
    position = {variables[index]: place for place, index in enumerate(kept)}
    energies: dict[tuple[int, ...], Any] = {}
    for factor in model.factors:
        if scope := tuple(position[name] for name in factor.scope if name in position):
            given = factor.given({name: answers[name] for name in factor.scope if name not in position})
            energies[scope] = energies.get(scope, 0) + given.energies
    nodes = (
        Variable(name, short_names(variables.states_at(index)), *per_cent(*at))
        for name, (index, at) in zip(short_names(labels[i] for i in kept), kept.items(), strict=True)
    )
    factors = (
        Factor(scope, tuple(float(f"{entry:.6g}") for entry in np.exp(table.mean() - table).flat))
        for scope, table in energies.items()
    )
    return Drawing(tuple(nodes), tuple(factors))
