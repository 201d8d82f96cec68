"""A model's dual, with the best assignment found so far and the states that could still beat it."""

import numpy as np

from ..arrays import Bools, Floats, Ints, spans, starts
from ..model import FactorArrays, Model, Variables
from .branching import Path
from .dual import ROUNDING, Dual, end_dead_ends, level, round_off, sweep, write_terms
from .graph import connected_parts

HUGE = 1e290  # no cutoff is higher, so that no sum of live terms overflows
_MOST_STACKED = 2**28  # bytes; a search that goes deeper would never end


class Relaxation:
    """Energies here leave out the least of each table. To be better, an assignment must gain `margin`."""

    def __init__(self, model: Model, cutoff: float, margin: float) -> None:
        flat, incidence = model.flat, model.incidence
        count, state_start, scope_start = flat.cardinalities.size, flat.state_start, flat.scope_start
        self.everyone = np.arange(count, dtype=np.int64)
        self._first_slots = scope_start[:-1].astype(np.intp)
        self._arities = arities = scope_start[1:] - scope_start[:-1]
        owner, variables = self.everyone.repeat(np.diff(incidence.start)), flat.scope_variables
        first, last = (
            self.over_scopes(each, variables)[incidence.factors] for each in (np.minimum, np.maximum)
        )
        links = np.empty((owner.size, 3), np.int64)
        links[:, 0], links[:, 1] = incidence.factors, incidence.slots
        links[:, 2] = (first < owner) + 2 * (owner < last)
        lent_start = starts(flat.cardinalities[variables])

        self._wholes = np.concatenate([flat.cardinalities, np.zeros(count, np.int64), arities])
        self._reals = np.zeros(flat.unary.size + lent_start[-1])
        beliefs, lent = self._reals[: flat.unary.size], self._reals[flat.unary.size :]
        live, settled, unsettled = np.split(self._wholes, [count, 2 * count])
        first_states, owner = state_start[:-1].astype(np.intp), self.everyone.repeat(flat.cardinalities)
        lowest = np.minimum.reduceat(flat.unary, first_states)
        self._unary = flat.unary - np.where(lowest < np.inf, lowest, 0)[owner]
        beliefs[:] = self._unary
        states = np.arange(owner.size, dtype=np.int64)
        if (dead := beliefs == np.inf).any():
            states = np.argsort(2 * owner + dead, kind="stable").astype(np.int64)
            live[:] = np.maximum(live - np.bincount(owner[dead], minlength=count), 1)
        largest = int(self.over_scopes(np.multiply, live[variables]).max(initial=1))
        scopes = scope_start, variables, flat.scope_strides
        tables = flat.table_start, flat.weights, flat.tables
        fixed = state_start, *scopes, *tables, incidence.start, links, lent_start
        changing = (
            np.zeros(arities.size),
            states - state_start[owner],
            live,
            settled,
            unsettled,
            beliefs,
            lent,
        )
        self.dual = Dual._make((*fixed, *changing, np.empty(largest, np.int64), np.empty(largest)))
        level(self.dual)
        self._scratch = np.empty(flat.cardinalities.max())
        self.bound, self.margin = 0.0, margin
        self.cutoff = HUGE
        if cutoff < HUGE:
            self.cutoff = min(cutoff - float(flat.constant + lowest.sum() + self.dual.floor.sum()), HUGE)
        self.best: Ints | None = None

    @property
    def gap(self) -> float:
        """Once it is 0 or less, nothing is better than `best`."""
        return self.cutoff - self.bound

    def over_scopes(self, operation: np.ufunc, by_slot: np.ndarray) -> np.ndarray:
        return operation.reduceat(by_slot, self._first_slots) if by_slot.size else by_slot

    def sweep(self, way: int, variables: Ints | None = None) -> int:
        """Raise the bound, and return the work that it took."""
        rise, work = sweep(self.dual, self.everyone if variables is None else variables, way, self.gap)
        self.bound += rise
        return work

    def end_dead_ends(self) -> None:
        end_dead_ends(self.dual, self._scratch)

    def guess(self) -> Ints:
        """An assignment of live states that follows the beliefs. It is offered."""
        round_off(self.dual._replace(live=self.dual.live.copy()), self._scratch)
        labels = self.dual.states[self.dual.state_start[:-1]]
        self.offer(labels)
        return labels

    def offer(self, labels: Ints) -> None:
        """Keep an assignment if its energy, from the model's own tables, is below the cutoff."""
        dual = self.dual
        entries = dual.table_start + self.over_scopes(
            np.add, labels[dual.scope_variables] * dual.scope_strides
        )
        terms = dual.weights * dual.tables[entries] - dual.floor
        energy = float(terms.sum() + self._unary[dual.state_start[:-1] + labels].sum())
        if energy < self.cutoff:
            self.best, self.cutoff = labels.copy(), energy - max(self.margin, ROUNDING * energy)

    def terms_at(self, labels: Ints) -> tuple[Floats, Floats]:
        """What each variable and each factor adds to the bound at an assignment."""
        dual, first = self.dual, self.dual.state_start[:-1]
        states, unspent = dual.states.copy(), np.flatnonzero(dual.unsettled > 1).astype(np.int64)
        states[first], terms, by_factor = labels, np.empty(unspent.size), np.zeros(dual.floor.size)
        write_terms(dual._replace(states=states, live=np.ones_like(dual.live)), unspent, terms)
        by_factor[unspent] = terms
        return np.where(dual.settled, 0, dual.beliefs[first + labels]), by_factor

    def variables_of(self, factors: Bools) -> Ints:
        return self.dual.scope_variables[factors.repeat(self._arities)]

    def within(self, variables: Bools) -> Bools:
        """The unspent factors whose unsettled variables are all among these."""
        dual = self.dual
        inside = self.over_scopes(np.logical_and, (variables | (dual.settled > 0))[dual.scope_variables])
        return inside & (dual.unsettled > 1)

    def parts(self, factors: Bools) -> Ints:
        """A number for each variable, which those that `factors` connect share."""
        return connected_parts(
            self.dual.scope_start, self.dual.scope_variables, factors, self.dual.settled > 0
        )

    def live_entries(self) -> Ints:
        """Of each factor."""
        return self.over_scopes(np.multiply, self.dual.live[self.dual.scope_variables])

    def submodel(self, variables: Bools) -> Model:
        """The terms within some unsettled variables, whose states there are the ranks of their live ones."""
        dual, within = self.dual, self.within(variables)
        live, first, factors = dual.live[variables], dual.state_start[:-1][variables], np.flatnonzero(within)
        sizes, places = np.concatenate([live, self.live_entries()[factors]]), spans(first, live)
        tables = np.empty(sizes.sum())
        tables[: places.size] = dual.beliefs[first.repeat(live) + dual.states[places]]
        write_terms(dual, factors.astype(np.int64), tables[places.size :])
        scopes = self.variables_of(within)
        scopes = np.concatenate([np.arange(live.size), (variables.cumsum() - 1)[scopes[variables[scopes]]]])
        arities = np.concatenate([np.ones_like(live), dual.unsettled[factors]])
        return Model.from_arrays(Variables(live), FactorArrays.pack(arities, scopes, sizes, tables))

    def path(self, max_memory: float) -> Path:
        """Room for branch and bound to go as deep as it may need to, or as the memory allows."""
        count, wholes, reals = self.everyone.size, self._wholes, self._reals
        depth = int(min(count, min(max_memory, _MOST_STACKED) / (wholes.nbytes + reals.nbytes)))
        stacks = np.empty((depth, wholes.size), np.int64), np.empty((depth, reals.size))
        nodes = np.empty(depth), np.empty(depth, np.int64)
        return Path(
            wholes, reals, *stacks, *nodes, self.everyone, np.ones(count), np.full(count, -1, np.int64)
        )
