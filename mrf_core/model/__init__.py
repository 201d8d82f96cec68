"""Models: variables, factors and evidence, the flat form that kernels read, and the results they return."""

from .bulk import grid, pairwise
from .factor import Factor
from .flat import FactorArrays, Flat, Incidence
from .grid_terms import GridTerms
from .model import Model
from .results import Labeling, Marginals
from .variables import Variables

__all__ = [
    "Factor",
    "FactorArrays",
    "Flat",
    "GridTerms",
    "Incidence",
    "Labeling",
    "Marginals",
    "Model",
    "Variables",
    "grid",
    "pairwise",
]
