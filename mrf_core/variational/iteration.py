"""What belief propagation and mean field share: sweeping to a fixed point, and their results."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from .._numba.memory import aligned
from ..arrays import Floats, Ints
from ..checks import check_choice, check_number, check_positive, check_temperature
from ..errors import Refusal
from ..model import Labeling, Marginals, Model
from ..model.model import check_model
from ..solver import Solver
from .equations import refuse_contradiction
from .factor_beliefs import FactorBeliefs
from .kernels import slices

TOLERANCE = 1e-9

Beliefs = Mapping[Any, ArrayLike] | ArrayLike | None


@dataclass(frozen=True, eq=False, repr=False)
class Approximation:
    """The answer of belief propagation or mean field.

    Attributes
    ----------
    method
        Its name.
    marginals
        Each variable's belief.
    log_z
        The log of the partition function: Bethe's estimate, or mean field's lower bound. It is None for max
        product, and on a picture until the first sweep is complete.
    converged, iterations
        Whether the last sweep stayed within the tolerance, and how many were made.
    """

    method: str
    marginals: Marginals
    log_z: float | None
    converged: bool
    iterations: int
    _on_factors: FactorBeliefs | None = field(default=None, kw_only=True)

    @cached_property
    def factor_marginals(self) -> Floats:
        """Each factor's belief, shaped like its table, flattened and laid end to end, as `exact` gives."""
        if self._on_factors is None:
            raise Refusal(f"The method {self.method} gives no beliefs on factors. Use belief_propagation.")
        return self._on_factors.given(self.marginals)

    def __repr__(self) -> str:
        return f"<{self._caption()}: {self.marginals!r}>"

    def _repr_html_(self) -> str:
        return self.marginals.as_html(self._caption())

    def _caption(self) -> str:
        state = "converged" if self.converged else "not converged"
        return f"Approximation by {self.method}, {state} after {self.iterations} iterations, {self._figure()}"

    def _figure(self) -> str:
        return "no log Z yet" if self.log_z is None else f"log Z ≈ {self.log_z:z.6g}"


@dataclass(frozen=True, eq=False, repr=False)
class Decoded(Approximation):
    """Max product's answer: `marginals` are normalised max-marginals, and `labeling` estimates the MAP."""

    labeling: Labeling

    @property
    def labels(self) -> Ints:
        """The state indices; (H, W) for a grid."""
        return self.labeling.labels

    @property
    def energy(self) -> float:
        """E(x) of `labels`."""
        return self.labeling.energy

    @property
    def assignment(self) -> dict[Any, Any]:
        """Each variable's state, by name."""
        return self.labeling.assignment

    def _figure(self) -> str:
        return f"energy {self.energy:.6g}"


class Converging(Solver):
    """A solver that sweeps until it settles. A sweep completes any that steps began.

    Attributes
    ----------
    iterations
        The whole sweeps so far.
    converged
        Whether the last of them changed nothing by more than the tolerance.
    """

    def __init__(self, temperature: float, tolerance: float) -> None:
        self._tolerance = check_positive("tolerance", tolerance, or_zero=True)
        self._temperature = check_temperature(temperature)
        self.iterations, self.converged = 0, False

    @property
    def temperature(self) -> float:
        """T."""
        return self._temperature

    @property
    def done(self) -> bool:
        """Whether it has `converged`, which loopy belief propagation may never do."""
        return self.converged

    def __repr__(self) -> str:
        state = "converged" if self.converged else "not converged"
        return f"<{type(self).__name__}: {self.iterations} iterations, {state}>"


class FixedPoint(Converging):
    """A fixed-point iteration, whose sweep is `sweep_length` steps."""

    sweep_length: int
    _position, _moved = 0, False  # in the present sweep

    @abstractmethod
    def _update(self, first: int, stop: int) -> bool:
        """Make those steps of the sweep, and say whether anything moved by more than the tolerance."""

    def _finish_sweep(self) -> None:
        self._advance_to(self.sweep_length)

    def _advance_to(self, stop: int) -> None:
        moved = self._update(self._position, stop)
        self._position, self._moved = stop, self._moved or bool(moved)
        if stop == self.sweep_length:
            self.iterations, self.converged = self.iterations + 1, not self._moved
            self._position, self._moved = 0, False


