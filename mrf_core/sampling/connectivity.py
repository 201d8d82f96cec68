"""Which variables hard zeros tie together so that changing one at a time may not reach every possible state.

The proof that single changes do suffice shrinks the constraints by two rules. If the assignments that the
smaller problem allows are connected, so are those of the larger one.

1. Drop state a of a variable if another of its states is allowed wherever a is: one change leaves a for it.
   A safe state, as in a hard-core model, drops all the others.
2. Drop a variable that always has a state which suits its neighbours both before and after one of them
   changes: it can step aside for any move of the rest. So can one with more colours than neighbours plus one.
   Its factors then allow whatever they allowed with some state of it.

The proof succeeds for a connected group of variables once all of them are dropped.
"""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import helper, kernel
from ..arrays import Bools, Ints
from ..elimination.graph import connected_parts
from ..model import Flat, Incidence, Model
from ..model.model import check_model
from ..model.possible import arc_consistent_states, hard_table_sizes, odometer, turn
from ..slices import SLICE, turns

_MOST_COMPARED = 1024  # states of a variable, for rule 1
_BUDGET, _PASSES = 50_000_000, 200  # table entries read, and passes over the tables; then it is unproved


class Ties(NamedTuple):
    live: Bools  # per state: False if it is known to be impossible
    options: Ints  # per variable, as are the next two: its count of live states
    group: Ints  # the same for variables that hard zeros join
    unproved: Bools  # the proof fails for this one's group

    @property
    def block_of(self) -> Ints:
        """For each variable, the number of its group among those where the proof fails, or −1."""
        tied = np.isin(self.group, self.group[self.unproved])
        numbers = np.full(tied.size, -1, np.int64)
        numbers[tied] = np.unique(self.group[tied], return_inverse=True)[1]
        return numbers

    def widened(self, flat: Flat) -> "Ties":
        """Every group, proved or not, with all that any factor joins it to. These are independent."""
        everything = np.ones(flat.weights.size, np.bool_)
        group = connected_parts(flat.scope_start, flat.scope_variables, everything, self.options <= 1)
        return self._replace(group=group, unproved=np.bincount(self.group)[self.group] > 1)


def zeros_may_trap(model: Model) -> bool:
    """Whether hard zeros may keep a single-site Markov chain from some possible states.

    Parameters
    ----------
    model
        Any model. Its evidence counts.

    Returns
    -------
    bool
        False is a proof that changes of one variable at a time connect all possible states, so that the chain
        is irreducible. True means that no proof was found.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> hard_core, copies = mrf.Model({"A": 2, "B": 2}), mrf.Model({"A": 2, "B": 2})
    >>> hard_core.add_factor(["A", "B"], [[1, 1], [1, 0]])
    >>> copies.add_factor(["A", "B"], [[1, 0], [0, 1]])
    >>> zeros_may_trap(hard_core), zeros_may_trap(copies)
    (False, True)
    """
    return find_ties(check_model(model)) is not None


def find_ties(model: Model) -> Ties | None:
    """The groups of variables, joined by hard zeros, for which the proof fails; None if there is none."""
    flat, count = model.flat, len(model.variables)
    sizes = hard_table_sizes(flat)
    live = arc_consistent_states(model, sizes) if sizes.any() else None
    if live is None:
        return None
    options = np.add.reduceat(live, flat.state_start[:-1].astype(np.intp), dtype=np.int64)
    compared = min(flat.cardinalities.max(), _MOST_COMPARED)
    proof = _Proof(
        flat,
        model.incidence,
        hard=(sizes > 0) & ~_repeated_pairs(flat, sizes),
        sizes=sizes,
        live=live.copy(),
        dropped=options <= 1,
        allowed=np.empty(sizes.max(), np.bool_),
        replaces=np.empty((compared, compared), np.bool_),
        barred_by=np.zeros(count, np.int64),
        barred=np.empty(compared, np.bool_),
        wheels=odometer(flat),
        marks=odometer(flat)[0],
    )
    factor = 0
    for _ in turns():
        if (factor := _keep_binding(proof, options, factor)) == sizes.size:
            break
    group = connected_parts(flat.scope_start, flat.scope_variables, proof.hard, options <= 1)
    everyone = np.arange(count, dtype=np.int64), np.ones(count, np.bool_)
    head, tail, budget = 0, count, _BUDGET + _PASSES * int(sizes.sum())
    for _ in turns():
        head, tail, budget = _shrink(proof, *everyone, head, tail, budget)
        if head == tail or budget <= 0:
            break
    unproved = ~proof.dropped & (np.bincount(group)[group] > 1)
    return Ties(live, options, group, unproved) if unproved.any() else None


def _repeated_pairs(flat: Flat, sizes: Ints) -> Bools:
    """The factors that forbid nothing that the first on the same pair does not; rule 2 would count both."""
    pairs = np.flatnonzero((sizes > 0) & (np.diff(flat.scope_start) == 2))
    ends = flat.scope_variables[flat.scope_start[pairs, None] + np.arange(2)].astype(np.int64)
    _, first, edge = np.unique(np.sort(ends) @ [2**32, 1], return_index=True, return_inverse=True)

    def zeros(pair: int) -> Bools:
        table = flat.tables[flat.table_start[pairs[pair]] :][: sizes[pairs[pair]]]
        return np.isinf(table).reshape(flat.cardinalities[ends[pair]]).transpose(ends[pair].argsort())

    repeated = np.zeros(sizes.size, np.bool_)
    for pair in np.flatnonzero(first[edge] != np.arange(pairs.size)).tolist():
        repeated[pairs[pair]] = (zeros(pair) <= zeros(first[edge[pair]])).all()
    return repeated


