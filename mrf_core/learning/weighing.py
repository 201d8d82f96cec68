"""Mending a fitted model whose modes have the wrong weights, which chains that stay in them cannot show."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..model import Model, Variables
from ..sampling import GibbsSampler, modes
from ..special import logsumexp, softmax
from .runs import gibbs_runs, row_energies, row_marginals
from .tables import with_tables

_ROUNDS, _DRAWS, _KEPT = 3, 8000, 12  # the last is a trial's rows, for each chain
_PATIENT = 10  # the thinning of a trial whose noise would pass into the model
_DIRECTIONS, _NEWTON_STEPS = 6, 5
_LENGTHS = np.append(0, np.geomspace(1e-5, 1, 30))  # of a Newton step
_FAR = 0.15  # of the misfit of a model that is frozen in the commonest states
_RIDGE, _RARE = 5, 1e-3
_BATCHES, _CHANCE = 8, 3  # the second is the misfit that may be chance, in units of the chain's own noise


class _Trial(NamedTuple):
    model: Model
    rows: Ints  # from a chain that jumps between the modes
    misfit: float  # χ²
    fits: bool


def with_modes_weighed(
    model: Model, chains: Ints, target: Floats, rng: np.random.Generator, temperature: float, doubted: bool
) -> tuple[Model, bool]:
    """`model`, mended if chains from these starts and from afar disagree; and whether it is near `target`.

    Importance sampling finds the weight of a mode however rare, but only if its variables are nearly
    independent. So each result is tried, and failing that the best is mended from its own samples.
    A `doubted` model is tried even if the chains agree.
    """
    if model.variables.state_start[-1] > modes.MOST_STATES:
        return model, True
    far = np.repeat([*modes.far_starts(model, chains[0], rng)], len(chains) // 32, axis=0)
    chains = np.concatenate([chains, far]) if far.size else chains
    commonest = np.maximum.reduceat(target, model.factor_arrays.table_start.astype(np.intp))
    tolerable = _FAR * (1 + _RARE - commonest).sum()  # however noisy a chain is that seldom changes mode

    def tried(model: Model, thinning: int = 2) -> _Trial:
        sampler = GibbsSampler(model, temperature=temperature, seed=rng, start=chains[0], single_site=True)
        sampler.seek_modes()
        sampler.sweep(100)
        kept = len(chains) * _KEPT // _BATCHES
        parts = [sampler.sample(kept * thinning)[::thinning].copy() for _ in range(_BATCHES)]
        batches = np.array([row_marginals(model, part, np.full(kept, 1 / kept)) for part in parts])
        sampled, noise = batches.mean(axis=0), batches.var(axis=0) / (_BATCHES - 1)
        misfit, chance = np.sum([(sampled - target) ** 2, noise] / (sampled + target + _RARE), axis=1)
        return _Trial(model, np.concatenate(parts), misfit, misfit < min(_CHANCE * chance, tolerable))

    best = None
    for done in range(_ROUNDS):  # a large change to the modes' weights also moves them
        runs = np.array([*gibbs_runs(model, chains, rng, temperature)])
        marginals = modes.chain_marginals(model.variables, runs)
        if not modes.stuck_variables(model.variables, marginals).any():
            break
        rows, proposal = _mixture_draws(model.variables, marginals, rng)
        logs = -row_energies(model, rows) / temperature - proposal
        trial = tried(_reweighed(model, rows[logs > -np.inf], logs[logs > -np.inf], target, temperature))
        if not trial.fits and trial.misfit > (best := best or tried(model)).misfit:
            break
        best, model = trial, trial.model
        if done and best.fits:
            break
    if best.fits if best else not doubted:
        return model, True
    best = trial = tried(model, _PATIENT)
    for _ in range(_ROUNDS):
        if best.fits:
            break
        mended = _reweighed(trial.model, trial.rows, np.zeros(len(trial.rows)), target, temperature)
        trial = tried(mended, _PATIENT)
        best = trial if trial.misfit < best.misfit else best
    return best.model, best.misfit < tolerable


def _reweighed(model: Model, rows: Ints, logs: Floats, target: Floats, temperature: float) -> Model:
    """Maximum likelihood near `model`, for which `rows` with these log weights stand."""
    if len(rows) < _DRAWS / 100:  # hard zeros forbid the rest
        return model
    tables = model.factor_arrays.tables
    directions, energies = np.empty((0, tables.size)), np.empty((0, len(rows)))
    lengths, change, shares = np.empty(0), np.zeros(tables.size), softmax(logs)
    ridge = _RIDGE * (target + _RARE)  # or the change would fit the draws' noise, and open new modes
    for _ in range(_DIRECTIONS):
        sampled = row_marginals(model, rows, shares)
        direction = (sampled - target - ridge * change) / (np.maximum(sampled, target) + ridge)
        directions = np.vstack([directions, direction])
        energy = row_energies(with_tables(model, direction), rows) - direction @ target
        energies = np.vstack([energies, energy])
        # Steps along one direction at a time would zigzag between a rare mode's weight and the base rates.
        lengths = _likeliest(np.append(lengths, 0), logs, energies, ridge * directions @ directions.T)
        change, shares = lengths @ directions, softmax(logs - lengths @ energies)
    return with_tables(model, tables + temperature * change)


def _likeliest(lengths: Floats, logs: Floats, energies: Floats, ridge: Floats) -> Floats:
    """Newton's method for how much to add of each row of `energies`, whose mean in the data is 0."""
    for _ in range(_NEWTON_STEPS):
        means = energies @ (shares := softmax(logs - lengths @ energies))
        centred = energies - means[:, None]
        curvature = (centred * shares) @ centred.T + ridge + 1e-12 * np.eye(means.size)
        trials = lengths + _LENGTHS[:, None] * np.linalg.solve(curvature, means - ridge @ lengths)
        losses = logsumexp(logs - trials @ energies, axis=1) + (trials @ ridge * trials).sum(axis=1) / 2
        lengths = trials[losses.argmin()]
    return lengths


def _mixture_draws(variables: Variables, marginals: Floats, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Rows of independent variables, as many from each chain's marginals, and log q(row) + a constant."""
    each, starts = _DRAWS // len(marginals), variables.state_start.astype(np.intp)
    rows = np.empty((len(marginals), each, len(variables)), np.int32)
    for variable, own in enumerate(np.split(marginals, starts[1:-1], axis=1)):
        rows[..., variable] = (own.cumsum(axis=1)[:, None, :-1] <= rng.random((*rows.shape[:2], 1))).sum(2)
    logs = np.log(marginals.clip(1e-300)).T
    mixture = []
    for block in rows:
        np.put_along_axis(one_hot := np.zeros((each, len(logs))), block + starts[:-1], 1, axis=1)
        mixture.append(logsumexp(one_hot @ logs, axis=1))
    return np.concatenate(rows), np.concatenate(mixture)
