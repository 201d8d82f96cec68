"""Mean field and belief propagation on a Gaussian field. At a fixed point, both have the exact means."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Floats, Ints, frozen
from ..errors import Refusal
from ..model import Variables
from ..variational.iteration import TOLERANCE, FixedPoint, check_damping
from .conditional import Conditional
from .field import GaussianField
from .gibbs import redraw, starting_values
from .matrix import Matrix
from .moments import Moments

_SETTLING_SWEEPS = 5
_RUNAWAY = 1e3  # times the least change of any sweep after those


@dataclass(frozen=True, eq=False, repr=False)
class GaussianApproximation(Moments):
    """The answer of mean field or belief propagation for a `GaussianField`.

    Attributes
    ----------
    mean, variance
        Over all the variables. They are NaN if the messages `diverged`.
    log_z
        Mean field's lower bound, or Bethe's estimate, which is None until it has converged.
    converged, iterations
        Whether the last sweep stayed within the tolerance, and how many were made.
    """

    method: str
    variables: Variables
    mean: Floats
    variance: Floats
    log_z: float | None
    converged: bool
    diverged: bool
    iterations: int

    def _caption(self) -> str:
        state = "diverged" if self.diverged else "converged" if self.converged else "not converged"
        return f"Approximation by {self.method}, {state} after {self.iterations} iterations"


class Belief(NamedTuple):
    """The `mean` and `variance` that a step gave the `variable` with that index."""

    variable: int
    mean: float
    variance: float


class _GaussianIteration(FixedPoint):
    _method: str

    def __init__(self, field: GaussianField, temperature: float, tolerance: float, start: Any) -> None:
        super().__init__(temperature, tolerance)
        self._free = Conditional(field)
        self._means, self._precisions = starting_values(self._free, start), self._free.matrix.diagonal.copy()
        self._order: Ints = np.arange(self._means.size)
        self.diverged = False

    @property
    def sweep_length(self) -> int:  # type: ignore[override]
        """The steps of one sweep."""
        return self._order.size

    @property
    def done(self) -> bool:
        """Whether it has `converged` or `diverged`."""
        return self.converged or self.diverged

    def step(self) -> Belief:
        """Update the next variable."""
        if not self._order.size:
            raise Refusal("Every variable is observed, so there is none to update.")
        i = self._order[self._position]
        self._advance_to(self._position + 1)
        return Belief(
            int(self._free.free[i]), self._means.item(i), self.temperature / self._precisions.item(i)
        )

    def result(self) -> GaussianApproximation:
        """The present beliefs."""
        free, log_det = self._free, self._log_det()
        mean = frozen(free.with_evidence(self._means))
        variance = free.with_zeros(self.temperature / self._precisions)
        log_z = None if log_det is None else free.log_z(mean, log_det, self.temperature)
        progress = self.converged, self.diverged, self.iterations
        return GaussianApproximation(self._method, free.field.variables, mean, variance, log_z, *progress)

    def _change(self, before: Floats, span: Any) -> float:
        """The furthest that a mean moved, in standard deviations, with room for a large mean's rounding."""
        scale = self._free.matrix.diagonal[span] ** -0.5 + 1e-4 * abs(before)
        return float((abs(self._means[span] - before) / scale).max(initial=0))

    @abstractmethod
    def _log_det(self) -> float | None:
        """What the method takes log det Q to be."""


class GaussianMeanField(_GaussianIteration):
    """Independent beliefs N(mᵢ, T / Qᵢᵢ), with mᵢ ← (hᵢ − Σⱼ Qᵢⱼmⱼ) / Qᵢᵢ: the Gauss-Seidel method.

    It always converges. Its variances are those given all the neighbours, and so never too large.

    Parameters
    ----------
    field, start, tolerance, temperature
        As for `mean_field`. `start` holds the first means, and the tolerance is in standard deviations.

    References
    ----------
    Bishop (2006), Pattern Recognition and Machine Learning, section 10.1.2.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> result = mrf.mean_field(mrf.GaussianField([[2, -1], [-1, 2]], [3, 0]))
    >>> result.mean.round(3).tolist(), result.variance.tolist()  # the true variances are 2/3
    ([2.0, 1.0], [0.5, 0.5])
    """

    _method = "mean field"

    def __init__(
        self,
        field: GaussianField,
        *,
        start: Any = None,
        tolerance: float = TOLERANCE,
        temperature: float = 1.0,
    ) -> None:
        super().__init__(field, temperature, tolerance, start)

    def _update(self, first: int, stop: int) -> bool:
        before = self._means[first:stop].copy()
        redraw(self._free.matrix, self._free.shift, self._means, np.zeros((1, stop - first)), first)
        return self._change(before, slice(first, stop)) > self._tolerance

    def _log_det(self) -> float:
        return float(np.log(self._precisions).sum())


