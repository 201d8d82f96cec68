"""The one shape that every iterative solver has."""

from abc import ABC, abstractmethod
from copy import deepcopy
from typing import Any, Self

from .checks import Seed, as_generator, check_count
from .copying import KeepsReadOnly


class Solver(KeepsReadOnly, ABC):
    """An algorithm that can be advanced a little at a time, and asked for its answer at any point.

    A solver reads its model once. A copy or a pickle of it carries on as the original does.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> from mrf_core.optimize import ICM, Annealer, Expansion
    >>> model = mrf.grid([[[0, 3], [1, 0], [0, 3]]], [[0, 1], [1, 0]])
    >>> for solver in (ICM(model), Annealer(model), Expansion(model)):
    ...     while not solver.done:
    ...         _ = solver.sweep()
    ...     print(solver.result().energy)
    1.0
    1.0
    1.0
    """

    @abstractmethod
    def step(self) -> Any:
        """Make the algorithm's smallest update, and return an account of it."""

    def sweep(self, n: int = 1) -> Self:
        """Make `n` passes over the whole model, or fewer if it is `done` sooner, and return the solver."""
        for _ in range(check_count("n", n)):
            if self.done:
                break
            self._finish_sweep()
        return self

    @property
    @abstractmethod
    def done(self) -> bool:
        """Whether the algorithm has come to its end. A sampler never does."""

    @abstractmethod
    def result(self) -> Any:
        """The answer so far, which later updates leave unchanged."""

    def _finish_sweep(self) -> None:
        """Unless a solver says otherwise, one step covers the whole model."""
        self.step()

    def __copy__(self) -> Self:
        """A shallow copy would share the arrays that both go on to change."""
        return deepcopy(self)


def integer_seed(seed: Seed) -> int:
    """The seed of a kernel's own generator: a whole number as it is, or the next draw of a Generator."""
    generator = as_generator(seed)
    return int(generator.integers(2**63)) if generator is seed else int(seed)  # type: ignore[arg-type]
