"""Models on a four-neighbour grid of pixels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, extremes, frozen
from ..checks import as_floats, check_energies
from ..errors import Refusal
from .grid_terms import GridTerms
from .labelled import as_table
from .model import Model
from .variables import Variables


def grid(unary: ArrayLike, pairwise: ArrayLike, weights: Sequence[ArrayLike] | None = None) -> Model:
    """Build a pairwise model on a four-neighbour grid of pixels, with free edges.

    E(x) = Σᵢ unary[i, xᵢ] + Σᵢⱼ wᵢⱼ · pairwise[xᵢ, xⱼ], over neighbours with i left of or above j.

    Parameters
    ----------
    unary
        Energies of shape (H, W, K); lower is likelier.
    pairwise
        Energies of shape (K, K), shared by all edges.
    weights
        A pair: horizontal (H, W − 1) and vertical (H − 1, W). By default all are 1; 0 removes an edge.

    Returns
    -------
    Model
        Its variables are named (row, column).

    References
    ----------
    Geman and Geman (1984), IEEE Transactions on Pattern Analysis and Machine Intelligence 6, 721.

    Examples
    --------
    >>> import numpy as np
    >>> import mrf_core as mrf
    >>> potts = mrf.grid(np.zeros((2, 3, 2)), [[0, 1], [1, 0]])
    >>> potts.energy([[0, 0, 1], [0, 0, 1]])
    2.0
    """
    pixel_terms = as_floats("unary", unary)
    if pixel_terms.ndim != 3 or not pixel_terms.size:
        raise Refusal(f"unary has shape {pixel_terms.shape}, but it must be (H, W, K), each 1 or more.")
    height, width, states = pixel_terms.shape
    table = as_table("pairwise", pairwise, Variables(np.full(2, states)), [0, 1])
    check_energies("unary", pixel_terms)
    check_energies("pairwise", table)

    shapes = (height, width - 1), (height - 1, width)
    if weights is None:
        horizontal, vertical = map(np.ones, shapes)
    elif not isinstance(weights, Sequence) or len(weights) != 2:
        raise Refusal(f"weights must be a pair: horizontal {shapes[0]} and vertical {shapes[1]}.")
    else:
        finite = table[table < np.inf]
        largest, hard = max(map(abs, extremes(finite))) if finite.size else 0.0, finite.size < table.size
        horizontal = _checked_weights("horizontal", weights[0], shapes[0], largest, hard)
        vertical = _checked_weights("vertical", weights[1], shapes[1], largest, hard)

    variables = Variables(np.full(height * width, states, np.int32), shape=(height, width))
    return Model.from_arrays(variables, GridTerms(*map(frozen, (pixel_terms, table, horizontal, vertical))))


def _checked_weights(
    direction: str, values: ArrayLike, shape: tuple[int, int], largest: float, hard: bool
) -> Floats:
    """`largest` is the size of the table's largest finite entry, and `hard` says that it has others."""
    weights = as_floats(f"The {direction} weights", values)
    if weights.size == 0 and 0 in shape:  # a single row or column has no such edges
        return np.empty(shape)
    if weights.shape != shape:
        raise Refusal(f"The {direction} weights have shape {weights.shape}, but the grid needs {shape}.")
    lowest, highest = extremes(weights)
    if not -np.inf < lowest <= highest < np.inf:
        raise Refusal(f"The {direction} weights contain NaN or an infinite entry; they must be finite.")
    if max(-lowest, highest) * largest == np.inf:
        raise Refusal(f"A {direction} weight times an entry of pairwise is too large for a float.")
    if hard and lowest < 0:
        raise Refusal(f"A negative {direction} weight would turn the +inf in pairwise into -inf.")
    return weights
