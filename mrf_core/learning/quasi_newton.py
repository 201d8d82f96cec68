"""L-BFGS with an L1 penalty (Andrew and Gao's OWL-QN), one iteration at a time. SciPy's cannot pause."""

from collections import deque
from collections.abc import Callable

import numpy as np

from ..arrays import Floats

# A convex loss, its gradient, and a guess at its second derivative along each axis.
Objective = Callable[[Floats], tuple[float, Floats, Floats]]

_LONGEST_MOVE = 3.0  # along any axis; a loss with no minimum would otherwise invite a leap


class QuasiNewton:
    """Minimises loss(x) + Σ penalty·|x|, editing `point` in place."""

    def __init__(self, objective: Objective, point: Floats, penalty: Floats) -> None:
        self._objective, self._point, self._penalty = objective, point, penalty
        self._history: deque[tuple[Floats, Floats, float]] = deque(maxlen=20)
        self.loss, self.gradient, self._curvature = objective(point)
        self.stalled = False  # rounding error now hides any further gain

    @property
    def total(self) -> float:
        """The loss with the penalty."""
        return self.loss + float(self._penalty @ np.abs(self._point))

    @property
    def subgradient(self) -> Floats:
        """The subgradient of least length: 0 at the minimum."""
        at_zero = self.gradient - np.clip(self.gradient, -self._penalty, self._penalty)
        return np.where(self._point == 0, at_zero, self.gradient + self._penalty * np.sign(self._point))

    def step(self) -> None:
        point, subgradient, penalised = self._point, self.subgradient, self._penalty > 0
        held = penalised & (point == 0) & (subgradient == 0)
        direction = np.where(held, 0, -self._inverse_curvature_times(subgradient))
        side = np.where(point == 0, -np.sign(subgradient), np.sign(point))
        length = _LONGEST_MOVE / np.abs(direction).max(initial=_LONGEST_MOVE)
        for halvings in range(20):
            trial = point + length * 0.5**halvings * direction
            trial[penalised & (trial * side < 0)] = 0  # stop at the penalty's kink
            loss, gradient, curvature = self._objective(trial)
            gain = self.loss - loss + self._penalty @ (np.abs(point) - np.abs(trial))
            if gain > max(0, 1e-4 * subgradient @ (point - trial)):
                move, change = trial - point, np.where(held, 0, gradient - self.gradient)
                if move @ change > 0:
                    self._history.append((move, change, float(move @ change)))
                point[:] = trial
                self.loss, self.gradient, self._curvature = loss, gradient, curvature
                return
        self.stalled = not self._history
        self._history.clear()

    def _inverse_curvature_times(self, subgradient: Floats) -> Floats:
        """The two-loop recursion."""
        vector, shares = subgradient.copy(), []
        for move, change, product in reversed(self._history):
            shares.append(move @ vector / product)
            vector -= shares[-1] * change
        vector /= self._curvature
        if self._history:
            _, change, product = self._history[-1]
            vector *= product / (change @ (change / self._curvature))
        for (move, change, product), share in zip(self._history, reversed(shares), strict=True):
            vector += (share - change @ vector / product) * move
        return vector
