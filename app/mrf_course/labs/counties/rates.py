"""North Carolina's counts, and the conditional autoregression that smooths them."""

import math
from functools import cache
from typing import Any

import numpy as np

import mrf_core as mrf
from mrf_core.arrays import Floats

COUNTIES = mrf.datasets.counties()
NAMES: list[str] = COUNTIES["name"]
BIRTHS, DEATHS = COUNTIES["bir74"], COUNTIES["sid74"]
RATES = 1000 * DEATHS / BIRTHS
WEIGHTS = BIRTHS / 1000  # one over the variance of each score
TAUS = 0.05, 10.0


def freeman_tukey(deaths: Floats, births: Floats) -> Floats:
    """About twice the root of the rate per 1,000, with a variance near 1000 / births whatever the rate."""
    return np.sqrt(1000 / births) * (np.sqrt(deaths) + np.sqrt(deaths + 1))


SCORES, LATER_SCORES = freeman_tukey(DEATHS, BIRTHS), freeman_tukey(COUNTIES["sid79"], COUNTIES["bir79"])


def as_rate(score: Any) -> Any:
    return (score / 2) ** 2


def posterior(tau: float, hidden: int | None = None) -> Any:
    weights = np.where(np.arange(len(NAMES)) == hidden, 0, WEIGHTS)
    return mrf.exact(
        mrf.GaussianField.on_graph(len(NAMES), COUNTIES["edges"], tau, weights, weights * SCORES)
    )


def log_likelihood(tau: float) -> float:
    """ln p(scores | τ), less a constant. The prior has one free direction, so it brings τ^(99/2)."""
    return (len(NAMES) - 1) / 2 * math.log(tau) + posterior(tau).log_z


@cache
def likeliest_tau() -> float:
    low, high = TAUS
    while high - low > 1e-5:
        left, right = (2 * low + high) / 3, (low + 2 * high) / 3
        low, high = (left, high) if log_likelihood(left) < log_likelihood(right) else (low, right)
    return round(low, 4)


@cache
def likelihood_curve() -> tuple[Floats, Floats]:
    """Measured from its peak."""
    taus = np.geomspace(*TAUS, 40)
    return taus, np.array([log_likelihood(tau) for tau in taus]) - log_likelihood(likeliest_tau())
