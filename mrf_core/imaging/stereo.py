"""Stereo: how far each pixel of a rectified pair's left picture has moved in its right picture."""

import numpy as np
from numpy.typing import ArrayLike

from .._numba.compiling import kernel
from ..arrays import Floats
from ..checks import as_floats, check_count
from ..errors import Refusal
from ..model import Model, grid
from .pixels import as_picture, check_amount, check_same_size
from .priors import prior_table

WORST_MATCH = 3 * 255.0


def matching_costs(left: ArrayLike, right: ArrayLike, disparities: int = 16) -> Floats:
    """How badly each left pixel matches at each disparity: Σ over R, G, B of |left(x) − right(x − d)|.

    Parameters
    ----------
    left, right
        A rectified pair of one size, with values in 0..1. A grey picture counts as three equal channels.
    disparities
        How many: d runs from 0 to one less.

    Returns
    -------
    numpy.ndarray
        Of shape (H, W, disparities), in 8-bit steps; 765 where x − d is off the edge.

    Examples
    --------
    >>> from mrf_core import imaging
    >>> imaging.matching_costs([[0, 1]], [[1, 0]], disparities=2).tolist()
    [[[765.0, 765.0], [765.0, 0.0]]]
    """
    pictures = np.atleast_3d(as_picture("left", left), as_picture("right", right))
    check_same_size("The left picture", pictures[0][..., 0], "the right", pictures[1][..., 0])
    shape = (*pictures[0].shape[:2], 3)
    first, second = (
        np.broadcast_to(np.rint(255 * each), shape).astype(np.int16, order="C") for each in pictures
    )
    costs = np.empty((*shape[:2], check_count("disparities", disparities, 1)))
    _match(first, second, costs)
    return costs


@kernel
def _match(left: np.ndarray, right: np.ndarray, costs: Floats) -> None:
    for row in range(costs.shape[0]):
        for column in range(costs.shape[1]):
            for shift in range(costs.shape[2]):
                cost = WORST_MATCH
                if shift <= column:
                    cost = 0.0
                    for channel in range(3):
                        cost += abs(left[row, column, channel] - right[row, column - shift, channel])
                costs[row, column, shift] = cost


def stereo_model(
    left: ArrayLike,
    right: ArrayLike,
    disparities: int = 16,
    *,
    smoothness: float = 20.0,
    prior: str = "truncated-linear",
    truncation: float = 2.0,
) -> Model:
    """A stereo pair's disparities: E(d) = Σᵢ matching_costs[i, dᵢ] + smoothness · Σᵢⱼ V(dᵢ − dⱼ).

    Parameters
    ----------
    left, right
        A rectified pair of one size, with values in 0..1. A grey picture counts as three equal channels.
    disparities
        How many: d runs from 0 to one less.
    smoothness
        The weight of the prior.
    prior, truncation
        V, as for `prior_table`; by default min(|dᵢ − dⱼ|, 2).

    Returns
    -------
    Model
        A grid whose states are the disparities.

    References
    ----------
    Scharstein and Szeliski (2002), International Journal of Computer Vision 47, 7.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.imaging.stereo_model([[0, 0, 1, 0]], [[0, 1, 0, 0]], disparities=2)
    >>> mrf.most_probable(model).labels.tolist()
    [[0, 1, 1, 1]]
    """
    costs = matching_costs(left, right, disparities)
    return grid(
        costs, check_amount("smoothness", smoothness) * prior_table(prior, disparities, truncation=truncation)
    )


def bad_pixels(estimate: ArrayLike, truth: ArrayLike, *, tolerance: float = 1.0) -> float:
    """The share of pixels whose disparity is wrong.

    Parameters
    ----------
    estimate, truth
        Disparities of one shape. NaN, inf or a mask in `truth` marks a pixel that is not scored.
    tolerance
        The largest error that counts as right.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> from mrf_core import imaging
    >>> imaging.bad_pixels([[3, 3, 3]], [[4, 5, float("nan")]])
    0.5
    """
    guess, known = as_floats("estimate", estimate), as_floats("truth", truth)
    check_same_size("estimate", guess, "truth", known)
    scored = np.isfinite(known)
    if not scored.any():
        raise Refusal("truth has no known disparity, so there is nothing to score.")
    return float(np.mean(~(np.abs(guess - known)[scored] <= check_amount("tolerance", tolerance))))
