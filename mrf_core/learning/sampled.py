"""Steps up the likelihood of a model that is too wide for `exact`, with marginals estimated by sampling."""

from collections.abc import Iterator

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Floats, Ints
from ..model import Model
from ..model.flat import Flat, total_energy
from ..sampling import GibbsSampler
from ..special import logsumexp, softmax
from . import modes
from .pseudo import Completed
from .statistics import count_entries
from .tables import with_tables

MOST_ENTRIES = 200_000  # in all the tables; beyond that, the sampling would take minutes
_BUDGET = 32 * MOST_ENTRIES  # entries × chains
_CHAINS, _ROUNDS, _SWEEPS, _THINNING = 256, 30, 64, 8
_REACH = 0.3  # the most by which one step may spread the samples' energies
_LENGTHS = np.append(0, np.geomspace(1e-4, 1, 60))  # of a step that importance sampling chooses
_BALANCING_STEPS = 8
_ENOUGH = 100  # effective samples


def matched(model: Model, data: Completed, rng: np.random.Generator, temperature: float = 1.0) -> Model:
    """`model`, with its untied tables moved towards the data's marginals: stochastic maximum likelihood.

    Conditionals say little about what all the variables do together, so pseudo-likelihood can leave every
    marginal far off. The chains start at rows of the data and persist.
    """
    if not 0 < model.factor_arrays.tables.size <= MOST_ENTRIES:
        return model
    target = row_marginals(model, data.rows, data.shares)
    chains = _starting_rows(data, min(_CHAINS, _BUDGET // target.size), rng)
    tables = [model.factor_arrays.tables]
    for _ in range(_ROUNDS):
        runs = _thinned(_runs(with_tables(model, tables[-1]), chains, rng, temperature))
        chains, samples = runs[:, -1], np.concatenate(runs)
        direction, slope = _ascent(model, samples, np.full(len(samples), 1 / len(samples)), target)
        # Along any direction, the likelihood's curvature is the variance of the energy.
        spread = np.std(_energies(with_tables(model, direction), samples)) + 1e-9
        tables.append(tables[-1] + temperature * min(slope / spread**2 / 2, _REACH / spread, 1) * direction)
    model = with_tables(model, np.mean(tables[_ROUNDS // 2 :], axis=0))
    if model.variables.state_start[-1] > modes.MOST_STATES:
        return model
    chains = np.concatenate([chains, _starting_rows(data, len(chains), rng)])
    for _ in range(2):  # a large change to the modes' weights also moves them
        runs = np.array([*_runs(model, chains, rng, temperature)])
        if not modes.are_stuck(marginals := modes.chain_marginals(model.variables, runs)):
            break
        model, chains = _balanced(model, marginals, target, rng, temperature), runs[:, -1]
    return model


def sample_from_data(model: Model, data: Completed, chains: int, rng: np.random.Generator) -> Ints:
    """Short runs of Gibbs sampling from rows of the data."""
    return np.concatenate(_thinned(_runs(model, _starting_rows(data, chains, rng), rng, 1.0)))


def _balanced(
    model: Model, marginals: Floats, target: Floats, rng: np.random.Generator, temperature: float
) -> Model:
    """Stuck chains match the data whatever their modes weigh in the model, so weigh those, and mend them."""
    rows, proposal = modes.mixture_draws(model.variables, marginals, rng)
    logs, tables = -_energies(model, rows) / temperature - proposal, model.factor_arrays.tables
    rows, logs = rows[logs > -np.inf], logs[logs > -np.inf]
    if len(rows) < _ENOUGH:  # hard zeros forbid the rest
        return model
    for _ in range(_BALANCING_STEPS):
        direction, _ = _ascent(model, rows, softmax(logs), target)
        moved = logs - _LENGTHS[:, None] * _energies(with_tables(model, direction), rows)
        best = (logsumexp(moved, axis=1) + _LENGTHS * (direction @ target)).argmin()  # −log-likelihood
        logs, tables = moved[best], tables + temperature * _LENGTHS[best] * direction
    return with_tables(model, tables) if modes.effective_size(softmax(logs)) > _ENOUGH else model


def _ascent(model: Model, samples: Ints, shares: Floats, target: Floats) -> tuple[Floats, float]:
    """A direction for the tables, and the likelihood's slope along it."""
    sampled = row_marginals(model, samples, shares)
    direction = (sampled - target) / (np.maximum(sampled, target) + 1 / len(samples))
    return direction, float((sampled - target) @ direction)


def row_marginals(model: Model, rows: Ints, shares: Floats) -> Floats:
    return count_entries(model.factor_arrays, model.variables, rows, shares, np.arange(len(rows)))


def _energies(model: Model, rows: Ints) -> Floats:
    _fill_energies(model.flat, rows, energies := np.empty(len(rows)))
    return energies


@kernel
def _fill_energies(flat: Flat, rows: Ints, energies: Floats) -> None:
    """In one call, since in a browser each call costs more than a row does."""
    for index in range(len(rows)):
        energies[index] = total_energy(flat, rows[index])


def _starting_rows(data: Completed, count: int, rng: np.random.Generator) -> Ints:
    return data.rows[rng.choice(len(data.rows), count, p=data.shares / data.shares.sum())]


def _runs(model: Model, chains: Ints, rng: np.random.Generator, temperature: float) -> Iterator[Ints]:
    sampler = GibbsSampler(model, temperature=temperature, seed=rng, start=chains[0], single_site=True)
    for chain in chains:
        sampler.labels = chain
        yield sampler.sample(_SWEEPS)


def _thinned(runs: Iterator[Ints]) -> Ints:
    return np.array([run[_THINNING - 1 :: _THINNING].copy() for run in runs])
