"""A model of a survey with its scores, and what it expects of one person."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

import mrf_core as mrf
from mrf_core.arrays import Floats
from mrf_core.learning.data import as_states
from mrf_core.learning.pseudo import Completed
from mrf_core.learning.regressions import Regressions
from mrf_core.special import logsumexp

from .data import Columns, Survey, count_rows

NO_EDGES = 1.0  # the penalty that gives independence
_SCORED, _DRAWS = 1000, 12  # rows of a wide survey; draws of their gaps
_MEMORY = 2**22  # bytes for an exact prediction
SWEEPS = 2000  # of Gibbs sampling, past that


@dataclass(frozen=True, eq=False)
class Fit:
    model: mrf.Model
    edges: dict[tuple[int, int], Floats]  # log potentials, less all that one variable could express
    training: float
    held_out: float


def fit(survey: Survey, penalty: float | None, seed: int) -> Fit:
    """With no penalty, the tree."""
    model = survey.tree if penalty is None else mrf.learn(survey.training, penalty=penalty, seed=seed)
    edges = {}
    for factor in model.factors:
        if len(factor.scope) == 2:
            a, b = model.variables.indices(factor.scope)
            table = factor.energies.mean(axis=0) - factor.energies
            table -= table.mean(axis=1, keepdims=True)
            edges[min(a, b), max(a, b)] = table if a < b else table.T
    score = _pseudo_likelihood if survey.is_wide else mrf.log_likelihood
    return Fit(model, edges, score(model, survey.training), score(model, survey.held_out))


def strength(table: Floats) -> float:
    """|J|, for two spins."""
    return float(np.sqrt(np.mean(table**2)))


def predict(
    model: mrf.Model, row: dict[str, Any], unknown: Collection[Hashable], seed: int
) -> tuple[Any, bool]:
    """The marginals given the rest of the row, and whether they are exact."""
    given = model.given({name: answer for name, answer in row.items() if name not in unknown})
    try:
        return mrf.exact(given, max_memory=_MEMORY).marginals, True
    except mrf.TooWide:
        return mrf.gibbs(given, SWEEPS, seed=seed, keep_samples=False).marginals, False


def _pseudo_likelihood(model: mrf.Model, data: Columns) -> float:
    """The mean over rows of Σᵢ log P(xᵢ | the rest that was seen), which needs no Z."""
    step = -(-count_rows(data) // _SCORED)
    rows = as_states({name: column[::step] for name, column in data.items()}, model.variables)
    filled = Completed(rows, np.ones(len(rows)), _DRAWS)
    filled.draw(model, 10, np.random.default_rng(0))
    regressions = Regressions(model.variables, filled.rows, filled.seen, filled.shares)
    surprises = np.where(filled.seen, regressions.surprises(model.factor_arrays), 0)
    whole, draws = np.split(surprises, [filled.whole])
    draws = draws.reshape(-1, _DRAWS, rows.shape[1])

    def gappy(count: int) -> float:
        """The draws have seen xᵢ, but their mean of 1/P is 1/P(xᵢ | the rest that was seen)."""
        return float((logsumexp(draws[:, :count], axis=1) - np.log(count)).sum())

    # The log of a mean is biased by about 1/count, which this difference cancels.
    return -float(whole.sum() + 2 * gappy(_DRAWS) - gappy(_DRAWS // 2)) / len(rows)
