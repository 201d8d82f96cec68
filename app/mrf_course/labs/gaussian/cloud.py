"""Two of the variables: exact samples, their ellipse, and a solver's path across it."""

from collections.abc import Sequence

import htpy as h
import numpy as np
from numpy.typing import ArrayLike

from mrf_core.arrays import Floats

from ... import ui
from .state import GaussianState

_ANGLES = np.linspace(0, 2 * np.pi, 81)


def ellipse(mean: Floats, covariance: Floats) -> list[Floats]:
    """The points two standard deviations from the mean. With one variable observed, it is a line."""
    variances, directions = np.linalg.eigh(covariance)
    axes = 2 * directions * np.sqrt(variances.clip(0))
    return list(mean[:, None] + axes @ [np.cos(_ANGLES), np.sin(_ANGLES)])


def cloud(state: GaussianState) -> h.Node:
    def axes() -> list[int]:
        return [state.example.names.index(name) for name in state.plotted]

    def exact() -> Sequence[ArrayLike]:
        return ellipse(state.exact.mean[axes()], state.exact.covariance[np.ix_(axes(), axes())])

    def fitted() -> Sequence[ArrayLike] | None:
        if state.mode != "mean-field" or not state.estimate:
            return None
        mean, variance = state.estimate
        return ellipse(mean[axes()], np.diag(variance[axes()]))

    def trail(last: int = 0) -> Sequence[ArrayLike] | None:
        return list(np.array(state.trail)[-last:, axes()].T) if state.trail else None

    def conditional() -> Sequence[ArrayLike] | None:
        update = state.last_update
        if state.mode != "gibbs" or not update or update.variable not in axes():
            return None
        ends = np.array([state.trail[-1]] * 2)
        ends[:, update.variable] = update.mean + np.sqrt(update.variance) * np.array([-2, 2])
        return list(ends[:, axes()].T)

    def limits(axis: int) -> tuple[float, float]:
        """They hold the field without its evidence too, so that observing is seen to shrink the cloud."""
        index = axes()[axis]
        reach = 3.3 * np.sqrt([state.prior.variance[index], state.exact.variance[index], 0.1]) + 0.2
        centres = np.array([state.prior.mean, state.exact.mean, state.start])[:, index]
        return min(centres - reach), max(centres + reach)

    return ui.plot(
        ui.points(lambda: list(state.cloud[:, axes()].T), "Samples", "cloud"),
        ui.line(exact, "2 s.d.", "exact", dashed=True),
        ui.line(fitted, "q", "series-2"),
        ui.line(trail, lambda: "Chain" if state.mode == "gibbs" else "Means"),
        ui.line(conditional, "Conditional", "series-2"),
        ui.points(lambda: trail(1), tone="ink", shape="box"),
        label=lambda: f"Samples of {' and '.join(state.plotted)}. The tables give their means and variances.",
        x_label=lambda: state.plotted[0],
        y_label=lambda: state.plotted[1],
        x_range=lambda: limits(0),
        y_range=lambda: limits(1),
    )
