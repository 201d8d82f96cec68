"""Exact answers: the partition function, marginals, joints, entropy and independent samples."""

import copy
import math
from collections.abc import Hashable, Iterable
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, frozen
from ..checks import Seed, check_count, check_temperature
from ..copying import KeepsReadOnly
from ..dispatch import extensible
from ..errors import Refusal
from ..model import Marginals, Model
from ..streams import OwnStream
from .ordering import TooWide
from .tree import MAX_MEMORY, Tree

_EAGER_ENTRIES = 2**20  # factor marginals up to this size come from the same pass as the variables'


@extensible
def exact(model: Model, temperature: float = 1.0, max_memory: float = MAX_MEMORY) -> "Exact":
    """Compute the partition function and all marginals exactly, by sum-product on a junction tree.

    Z = Σₓ exp(−E(x)/T) and P(xᵢ) = Σ exp(−E(x)/T) / Z, summed over the other variables. The cost is linear
    in the number of variables, and exponential in the width of the elimination order.

    Parameters
    ----------
    model
        Any `Model`, with its evidence; or a `GaussianField`, for which the result is a `GaussianExact`.
    temperature
        T, above 0.
    max_memory
        The most bytes that the tables may take. They are sized before any is allocated.

    Returns
    -------
    Exact
        With `log_z`, `marginals` and `entropy`, and methods for joints and samples.

    Raises
    ------
    TooWide
        If the model needs more than `max_memory`.
    Refusal
        If no assignment is possible.

    References
    ----------
    Lauritzen and Spiegelhalter (1988), Journal of the Royal Statistical Society B 50, 157.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2, "B": 3})
    >>> model.add_factor(["A", "B"], [[7, 0, 0], [1, 4, 5]])
    >>> result = mrf.exact(model)
    >>> round(result.log_z, 4)  # log 17
    2.8332
    >>> result.marginals
    {'A': [0.4118, 0.5882], 'B': [0.4706, 0.2353, 0.2941]}
    """
    return Exact(model, check_temperature(temperature), max_memory)


class Exact(KeepsReadOnly, OwnStream):
    """The result of `exact`: the distribution of a model, as the model was at that call.

    Parameters
    ----------
    model, temperature, max_memory
        As for `exact`.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2, "B": 3})
    >>> model.add_factor(["A", "B"], [[7, 0, 0], [1, 4, 5]])
    >>> mrf.exact(model).joint(["B"]).round(2).tolist()
    [0.47, 0.24, 0.29]
    """

    def __init__(self, model: Model, temperature: float, max_memory: float) -> None:
        self._tree = tree = Tree(model, temperature, max_memory)
        self._model, self._temperature, self._max_memory = copy.copy(model), temperature, max_memory
        eager = tree.factor_entries <= min(_EAGER_ENTRIES, tree.spare_entries / 2)  # they are copied once
        marginals, on_factors, self._entropy = tree.marginals(
            0 if eager else model.factor_arrays.weights.size
        )
        self._marginals = Marginals(model.variables, marginals)
        self._on_factors = frozen(on_factors) if eager else None

    @property
    def log_z(self) -> float:
        """The natural log of the partition function."""
        return self._tree.log_z

    @property
    def marginals(self) -> Marginals:
        """Each variable's distribution, by name."""
        return self._marginals

    @property
    def entropy(self) -> float:
        """−Σₓ P(x) log P(x), in nats."""
        return self._entropy

    @property
    def width(self) -> int:
        """Of the elimination order used: its largest clique has one variable more."""
        return self._tree.plan.width

    @cached_property
    def factor_marginals(self) -> Floats:
        """The marginal on each factor's scope, shaped like its table, flattened and laid end to end."""
        if self._on_factors is not None:
            return self._on_factors
        self._check_size("The factors' marginals", self._tree.factor_entries)
        return frozen(self._tree.marginals(0)[1])

    def joint(self, names: Iterable[Hashable]) -> Floats:
        """The joint distribution of a few variables. Each call eliminates again.

        Parameters
        ----------
        names
            A list of variables.

        Returns
        -------
        numpy.ndarray
            With one axis for each, in the order named.
        """
        variables = self._model.variables
        indices = variables.indices(names)
        shape = variables.cardinalities[indices].tolist()
        self._check_size(f"The joint of these {len(shape)} variables", math.prod(shape))
        return self._joint(self._model, [variables[index] for index in indices], shape)

    def sample(self, n: int, seed: Seed | None = None) -> Ints:
        """Draw independent assignments, from the roots of the junction tree down.

        Parameters
        ----------
        n
            How many.
        seed
            A whole number or a Generator. Without one, each call gives new draws.

        Returns
        -------
        numpy.ndarray
            State indices of shape (n, variables).
        """
        return self._tree.sample(check_count("n", n), self._generator(seed))

    def __repr__(self) -> str:
        return f"<Exact: log Z {self.log_z:.6g}, entropy {self.entropy:.6g}, marginals {self.marginals!r}>"

    def _repr_html_(self) -> str:
        return self.marginals.as_html(f"Exact: log Z {self.log_z:.6g}, entropy {self.entropy:.6g}")

    def _check_size(self, what: str, entries: int) -> None:
        if 8 * entries > self._max_memory:
            raise Refusal(f"{what} would have {entries:,} entries, which is more than max_memory allows.")

    def _joint(self, model: Model, names: list[Hashable], shape: list[int]) -> Floats:
        """The marginal of an added factor that changes nothing; by the chain rule if that is too wide."""
        widened = copy.copy(model)
        widened.add_energy(names, np.zeros(shape))
        try:
            tree = Tree(widened, self._temperature, self._max_memory)
        except TooWide:
            if len(names) <= 1:
                return (
                    exact(model, self._temperature, self._max_memory).marginals[names[0]]
                    if names
                    else np.ones(())
                )
        else:
            return tree.marginals(widened.factor_arrays.weights.size - 1)[1].reshape(shape)
        joint, first = np.zeros(shape), self._joint(model, names[:1], shape[:1])
        states = model.variables.states(names[0])
        for state in np.flatnonzero(first).tolist():
            joint[state] = first[state] * self._joint(
                model.given({names[0]: states[state]}), names[1:], shape[1:]
            )
        return joint
