from collections.abc import Iterator
from itertools import combinations, product
from typing import Any

import numpy as np

import mrf_core as mrf

from ..tasks import Cases, Rng, mistake, task
from .models import grid_edges, model_of, tenths

_SPIN = np.array([-1.0, 1.0])
_SUMMED = "It sums over the rows. Take their mean."


def _problems(rng: Rng) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    for rows, spins in ((1, 2), (2, 2), (3, 2), (2, 3), (5, 3), (6, 4)):
        upper = np.triu(tenths(rng, (spins, spins), 0.9), 1)
        yield upper + upper.T, tenths(rng, spins, 0.9), rng.choice([-1, 1], (rows, spins))


def _model(couplings: np.ndarray, biases: np.ndarray, edges: Any = None) -> "mrf.Model":
    pairs = edges or combinations(range(len(biases)), 2)
    factors = [((i,), -bias * _SPIN) for i, bias in enumerate(biases)]
    return model_of([*factors, *((e, -couplings[e] * np.outer(_SPIN, _SPIN)) for e in pairs)], energies=True)


def _log_joint(model: "mrf.Model") -> np.ndarray:
    return np.log(mrf.exact(model).joint(list(model.variables)))


def _log_conditionals(couplings: np.ndarray, biases: np.ndarray, rows: np.ndarray) -> np.ndarray:
    joint, seen = _log_joint(_model(couplings, biases)), tuple((rows.T > 0).astype(int))
    given = (joint - np.logaddexp.reduce(joint, axis=i, keepdims=True) for i in range(len(biases)))
    return np.array([each[seen] for each in given]).T


def _moments(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weighted sums of x[i] x[j], off the diagonal, and of x[i], over all states."""
    states = np.array(list(product(_SPIN, repeat=weights.ndim)))
    return (states.T * weights.ravel()) @ states * (1 - np.eye(weights.ndim)), weights.ravel() @ states


@mistake(
    "The sign is reversed. The gradient is the data's moments minus the model's.",
    {"return dW, data.mean(axis=0) - p @ states": "return -dW, p @ states - data.mean(axis=0)"},
)
@mistake("Each coupling is counted twice: x @ W @ x holds both W[i, j] and W[j, i].", {"=1) / 2": "=1)"})
@mistake(
    "The model's moments are missing. They come from the derivative of ln Z.",
    {"(states.T * p) @ states": "np.eye(len(b))", " - p @ states": ""},
)
@task(20)
def likelihood_gradient(rng: Rng) -> Cases:
    for couplings, biases, rows in _problems(rng):
        excess = -np.exp(_log_joint(_model(couplings, biases)))
        np.add.at(excess, tuple((rows.T > 0).astype(int)), 1 / len(rows))
        yield (couplings, biases, rows), _moments(excess)


@mistake(
    "A factor of 2 is missing. The log odds of +1 are twice the local field.",
    {"data @ W + b": "(data @ W + b) / 2"},
)
@mistake("It gives the probability of the value seen. Give that of +1.", {"1 + np": "1 + data * np"})
@task(15)
def conditionals(rng: Rng) -> Cases:
    for problem in _problems(rng):
        seen = np.exp(_log_conditionals(*problem))
        yield problem, np.where(problem[2] > 0, seen, 1 - seen)


@mistake(_SUMMED, {".mean()": ".sum()"})
@mistake("It averages over the spins too. Sum over them, and average over the rows.", {".sum(axis=1)": ""})
@mistake("It sums the probabilities. Sum their logarithms.", {"np.log(": "("})
@task(15)
def pseudo_likelihood(rng: Rng) -> Cases:
    for problem in _problems(rng):
        yield problem, _log_conditionals(*problem).sum(axis=1).mean()


@mistake(
    "Each coupling gets only one of its two terms. It appears in the conditionals of both spins.",
    {"half + half.T": "half"},
)
@mistake("The two terms of each coupling are averaged. Add them.", {"half + half.T": "(half + half.T) / 2"})
@mistake("The diagonal is not 0. No spin is coupled to itself.", {"np.fill_diagonal(dW, 0)": "pass"})
@mistake(_SUMMED, {" / len(data)": "", ".mean(": ".sum("})
@task(25)
def pseudo_gradient(rng: Rng) -> Cases:
    """By central differences, with each bias on the diagonal."""
    for couplings, biases, rows in _problems(rng):
        slopes = np.zeros(couplings.shape)
        for i, j in zip(*np.triu_indices(len(biases)), strict=True):
            step = np.zeros(couplings.shape)
            step[i, j] = step[j, i] = 1e-5
            up, down = (_log_conditionals(couplings + s, biases + s.diagonal(), rows) for s in (step, -step))
            slopes[i, j] = slopes[j, i] = (up - down).sum(axis=1).mean() / 2e-5
        yield (couplings, biases, rows), (slopes - np.diag(slopes.diagonal()), slopes.diagonal())


@mistake("The biases are never updated.", {"b + rate * db": "b"})
@mistake("The couplings are never updated.", {"W + rate * dW / 2": "W"})
@task(25, tolerance=0.01)
def fit(rng: Rng) -> Cases:
    """In the last, the biases are right from the start, while the couplings have far to go."""
    for couplings, biases, *_ in (*list(_problems(rng))[2:], (0.6 * (1 - np.eye(5)), np.zeros(5))):
        model = _model(couplings, biases)
        every = list(product((0, 1), repeat=len(biases)))  # so that the maximum is finite
        rows = np.vstack([every, mrf.exact(model).sample(3 * len(every), seed=rng)])
        rows = rows if biases.any() else np.vstack([rows, 1 - rows])
        joint = _log_joint(mrf.fit(model, rows, method="pseudo-likelihood"))
        yield (2 * rows - 1,), _moments(joint / joint.size)


def data(rng: Rng) -> dict[str, Any]:
    edges = grid_edges(4, 6)
    couplings = rng.uniform(0.25, 0.7, (24, 24))
    rows = mrf.exact(_model(couplings, tenths(rng, 24, 0.1), edges)).sample(2000, seed=rng)
    return {"rows": 2 * rows - 1, "edges": edges}
