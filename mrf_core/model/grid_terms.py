"""A grid kept as it was given, which is smaller and quicker to read than its flat form."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Floats, Ints, frozen
from .flat import FactorArrays


class GridTerms(NamedTuple):
    """The energies of a four-neighbour grid, as `grid` was given them."""

    unary: Floats  # (H, W, K)
    pairwise: Floats  # (K, K); rows are the left or upper pixel
    horizontal: Floats  # (H, W - 1) weights; 0 means no edge
    vertical: Floats  # (H - 1, W)

    def edges(self) -> FactorArrays:
        """The horizontal edges and then the vertical ones, all sharing one table."""
        height, width, _ = self.unary.shape
        weights = np.concatenate([self.horizontal.ravel(), self.vertical.ravel()])
        scope_start, scopes, table_start = _grid_scopes(height, width)
        if (weights == 0).any():
            kept = weights != 0  # 0 × inf has no value, so an edge of weight 0 is left out
            scopes, weights = scopes.reshape(-1, 2).compress(kept, axis=0).ravel(), weights[kept]
            scope_start, table_start = scope_start[: weights.size + 1], table_start[: weights.size]
        return FactorArrays(scope_start, scopes, table_start, weights, self.pairwise.ravel())


@lru_cache(maxsize=2)  # a slider makes many grids of one shape, and fresh memory is most of their cost
def _grid_scopes(height: int, width: int) -> tuple[Ints, Ints, Ints]:
    pixels = np.arange(height * width, dtype=np.int32).reshape(height, width)
    scopes = np.empty((2 * pixels.size - height - width, 2), np.int32)
    across, down = np.split(scopes, [pixels.size - height])
    across[:, 0], down[:, 0] = pixels[:, :-1].ravel(), pixels[:-1].ravel()
    across[:, 1], down[:, 1] = pixels[:, 1:].ravel(), pixels[1:].ravel()
    scope_start = np.arange(0, scopes.size + 1, 2, dtype=np.int64)
    return frozen(scope_start), frozen(scopes.ravel()), frozen(np.zeros(len(scopes), np.int64))


@kernel
def grid_energy(terms: GridTerms, labels: Ints) -> float:
    """Sums in the order of `total_energy`, so that the two agree to the last bit."""
    height, width, _ = terms.unary.shape
    energy = 0.0
    for row in range(height):
        for column in range(width):
            energy += terms.unary[row, column, np.uint32(labels[np.uint64(row * width + column)])]
    for down in range(2):
        weights, step = (terms.vertical, width) if down else (terms.horizontal, 1)
        for row in range(height - down):
            for column in range(width - 1 + down):
                if weights[row, column] != 0:
                    pixel = row * width + column
                    first, second = labels[np.uint64(pixel)], labels[np.uint64(pixel + step)]
                    energy += weights[row, column] * terms.pairwise[np.uint32(first), np.uint32(second)]
    return energy
