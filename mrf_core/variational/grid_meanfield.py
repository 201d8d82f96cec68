"""Mean field on a picture: the pixels in every other column of a row are updated together."""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import inlined, kernel
from .._numba.elementary import exp_minus
from .._numba.lanes import LANES, differ, lesser, load, splice, spread, store
from .._numba.memory import LINE, Realigned, aligned
from ..arrays import Floats, Ints
from ..model import Marginals, Model
from .iteration import Beliefs, MeanFieldIteration
from .kernels import slices
from .meanfield import entropy, starting_beliefs

_BAND_ENTRIES = 2**16  # rows are taken in bands that stay in the cache
_NEGLIGIBLE = 600.0  # a belief below exp(−this) is 0, since subnormal numbers are very slow


class _Halves(NamedTuple):
    """Pixel (y, x) is at [y + 1, x % 2, :, LINE + x // 2] of each of the four arrays, and the rest is 0."""

    beliefs: Floats
    unary: Floats
    west: Floats  # the weight of the edge to the pixel's left
    north: Floats
    width: int
    table: Floats
    scratch: Floats  # (3, K · LANES), named below


_BEFORE, _AFTER, _ENERGIES = range(3)


class GridMeanField(MeanFieldIteration, Realigned):
    """Mean field on a picture, half a row at a time. `start_mean_field` returns one where it suits."""

    _aligned = "_halves"

    def _start_beliefs(self, model: Model, start: Beliefs) -> None:
        assert model.grid_terms is not None
        unary, table, horizontal, vertical = model.grid_terms
        height, width, states = unary.shape
        beliefs = starting_beliefs(model, unary.ravel(), self.temperature, start).reshape(unary.shape)
        west, north = np.zeros((2, height, width, 1))
        west[:, 1:, 0], north[1:, :, 0] = horizontal, vertical
        scratch = aligned((3, states * LANES), 0.0)
        self._halves = _Halves._make((*map(_halved, (beliefs, unary, west, north)), width, table, scratch))
        band = 2 * max(1, _BAND_ENTRIES // (states * width))
        self._visits = np.array(
            [
                (row + 1, half)
                for top in range(0, height, band)
                for first, half in [(0, 0), (1, 1), (0, 1), (1, 0)]
                for row in range(top + first, min(top + band, height), 2)
            ]
        )
        self.sweep_length, self._step_cost = len(self._visits), width * states * (states + 16) // 8

    @property
    def marginals(self) -> Marginals:
        rows = self._halves.beliefs[1:-1].transpose(1, 0, 3, 2)
        beliefs = np.empty((*self.model.variables.shape, rows.shape[-1]))
        for half in range(2):
            pixels = beliefs[:, half::2]
            pixels[:] = rows[half, :, LINE : LINE + pixels.shape[1]]
        return Marginals(self.model.variables, beliefs.ravel())

    @property
    def log_z(self) -> float:
        beliefs = self._halves.beliefs
        energies = np.zeros(beliefs.shape)
        for first, stop in slices(len(beliefs) - 1, 2 * self._step_cost, 1):
            _shares_of_energy(self._halves, first, stop, energies)
        energies[beliefs == 0] = 0
        return entropy(beliefs) - float(np.vdot(beliefs, energies)) / self.temperature

    def step(self) -> int:
        """Update every other pixel of the next row, and return that row."""
        row = int(self._visits[self._position, 0]) - 1
        self._advance_to(self._position + 1)
        return row

    def _update(self, first: int, stop: int) -> bool:
        return _update_beliefs(self._halves, self._visits[first:stop], self.temperature, self._tolerance)


def _halved(pixels: Floats) -> Floats:
    height, width, depth = pixels.shape
    halves = aligned((height + 2, 2, depth, 2 * LINE + LANES * -(-width // (2 * LANES))), 0.0)
    for half in range(2):
        columns = pixels[:, half::2].transpose(0, 2, 1)
        halves[1:-1, half, :, LINE : LINE + columns.shape[2]] = columns
    return halves


@inlined
def _energies(halves: _Halves, row: int, half: int, x: int, share: float) -> None:
    """Put in the scratch each state's unary energy, plus a share of that expected with the neighbours."""
    beliefs, table, scratch, other = halves.beliefs, halves.table, halves.scratch, 1 - half
    west, east = load(halves.west, (row, half, 0, x)), load(halves.west, (row, other, 0, x + half))
    north, south = load(halves.north, (row, half, 0, x)), load(halves.north, (row + 1, half, 0, x))
    for state in range(len(table)):
        left = load(beliefs, (row, other, state, x - other))
        right = load(beliefs, (row, other, state, x + half))
        above, below = load(beliefs, (row - 1, half, state, x)), load(beliefs, (row + 1, half, state, x))
        store(scratch, (_BEFORE, state * LANES), west * left + north * above)
        store(scratch, (_AFTER, state * LANES), east * right + south * below)
    for state in range(len(table)):
        before = after = spread(0.0)
        for theirs in range(len(table)):
            before = before + spread(table[theirs, state]) * load(scratch, (_BEFORE, theirs * LANES))
            after = after + spread(table[state, theirs]) * load(scratch, (_AFTER, theirs * LANES))
        unary = load(halves.unary, (row, half, state, x))
        store(scratch, (_ENERGIES, state * LANES), unary + spread(share) * (before + after))


@kernel(_nrt=False)
def _shares_of_energy(halves: _Halves, first: int, stop: int, shares: Floats) -> None:
    for row in range(first, stop):
        for half in range(2):
            for x in range(LINE, shares.shape[3] - LINE, LANES):
                _energies(halves, row, half, x, np.float64(0.5))  # an edge has two ends
                for state in range(len(halves.table)):
                    store(shares, (row, half, state, x), load(halves.scratch, (_ENERGIES, state * LANES)))


@kernel(_nrt=False)
def _update_beliefs(halves: _Halves, visits: Ints, temperature: float, tolerance: float) -> bool:
    """Update the (row, half) of each visit in turn. True if a belief moved by more than the tolerance."""
    values, states, moved = halves.scratch[_ENERGIES], len(halves.table), False
    for visit in range(len(visits)):
        row, half = visits[visit, 0], visits[visit, 1]
        stop = LINE + (halves.width + 1 - half) // 2
        for x in range(LINE, stop, LANES):
            _energies(halves, row, half, x, np.float64(1.0))
            lowest, total = spread(np.inf), spread(0.0)
            for state in range(states):
                lowest = lesser(lowest, load(values, (state * LANES,)))
            for state in range(states):
                store(values, (state * LANES,), load(values, (state * LANES,)) - lowest)
            for index in range(values.size):
                gap = values[index] / temperature
                values[index] = exp_minus(min(gap, _NEGLIGIBLE)) * (gap < _NEGLIGIBLE)
            for state in range(states):
                total = total + load(values, (state * LANES,))
            for state in range(states):
                old = load(halves.beliefs, (row, half, state, x))
                new = splice(stop - x, load(values, (state * LANES,)) / total, old)
                moved = moved or differ(new, old, spread(tolerance))
                store(halves.beliefs, (row, half, state, x), new)
    return moved
