"""Iterated conditional modes (ICM): give each variable in turn its best state, until none changes."""

from typing import NamedTuple, Self

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Bools, Floats, Ints, frozen
from ..checks import Seed, check_count
from ..model import Labeling, Model
from ..model.model import check_model
from ..sampling.sites import Sites, local_energies
from ..sampling.walk import Start, Walk
from ..slices import slices
from ..solver import integer_seed


class DescentStep(NamedTuple):
    """One ICM update: the `variable` with that index went from state `previous` to `state`.

    `energies` has, for each of its states, the sum of the terms that hold it.
    """

    variable: int
    energies: Floats
    previous: int
    state: int


class ICM(Walk):
    """Iterated conditional modes, a step at a time. It never raises the energy, and keeps a state on a tie.

    Parameters
    ----------
    model, start, seed
        As in `icm`.

    Attributes
    ----------
    changed
        How many variables the last sweep changed.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> search = ICM(mrf.grid([[[0, 3], [1, 0], [0, 3]]], [[0, 1], [1, 0]]))
    >>> search.energy, search.sweep(10).energy, search.done
    (2.0, 1.0, True)
    """

    def __init__(self, model: Model, *, start: Start = None, seed: Seed = 0) -> None:
        super().__init__(model, start, integer_seed(seed))
        self.changed = 0
        self._settled = np.zeros(self._labels.size, np.bool_)

    @property
    def done(self) -> bool:
        """Whether every variable has been visited since its neighbours last changed: a local minimum."""
        return bool(self._settled[self._sites.free].all())

    converged = done

    def step(self) -> DescentStep:
        """Give the next unobserved variable its best state."""
        position, variable, energies = self._next_site()
        previous = int(self._labels[variable])
        _updates(self._sites, self._settled, position, 1)
        return DescentStep(variable, frozen(energies), previous, int(self._labels[variable]))

    def sweep(self, n: int = 1) -> Self:
        """Up to `n` sweeps: it stops after one that changes nothing."""
        for _ in range(check_count("n", n)):
            visits = self._sites.free.size
            self.changed = sum(
                _updates(self._sites, self._settled, (self._position + first) % visits, count)
                for first, count in slices(visits, self._work)
            )
            self.sweeps += 1
            if not self.changed:
                break
        return self

    def result(self) -> Labeling:
        """The present assignment."""
        return self.labeling

    def _move_to(self, labels: Ints) -> None:
        super()._move_to(labels)
        self._settled[:] = False


def icm(model: Model, start: Start = None, max_sweeps: int | None = None, seed: Seed = 0) -> Labeling:
    """Approximate the MAP assignment by iterated conditional modes [1]_.

    Each variable in turn takes xᵢ = argmin E(xᵢ, the rest), until none changes.

    Parameters
    ----------
    model
        Any model.
    start
        A dict of states, an array of state indices, or "random"; by default the best unary states.
    max_sweeps
        Stop after this many, converged or not.
    seed
        A whole number or a NumPy Generator, for a random start.

    Returns
    -------
    Labeling
        A local minimum: no change of one variable lowers its energy.

    References
    ----------
    .. [1] Besag (1986), "On the statistical analysis of dirty pictures", Journal of the Royal Statistical
       Society B 48, 259.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> mrf.icm(mrf.grid([[[0, 3], [1, 0], [0, 3]]], [[0, 1], [1, 0]])).labels.tolist()
    [[0, 0, 0]]
    """
    if max_sweeps is None:  # room for a change to travel against the order of visits, one variable a sweep
        max_sweeps = 1000 + len(check_model(model).flat.unary)
    return ICM(model, start=start, seed=seed).sweep(check_count("max_sweeps", max_sweeps)).result()


@kernel(_nrt=False)
def _updates(sites: Sites, settled: Bools, position: int, count: int) -> int:
    """Give `count` free variables their best states in turn, and return how many changed.

    A variable is `settled` from its visit until a neighbour changes, and is passed over meanwhile.
    """
    changes, flat = 0, sites.flat
    for _ in range(count):
        variable = np.int64(sites.free[position])
        position = position + 1 if position + 1 < sites.free.size else 0
        if settled[variable]:
            continue
        lowest, best = local_energies(sites, variable), 0
        if lowest < sites.energies[sites.labels[variable]]:
            while sites.energies[best] != lowest:
                best += 1
            sites.labels[variable] = best
            changes += 1
            for index in range(sites.link_start[variable], sites.link_start[variable + 1]):
                link = sites.links[index]
                if link.other_stride:
                    settled[link.other] = False
                else:
                    for slot in range(flat.scope_start[link.other], flat.scope_start[link.other + 1]):
                        settled[flat.scope_variables[slot]] = False
        settled[variable] = True
    return changes
