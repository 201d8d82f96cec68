"""Two tables of real data, and the graph that the lasso finds in each."""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations

import numpy as np

import mrf_core as mrf
from mrf_core.arrays import Floats


@dataclass(frozen=True)
class Pair:
    ends: tuple[str, str]
    correlation: float
    partial: float  # the data's own correlation given all the other columns
    precision: float  # as the lasso fits it
    accepted: bool  # a link that biologists accept


@cache
def columns(data: str) -> dict[str, Floats]:
    if data == "marks":
        return mrf.datasets.marks()
    return {name: np.log(levels) for name, levels in mrf.datasets.sachs().items()}


@lru_cache(maxsize=32)
def fitted_pairs(data: str, alpha: float) -> list[Pair]:
    """Every pair of columns, those that the lasso joins first, and then by partial correlation."""
    table = columns(data)
    correlation = np.corrcoef(list(table.values()))
    inverse = np.linalg.inv(correlation)
    partial = -inverse / np.sqrt(np.outer(inverse.diagonal(), inverse.diagonal()))
    precision = mrf.graphical_lasso(table, alpha).precision
    links = set(map(frozenset, mrf.datasets.sachs_links()))
    pairs = (
        Pair((a, b), correlation[i, j], partial[i, j], precision[i, j], {a, b} in links)
        for (i, a), (j, b) in combinations(enumerate(table), 2)
    )
    return sorted(pairs, key=lambda pair: (not pair.precision, -abs(pair.partial)))
