"""Belief propagation on any model, one message or one sweep at a time."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, frozen, starts
from ..checks import check_count
from ..errors import Refusal
from ..model import Marginals, Model
from ..model.flat import incidence as incidence_of
from . import kernels
from .equations import refuse_impossible, repaired
from .iteration import Propagation
from .parity import with_checks


class Message(NamedTuple):
    """One update of the message from a `factor` to the `variable` with that index.

    `previous` and `values` are the message before and after, each scaled to sum to 1.
    """

    factor: int
    variable: int
    previous: Floats
    values: Floats


class BeliefPropagation(Propagation):
    """Belief propagation on any model, a message at a time; on a graph with loops, loopy belief propagation.

    A sweep sends each factor-to-variable message once: towards a root, and then away from it. Factors of two
    or more variables are numbered in the order added, with the parity checks last; smaller ones act through
    their variable.

    Parameters
    ----------
    model, mode, damping, tolerance, temperature, schedule
        As in `belief_propagation`.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2, "B": 2})
    >>> model.add_factor(["A", "B"], [[1, 6], [2, 1]])
    >>> sent = BeliefPropagation(model).step()
    >>> sent.factor, sent.variable, sent.values.round(2).tolist()
    (0, 0, [0.7, 0.3])
    """

    def _start_messages(self, model: Model) -> None:
        refuse_impossible(model)
        flat = model.without_parities().flat
        if self.temperature > 1:  # keeps T · log K from overflowing
            unary, weights = (frozen(array / self.temperature) for array in (flat.unary, flat.weights))
            flat = flat._replace(unary=unary, weights=weights, constant=flat.constant / self.temperature)
        self._scale = min(self.temperature, 1.0)  # the temperature, in the units of `flat`
        self._softness = 0.0 if self._maximum else self._scale
        flat, checks = with_checks(flat, model.parities, self._softness)
        incidence = model.incidence if model.parities is None else incidence_of(flat)
        self._work = kernels.Workspace.of(flat, incidence, checks)
        start = starts(flat.cardinalities[flat.scope_variables])
        trees = np.zeros(0 if model.parities is None else 2 * model.parities.variables.size)
        self._messages = kernels.Messages(start, np.zeros(start[-1]), np.empty(start[-1]), trees)
        kernels.tell_factors(self._work, self._messages, True)

        count, self.factor_count = flat.cardinalities.size, flat.weights.size
        self._order, self._links = np.empty(count, np.int64), np.empty(incidence.slots.size, np.int64)
        seen, parents = np.zeros(count, np.bool_), np.full(self.factor_count, -1)
        components = kernels.plan(flat, incidence, seen, parents, self._order, self._links)
        self._loopy = self._links.size > count + self.factor_count - components
        self.sweep_length, self._step_cost = self._links.size, self._work.entries.size + 32 * bool(trees.size)

    @property
    def marginals(self) -> Marginals:
        beliefs = np.empty(self._work.flat.unary.size)
        if not kernels.fill_beliefs(self._work, self._messages, self._scale, beliefs):
            raise self.model.impossible()
        return Marginals(self.model.variables, beliefs)

    def scope(self, factor: int) -> list[int]:
        """The indices of a factor's variables."""
        if check_count("factor", factor) >= self.factor_count:
            raise Refusal(f"There is no factor {factor}: {self.factor_count} have two or more variables.")
        flat = self._work.flat
        return flat.scope_variables[flat.scope_start[factor] : flat.scope_start[factor + 1]].tolist()

    def to_variable(self, factor: int, variable: int) -> Floats:
        """The present message from a factor to the variable with that index, scaled to sum to 1."""
        return self._read(self._messages.to_variable, self._link(factor, variable))

    def to_factor(self, factor: int, variable: int) -> Floats:
        """The present message in the other direction."""
        return self._read(self._messages.to_factor, self._link(factor, variable))

    def send(self, factor: int, variable: int) -> Message:
        """Update one message out of turn."""
        link = self._link(factor, variable)
        previous = self._read(self._messages.to_variable, link)
        self._moved |= self._send(np.array([link]), True)
        return Message(factor, variable, previous, self._read(self._messages.to_variable, link))

    def step(self) -> Message:
        """Update the next message of the sweep."""
        if not self.sweep_length:
            raise Refusal("There is no message to send: no factor joins two variables.")
        flat, incidence, link = self._work.flat, self._work.incidence, self._links[self._position]
        previous = self._read(self._messages.to_variable, link)
        self._advance_to(self._position + 1)
        ends = int(incidence.factors[link]), int(flat.scope_variables[incidence.slots[link]])
        return Message(*ends, previous, self._read(self._messages.to_variable, link))

    def decode_from(self, to_factor: Floats, beliefs: Marginals) -> Ints:
        """Max product's labels, from all the variable-to-factor messages, which it overwrites."""
        start, to_variable, _, trees = self._messages
        labels = np.empty(self._order.size, np.int32)
        scratch = kernels.Messages(start, np.empty_like(to_variable), to_factor, np.zeros_like(trees))
        kernels.tell_factors(self._work, scratch, False)
        for first, stop in kernels.slices(labels.size, self._work.variable_cost()):
            kernels.decode(self._work, scratch, self._order[first:stop], labels)
        return repaired(self.model, labels, beliefs.flat[self._work.flat.state_start[:-1] + labels])

    def _update(self, first: int, stop: int) -> bool:
        moved = self._send(self._links[first:stop], not self._parallel)
        if self._parallel and stop == self.sweep_length:
            kernels.tell_factors(self._work, self._messages, True)
        return moved

    def _send(self, links: Ints, relay: bool) -> bool:
        settings = self._softness, self._scale, self.damping, relay
        change = kernels.send(self._work, self._messages, links, *settings)
        if change < 0:
            raise self.model.impossible()
        return change > self._tolerance

    def _link(self, factor: int, variable: int) -> int:
        if variable not in self.scope(factor):
            raise Refusal(f"Factor {factor} joins the variables {self.scope(factor)}, not {variable!r}.")
        first, stop = self._work.incidence.start[variable : variable + 2]
        return int(first + np.searchsorted(self._work.incidence.factors[first:stop], factor))

    def _read(self, messages: Floats, link: int) -> Floats:
        slot = self._work.incidence.slots[link]
        energies = messages[self._messages.start[slot] : self._messages.start[slot + 1]]
        with np.errstate(over="ignore"):
            weights = np.exp((energies.min() - energies) / self._scale)
        return frozen(weights / weights.sum())

    def _bethe_log_z(self) -> float:
        pieces = kernels.slices(self._order.size + self.factor_count, self._step_cost)
        energy = sum(kernels.bethe_energy(self._work, self._messages, self._scale, *each) for each in pieces)
        return -(self._work.flat.constant + energy) / self._scale

    def _to_factors(self) -> Callable[[], Floats]:
        return partial(np.copy, self._messages.to_factor.copy())

    def _decode(self) -> Ints:
        return self.decode_from(self._messages.to_factor.copy(), self.marginals)
