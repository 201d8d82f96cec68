"""What `Fitter` learns, as one vector: a table for each tie, and one for each factor that has none."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints, frozen, spans, starts
from ..copying import KeepsReadOnly
from ..errors import Refusal
from ..model import FactorArrays, Model


class Tables(KeepsReadOnly):
    """`blank` holds the model's factors, with tables that are 0 but for the hard zeros.

    For each entry, `arities` has its factor's arity, `uses` the total weight of the factors that share it,
    and `leverage` their typical weight.
    """

    def __init__(self, model: Model) -> None:
        if model.parities is not None:
            raise Refusal(
                "A parity check has no table to fit. Fit the model without its checks, or write each as a "
                "factor whose zeros forbid the wrong parity."
            )
        self._model, given, ties = model, model.factor_arrays, model.ties
        self.sizes = sizes = given.sizes(model.variables.cardinalities).astype(np.intp)
        leader = np.arange(ties.size)  # the first factor with each one's table
        tied = np.flatnonzero(ties >= 0)
        _, first, tie = np.unique(ties[tied], return_index=True, return_inverse=True)
        leader[tied] = tied[first][tie]
        _check_state_order(model, tied, leader)
        leads = leader == np.arange(ties.size)
        self._table_of, own_sizes = (np.cumsum(leads) - 1)[leader], sizes[leads]
        self._starts = starts(own_sizes)[:-1].astype(np.intp)
        weights = np.where(ties >= 0, given.weights, 1.0)
        if (weights != 1).any():  # so that their unit changes neither the penalties nor the steps
            largest = np.zeros(own_sizes.size)
            np.maximum.at(largest, self._table_of, np.abs(weights))
            weights /= largest[self._table_of]
        self._is_plain = bool(leads.all() and (weights == 1).all())

        hard, table_start = np.zeros(own_sizes.sum()), self._starts[self._table_of].astype(np.int64)
        self.blank = FactorArrays(given.scope_start, given.scope_variables, table_start, weights, hard)
        if given.tables.max(initial=0) == np.inf:
            is_zero = given.tables[spans(given.table_start, sizes)] == np.inf
            hard[self._sources[is_zero]] = np.inf
            if (differs := is_zero != np.isinf(hard)[self._sources]).any():
                scope = model.factors[np.searchsorted(np.cumsum(sizes), differs.argmax(), "right")].scope
                raise Refusal(
                    f"The table on {list(scope)!r} lacks a zero that a table tied to it has. "
                    "Give tied tables the same zeros, or different ties."
                )
        self.blank.frozen()
        self.arities = np.diff(given.scope_start)[leads].repeat(own_sizes)
        self.uses: Floats | float = 1.0
        self.leverage: Floats | float = 1.0
        if not self._is_plain:
            self.uses = np.bincount(self._table_of, np.abs(weights)).astype(float).repeat(own_sizes)
            self.leverage = np.bincount(self._table_of, weights**2).repeat(own_sizes) / self.uses

    def factors(self, energies: Floats) -> FactorArrays:
        return self.blank._replace(tables=frozen(self.blank.tables + energies))

    def model(self, energies: Floats) -> Model:
        return self._model.with_factors(self.factors(energies))

    def spread(self, values: Floats) -> Floats:
        """Every factor's weighted table, end to end."""
        return values if self._is_plain else values[self._sources] * self.blank.weights.repeat(self.sizes)

    def gather(self, moments: Floats) -> Floats:
        """The transpose of `spread`."""
        if self._is_plain:
            return moments
        return np.bincount(self._sources, moments * self.blank.weights.repeat(self.sizes)).astype(float)

    def untied(self, energies: Floats) -> FactorArrays:
        arities, tables = np.diff(self.blank.scope_start), self.spread(self.blank.tables + energies)
        return FactorArrays.pack(arities, self.blank.scope_variables, self.sizes, tables).frozen()

    def own_tables(self) -> Ints | None:
        """Where each variable's unary table starts, if every one has such a table and nothing is tied."""
        own = unary_table_starts(self.blank, len(self._model.variables))
        return own if self._is_plain and own.min() >= 0 else None

    def latent(self, unseen: Bools) -> Ints:
        """Of the `unseen` variables, those in a table that no factor on seen ones shares."""
        start, variables = self.blank[:2]
        is_seen = np.diff(starts(unseen[variables].astype(np.int8))[start]) == 0
        is_known = np.bincount(self._table_of, is_seen)[self._table_of] > 0
        return variables[unseen[variables] & ~is_known.repeat(np.diff(start).astype(np.intp))]

    def pruned(self, model: Model) -> Model:
        """`model`, whose tables of nothing but 0 join no variables."""
        is_used = np.logical_or.reduceat(model.factor_arrays.tables != 0, self._starts)[self._table_of]
        return _Pruned.of(model, ~is_used & (np.diff(self.blank.scope_start) > 1))

    @cached_property
    def _sources(self) -> Ints:
        return spans(self.blank.table_start, self.sizes).astype(np.intp)


def with_tables(model: Model, tables: Floats) -> Model:
    return model.with_factors(model.factor_arrays._replace(tables=frozen(tables)))


def unary_table_starts(factors: FactorArrays, variables: int) -> Ints:
    """For each variable; −1 if it has no table of its own."""
    unary, own = np.flatnonzero(np.diff(factors.scope_start) == 1), np.full(variables, -1, np.int64)
    own[factors.scope_variables[factors.scope_start[unary]]] = factors.table_start[unary]
    return own


def _check_state_order(model: Model, tied: Ints, leader: Ints) -> None:
    """A tie goes by position, so the same names in another order would share the wrong entries."""
    variables, (start, slots) = model.variables, model.factor_arrays[:2]
    if not tied.size or not variables.has_state_names:
        return
    first: dict[Hashable, int] = {}
    for factor in tied.tolist():
        for axis, index in enumerate(slots[start[factor] : start[factor + 1]].tolist()):
            states = tuple(variables.states_at(index))
            other = first.setdefault((leader[factor], axis, frozenset(states)), index)
            if states != tuple(variables.states_at(other)):
                raise Refusal(
                    f"Variables {variables[other]!r} and {variables[index]!r} share a tied table, but list "
                    "their states in different orders. Declare them in the same order."
                )


class _Pruned(Model):
    """It keeps a table for every factor that was fitted, but its graph has only those that survived."""

    _dead: Bools

    @classmethod
    def of(cls, model: Model, dead: Bools) -> "_Pruned":
        pruned = cls(model.variables)
        vars(pruned).update(vars(model), _dead=dead)
        return pruned

    @property
    def scopes(self) -> tuple[Ints, Ints]:
        start, variables = super().scopes
        arities = np.diff(start).astype(np.intp)
        alive = ~np.pad(self._dead, (0, arities.size - self._dead.size))
        return starts(arities * alive), variables[alive.repeat(arities)]

    def __copy__(self) -> "_Pruned":
        return self.of(super().__copy__(), self._dead)
