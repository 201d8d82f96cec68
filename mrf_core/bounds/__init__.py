"""Where exact answers are out of reach: bounds on log Z and on the least energy, and log Z with an error."""

from .importance import AnnealedImportance, ImportanceEstimate, annealed_importance
from .reweighted import BoundedLabeling, TreeReweighted, UpperBound, tree_reweighted

__all__ = [
    "AnnealedImportance",
    "BoundedLabeling",
    "ImportanceEstimate",
    "TreeReweighted",
    "UpperBound",
    "annealed_importance",
    "tree_reweighted",
]
