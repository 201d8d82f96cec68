"""The four methods behind one interface. Each keeps the workspace of its kernels."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from .._numba.memory import Realigned
from ..arrays import Ints
from ..slices import turns
from . import local, swendsen_wang, wolff
from .bonds import bond_rule
from .packed import PAIR_SUMS, Packed

NO_RECORD = np.empty((0, PAIR_SUMS), np.int64)
_REMEMBERED = 64  # sets of parameters
_WOLFF_LAG = 8  # sweeps, at least, between measuring the clusters' size and acting on it
_WOLFF_OVERRUN = 32  # lattices: a sweep that covers so many has left the state that it was planned for

_local_rule = lru_cache(_REMEMBERED)(local.local_rule)
_bond_rule = lru_cache(_REMEMBERED)(bond_rule)


class Parameters(NamedTuple):
    temperature: float
    coupling: float
    field: float


class Updater(Protocol):
    def step(self, parameters: Parameters) -> int:
        """Returns the number of spins flipped."""

    def sweep(self, parameters: Parameters, sweeps: int, record: Ints) -> tuple[int, int]:
        """Returns the numbers of steps and of flips. `record` is empty, or gets a row for each sweep."""


class Metropolis(Realigned):
    gibbs = False
    _aligned = "_workspace"

    def __init__(self, lattice: Packed) -> None:
        self._lattice, self._workspace = lattice, local.workspace(lattice)

    def step(self, parameters: Parameters) -> int:
        return local.step(self._lattice, _local_rule(*parameters, self.gibbs))

    def sweep(self, parameters: Parameters, sweeps: int, record: Ints) -> tuple[int, int]:
        return local.sweep(
            self._lattice, _local_rule(*parameters, self.gibbs), *self._workspace, sweeps, record
        )


class Gibbs(Metropolis):
    gibbs = True


class SwendsenWang:
    def __init__(self, lattice: Packed) -> None:
        self._lattice, self._workspace = lattice, swendsen_wang.workspace(lattice)

    def step(self, parameters: Parameters) -> int:
        return self.sweep(parameters, 1, NO_RECORD)[1]

    def sweep(self, parameters: Parameters, sweeps: int, record: Ints) -> tuple[int, int]:
        return swendsen_wang.sweep(self._lattice, _bond_rule(*parameters), *self._workspace, sweeps, record)


class Wolff:
    """A sweep is as many clusters as cover the lattice on average.

    A count that depended on the present state would bias the chain, as stopping once enough spins have
    flipped does. So it comes from a mean size that was measured many sweeps ago. Until there is one, sweeps
    are Swendsen and Wang's. Those also coarsen a quenched lattice, whose tiny clusters would barely move it.
    """

    def __init__(self, lattice: Packed) -> None:
        self._lattice, self._workspace = lattice, wolff.workspace(lattice)
        self._opening = SwendsenWang(lattice)
        self.restart()

    def restart(self) -> None:
        self._age, self._next_review = 0, _WOLFF_LAG
        self._clusters = self._covered = 0
        self._count = self._next_count = 0.0

    def step(self, parameters: Parameters) -> int:
        return wolff.step(self._lattice, _bond_rule(*parameters), *self._workspace)

    def sweep(self, parameters: Parameters, sweeps: int, record: Ints) -> tuple[int, int]:
        steps = flips = done = 0
        while done < sweeps:
            if self._age == self._next_review:
                self._review(parameters)
            batch = min(sweeps - done, self._next_review - self._age)
            rows = record[done : done + batch]
            if self._count:
                made = self._flip(self._lattice, parameters, self._count, _WOLFF_OVERRUN, batch, rows)
            else:
                made = self._opening.sweep(parameters, batch, rows)
            steps, flips, done, self._age = steps + made[0], flips + made[1], done + batch, self._age + batch
        return steps, flips

    def _review(self, parameters: Parameters) -> None:
        sites = self._lattice.size**2
        if not self._count:  # no cluster has been flipped yet, so measure some on a copy
            trial = self._lattice._replace(bits=self._lattice.bits.copy())
            self._flip(trial, parameters, float(sites), 1, 4, NO_RECORD)
        self._count, self._next_count = self._next_count, sites * self._clusters / self._covered
        self._next_review += max(_WOLFF_LAG, self._age // 4)

    def _flip(
        self, lattice: Packed, parameters: Parameters, count: float, most: int, sweeps: int, record: Ints
    ) -> tuple[int, int]:
        progress, made = np.zeros(3, np.int64), np.zeros(3, np.int64)
        plan = count, most * lattice.size**2, sweeps
        for _ in turns():
            made += wolff.sweep(lattice, _bond_rule(*parameters), *self._workspace, *plan, record, progress)
            if progress[0] == sweeps:
                break
        clusters, covered, flips = made.tolist()
        self._clusters, self._covered = self._clusters + clusters, self._covered + covered
        return clusters, flips


UPDATERS: dict[str, Callable[[Packed], Updater]] = {
    "metropolis": Metropolis,
    "gibbs": Gibbs,
    "wolff": Wolff,
    "swendsen-wang": SwendsenWang,
}
