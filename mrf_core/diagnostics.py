"""How far to trust a Markov chain: autocorrelation, effective sample size, R-hat and error bars."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats
from .checks import as_floats, check_count
from .errors import Refusal
from .model.display import html_table
from .special import student_quantile

_ENOUGH_SAMPLES = 50  # effective ones; with fewer, the autocorrelation time is itself a guess


@dataclass(frozen=True, repr=False)
class Estimate:
    """A value and its standard error, which allows for autocorrelation.

    Attributes
    ----------
    value, error
        The estimate and its standard error.
    autocorrelation_time, effective_samples
        τ, and the number of draws over τ.
    degrees_of_freedom
        Those of `error`, for Student's t.
    """

    value: float
    error: float
    autocorrelation_time: float
    effective_samples: float
    degrees_of_freedom: float

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval, wider than 1.96 errors when the error itself is uncertain."""
        reach = self.error * student_quantile(self.degrees_of_freedom, 0.975)
        return self.value - reach, self.value + reach

    @property
    def reliable(self) -> bool:
        """False if the run was visibly too short. No test on one chain can show that it is not stuck."""
        return self.effective_samples >= _ENOUGH_SAMPLES

    def __repr__(self) -> str:
        decimals = max(0, 1 - math.floor(math.log10(self.error))) if 1e-12 < self.error < math.inf else None
        style = ".6g" if decimals is None else f".{decimals}f"
        return f"{self.value:{style}} ± {self.error:{style}}{'' if self.reliable else ' (run too short)'}"

    def _repr_html_(self) -> str:
        row = self, f"{self.autocorrelation_time:.3g}", f"{self.effective_samples:,.0f}"
        return html_table("Estimate", ("Value", "Autocorrelation time", "Effective samples"), [row], 1)


def autocorrelation(series: ArrayLike, max_lag: int | None = None) -> Floats:
    """The autocorrelation function, ρ(t) = Cov(xₛ, xₛ₊ₜ) / Var(x).

    Parameters
    ----------
    series
        Two or more successive draws of one quantity.
    max_lag
        The largest t; by default, the end of the series.

    Returns
    -------
    ndarray
        ρ(0) = 1, ρ(1), … A constant series gives 1, 0, 0, …

    Examples
    --------
    >>> autocorrelation([0, 1, 0, 1], max_lag=2).round(2).tolist()
    [1.0, -0.75, 0.5]
    """
    values = _checked(series)
    return _autocorrelation(values)[: None if max_lag is None else check_count("max_lag", max_lag) + 1]


def autocorrelation_time(series: ArrayLike) -> float:
    """The integrated autocorrelation time, τ = 1 + 2 Σ ρ(t), by the initial monotone sequence [1]_.

    Parameters
    ----------
    series
        Two or more successive draws of one quantity.

    Returns
    -------
    float
        This many draws are worth one independent draw. Some physics texts call half of it τ.

    References
    ----------
    .. [1] Geyer (1992), "Practical Markov chain Monte Carlo", Statistical Science 7, 473.

    Examples
    --------
    >>> series = np.random.default_rng(0).normal(size=10_000).repeat(4)  # each draw comes four times
    >>> round(autocorrelation_time(series))
    4
    """
    return mean_with_error(series).autocorrelation_time


def effective_sample_size(series: ArrayLike) -> float:
    """The number of independent draws that a series is worth: its length over `autocorrelation_time`.

    Parameters
    ----------
    series
        Two or more successive draws of one quantity.

    Returns
    -------
    float

    Examples
    --------
    >>> series = np.random.default_rng(0).normal(size=10_000).repeat(4)  # each draw comes four times
    >>> 9000 < effective_sample_size(series) < 11_000
    True
    """
    return mean_with_error(series).effective_samples


