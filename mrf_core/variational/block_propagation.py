"""Loopy belief propagation on pairs and parity checks: the fixed points of the general form, far faster."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._numba.lanes import LANES
from .._numba.memory import aligned
from ..arrays import Floats, Ints, starts
from ..model import Marginals, Model
from . import block_kernels
from .block_kernels import Group
from .equations import refuse_impossible, repaired
from .iteration import Propagation, copied
from .kernels import slices
from .propagation import BeliefPropagation

FEWEST_FACTORS = 128
_TURN = 4  # sweeps in one direction; turning after each takes a third more of them
_MOST_COPIED = 2**26  # entries, where weights make one table many
_ROOM = {False: 690.0, True: 1e5}  # the energy over T that a total can span: as a float, and to 1e-11
_LEAST_CAP = 20.0  # by this much energy over T, a check's strongest message outweighs any bit's own


class Survey(NamedTuple):
    """What `survey` finds in a model that suits blocks."""

    pairs: list[Ints]  # those of each shape
    least: Floats  # each pair's least energy
    excess: Floats  # each state's energy above its variable's best
    offset: float  # the sum of the energies taken out of both
    cap: float  # on the energy over T of a check's message


def survey(model: Model, maximum: bool, temperature: float) -> Survey | None:
    """None unless the model has many pairs and checks and no other factor, and blocks are accurate for it."""
    flat, checks, count = model.without_parities().flat, model.parities, len(model.variables)
    pairs, lengths = flat.weights.size, np.empty(0, int) if checks is None else np.diff(checks.start)
    if (
        pairs + lengths.size < FEWEST_FACTORS
        or flat.scope_variables.size != 2 * pairs
        or pairs + lengths.sum() - lengths.size < 1.1 * count  # near a tree, the general order is better
    ):
        return None
    least, loads, excess = np.empty(pairs), np.zeros(count), np.empty(flat.unary.size + 1)
    offset, widest = block_kernels.measure(flat, least, loads, excess)
    excess[-1], widest = 0, widest / temperature
    cap = _ROOM[maximum] - min(widest, 360.0) - float(loads.max()) / temperature
    if not (cap > 0 and offset < np.inf):
        return None
    if checks is not None:
        cap /= np.bincount(checks.variables).max(initial=1)
        if np.isinf(excess).any():  # a check with one free bit makes a hard zero
            first = flat.state_start[checks.variables]
            free = (excess[first] + excess[first + 1] < np.inf).astype(np.int8)
            lengths = np.diff(starts(free)[checks.start])
        if cap < widest + _LEAST_CAP or lengths.min() < 2:
            return None
    if model.variables.common_cardinality:
        shapes: list[Ints] = [np.arange(pairs)] if pairs else []
    else:
        rows, columns = flat.cardinalities[flat.scope_variables].astype(np.int64).reshape(-1, 2).T
        shapes = list(_alike(rows << 32 | columns))
    entries = sum(_table_blocks(model, each) * LANES * int(np.prod(_shape(model, each))) for each in shapes)
    if len(shapes) > 1 + pairs // 4 or entries > max(_MOST_COPIED, 2 * flat.tables.size):
        return None
    return Survey(shapes, least, excess, offset, cap)


class BlockPropagation(Propagation):
    """Loopy belief propagation, a block of factors at a time. `start_propagation` returns one where it suits.

    Each lane has its own run of the factors, which sweeps go along forwards, and after a few backwards.
    """

    def __init__(self, model: Model, found: Survey, **options: Any) -> None:
        self._survey = found
        super().__init__(model, **options)

    def _start_messages(self, model: Model) -> None:
        flat, checks, found = model.without_parities().flat, model.parities, self._survey
        one, zero = (0.0, np.inf) if self._maximum else (1.0, 0.0)
        self._groups: list[Group] = []
        for pairs in found.pairs:
            shape = _shape(model, pairs)
            tables = aligned((_table_blocks(model, pairs), shape.prod() * LANES), 0.0)
            group = self._add_group(pairs, shape, flat.scope_start, flat.scope_variables, tables, zero, False)
            block_kernels.fill_tables(group, flat, found.least, self.temperature, self._maximum)
        if checks is not None:
            refuse_impossible(model)
            lengths, floor = np.diff(checks.start), found.cap if self._maximum else np.exp(-found.cap)
            for alike in _alike(lengths):
                odd = checks.odd[_striped(alike)]
                tables, shape = np.where(np.hstack([odd, ~odd]), zero, one), np.full(lengths[alike[0]], 2)
                self._add_group(alike, shape, checks.start, checks.variables, tables, floor, True)
        with np.errstate(over="ignore"):
            energies = found.excess / self.temperature
        self._totals = energies if self._maximum else np.exp(-energies)
        self._read = self._totals.copy() if self._parallel else self._totals
        self.sweep_length = sum(len(group.members) for group in self._groups)
        self._step_cost = (
            max(group.tables.shape[1] + 4 * group.places.shape[1] for group in self._groups) // 4
        )

    @property
    def marginals(self) -> Marginals:
        return Marginals(self.model.variables, self._beliefs()[0])

    def step(self) -> int:
        """Send every message from the next block of factors, and return its place in the sweep."""
        block = self._position
        self._advance_to(block + 1)
        return block

    def _add_group(
        self, factors: Ints, shape: Ints, start: Ints, scopes: Ints, tables: Floats, floor: float, check: bool
    ) -> Group:
        members, rows = _striped(factors), starts(shape)
        size = len(members), int(rows[-1]) * LANES
        messages, scratch = aligned(size, float(not self._maximum)), aligned((2, size[1]), 0.0)
        group = Group(
            members, rows, np.empty(size, np.uint32), messages, tables, check, float(floor), scratch
        )
        block_kernels.fill_places(group, start, scopes, self.model.variables.state_start)
        self._groups.append(group)
        return group

    def _update(self, first: int, stop: int) -> bool:
        if self._lent:
            self._groups = [group._replace(messages=copied(group.messages)) for group in self._groups]
            self._lent = False
        send, moved = block_kernels.max_send if self._maximum else block_kernels.sum_send, False
        settings = self.iterations // _TURN % 2 == 1, self._read, self._totals, self.damping, self._tolerance
        for group in self._groups:
            blocks = len(group.members)
            moved |= send(group, max(first, 0), min(stop, blocks), *settings)
            first, stop = first - blocks, stop - blocks
        if self._parallel and not stop:
            self._read[:] = self._totals
        return moved

    def _beliefs(self) -> tuple[Floats, Floats]:
        """With what each variable's total adds up to."""
        variables, weights = self.model.variables, self._totals[:-1]
        if self._maximum:
            lowest = np.minimum.reduceat(weights, variables.state_start[:-1].astype(np.intp))
            weights = np.exp(lowest.repeat(variables.cardinalities) - weights)
        beliefs, sums = np.empty(weights.size), np.empty(len(variables))
        block_kernels.fill_beliefs(variables.state_start, weights, beliefs, sums)
        return beliefs, sums

    def _bethe_log_z(self) -> float:
        """The log Z of the variables and of the factors, less those of the links between them."""
        log_z = np.log(self._beliefs()[1]).sum()
        for group in self._groups:
            sums = np.empty((len(group.members), group.slot_start.size, LANES))
            for first, stop in slices(len(sums), self._step_cost):
                block_kernels.bethe_terms(group, first, stop, self._totals, sums)
            sums[0, :, group.members[0] < 0] = 1
            log_z += 2 * np.log(sums, out=sums)[:, 0].sum() - sums.sum()
        return float(log_z) - self._survey.offset / self.temperature

    def _to_factors(self) -> Callable[[], Floats]:
        self._lent = True
        groups = [group._replace(tables=np.empty(0)) for group in self._groups]
        return partial(_to_factors, groups, self._totals.copy(), self._maximum, min(self.temperature, 1.0))

    def _decode(self) -> Ints:
        beliefs = self.marginals
        if self.converged:  # then, but for ties, the variables' own choices fit together
            labels, rows = beliefs.array.argmax(axis=-1).ravel(), self.model.variables.state_start[:-1]
            best = beliefs.flat[rows + labels].repeat(self.model.variables.cardinalities)
            if np.count_nonzero(beliefs.flat > (1 - 1e-6) * best) == labels.size:
                return repaired(self.model, labels, beliefs.flat[rows + labels])
        general = BeliefPropagation(self.model, mode="max", temperature=self.temperature)
        return general.decode_from(self._to_factors()(), beliefs)


