"""A model: variables, factors and evidence."""

import copy
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints, frozen
from ..checks import check_energies, check_potentials
from ..copying import KeepsReadOnly
from ..errors import Refusal
from .display import SHOWN_ROWS, html_graph, html_table
from .factor import Factor
from .flat import (
    FactorArrays,
    FactorBuffer,
    Flat,
    Incidence,
    PairTerms,
    flatten,
    flatten_pairs,
    incidence,
    total_energy,
)
from .grid_terms import GridTerms, grid_energy
from .labelled import along_rows, as_labels, as_table, by_columns, indexed_states
from .parities import Parities, ParityBuffer, read_checks
from .ties import Ties
from .variables import Variables

Table = ArrayLike | Mapping[Any, Any]

# Cached until a factor is added.
_DERIVED = frozenset({"factor_arrays", "flat", "incidence", "grid_terms", "parities", "_without_parities"})


class Model(KeepsReadOnly):
    """A discrete Markov random field, held as a factor graph.

    P(x) = exp(−E(x)/T) / Z, where E(x) = Σ_f E_f(x_f) sums the factors' energies, T is the temperature
    that a solver is given, and the partition function Z makes the probabilities add up to 1.

    Parameters
    ----------
    variables
        Each variable's name, with its count of states or a list of their names. Names are any hashable
        values.

    Attributes
    ----------
    variables
        The names, in the order declared.

    References
    ----------
    Koller and Friedman (2009), Probabilistic Graphical Models, chapter 4.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2, "B": ["no", "yes"]})
    >>> model.add_energy(["A", "B"], [[0.0, 1.5], [2.0, 0.0]])
    >>> model.energy({"A": 0, "B": "yes"})
    1.5
    """

    def __init__(self, variables: Mapping[Any, int | Iterable[Hashable]] | Variables) -> None:
        self.variables = variables if isinstance(variables, Variables) else Variables.declare(variables)
        self.observed: Mapping[int, int] = {}  # the evidence, as variable and state indices
        self._bulk: GridTerms | PairTerms | None = None  # the first factors, from `grid` or `pairwise`
        self._packed: tuple[FactorArrays, ...] = ()
        self._added = FactorBuffer()  # those after the packed ones
        self._parities = ParityBuffer()
        self._ties = Ties()

    @classmethod
    def from_arrays(
        cls, variables: Variables, terms: FactorArrays | GridTerms | PairTerms, tie: Hashable = None
    ) -> "Model":
        """Build a model in bulk from arrays that the caller has checked and will not change."""
        model = cls(variables)
        if isinstance(terms, FactorArrays):
            model._packed = (terms,)
            return model
        model._bulk = terms
        if tie is not None:
            count, states = len(variables), terms.unary.shape[-1]
            model._ties.join_equal(terms.unary.reshape(count, states))
            model._ties.join(tie, slice(count, model._bulk_count), (states, states))
        return model

    def with_factors(self, factors: FactorArrays) -> "Model":
        """A model with the same variables, ties and evidence, and these factors, one for each of its own."""
        model = Model.from_arrays(self.variables, factors)
        model._ties, model.observed = copy.copy(self._ties), self.observed
        return model

    def add_factor(self, scope: Iterable[Hashable], potentials: Table, tie: Hashable = None) -> None:
        """Multiply the model by a table of potentials ψ, which adds −log ψ to its energy.

        Parameters
        ----------
        scope
            The names of any number of variables.
        potentials
            Finite numbers, 0 or more, with axes in the order of `scope`; 0 forbids an entry. A dict, a
            series or a data frame is read by its labels, which must be the states.
        tie
            A name. `fit` treats the factors that share one as a single table.

        Examples
        --------
        >>> import mrf_core as mrf
        >>> model = mrf.Model({"coin": ["heads", "tails"]})
        >>> model.add_factor(["coin"], {"tails": 3, "heads": 1})
        >>> mrf.exact(model).marginals
        {'coin': [0.25, 0.75]}
        """
        self._add(scope, potentials, tie, potentials=True)

    def add_energy(self, scope: Iterable[Hashable], energies: Table, tie: Hashable = None) -> None:
        """Add a table of energies, which are −log potentials.

        Parameters
        ----------
        scope
            The names of any number of variables.
        energies
            Laid out as for `add_factor`. Lower is likelier, and +inf forbids an entry.
        tie
            As for `add_factor`.
        """
        self._add(scope, energies, tie, potentials=False)

    def add_parity(self, scope: Iterable[Hashable], odd: bool = False) -> None:
        """Add a parity check: a factor that is 1 where the count of variables in state 1 is even, else 0.

        `belief_propagation` takes a check of any length. Other solvers build its table, and refuse one of
        more than 24 variables.

        Parameters
        ----------
        scope
            The names of variables with two states.
        odd
            Ask for an odd count instead.

        References
        ----------
        Gallager (1962), "Low-density parity-check codes", IRE Transactions on Information Theory 8, 21.

        Examples
        --------
        >>> import mrf_core as mrf
        >>> model = mrf.Model(dict.fromkeys("ABC", 2))
        >>> model.add_parity(["A", "B", "C"])
        >>> mrf.most_probable(model.given({"A": 1, "B": 0})).assignment
        {'A': 1, 'B': 0, 'C': 1}
        """
        bits: Any = scope.tolist() if type(scope) is np.ndarray else scope
        try:  # a code has thousands of checks, and looking up each bit would take longer than decoding
            plain = self.variables.plain_bits
            are_indices = type(bits) is list and len(plain.intersection(bits)) == len(bits)
        except TypeError:  # unhashable
            are_indices = False
        if not are_indices:
            bits = self.variables.indices(scope)
            self._check_binary(bits)
        if odd not in (False, True):
            raise Refusal(f"odd is {odd!r}, but it must be True or False.")
        self._parities.variables += bits
        self._parities.kinds.append(2 * len(bits) + (1 if odd else 0))
        self._forget_derived()

    def add_parities(self, matrix: ArrayLike, odd: ArrayLike = False) -> None:
        """Add a whole code at once: the parity checks H x = odd, modulo 2.

        Parameters
        ----------
        matrix
            H, of zeros and ones, dense or SciPy sparse. It has a row for each check, and a column for each
            variable, in the order declared. A data frame's columns are read by their labels.
        odd
            As for `add_parity`: one value for all the checks, or one for each, such as a syndrome.

        Examples
        --------
        >>> import mrf_core as mrf
        >>> model = mrf.Model(dict.fromkeys("ABC", 2))
        >>> model.add_parities([[1, 1, 0], [0, 1, 1]], odd=[0, 1])
        >>> mrf.most_probable(model.given({"A": 1})).assignment
        {'A': 1, 'B': 1, 'C': 0}
        """
        checks = read_checks(by_columns(matrix, self.variables), along_rows(odd, matrix), len(self.variables))
        self._check_binary(checks.variables)
        if checks.odd.size:
            self._parities = ParityBuffer(checks.after(self.parities))
            self._forget_derived()

    def given(self, evidence: Mapping[Any, Any]) -> "Model":
        """Condition on evidence. The new model's Z counts only the assignments that agree with it.

        Parameters
        ----------
        evidence
            A state for each observed variable, as a dict or a row of a data frame.

        Returns
        -------
        Model
            A new model; this one is unchanged.

        Examples
        --------
        >>> import mrf_core as mrf
        >>> model = mrf.Model({"A": 2, "B": ["no", "yes"]})
        >>> model.add_factor(["A", "B"], [[5, 1], [5, 3]])
        >>> mrf.exact(model.given({"B": "yes"})).marginals
        {'A': [0.25, 0.75], 'B': [0.0, 1.0]}
        """
        observed = dict(self.observed)
        for index, state in indexed_states(evidence, self.variables).items():
            if observed.setdefault(index, state) != state:
                raise Refusal(
                    f"The evidence has probability zero: variable {self.variables[index]!r} "
                    f"is already observed as {self.variables.states_at(index)[observed[index]]!r}."
                )
        model = copy.copy(self)
        model.observed = observed
        return model

    def energy(self, assignment: Mapping[Any, Any] | ArrayLike) -> float:
        """The energy E(x) of one assignment.

        Parameters
        ----------
        assignment
            A dict or a series of states, which may omit the evidence; or an array of state indices.

        Returns
        -------
        float
            inf if the assignment is impossible, or against the evidence.
        """
        return self.energy_of_labels(self.labels(assignment))

    def energy_of_labels(self, labels: Ints) -> float:
        """E(x) for what `labels` returns, unchecked. A grid is spared building its flat form."""
        if self.parities is not None:
            possible = self.parities.satisfied(labels).all()
            return self.without_parities().energy_of_labels(labels) if possible else np.inf
        terms = self.grid_terms
        return total_energy(self.flat, labels) if terms is None else grid_energy(terms, labels)

    def labels(self, assignment: Mapping[Any, Any] | ArrayLike) -> Ints:
        """A checked, fresh, one-dimensional int32 array of state indices. A dict may omit the evidence."""
        return as_labels(assignment, self.variables, self.observed)

    def impossible(self) -> Refusal:
        """The error for a solver to raise once it has shown that Z = 0."""
        if self.observed:
            return Refusal(
                "The evidence is impossible: it has probability zero, so no assignment is possible (Z = 0)."
            )
        return Refusal("No assignment is possible: each one meets a zero in some factor, so Z = 0.")

    @property
    def evidence(self) -> dict[Any, Any]:
        """The observed variables and their states, by name."""
        return {self.variables[i]: self.variables.states_at(i)[state] for i, state in self.observed.items()}

    def known_states(self) -> Ints:
        """The state of each variable that is observed or has only one, and −1 for the rest."""
        known = np.where(self.variables.cardinalities == 1, np.int32(0), np.int32(-1))
        if self.observed:
            known[list(self.observed)] = list(self.observed.values())
        return known

    @property
    def factors(self) -> list[Factor]:
        """Every factor in the order added, with the parity checks last, and without the evidence."""
        return list(self._iter_factors())

    @cached_property
    def factor_arrays(self) -> FactorArrays:
        """`factors` as arrays."""
        parts = self._beyond_bulk()
        if self._bulk is not None:
            parts = [FactorArrays.of_rows(self._bulk.unary), self._bulk.edges(), *parts]
        return FactorArrays.join(parts or [self._added.arrays()]).frozen()

    @property
    def scopes(self) -> tuple[Ints, Ints]:
        """`scope_start` and `scope_variables` of `factor_arrays`, without building a parity check's table."""
        start, variables = self.without_parities().factor_arrays[:2]
        if (checks := self.parities) is None:
            return start, variables
        return np.append(start, start[-1] + checks.start[1:]), np.append(variables, checks.variables)

    @property
    def ties(self) -> Ints:
        """A number for each factor, which tied factors share; −1 if it has no tie."""
        return self._ties.numbers(self.scopes[0].size - 1)

    @cached_property
    def parities(self) -> Parities | None:
        """The parity checks, if there are any."""
        return self._parities.arrays()

    def without_parities(self) -> "Model":
        """The rest of the model, with its evidence, for a solver that reads `parities` itself."""
        return self._without_parities if self._parities else self

    @cached_property
    def _without_parities(self) -> "Model":
        model = copy.copy(self)
        model._parities = ParityBuffer()
        return model

    @cached_property
    def _bulk_count(self) -> int:
        return 0 if self._bulk is None else len(self.variables) + self._bulk.edges().weights.size

    @cached_property
    def flat(self) -> Flat:
        """The model as the read-only arrays that kernels take, with the evidence folded in."""
        variables = self.variables
        if self._bulk is None:
            factors = self.factor_arrays
        elif others := self._beyond_bulk():
            factors = FactorArrays.join([self._bulk.edges(), *others])
        else:
            unary = self._base_unary() if self.observed else self._bulk.unary.ravel()
            return flatten_pairs(variables.cardinalities, variables.state_start, self._bulk.edges(), unary)
        return flatten(variables.cardinalities, variables.state_start, factors, self._base_unary())

    @cached_property
    def incidence(self) -> Incidence:
        """The factors of `flat` that each variable is in."""
        return incidence(self.flat)

    @cached_property
    def grid_terms(self) -> GridTerms | None:
        """The terms of a `grid` with its evidence folded in; None once it is anything more than a grid."""
        if not isinstance(self._bulk, GridTerms) or self._packed or self._added or self._parities:
            return None
        if not self.observed:
            return self._bulk
        return self._bulk._replace(unary=frozen(self._base_unary().reshape(self._bulk.unary.shape)))

    def __copy__(self) -> "Model":
        model = Model(self.variables)
        model.observed, model._bulk = self.observed, self._bulk
        if self._bulk is None and not self._parities:
            model._packed = (self.factor_arrays,)
        else:
            model._packed = (*self._packed, self._added.arrays()) if self._added else self._packed
        model._parities = ParityBuffer(self.parities)
        model._ties = copy.copy(self._ties)
        return model

    def __repr__(self) -> str:
        counts = {"variable": len(self.variables), "factor": self.scopes[0].size - 1}
        listed = ", ".join(f"{n:,} {noun}{'' if n == 1 else 's'}" for noun, n in counts.items())
        return f"<Model: {listed}, {len(self.observed):,} observed>"

    def _repr_html_(self) -> str:
        rows = [
            (", ".join(map(str, factor.scope)), np.array2string(factor.energies, precision=4, threshold=64))
            for factor in islice(self.without_parities()._iter_factors(), SHOWN_ROWS)
        ]
        start, slots = self.scopes
        table = html_table(repr(self)[1:-1], ("Scope", "Energies"), rows, start.size - 1)
        return html_graph(self.variables, start, slots, self.observed) + table

    def _iter_factors(self) -> Iterable[Factor]:
        arrays = self.factor_arrays
        for factor, (start, weight) in enumerate(zip(arrays.table_start, arrays.weights, strict=True)):
            scope = arrays.scope_variables[arrays.scope_start[factor] : arrays.scope_start[factor + 1]]
            shape = self.variables.cardinalities[scope]
            energies = (weight * arrays.tables[start : start + shape.prod()]).reshape(shape)
            yield Factor(tuple(self.variables[index] for index in scope), energies, self.variables)

    def _add(self, scope: Iterable[Hashable], values: Any, tie: Hashable, potentials: bool) -> None:
        indices = self.variables.indices(scope)
        try:
            table = as_table("", values, self.variables, indices)
            (check_potentials if potentials else check_energies)("", table)
        except Refusal as error:  # naming the table beforehand would cost as much as checking it
            raise Refusal(f"The table on {[self.variables[i] for i in indices]!r}{error}") from None
        if tie is not None:
            earlier = self._bulk_count + sum(part.weights.size for part in self._packed) + len(self._added)
            self._ties.join(tie, earlier, table.shape)
        self._added.append(indices, table, potentials)
        self._forget_derived()

    def _check_binary(self, indices: Iterable[int]) -> None:
        variables = self.variables
        for index in () if variables.common_cardinality == 2 and not variables.has_state_names else indices:
            if (count := variables.cardinalities[index]) != 2:
                raise Refusal(f"A parity check needs two states, but {variables[index]!r} has {count}.")
            if variables.find_state(index, 1) != 1:
                raise Refusal(
                    f"A parity check counts each variable's second state as 1, but {variables[index]!r} has "
                    f"the states {variables.states_at(index)}. List them as 0 and then 1."
                )

    def _forget_derived(self) -> None:
        if not _DERIVED.isdisjoint(self.__dict__):
            for derived in _DERIVED:
                self.__dict__.pop(derived, None)

    def _beyond_bulk(self) -> list[FactorArrays]:
        added = [self._added.arrays()] if self._added else []
        checks = [] if self.parities is None else [self.parities.tabled()]
        return [*self._packed, *added, *checks]

    def _base_unary(self) -> Floats:
        """A fresh array of one energy per state: the bulk's unary terms, with inf against the evidence."""
        start = self.variables.state_start
        unary = np.zeros(start[-1]) if self._bulk is None else self._bulk.unary.flatten()
        for index, state in self.observed.items():
            unary[start[index] : start[index] + state] = np.inf
            unary[start[index] + state + 1 : start[index + 1]] = np.inf
        return unary


def check_model(model: Any) -> Model:
    if not isinstance(model, Model):
        raise Refusal(f"Expected a Model of discrete variables, but got {type(model).__name__}.")
    return model
