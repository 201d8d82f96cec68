"""How strongly a clean picture's neighbours agree: the J of the prior P(x) ∝ exp(−J Σ V(xᵢ, xⱼ))."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import mrf_core as mrf
from mrf_core import Refusal, imaging
from mrf_core.arrays import Floats, Ints
from mrf_core.special import softmax

from .problems import TRUNCATION

_PATCH, _STRIDE = 8, 3  # a patch is narrow enough for an exact likelihood


def learned_coupling(truth: Ints, levels: int, prior: str) -> float:
    if truth.min() == truth.max():
        raise Refusal(
            "No two pixels of this picture differ, so no β is too large. Draw on it, or choose another."
        )
    if levels == 2:
        return _from_patches(truth)
    return _from_neighbours(
        truth, imaging.prior_table(prior, levels, truncation=TRUNCATION, spacing=1 / (levels - 1))
    )


def _from_patches(truth: Ints) -> float:
    """Maximum likelihood, with one table for all the edges."""
    shape = tuple(min(side, _PATCH) for side in truth.shape)
    patches = sliding_window_view(truth, shape)[::_STRIDE, ::_STRIDE].reshape(-1, *shape)
    prior = mrf.grid(np.zeros((*shape, 2)), np.zeros((2, 2)), tie="edge")
    table = mrf.fit(prior, patches).factors[-1].energies
    return float(table.sum() - 2 * np.trace(table)) / 2


def _from_neighbours(truth: Ints, table: Floats) -> float:
    """Maximum pseudo-likelihood, by bisection. A free table of greys would not keep the prior's form."""
    around = np.pad(table[truth].astype(np.float32), [(1, 1), (1, 1), (0, 0)])
    costs = around[:-2, 1:-1] + around[2:, 1:-1] + around[1:-1, :-2] + around[1:-1, 2:]
    paid = np.take_along_axis(costs, truth[..., None], axis=2).sum()
    low, high = 1e-3, 1e5
    while high > 1.002 * low:
        middle = (low * high) ** 0.5
        expected = (softmax(-middle * costs, axis=2) * costs).sum()
        low, high = (middle, high) if expected > paid else (low, middle)
    return low
