"""Steps up the likelihood of a model that is too wide for `exact`, with marginals estimated by sampling."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Ints
from ..errors import Refusal
from ..model import Model
from .pseudo import Completed
from .runs import gibbs_runs, row_energies, row_marginals
from .tables import with_tables
from .weighing import with_modes_weighed

MOST_ENTRIES = 200_000  # in all the tables; beyond that, the sampling would take minutes
_BUDGET = 32 * MOST_ENTRIES  # entries × chains
_CHAINS, _ROUNDS, _THINNING = 256, 30, 8
_ATTEMPTS = 3
_REACH = 0.3  # the most by which one step may spread the samples' energies


def matched(model: Model, data: Completed, rng: np.random.Generator, temperature: float = 1.0) -> Model:
    """`model`, with its untied tables moved towards the data's marginals: stochastic maximum likelihood.

    Conditionals say little about what all the variables do together, so pseudo-likelihood can leave every
    marginal far off. The chains start at rows of the data and persist.
    """
    if not 0 < model.factor_arrays.tables.size <= MOST_ENTRIES:
        return model
    target = row_marginals(model, data.rows, data.shares)
    # Taking the weight from a deep mode can take too much, which climbing puts back.
    for attempt in range(_ATTEMPTS):
        chains = _starting_rows(data, min(_CHAINS, _BUDGET // target.size), rng)
        model, chains = _climbed(model, chains, target, rng, temperature)
        chains = np.concatenate([chains, _starting_rows(data, len(chains), rng)])
        model, is_near = with_modes_weighed(model, chains, target, rng, temperature, doubted=attempt > 0)
        if is_near:
            return model
    raise Refusal(
        "So many variables move together that every model tried keeps its weight in a mode unlike the data. "
        "Keep fewer edges or columns, or give their common cause a hidden variable."
    )


def _climbed(
    model: Model, chains: Ints, target: Floats, rng: np.random.Generator, temperature: float
) -> tuple[Model, Ints]:
    tables = [model.factor_arrays.tables]
    for _ in range(_ROUNDS):
        runs = _thinned(gibbs_runs(with_tables(model, tables[-1]), chains, rng, temperature))
        chains, samples = runs[:, -1], np.concatenate(runs)
        sampled = row_marginals(model, samples, np.full(len(samples), 1 / len(samples)))
        direction = (sampled - target) / (np.maximum(sampled, target) + 1 / len(samples))
        slope = (sampled - target) @ direction
        # Along any direction, the likelihood's curvature is the variance of the energy.
        spread = np.std(row_energies(with_tables(model, direction), samples)) + 1e-9
        tables.append(tables[-1] + temperature * min(slope / spread**2 / 2, _REACH / spread, 1) * direction)
    return with_tables(model, np.mean(tables[_ROUNDS // 2 :], axis=0)), chains


def sample_from_data(model: Model, data: Completed, chains: int, rng: np.random.Generator) -> Ints:
    """Short runs of Gibbs sampling from rows of the data."""
    return np.concatenate(
        _thinned(gibbs_runs(model, _starting_rows(data, chains, rng), rng, 1.0, jumps=True))
    )


def _starting_rows(data: Completed, count: int, rng: np.random.Generator) -> Ints:
    return data.rows[rng.choice(len(data.rows), count, p=data.shares / data.shares.sum())]


def _thinned(runs: Iterator[Ints]) -> Ints:
    return np.array([run[_THINNING - 1 :: _THINNING].copy() for run in runs])
