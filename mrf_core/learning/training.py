"""What all five learners share: stepping, evaluation, divergence and the Adam optimiser."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..checks import Seed, as_generator, check_count, check_positive
from ..copying import KeepsReadOnly
from ..errors import Refusal

Shapes = Sequence[tuple[int, ...]]


class Diverged(Refusal):
    """The refusal of a training step that ran away. The trainer keeps the parameters of its last good step.

    Examples
    --------
    >>> from mrf_core import learning
    >>> try:
    ...     learning.RBM([[0, 1]], learning_rate=1e6).step()
    ... except learning.Diverged as refusal:
    ...     print(str(refusal)[:27])
    Training diverged at step 1
    """


class Trainer(KeepsReadOnly, ABC):
    """A model in training: the base of `Fitter`, `RBM`, `CRF`, `EBM` and `GNN`.

    Parameters
    ----------
    parameters
        One vector, of which every learned number is a view.
    seed
        A whole number or a NumPy Generator.

    Attributes
    ----------
    steps
        How many have been taken.

    Examples
    --------
    >>> from mrf_core import learning
    >>> learning.RBM([[0, 1]], hidden=2).sweep(3)
    <RBM: 8 parameters, 3 steps>
    """

    largest_parameter = 100.0  # parameters are on the scale of log odds, so this is far past any real fit

    def __init__(self, parameters: NDArray[Any], seed: Seed) -> None:
        self.parameters = parameters
        self.steps = 0
        self._rng = as_generator(seed)

    def step(self) -> None:
        """A few milliseconds of training."""
        before = self.parameters.copy()
        with np.errstate(over="ignore", invalid="ignore"):
            self._train()
            runaway = self._runaway()
        if runaway:
            self.parameters[:] = before
            raise self._diverged(runaway)
        self.steps += 1

    def sweep(self, count: int = 1) -> Self:
        """Take `count` steps, and return the trainer."""
        for _ in range(check_count("count", count)):
            self.step()
        return self

    @abstractmethod
    def evaluate(self) -> dict[str, float]:
        """Named scores of the present parameters. Looking never changes the course of training."""

    @abstractmethod
    def _train(self) -> None: ...

    def _runaway(self) -> str | None:
        """What shows that training has diverged, if anything does."""
        if np.abs(self.parameters).max(initial=0) <= self.largest_parameter:  # NaN fails this too
            return None
        return f"a parameter grew past ±{self.largest_parameter:g}"

    def _diverged(self, cause: str) -> Diverged:
        return Diverged(
            f"Training diverged at step {self.steps + 1}: {cause}. Start again with a lower learning rate."
        )

    def __copy__(self) -> Self:
        """A copy that shared its parameters would train its original."""
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.parameters.size:,} parameters, {self.steps:,} steps>"


class Adam:
    """Kingma and Ba's optimiser. Its rate falls slowly, so that a long run settles."""

    def __init__(self, size: int, learning_rate: float) -> None:
        self._rate = check_positive("learning_rate", learning_rate)
        self._mean, self._square, self._count = np.zeros(size), np.zeros(size), 0

    def update(self, parameters: Floats, gradient: Floats) -> None:
        self._count += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.01 * (gradient * gradient - self._square)
        rate = self._rate / np.sqrt(1 + self._count / 100)
        unbiased = np.sqrt(1 - 0.99**self._count) / (1 - 0.9**self._count)
        parameters -= rate * unbiased * self._mean / (np.sqrt(self._square) + 1e-8)


class Parts(tuple[NDArray[Any], ...]):
    """Views of consecutive parts of `vector` from `start`, which in a copy are views of the copied vector."""

    _source: tuple[NDArray[Any], Shapes, int]

    def __new__(cls, vector: NDArray[Any], shapes: Shapes, start: int = 0) -> Self:
        ends = pairwise(accumulate(map(prod, shapes), initial=start))
        views = (vector[first:end].reshape(shape) for (first, end), shape in zip(ends, shapes, strict=True))
        parts = super().__new__(cls, views)
        parts._source = vector, shapes, start
        return parts

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Parts, self._source


def part(index: int, doc: str) -> Any:
    """A trainer's attribute for one of its `_parts`. Assigning to it writes into `parameters`."""

    def assign(trainer: Any, values: Any) -> None:
        trainer._parts[index][...] = values

    return property(lambda trainer: trainer._parts[index], assign, doc=doc)