class _Proof(NamedTuple):
    flat: Flat
    incidence: Incidence
    hard: Bools  # per factor: it constrains
    sizes: Ints  # per factor: of its table
    live: Bools  # per state: not dropped
    dropped: Bools  # per variable
    allowed: Bools  # scratch: a factor's table
    replaces: Bools  # scratch: [b, a] says that state b is allowed wherever a is
    barred_by: Ints  # scratch, per variable: the states that the factors shared with it can bar
    barred: Bools  # scratch, per state of one variable
    wheels: Ints  # scratch, for `turn`
    marks: Ints  # scratch: like its offsets, without the dropped variables


@helper
def _list_allowed(proof: _Proof, factor: int) -> int:
    """Mark and count the factor's allowed entries of live states, with dropped variables all at state 0."""
    flat, wheels, marks, count = proof.flat, proof.wheels, proof.marks, 0
    first = flat.scope_start[factor]
    arity = flat.scope_start[factor + 1] - first
    for entry in range(proof.sizes[factor]):
        proof.allowed[entry] = False
    changed = turn(flat, proof.live, factor, wheels, True)
    while changed >= 0:
        for place in range(changed, arity):
            kept = not proof.dropped[flat.scope_variables[first + place]]
            marks[place + 1] = marks[place] + kept * (wheels[1, place + 1] - wheels[1, place])
        if flat.tables[flat.table_start[factor] + wheels[1, arity]] < np.inf:
            proof.allowed[marks[arity]] = True
            count += 1
        changed = turn(flat, proof.live, factor, wheels, False)
    return count


@kernel(_nrt=False)
def _keep_binding(proof: _Proof, options: Ints, first: int) -> int:
    """A factor is no longer hard if it allows every combination of live states. Returns where it paused."""
    flat, work = proof.flat, 0
    for factor in range(first, proof.hard.size):
        if work > SLICE:
            return factor
        work += proof.sizes[factor]
        combinations = 1
        for slot in range(flat.scope_start[factor], flat.scope_start[factor + 1]):
            combinations *= options[flat.scope_variables[slot]]
        proof.hard[factor] = proof.hard[factor] and _list_allowed(proof, factor) < combinations
    return proof.hard.size


@helper
def _most_barred(proof: _Proof, factor: int, variable: int, stride: int, options: int) -> int:
    """The most live states of `variable` that the factor bars at once. It also updates `replaces`."""
    first, states = proof.flat.state_start[variable], proof.flat.cardinalities[variable]
    _list_allowed(proof, factor)
    most, compared = 0, states if states <= _MOST_COMPARED else 0
    for outer in range(0, proof.sizes[factor], stride * states):
        for entry in range(outer, outer + stride):  # each joint state of the others
            left = 0
            for state in range(states):
                left += proof.allowed[entry + state * stride]
            if 0 < left < options:
                most = max(most, options - left)
                for a in range(compared):
                    proof.barred[a] = not proof.allowed[entry + a * stride]
                for b in range(compared):
                    if proof.live[first + b] and proof.barred[b]:
                        for a in range(compared):
                            proof.replaces[b, a] &= proof.barred[a]
    return most


@helper
def _apply_rules(proof: _Proof, variable: int) -> bool:
    """Whether the variable, or any of its states, could be dropped."""
    flat, incidence, live = proof.flat, proof.incidence, proof.live
    first, states = flat.state_start[variable], flat.cardinalities[variable]
    compared, options = states if states <= _MOST_COMPARED else 0, 0
    for b in range(states):
        options += live[first + b]
        for a in range(compared):
            proof.replaces[b, a] = a != b
    barred = 0
    for link in range(incidence.start[variable], incidence.start[variable + 1]):
        factor, stride = np.int64(incidence.factors[link]), flat.scope_strides[incidence.slots[link]]
        if proof.hard[factor]:
            most = _most_barred(proof, factor, variable, np.int64(stride), options)
            barred += most
            for slot in range(flat.scope_start[factor], flat.scope_start[factor + 1]):
                proof.barred_by[flat.scope_variables[slot]] += most
    barred_next = 0  # by the factors of a neighbour, once that has changed
    for link in range(incidence.start[variable], incidence.start[variable + 1]):
        factor = np.int64(incidence.factors[link])
        for slot in range(flat.scope_start[factor], flat.scope_start[factor + 1]):
            other = flat.scope_variables[slot]
            if other != variable and not proof.dropped[other]:
                barred_next = max(barred_next, proof.barred_by[other])
            proof.barred_by[other] = 0

    shrunk = proof.dropped[variable] = options > barred + barred_next  # rule 2
    for a in range(0 if shrunk else compared):  # rule 1
        for b in range(compared):
            if live[first + a] and live[first + b] and proof.replaces[b, a]:
                live[first + a], shrunk = False, True
    return shrunk


@kernel(_nrt=False)
def _shrink(
    proof: _Proof, queue: Ints, queued: Bools, head: int, tail: int, budget: int
) -> tuple[int, int, int]:
    """Apply the rules for a slice, or until neither applies. `queue` is a ring, which starts full."""
    flat, incidence, pause = proof.flat, proof.incidence, max(budget - SLICE, 0)
    while head < tail and budget > pause:
        variable = queue[head % queue.size]
        head, queued[variable] = head + 1, False
        if proof.dropped[variable]:
            continue
        shrunk = _apply_rules(proof, variable)
        for link in range(incidence.start[variable], incidence.start[variable + 1]):
            factor = incidence.factors[link]
            budget -= proof.sizes[factor]
            for slot in range(flat.scope_start[factor], flat.scope_start[factor + 1]):
                other = flat.scope_variables[slot]
                if shrunk and proof.hard[factor] and not queued[other]:
                    queue[tail % queue.size], queued[other] = other, True
                    tail += 1
    return head, tail, budget
