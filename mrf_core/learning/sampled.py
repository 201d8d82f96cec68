"""Steps up the likelihood of a model that is too wide for `exact`, with marginals estimated by sampling."""

import numpy as np

from ..arrays import Floats, Ints, frozen
from ..model import Model
from ..model.flat import total_energy
from ..sampling import GibbsSampler
from .pseudo import Completed
from .statistics import count_entries

MOST_ENTRIES = 200_000  # in all the tables; beyond that, the sampling would take minutes
_BUDGET = 32 * MOST_ENTRIES  # entries × chains
_CHAINS, _ROUNDS, _SWEEPS, _THINNING = 256, 30, 64, 8
_REACH = 0.3  # the most by which one step may spread the samples' energies


def matched(model: Model, data: Completed, rng: np.random.Generator, temperature: float = 1.0) -> Model:
    """`model`, with its untied tables moved towards the data's marginals: stochastic maximum likelihood.

    Conditionals say little about what all the variables do together, so pseudo-likelihood can leave every
    marginal far off. The chains start at rows of the data and persist, so that modes between which they
    cannot pass keep the data's weights.
    """
    factors = model.factor_arrays
    if not 0 < factors.tables.size <= MOST_ENTRIES:
        return model

    def with_tables(tables: Floats) -> Model:
        return model.with_factors(factors._replace(tables=frozen(tables)))

    def marginals(rows: Ints, shares: Floats) -> Floats:
        return count_entries(factors, model.variables, rows, shares, np.arange(len(rows)))

    target = marginals(data.rows, data.shares)
    count = min(_CHAINS, _BUDGET // target.size)
    chains = starting_rows(data, count, rng)
    shifts = [np.zeros(target.size)]
    for _ in range(_ROUNDS):
        runs = run_chains(with_tables(factors.tables + shifts[-1]), chains, rng, temperature)
        chains, samples = runs[:, -1], np.concatenate(runs)
        sampled = marginals(samples, np.full(len(samples), 1 / len(samples)))
        direction = (sampled - target) / (np.maximum(sampled, target) + 1 / len(samples))
        along = with_tables(direction).flat
        # Along any direction, the likelihood's curvature is the variance of the energy.
        spread = np.std([total_energy(along, row) for row in samples]) + 1e-9
        newton = (sampled - target) @ direction / spread**2
        shifts.append(shifts[-1] + temperature * min(newton / 2, _REACH / spread, 1) * direction)
    return with_tables(factors.tables + np.mean(shifts[_ROUNDS // 2 :], axis=0))


def starting_rows(data: Completed, count: int, rng: np.random.Generator) -> Ints:
    return data.rows[rng.choice(len(data.rows), count, p=data.shares / data.shares.sum())]


def run_chains(model: Model, chains: Ints, rng: np.random.Generator, temperature: float = 1.0) -> Ints:
    """A short, thinned run of Gibbs sampling from each row: (chains, samples, variables)."""
    sampler = GibbsSampler(model, temperature=temperature, seed=rng, start=chains[0], single_site=True)
    runs = []
    for chain in chains:
        sampler.labels = chain
        runs.append(sampler.sample(_SWEEPS)[_THINNING - 1 :: _THINNING].copy())
    return np.array(runs)