class Iteration(FixedPoint):
    """A fixed-point iteration on the beliefs of a discrete model."""

    _step_cost: int  # about how many table entries a step reads, at most

    def __init__(self, model: Model, temperature: float, tolerance: float) -> None:
        super().__init__(temperature, tolerance)
        self.model, self._model_as_read = check_model(model), copy.copy(model)

    @property
    @abstractmethod
    def marginals(self) -> Marginals:
        """The present beliefs."""

    @abstractmethod
    def result(self) -> Approximation:
        """The present beliefs, with the estimate of log Z or the assignment that they give."""

    def _finish_sweep(self) -> None:
        for _, stop in list(slices(self.sweep_length, self._step_cost, self._position)) or [(0, 0)]:
            self._advance_to(stop)


def copied(messages: Floats) -> Floats:
    twin = aligned(messages.shape, 0.0)
    twin[:] = messages
    return twin


def check_damping(damping: float | None) -> float | None:
    if damping is not None and not 0 <= check_number("damping", damping) < 1:
        raise Refusal(f"damping is {damping}, but it must be at least 0 and below 1.")
    return damping


class Propagation(Iteration):
    """Belief propagation in any of its forms. The parameters are those of `belief_propagation`."""

    def __init__(
        self,
        model: Model,
        *,
        mode: str = "sum",
        damping: float | None = None,
        tolerance: float = TOLERANCE,
        temperature: float = 1.0,
        schedule: str = "sequential",
    ) -> None:
        super().__init__(model, temperature, tolerance)
        self._maximum = check_choice("mode", mode, ["sum", "max"]) == "max"
        self._parallel = check_choice("schedule", schedule, ["sequential", "parallel"]) == "parallel"
        self._chosen_damping = check_damping(damping)
        self._loopy = True
        self._lent = False  # whether a result shares the messages, so that an update must copy them first
        self._start_messages(model)

    @property
    def damping(self) -> float:
        """The share of the old message that an update keeps."""
        if self._chosen_damping is None:
            return 0.5 if self._maximum and self._loopy else 0.0
        return float(self._chosen_damping)

    def result(self) -> Approximation:
        marginals, progress = self.marginals, (self.converged, self.iterations)
        on_factors = FactorBeliefs(self._model_as_read, self.temperature, self._to_factors())
        if self._maximum:
            method, labeling = "max-product belief propagation", Labeling.of(self.model, self._decode())
            return Decoded(method, marginals, None, *progress, labeling, _on_factors=on_factors)
        refuse_contradiction(self._model_as_read, marginals)
        log_z = self._bethe_log_z()
        return Approximation("belief propagation", marginals, log_z, *progress, _on_factors=on_factors)

    @abstractmethod
    def _start_messages(self, model: Model) -> None: ...

    @abstractmethod
    def _bethe_log_z(self) -> float | None: ...

    @abstractmethod
    def _to_factors(self) -> Callable[[], Floats]:
        """A snapshot, for `FactorBeliefs`."""

    @abstractmethod
    def _decode(self) -> Ints: ...


class MeanFieldIteration(Iteration):
    """Mean field in either of its forms. The parameters are those of `mean_field`."""

    def __init__(
        self, model: Model, *, start: Beliefs = None, tolerance: float = TOLERANCE, temperature: float = 1.0
    ) -> None:
        super().__init__(model, temperature, tolerance)
        self._start_beliefs(model, start)

    @property
    @abstractmethod
    def log_z(self) -> float:
        """The present bound: the beliefs' entropy, less their expected energy over T."""

    def result(self) -> Approximation:
        progress = self.converged, self.iterations
        on_factors = FactorBeliefs(self._model_as_read, 1.0, None)
        return Approximation("mean field", self.marginals, self.log_z, *progress, _on_factors=on_factors)

    @abstractmethod
    def _start_beliefs(self, model: Model, start: Beliefs) -> None: ...
