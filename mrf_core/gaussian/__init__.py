"""Gaussian Markov random fields: real variables with E(x) = xᵀQx/2 − hᵀx, and their solvers."""

from . import calls  # noqa: F401 - a field exists only after this import, so the calls always know it
from .exact import GaussianExact
from .field import GaussianField
from .gibbs import GaussianGibbs, GaussianSamples
from .lasso import graphical_lasso
from .variational import GaussianApproximation, GaussianMeanField, GaussianPropagation

__all__ = [
    "GaussianApproximation",
    "GaussianExact",
    "GaussianField",
    "GaussianGibbs",
    "GaussianMeanField",
    "GaussianPropagation",
    "GaussianSamples",
    "graphical_lasso",
]
