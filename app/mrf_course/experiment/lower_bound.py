"""A lower bound on a picture's least energy, tightened in slices that readers with one model share."""

from collections.abc import Generator
from typing import NamedTuple

import mrf_core as mrf
from mrf_core.bounds import TreeReweighted

from .memory_slots import MemorySlots
from .sharing import SharedWork

SWEEPS = 4
_STATES_PER_SLICE = 2**20
_SLOTS = MemorySlots(2, patience=5)  # messages take 16 bytes for each state of each pixel


class _Reached(NamedTuple):
    value: float
    done: bool


class LowerBound:
    """`value` is None until the first slice. A reader keeps only that number."""

    def __init__(self) -> None:
        self.value: float | None = None
        self.done = False
        self.waiting = False  # for a memory slot
        self._work: SharedWork[_Reached] | None = None

    def advance(self, model: mrf.Model) -> None:
        self._work = self._work or SharedWork(_tighten, model)
        reached = self._work.advance()
        self.waiting = reached is None
        if reached:
            self.value, self.done = reached

    def rest(self) -> None:
        self._work = None


class _Holder:
    solver: TreeReweighted | None = None

    def give_up_memory(self) -> None:
        self.solver = None


def _tighten(model: mrf.Model) -> Generator[_Reached | None, None, None]:
    holder = _Holder()
    while True:
        yield _slice(holder, model) if _SLOTS.acquire(holder) else None


def _slice(holder: _Holder, model: mrf.Model) -> _Reached:
    if (solver := holder.solver) is None:
        solver = holder.solver = TreeReweighted(model, mode="max")
    else:
        solver.step(_STATES_PER_SLICE // int(model.variables.cardinalities[0]))
    if done := solver.done or solver.iterations >= SWEEPS:
        _SLOTS.release(holder)
    return _Reached(solver.bound, done)