class GaussianPropagation(_GaussianIteration):
    """Belief propagation whose messages are Gaussian, each a precision and a shift.

    A step sends all of one variable's messages. A sweep runs in to a root and out again, so one is exact on a
    tree. On loops the variances are wrong, and the messages can diverge even though Q is positive definite.

    Parameters
    ----------
    field, damping, tolerance, temperature
        As for `belief_propagation`. The tolerance of a mean is in standard deviations.

    Attributes
    ----------
    diverged
        Whether a belief's precision has fallen to 0 or below, or the means are running away.

    References
    ----------
    Weiss and Freeman (2001), Neural Computation 13, 2173.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> result = mrf.belief_propagation(mrf.GaussianField([[2, -1], [-1, 2]], [3, 0]))
    >>> result.mean.round(3).tolist(), result.variance.round(3).tolist(), result.converged
    ([2.0, 1.0], [0.667, 0.667], True)
    """

    _method = "belief propagation"

    def __init__(
        self,
        field: GaussianField,
        *,
        damping: float | None = None,
        tolerance: float = TOLERANCE,
        temperature: float = 1.0,
    ) -> None:
        super().__init__(field, temperature, tolerance, None)
        matrix = self._free.matrix
        self._damping = check_damping(damping) or 0.0
        outward = matrix.reached_from(self._order)
        self._order = np.concatenate([outward[::-1], outward])
        self._mirror = matrix.mirror().astype(np.int64)
        self._messages = np.zeros((matrix.couplings.size, 2))  # into the row's variable, from the column's
        self._least_change = np.inf

    def _update(self, first: int, stop: int) -> bool:
        if self.diverged:
            return True
        free, whole = self._free, stop - first == self.sweep_length
        span = slice(None) if whole else self._order[first:stop]
        means, precisions = self._means[span].copy(), self._precisions[span].copy()
        beliefs = self._means, self._precisions
        moved = _send(
            free.matrix,
            free.shift,
            self._order[first:stop],
            self._mirror,
            self._messages,
            self._damping,
            *beliefs,
        )
        change = max(self._change(means, span), abs(self._precisions[span] / precisions - 1).max(initial=0))
        if not moved < _RUNAWAY * self._least_change:
            self.diverged, self._means[:], self._precisions[:] = True, np.nan, np.nan
            return True
        if whole and self.iterations >= _SETTLING_SWEEPS:
            self._least_change = min(
                self._least_change, max(moved, TOLERANCE * abs(self._messages).max(initial=1))
            )
        return change > self._tolerance

    def _log_det(self) -> float | None:
        """Bethe's: the beliefs' own, and for each edge log(1 − ρ²), with ρ its belief's correlation."""
        if not self.converged:
            return None
        matrix = self._free.matrix
        rows = matrix.rows()
        cavities = self._precisions[rows] - self._messages[:, 0]
        shared = matrix.couplings / cavities * matrix.couplings / cavities[self._mirror]
        return float(np.log(self._precisions).sum() - np.log1p(-shared).sum() / 2)


@kernel
def _send(
    matrix: Matrix,
    shift: Floats,
    order: Ints,
    mirror: Ints,
    messages: Floats,
    damping: float,
    means: Floats,
    precisions: Floats,
) -> float:
    """With (P, h) the belief of i without j's message, i tells j (−Qᵢⱼ²/P, −Qᵢⱼh/P).

    It gives the greatest change of a message's shift, or inf once a belief is improper.
    """
    moved = 0.0
    for i in order:
        precision, total = matrix.diagonal[i], shift[i]
        for k in range(matrix.start[i], matrix.start[i + 1]):
            precision, total = precision + messages[k, 0], total + messages[k, 1]
        if not (precision > 0 and abs(total) < 1e200):
            return np.inf
        means[i], precisions[i] = total / precision, precision
        for k in range(matrix.start[i], matrix.start[i + 1]):
            gain, out = -matrix.couplings[k] / (precision - messages[k, 0]), mirror[k]
            change = (1 - damping) * (gain * (total - messages[k, 1]) - messages[out, 1])
            messages[out, 0] += (1 - damping) * (gain * matrix.couplings[k] - messages[out, 0])
            messages[out, 1] += change
            moved = max(moved, abs(change))
    return moved
