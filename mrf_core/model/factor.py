"""One table with named axes, and the algebra that variable elimination does on such tables."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from math import prod
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import Refusal
from ..special import logsumexp
from .display import SHOWN_ROWS, html_table
from .labelled import indexed_states
from .variables import Variables, listed

MAX_ENTRIES = 2**26  # of a product
_MAX_AXES = 32  # NumPy's, before version 2


@dataclass(frozen=True, eq=False)
class Factor:
    """One table ψ of a model, as `Model.factors` lists it. It unpacks as `scope, energies`.

    `f * g` is the factor product, on the union of the scopes. Every operation gives a new factor, and works
    on the energies, so that tiny potentials keep their ratios.

    Attributes
    ----------
    scope
        The names of its variables.
    energies
        −log of its potentials, with one axis for each variable of the scope.

    References
    ----------
    Koller and Friedman (2009), Probabilistic Graphical Models, sections 4.2.1 and 9.3.1.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2, "B": 2, "C": ["no", "yes"]})
    >>> model.add_factor(["A", "B"], [[3, 1], [1, 3]])
    >>> model.add_factor(["B", "C"], [[3, 1], [1, 3]])
    >>> f, g = model.factors
    >>> (f * g).sum_out("B").given({"C": "no"}).normalized().potentials.round(3).tolist()
    [0.625, 0.375]
    """

    scope: tuple[Any, ...]
    energies: Floats
    _variables: Variables = field(repr=False)  # the scope's, among others

    @property
    def potentials(self) -> Floats:
        """exp(−energies)."""
        return np.exp(-self.energies)

    @property
    def states(self) -> dict[Any, Sequence[Any]]:
        """Each variable of the scope, with its states in the order of its axis."""
        return {name: tuple(self._variables.states(name)) for name in self.scope}

    def __mul__(self, other: "Factor") -> "Factor":
        if not isinstance(other, Factor):
            return NotImplemented
        states = self.states
        for name, theirs in other.states.items():
            if (ours := states.setdefault(name, theirs)) != theirs:
                raise Refusal(f"Variable {name!r} has states {listed(ours)} here and {listed(theirs)} there.")
        if len(states) > _MAX_AXES or prod(map(len, states.values())) > MAX_ENTRIES:
            raise Refusal(
                f"A product has at most {MAX_ENTRIES:,} entries and {_MAX_AXES} variables. "
                "Sum some variables out first."
            )
        scope = tuple(states)
        variables = self._variables if self._variables is other._variables else Variables.declare(states)
        return Factor(scope, np.asarray(self._along(scope) + other._along(scope)), variables)

    def sum_out(self, *names: Any) -> "Factor":
        """Marginalise: Σ ψ over the states of the named variables, which may also come as one list."""
        return self._eliminate(names, lambda energies, axes: 0.0 - logsumexp(-energies, axes))

    def max_out(self, *names: Any) -> "Factor":
        """Max-marginalise: the greatest ψ over the states of the named variables."""
        return self._eliminate(names, np.min)

    def given(self, evidence: Mapping[Any, Any]) -> "Factor":
        """Keep the entries that agree with `evidence`. That on the model's other variables does nothing."""
        observed = {
            self._variables[i]: state for i, state in indexed_states(evidence, self._variables).items()
        }
        entries = self.energies[tuple(observed.get(name, slice(None)) for name in self.scope)]
        scope = tuple(name for name in self.scope if name not in observed)
        return Factor(scope, np.array(entries), self._variables)

    def normalized(self) -> "Factor":
        """Scale the potentials to add up to 1."""
        if (least := self.energies.min()) == np.inf:
            raise Refusal("Every potential is 0, so the factor cannot be normalized.")
        shifted = self.energies - least
        return Factor(self.scope, np.asarray(shifted + np.log(np.exp(-shifted).sum())), self._variables)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.scope, self.energies))

    def _repr_html_(self) -> str:
        cells = zip(product(*self.states.values()), self.potentials.flat, strict=True)
        rows = [(*states, f"{potential:.6g}") for states, potential in islice(cells, SHOWN_ROWS)]
        return html_table("Factor", [*self.scope, "Potential"], rows, self.energies.size)

    def _along(self, scope: tuple[Any, ...]) -> Floats:
        """The energies, shaped to broadcast over a wider scope."""
        axes = [scope.index(name) for name in self.scope]
        absent = [axis for axis in range(len(scope)) if axis not in axes]
        return np.expand_dims(self.energies.transpose(np.argsort(axes).tolist()), absent)

    def _eliminate(self, names: Sequence[Hashable], reduce: Callable[..., Any]) -> "Factor":
        if len(names) == 1 and isinstance(names[0], list | set | tuple) and names[0] not in self.scope:
            names = list(names[0])
        for name in names:
            if name not in self.scope:
                raise Refusal(f"Variable {name!r} is not in the factor's scope: {listed(self.scope)}.")
        axes = tuple(axis for axis, name in enumerate(self.scope) if name in names)
        scope = tuple(name for name in self.scope if name not in names)
        return Factor(scope, np.asarray(reduce(self.energies, axes)), self._variables)
