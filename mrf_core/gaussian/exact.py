"""Exact answers for a Gaussian field, which are linear algebra."""

from contextlib import suppress
from functools import cached_property

import numpy as np

from ..arrays import Floats, frozen
from ..checks import Seed, check_count, check_positive, check_temperature
from ..elimination.ordering import TooWide
from ..elimination.tree import MAX_MEMORY
from ..errors import Refusal
from ..streams import OwnStream
from .conditional import Conditional
from .field import GaussianField, check_dense_size
from .matrix import Matrix, product
from .moments import Moments

_SMALL = 1000  # variables, whose elimination takes no time
_FILL = 16 * 20  # bytes of the factor for each entry of Q; a plane graph needs half as many
_QUICK_PULL = 0.995  # by Gershgorin's theorem the condition number is then under 400


class GaussianExact(Moments, OwnStream):
    """What `exact` gives for a `GaussianField`. All but the mean is computed on first use.

    Parameters
    ----------
    field, temperature, max_memory
        As for `exact`.

    Attributes
    ----------
    mean
        Q⁻¹h, over all the variables. It is also the mode.

    References
    ----------
    Rue and Held (2005), Gaussian Markov Random Fields: Theory and Applications, sections 2.3 and 2.4.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> result = mrf.exact(mrf.GaussianField([[2, -1], [-1, 2]], [3, 0]))
    >>> result.mean.round(3).tolist(), result.covariance.round(3).tolist()
    ([2.0, 1.0], [[0.667, 0.333], [0.333, 0.667]])
    >>> result.variance.round(3).tolist(), round(result.log_z, 4), result.sample(5).shape
    ([0.667, 0.667], 4.2886, (5, 2))
    """

    def __init__(
        self, field: GaussianField, temperature: float = 1.0, max_memory: float = MAX_MEMORY
    ) -> None:
        self._temperature = check_temperature(temperature)
        self._max_memory = check_positive("max_memory", max_memory)
        self._free = free = Conditional(field, max_memory)
        self.variables = field.variables
        self.mean = frozen(free.with_evidence(solve(free, max_memory)))

    @cached_property
    def variance(self) -> Floats:  # type: ignore[override]
        """The diagonal of the covariance, found without the rest of it."""
        return self._free.with_zeros(self._temperature * self._free.factor.variances())

    @cached_property
    def covariance(self) -> Floats:
        """T·Q⁻¹ as a dense array, with zeros in the rows and columns of the observed variables."""
        free = self._free.free
        check_dense_size(self.mean.size, self._max_memory / 4)
        covariance, scale = np.zeros((self.mean.size,) * 2), self._free.matrix.diagonal**-0.5
        units = np.outer(scale, scale)  # or else the pivots, and the error, would depend on them
        inverse = units * np.linalg.inv(units * self._free.matrix.dense())
        covariance[np.ix_(free, free)] = self._temperature * (inverse + inverse.T) / 2
        return frozen(covariance)

    @cached_property
    def log_det(self) -> float:
        """log det Q, among the unobserved variables."""
        return self._free.factor.log_det()

    @cached_property
    def log_z(self) -> float:
        """log ∫ exp(−E(x)/T) dx over the m unobserved variables: −E(mean)/T + (m log 2πT − log det Q)/2."""
        return self._free.log_z(self.mean, self.log_det, self._temperature)

    def sample(self, n: int, seed: Seed | None = None) -> Floats:
        """Independent draws, of shape (n, variables). Without a seed, each call gives new ones."""
        if 32 * check_count("n", n) * self.mean.size > self._max_memory:
            raise Refusal(f"{n:,} samples would take more than max_memory. Draw them in several calls.")
        free = self._free
        noise = self._generator(seed).normal(0, self._temperature**0.5, (n, free.free.size))
        return free.with_evidence(self.mean[free.free] + free.factor.colour(noise))

    def _caption(self) -> str:
        return "Exact"


def solve(free: Conditional, max_memory: float) -> Floats:
    """Conjugate gradients are quick where the diagonal dominates, and on graphs that fill in badly."""
    matrix = free.matrix
    if not free.dominant or free.free.size <= _SMALL:
        return free.factor.solve(free.shift)
    if matrix.pull().max() > _QUICK_PULL:
        with suppress(TooWide):
            free.factor = free.factorise(min(max_memory, _FILL * (matrix.couplings.size + free.free.size)))
            return free.factor.solve(free.shift)
    return _conjugate_gradients(matrix, free.shift)


def _conjugate_gradients(matrix: Matrix, shift: Floats) -> Floats:
    """Hestenes and Stiefel (1952), scaled by the diagonal, until the residual is down to rounding."""
    scale = abs(shift).max() or 1.0
    x, residual = np.zeros(shift.size), shift / scale
    direction = residual / matrix.diagonal
    size = residual @ direction
    enough = 1e-30 * size
    while size > enough:
        pushed = product(matrix, direction)
        step = size / (direction @ pushed)
        x += step * direction
        residual -= step * pushed
        scaled = residual / matrix.diagonal
        size, before = residual @ scaled, size
        direction = scaled + size / before * direction
    return scale * x
