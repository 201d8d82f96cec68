"""The two kinds of answer that solvers share: a distribution for each variable, and one assignment."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, frozen
from ..copying import KeepsReadOnly
from ..errors import Refusal
from .display import SHOWN_ROWS, html_table
from .model import Model
from .variables import Variables


class UnknownVariable(Refusal, KeyError):
    """Bad input, like any unknown name, and also the KeyError that a mapping promises."""

    __str__ = ValueError.__str__


class Marginals(KeepsReadOnly, Mapping[Any, Floats]):
    """Each variable's distribution P(xᵢ), as a read-only mapping from its name to an array.

    Parameters
    ----------
    variables
        The model's.
    flat
        All the probabilities end to end, in the order of the variables and their states.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2, "B": 2})
    >>> model.add_factor(["A"], [1, 3])
    >>> marginals = mrf.exact(model).marginals
    >>> marginals["A"].round(2).tolist(), marginals.array.shape
    ([0.25, 0.75], (2, 2))
    """

    def __init__(self, variables: Variables, flat: Floats) -> None:
        self.variables = variables
        self.flat = frozen(flat)

    def __getitem__(self, name: Any) -> Floats:
        try:
            index = self.variables.index(name)
        except Refusal as error:
            raise UnknownVariable(*error.args) from None
        return self.flat[self.variables.state_start[index] : self.variables.state_start[index + 1]]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.variables)

    def __len__(self) -> int:
        return len(self.variables)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping) or len(self) != len(other):
            return False
        return all(np.array_equal(marginal, other.get(name, ())) for name, marginal in self.items())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.array, dtype)  # or NumPy and pandas would see only the names

    @cached_property
    def array(self) -> Floats:
        """Shape (variables, K), or (H, W, K) for a grid; a variable with fewer states is padded with 0."""
        counts = self.variables.cardinalities
        most = int(counts.max(initial=0))
        if self.flat.size == counts.size * most:
            return self.flat.reshape(*self.variables.shape, most)
        padded = np.zeros((counts.size, most))
        padded[np.arange(most) < counts[:, None]] = self.flat
        return frozen(padded)

    def __repr__(self) -> str:
        def listed(marginal: Floats) -> str:
            shown = ", ".join(map(str, marginal[:SHOWN_ROWS].round(4)))
            return f"{shown}, …" if marginal.size > SHOWN_ROWS else shown

        shown = ", ".join(f"{name!r}: [{listed(p)}]" for name, p in islice(self.items(), 6))
        return f"{{{shown}{', …' if len(self) > 6 else ''}}}"

    def as_html(self, caption: str) -> str:
        """A table of the first few variables, for a notebook."""
        rows = []
        for index, (name, marginal) in enumerate(islice(self.items(), SHOWN_ROWS)):
            pairs = zip(self.variables.states_at(index), marginal, strict=True)
            rows.append((name, "   ".join(f"{state}: {p:.4f}" for state, p in islice(pairs, SHOWN_ROWS))))
        return html_table(caption, ("Variable", "Probabilities"), rows, len(self))

    def _repr_html_(self) -> str:
        return self.as_html("Marginals")


@dataclass(frozen=True, eq=False, repr=False)
class Labeling(KeepsReadOnly):
    """One state for every variable, such as a MAP assignment, and its energy.

    Attributes
    ----------
    variables
        The model's.
    labels
        Read-only state indices: (variables,), or (H, W) for a grid.
    energy
        E(x).

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"B": ["no", "yes"]})
    >>> model.add_energy(["B"], [2, 1])
    >>> best = mrf.most_probable(model)
    >>> best.assignment, best.labels.tolist(), best.energy
    ({'B': 'yes'}, [1], 1.0)
    """

    variables: Variables
    labels: Ints
    energy: float

    @classmethod
    def of(cls, model: Model, labels: Ints) -> "Labeling":
        """A snapshot of valid state indices."""
        snapshot = labels.astype(np.int32).ravel()
        energy = model.energy_of_labels(snapshot)
        return cls(model.variables, frozen(snapshot.reshape(model.variables.shape)), energy)

    @cached_property
    def assignment(self) -> dict[Any, Any]:
        """The states by name."""
        return self.variables.assignment(self.labels)

    def __repr__(self) -> str:
        shown = ", ".join(f"{name!r}: {state!r}" for name, state in self._first_states())
        more = ", …" if self.labels.size > SHOWN_ROWS else ""
        return f"<Labeling: energy {self.energy:.6g}, {{{shown}{more}}}>"

    def _repr_html_(self) -> str:
        caption = f"Energy {self.energy:.6g}"
        return html_table(caption, ("Variable", "State"), self._first_states(), self.labels.size)

    def _first_states(self) -> list[tuple[Any, Any]]:
        first = enumerate(self.labels.ravel()[:SHOWN_ROWS].tolist())
        return [(self.variables[index], self.variables.states_at(index)[state]) for index, state in first]
