"""The weights of modes between which Gibbs sampling cannot pass, by importance sampling."""

import numpy as np

from ..arrays import Floats, Ints
from ..model import Variables
from ..special import logsumexp

MOST_STATES = 1000  # of all the variables; with more, no simple distribution is near enough to a mode
_DRAWS = 8000
_STUCK = 0.25  # of some state's variance, between the chains


def chain_marginals(variables: Variables, runs: Ints) -> Floats:
    """Each state's frequency in each chain, as if the chain had one more sample, shared with all the rest."""
    first, states = variables.state_start[:-1].astype(np.intp), int(variables.state_start[-1])
    counts = np.array([np.bincount((run + first).ravel(), minlength=states) for run in runs])
    return (counts + counts.mean(axis=0) / runs.shape[1]) / (runs.shape[1] + 1)


def are_stuck(marginals: Floats) -> bool:
    pooled = marginals.mean(axis=0)
    return bool((marginals.var(axis=0) > _STUCK * pooled * (1 - pooled) + 1e-3).any())


def mixture_draws(variables: Variables, marginals: Floats, rng: np.random.Generator) -> tuple[Ints, Floats]:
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


def effective_size(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.size else 0.0
