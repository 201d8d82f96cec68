"""α-expansion: one label α at a time takes over whichever variables lower the energy most, by a cut."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Ints
from ..checks import check_count
from ..model import Labeling, Model
from ..model.possible import lowest_states
from ..solver import Solver
from .networks import Choices
from .pairs import OTHER_SOLVERS, Unfit


class Expansion(Solver):
    """α-expansion, a move at a time, with α in the order 0, 1, 2, …, 0, …

    Parameters
    ----------
    model, start
        As in `expansion`.

    Attributes
    ----------
    steps
        The moves so far.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> search = Expansion(mrf.grid([[[0, 3], [1, 0], [0, 3]]], [[0, 1], [1, 0]]))
    >>> search.next_label, search.step(), search.energy
    (0, 1, 1.0)
    """

    def __init__(self, model: Model, *, start: Mapping[Any, Any] | ArrayLike | None = None) -> None:
        self.model = model.given({})  # a copy, so that adding a factor later cannot disturb the search
        self._choices = _metric_choices(self.model)
        state_start, unary = model.variables.state_start, self._choices.unary
        labels = lowest_states(state_start, unary)
        if start is not None:
            given = model.labels(start)
            labels = np.where(unary[state_start[:-1] + given] < np.inf, given, labels)
        self._best = Labeling.of(self.model, labels)
        if self._best.energy == np.inf:  # no pairwise term is infinite, so nothing else could do better
            raise model.impossible()
        self._settled = 0  # how many labels in a row are known to have no move that helps
        self.states = int(model.variables.cardinalities.max(initial=1))
        self.steps = 0

    @property
    def next_label(self) -> int:
        """The α of the next move."""
        return self.steps % self.states

    @property
    def done(self) -> bool:
        """Whether no expansion move can lower the energy."""
        return self._settled >= self.states

    converged = done

    @property
    def labels(self) -> Ints:
        """The present state indices; (H, W) for a grid."""
        return self._best.labels

    @property
    def energy(self) -> float:
        """E(x) of the present assignment."""
        return self._best.energy

    @property
    def labeling(self) -> Labeling:
        """The present assignment, with its energy."""
        return self._best

    def step(self) -> int:
        """Make the best move to `next_label`, and return how many variables took it."""
        changed = 0 if self.done else self._move(self.next_label)
        self.steps += 1
        return changed

    def result(self) -> Labeling:
        """The present assignment."""
        return self._best

    def _finish_sweep(self) -> None:
        """Give every label one move."""
        for _ in range(self.states):
            if not self.done:
                self.step()

    def _move(self, label: int) -> int:
        keep = self.labels.flatten()
        switch = np.where(self.model.variables.cardinalities > label, np.int32(label), keep)
        self._choices.offer(keep, switch, label, self.energy)
        switching = self._choices.cut()
        if switching is not None and (moving := switching & (switch != keep)).any():
            keep[moving] = label
            moved = Labeling.of(self.model, keep)
            if moved.energy < self.energy:  # rounding must not make ties go round for ever
                self._best, self._settled = moved, 1
                return int(np.count_nonzero(moving))
        self._settled += 1
        return 0

    def __repr__(self) -> str:
        return f"<Expansion: energy {self.energy:.6g} after {self.steps} moves, converged={self.converged}>"


def expansion(
    model: Model, start: Mapping[Any, Any] | ArrayLike | None = None, max_sweeps: int | None = None
) -> Labeling:
    """Approximate the MAP assignment by α-expansion [1]_.

    A move lets every variable either keep its state or take the label α, and one minimum cut finds the best
    of all such moves. For a Potts prior and energies ≥ 0, the result's energy is at most twice the least.

    Parameters
    ----------
    model
        Factors may join two variables at most, and each pair's energies must be finite and obey the triangle
        inequality E(x, y) + E(z, z) ≤ E(x, z) + E(z, y), as any metric does.
    start
        A dict of states or an array of state indices. The default, and the replacement for a forbidden state,
        is each variable's best unary state.
    max_sweeps
        Stop after this many passes over the labels, converged or not.

    Returns
    -------
    Labeling
        An assignment that no expansion move improves.

    References
    ----------
    .. [1] Boykov, Veksler and Zabih (2001), "Fast approximate energy minimization via graph cuts", IEEE
       Transactions on Pattern Analysis and Machine Intelligence 23, 1222.

    Examples
    --------
    >>> import numpy as np
    >>> import mrf_core as mrf
    >>> mrf.expansion(mrf.grid([[[3, 3, 0], [0, 3, 1], [3, 3, 0]]], 1 - np.eye(3))).labels.tolist()
    [[2, 2, 2]]
    """
    search = Expansion(model, start=start)
    if max_sweeps is not None:
        return search.sweep(check_count("max_sweeps", max_sweeps)).result()
    while not search.done:
        search.step()
    return search.result()


def can_expand(model: Model) -> bool:
    """Whether `expansion` takes a model.

    Parameters
    ----------
    model
        Any model. The test is one pass over its edges.

    Returns
    -------
    bool

    Examples
    --------
    >>> import numpy as np
    >>> import mrf_core as mrf
    >>> distances = abs(np.subtract.outer(range(3), range(3)))
    >>> [can_expand(mrf.grid(np.zeros((2, 2, 3)), table)) for table in (distances, distances**2)]
    [True, False]
    """
    try:
        _metric_choices(model)
    except Unfit:
        return False
    return True


def _metric_choices(model: Model) -> Choices:
    choices = Choices.of(model, "expansion")
    if (fault := choices.not_metric()) is None:
        return choices
    i, j, x, y, z = fault
    first, second = model.variables[i], model.variables[j]
    cause = (
        f"E({x},{y}) is infinite. graph_cut takes hard zeros if the variables are binary"
        if z < 0
        else f"E({x},{y}) + E({z},{z}) > E({x},{z}) + E({z},{y}), so a cut cannot make the move to state {z}"
    )
    raise Unfit(f"The energies on {first!r} and {second!r} are not a metric: {cause}. {OTHER_SOLVERS}")