def mean_with_error(series: ArrayLike) -> Estimate:
    """The mean of n correlated draws, with its standard error √(τ Var(x) / n).

    For τ, ρ is summed in pairs of lags, while the pairs are positive and falling [1]_.

    Parameters
    ----------
    series
        Two or more successive draws of one quantity.

    Returns
    -------
    Estimate

    References
    ----------
    .. [1] Geyer (1992), "Practical Markov chain Monte Carlo", Statistical Science 7, 473.

    Examples
    --------
    >>> series = np.random.default_rng(0).normal(size=10_000).repeat(4)  # each draw comes four times
    >>> round(mean_with_error(series).error, 2)
    0.01
    """
    values = _checked(series)
    count = len(values)
    if not np.ptp(values):
        return Estimate(float(values[0]), 0.0, 1.0, count, count - 1)
    pairs = _autocorrelation(values)[: count // 2 * 2].reshape(-1, 2).sum(axis=1)
    kept = int(np.argmax(np.append(pairs, 0) <= 0))
    lags = min(max(4 * kept - 1, 1), count - 1)  # on both sides of 0
    time = 2 * float(np.minimum.accumulate(pairs[:kept]).sum()) - 1
    time = max(time, 1 / max(math.log10(count), 1))  # an alternating series can sum to 0 or less
    # Measuring from the series' own mean takes the variance of that mean out of every lag.
    time *= 1 + (lags - 1) / count
    error = float(values.std(ddof=1)) * math.sqrt(time / count)
    return Estimate(float(values.mean()), error, time, count / time, (count - 1) / lags)


def r_hat(chains: ArrayLike) -> float:
    """Split R-hat, which compares the halves of several chains [1]_.

    With n draws in a half, it is √((n − 1) / n + variance of their means / mean of their variances).

    Parameters
    ----------
    chains
        Shape (chains, draws), with four draws or more. Over four times as many chains as draws must come
        as a list.

    Returns
    -------
    float
        Near 1 if all halves agree; aim below 1.01. It is infinite if constant chains disagree.

    References
    ----------
    .. [1] Gelman, Carlin, Stern, Dunson, Vehtari and Rubin (2013), Bayesian Data Analysis, third edition,
       section 11.4.

    Examples
    --------
    >>> round(r_hat([[0, 1, 0, 1], [5, 6, 5, 6]]), 1)
    4.1
    """
    values = _checked(chains, dimensions=2, least=4)
    # Read across, chains that disagree would pass for converged.
    if hasattr(chains, "shape") and len(values) > 4 * values.shape[1]:
        raise Refusal(
            f"chains has shape {values.shape}, but each row must be a chain. If each column is one, "
            "transpose it. If the rows are chains, pass a list of them."
        )
    half = values.shape[1] // 2
    halves = np.concatenate([values[:, :half], values[:, -half:]])
    if not np.ptp(halves, axis=1).any():
        return math.inf if np.ptp(halves) else 1.0
    within, between = halves.var(axis=1, ddof=1).mean(), halves.mean(axis=1).var(ddof=1)
    return math.sqrt((half - 1) / half + between / within)


def _autocorrelation(values: Floats) -> Floats:
    count, spread = len(values), np.ptp(values)
    if not spread:
        return np.eye(1, count)[0]
    padded = 1 << (2 * count - 1).bit_length()  # so that the ends do not wrap onto each other
    spectrum = np.fft.rfft((values - values.mean()) / spread, padded)
    covariance = np.fft.irfft(spectrum.real**2 + spectrum.imag**2, padded)[:count]
    return covariance / covariance[0]


def _checked(series: ArrayLike, dimensions: int = 1, least: int = 2) -> Floats:
    name, layout = ("series", "(draws,)") if dimensions == 1 else ("chains", "(chains, draws)")
    values = as_floats(name, series)
    if values.ndim != dimensions or values.shape[-1] < least or not values.size:
        raise Refusal(
            f"{name} has shape {values.shape}, but it must be {layout}, with {least} draws or more."
        )
    if not np.isfinite(values).all():
        raise Refusal(f"{name} contains NaN or an infinite entry; every draw must be finite.")
    return values
