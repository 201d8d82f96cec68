"""The few special functions that the engine needs. They are here because the browser has no SciPy."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats


@np.errstate(over="ignore")
def expit(x: Any) -> Any:
    return 1 / (1 + np.exp(-x))


def entr(p: ArrayLike) -> Floats:
    """−p ln p, which is 0 at 0."""
    return -np.multiply(p, np.log(np.where(np.equal(p, 0), 1.0, p)))


@np.errstate(divide="ignore")
def logsumexp(x: ArrayLike, axis: int | tuple[int, ...] | None = None, keepdims: bool = False) -> Any:
    top = np.max(x, axis, keepdims=True)
    top = np.where(np.isfinite(top), top, 0)
    total = top + np.log(np.exp(x - top).sum(axis, keepdims=True))
    return total if keepdims else total.squeeze(axis)[()]


def log_softmax(x: ArrayLike, axis: int | None = None) -> Floats:
    shifted = x - np.max(x, axis, keepdims=True)
    return shifted - logsumexp(shifted, axis, keepdims=True)


def softmax(x: ArrayLike, axis: int | None = None) -> Floats:
    return np.exp(log_softmax(x, axis))


def elliptic_integrals(complement: Floats) -> tuple[Floats, Floats]:
    """K and K − E, from the complementary modulus, by Gauss's arithmetic-geometric mean."""
    upper, lower = np.ones_like(complement), np.maximum(np.abs(complement), 1e-150)
    shortfall = (1 - lower**2) / 2
    for step in range(14):
        shortfall = shortfall + 2**step * ((upper - lower) / 2) ** 2
        upper, lower = (upper + lower) / 2, np.sqrt(upper * lower)
    first = np.pi / (2 * upper)
    return first, first * shortfall


def student_quantile(degrees: float, probability: float) -> float:
    """The t, above the median, below which Student's distribution has this probability.

    With t = √ν sinh u, the density of u is proportional to cosh(u)^−ν. Newton's method inverts its integral.
    """
    if not degrees > 0:
        return math.nan
    degrees = min(degrees, 1e7)  # from there on it is the normal distribution, to seven digits
    area = (probability - 0.5) * math.sqrt(math.pi)
    area *= math.exp(math.lgamma(degrees / 2) - math.lgamma((degrees + 1) / 2))
    (nodes, weights), u, step = _quadrature(), 0.0, math.inf
    while step > 1e-8 * u:
        step = (area - u * float(weights @ np.cosh(u * nodes) ** -degrees)) * math.cosh(u) ** degrees
        u += step
    return math.sqrt(degrees) * math.sinh(u)


@cache
def _quadrature() -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(40)
    return (nodes + 1) / 2, weights / 2
