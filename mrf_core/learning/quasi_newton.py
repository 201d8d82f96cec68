"""L-BFGS with an L1 penalty (Andrew and Gao's OWL-QN), one iteration at a time. SciPy's cannot pause."""

from collections import deque
from collections.abc import Callable

import numpy as np

from ..arrays import Floats

# A loss, its gradient, and a guess at its second derivative along each axis.
Objective = Callable[[Floats], tuple[float, Floats, Floats]]

_LONGEST_MOVE = 3.0  # along any axis; a loss with no minimum would otherwise invite a leap
_MANY = 50_000


class QuasiNewton:
    """Minimises loss(x) + Σ penalty·|x|, editing `point` in place."""

    def __init__(self, objective: Objective, point: Floats, penalty: Floats) -> None:
        self._objective, self._point, self._penalty = objective, point, penalty
        # With many parameters the history leaves the cache, and reading it would cost more than the loss.
        self._precision, pairs = ("float64", 20) if point.size < _MANY else ("float32", 10)
        self._history: deque[tuple[Floats, Floats, float]] = deque(maxlen=pairs)
        self.loss, self.gradient, self._curvature = objective(point)
        self.stalled = False  # rounding error now hides any further gain
        self._is_smooth = not penalty.any()
        self.subgradient = self._subgradient()  # the one of least length: 0 at the minimum

    @property
    def total(self) -> float:
        """The loss with the penalty."""
        return self.loss + float(self._penalty @ np.abs(self._point))

    def step(self) -> None:
        point, subgradient = self._point, self.subgradient
        direction = -self._inverse_curvature_times(subgradient)
        held = np.False_ if self._is_smooth else (self._penalty > 0) & (point == 0) & (subgradient == 0)
        direction[held] = 0
        length = _LONGEST_MOVE / float(np.abs(direction).max(initial=_LONGEST_MOVE))
        for halvings in range(20):
            trial, saving = point + length * 0.5**halvings * direction, 0.0
            if not self._is_smooth:
                side = np.where(point == 0, -subgradient, point)
                trial[(self._penalty > 0) & (trial * side < 0)] = 0  # stop at the penalty's kink
                saving = self._penalty @ (np.abs(point) - np.abs(trial))
            (loss, gradient, curvature), move = self._objective(trial), trial - point
            if self.loss - loss + saving > max(0, -1e-4 * float(subgradient @ move)):
                change = gradient - self.gradient
                change[held] = 0
                if (product := float(move @ change)) > 0:
                    self._history.append(
                        (move.astype(self._precision), change.astype(self._precision), product)
                    )
                point[:] = trial
                self.loss, self.gradient, self._curvature = loss, gradient, curvature
                self.subgradient = self._subgradient()
                return
        self.stalled = not self._history
        self._history.clear()

    def _subgradient(self) -> Floats:
        if self._is_smooth:
            return self.gradient
        at_zero = self.gradient - np.clip(self.gradient, -self._penalty, self._penalty)
        return np.where(self._point == 0, at_zero, self.gradient + self._penalty * np.sign(self._point))

    def _inverse_curvature_times(self, subgradient: Floats) -> Floats:
        """The two-loop recursion."""
        vector, curvature = subgradient.astype(self._precision), self._curvature.astype(self._precision)
        shares = []
        for move, change, product in reversed(self._history):
            shares.append(move @ vector / product)
            vector -= shares[-1] * change
        vector /= curvature
        if self._history:
            _, change, product = self._history[-1]
            vector *= product / (change @ (change / curvature))
        for (move, change, product), share in zip(self._history, reversed(shares), strict=True):
            vector += (share - change @ vector / product) * move
        return vector