def _to_factors(groups: list[Group], totals: Floats, maximum: bool, softness: float) -> Floats:
    pairs = sum(np.count_nonzero(group.members >= 0) for group in groups if not group.is_check)
    sizes = np.zeros(sum(np.count_nonzero(group.members >= 0) for group in groups), np.int64)
    for group in groups:
        sizes[group.members[group.members >= 0] + pairs * group.is_check] = group.slot_start[-1]
    start = starts(sizes)
    energies = np.empty(start[-1])
    for group in groups:
        with np.errstate(divide="ignore"):
            heard = totals[group.places]
            heard = heard - group.messages if maximum else np.log(group.messages) - np.log(heard)
        real = group.members >= 0
        places = start[group.members[real] + pairs * group.is_check, None] + np.arange(group.slot_start[-1])
        energies[places] = heard.reshape(len(heard), -1, LANES).transpose(0, 2, 1)[real]
    return softness * energies


def _alike(keys: Ints) -> Iterator[Ints]:
    """The indices that share each key."""
    order = np.argsort(keys, kind="stable")
    return (each for each in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if each.size)


def _striped(factors: Ints) -> Ints:
    """A run of the factors for each lane. Those that do not divide evenly make up the first block."""
    extra = (factors.size - 1) % LANES + 1
    members = np.full(((factors.size - extra) // LANES + 1, LANES), -1, np.int32)
    members[0, :extra], members[1:] = factors[:extra], factors[extra:].reshape(LANES, -1).T
    return members


def _shape(model: Model, pairs: Ints) -> Ints:
    flat = model.without_parities().flat
    return flat.cardinalities[flat.scope_variables[2 * pairs[0] : 2 * pairs[0] + 2]].astype(np.int64)


def _table_blocks(model: Model, pairs: Ints) -> int:
    """If every pair has the same table, two blocks of it serve all: see `Group.tables`."""
    flat = model.without_parities().flat
    same = not np.ptp(flat.table_start[pairs]) and not np.ptp(flat.weights[pairs])
    blocks = -(-pairs.size // LANES)
    return min(blocks, 2) if same else blocks
