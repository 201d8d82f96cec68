"""What is left of a Gaussian field to infer, once its evidence is taken in."""

from functools import cached_property

import numpy as np

from ..arrays import Floats, frozen
from ..elimination.tree import MAX_MEMORY
from ..errors import Refusal
from .cholesky import Cholesky, Improper
from .field import GaussianField
from .matrix import product


class Conditional:
    """The field on the unobserved variables, proved proper: `matrix` is Q_FF, `shift` h_F − Q_FO x_O."""

    def __init__(self, field: GaussianField, max_memory: float = MAX_MEMORY) -> None:
        if not isinstance(field, GaussianField):
            raise Refusal(f"Expected a GaussianField, but got {type(field).__name__}.")
        self.field, self._max_memory = field, max_memory
        self.matrix, self.shift = field.matrix, field.shift
        self._values, free = np.zeros(field.shift.size), np.ones(field.shift.size, np.bool_)
        if field.observed:
            self._values[list(field.observed)] = list(field.observed.values())
            free[list(field.observed)] = False
            self.matrix = field.matrix.among(free)
            self.shift = frozen((field.shift - product(field.matrix, self._values))[free])
        self.free = np.flatnonzero(free)
        self.dominant = self.matrix.is_dominant()
        if not self.dominant:
            _ = self.factor

    @cached_property
    def factor(self) -> Cholesky:
        return self.factorise(self._max_memory)

    def factorise(self, max_memory: float) -> Cholesky:
        try:
            return Cholesky(self.matrix, max_memory)
        except Improper:
            raise Refusal(
                "The precision is not positive definite, or is singular but for rounding, so the field has "
                "no mean. An intrinsic prior needs data in each connected part: observe a variable there "
                "with given, or add to the diagonal."
            ) from None

    def with_evidence(self, free_values: Floats) -> Floats:
        """Values of all the variables, along the last axis."""
        values = np.tile(self._values, (*free_values.shape[:-1], 1))
        values[..., self.free] = free_values
        return values

    def with_zeros(self, variances: Floats) -> Floats:
        spread = np.zeros(self._values.size)
        spread[self.free] = variances
        return frozen(spread)

    def log_z(self, mean: Floats, log_det: float, temperature: float) -> float:
        """Of a Gaussian with this mean, over all the variables, and this log det Q_FF."""
        volume = self.free.size * np.log(2 * np.pi * temperature) - log_det
        return float(volume / 2 - self.field.energy(mean) / temperature)
