"""A model's junction tree with its messages computed, from which every exact answer is read."""

import math
from collections.abc import Iterator
from threading import Lock

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Floats, Ints
from ..copying import KeepsReadOnly
from ..errors import Refusal
from ..model import FactorArrays, Model
from ..model.model import check_model
from ..model.possible import fixed_states
from .ordering import TooWide
from .passes import MARGINALS, MINIMA, SUMS, Beliefs, Tables, pass_labels, pass_messages, scratch_for
from .plan import Plan, plan_for
from .storage import storage_for

MAX_MEMORY = 2 * 2**30
SLICE_WORK = 2**26  # entries that a pass reads before Python gets a turn, to hear Ctrl-C
_NO_LABELS, _NO_DRAWS = np.empty((0, 0), np.int32), np.empty((0, 0))
_NO_BELIEFS = Beliefs(np.empty(0), np.empty(0, np.int64), np.empty(0), np.empty(0, np.int64))
_COLD = 1e6  # range of E/T beyond which rounding could show in a probability's tenth digit
_BATCH = 2**18  # entries of scratch space for a batch of samples
_BATCH_DRAWS = 2**24


class _SharedSpace:
    """The lock on the messages that a tree's stages share. A copy of the tree gets one of its own."""

    def __init__(self) -> None:
        self.lock = Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _SharedSpace, ()


class Tree(KeepsReadOnly):
    """The upward pass at `temperature`, or with None the pass that finds the least energy."""

    def __init__(
        self, model: Model, temperature: float | None, max_memory: float, most_cost: float = np.inf
    ) -> None:
        fixed = fixed_states(check_model(model))
        self.plan = plan = plan_for(model, fixed >= 0, max_memory, most_cost=most_cost)
        self._variables, factors = model.variables, model.factor_arrays
        count, self._factors = plan.sizes.size, factors.weights.size
        self._fixed = np.maximum(fixed, 0)
        shift, scale = np.zeros((2, self._factors + count)), np.ones(self._factors + count)
        self._offset = np.zeros(self._factors, np.int64)
        self._factor_start = np.zeros(self._factors + 1, np.int64)
        found = shift, scale, self._offset, self._factor_start
        floor, span = _survey(model.variables.cardinalities, plan.sizes, self._fixed, factors, *found)

        summing, temperature = temperature is not None, temperature or 1.0
        cold = summing and (span > _COLD * temperature or not 1e-9 < temperature < 1e9)
        beliefs = plan.belief_entries + int(model.variables.state_start[-1]) if summing else 0
        copies = 2 if cold else 1  # of each message
        storage = storage_for(plan, (max_memory / 8 - factors.tables.size - beliefs) / copies)
        entries = factors.tables.size + storage.entries * copies
        needed = 8 * (entries + beliefs)
        if needed > max_memory:
            raise TooWide(plan.width, needed, max_memory)
        self.spare_entries = (max_memory - needed) / 8
        if span < 0:
            raise model.impossible()

        values = np.empty(entries)
        values[: factors.tables.size] = factors.tables
        start = np.concatenate(
            [factors.table_start + self._offset, storage.message_start + factors.tables.size]
        )
        if not cold:
            scale[: self._factors] /= temperature
        self._tables = Tables(values, start, shift, scale, storage.entries if cold else 0, temperature)
        self._goal, self._stages = SUMS if summing else MINIMA, storage.stages
        self._shared_space = _SharedSpace() if storage.stages else None
        possible = self._pass(storage.upward, self._goal) is not None
        if not math.isfinite(floor) or (not possible and span == np.inf):
            raise Refusal("The energies add up to more than a float holds. Use inf to forbid a state.")
        if not possible:
            raise model.impossible()
        first, second = shift[:, self._factors :].sum(axis=1).tolist()
        self.log_z = 0.0 - ((floor + first) / temperature + second if cold else floor / temperature + first)

    @property
    def factor_entries(self) -> int:
        return int(self._factor_start[-1])

    def marginals(self, first_factor: int) -> tuple[Floats, Floats, float]:
        """The marginals of the variables, those of the factors from `first_factor` on, and the entropy."""
        plan, state_start = self.plan, self._variables.state_start
        table_start = self._factor_start - self._factor_start[first_factor]
        entries = int(table_start[-1])
        belief_start = np.concatenate([table_start[:-1] + self._offset, plan.belief_start[:-1] + entries])
        beliefs, marginals = np.zeros(entries + plan.belief_entries), np.zeros(state_start[-1])
        totals = Beliefs(beliefs, belief_start, marginals, state_start[:-1] + self._fixed)
        entropy = sum(self._pass(stage, MARGINALS, totals) or 0.0 for stage in self._stages_downward())
        constants = plan.inputs[plan.bucket_start[plan.sizes.size] :]
        if constants.size and constants[0] < self._factors:
            beliefs[belief_start[constants[(first_factor <= constants) & (constants < self._factors)]]] = 1.0
        return marginals, beliefs[:entries].copy(), entropy

    def best(self) -> Ints:
        labels = self._fixed[None].copy()
        for stage in self._stages_downward():
            self._label(stage, labels, _NO_DRAWS)
        return labels[0]

    def sample(self, count: int, rng: np.random.Generator) -> Ints:
        plan, labels = self.plan, np.empty((count, self._fixed.size), np.int32)
        fitting = _BATCH // max(plan.most_inputs, plan.most_states), _BATCH_DRAWS // (self._fixed.size + 1)
        batch = max(min(*fitting, 256), 1)
        for first in range(0, count, batch):
            labels[first : first + batch] = self._fixed
        start = rng.bit_generator.state
        for stage in self._stages_downward():
            rng.bit_generator.state = start  # a stage reads only its own variables' numbers
            for first in range(0, count, batch):
                rows = labels[first : first + batch]
                self._label(stage, rows, rng.random(rows.shape))
        return labels

    def _pass(self, plan: Plan, goal: int, beliefs: Beliefs = _NO_BELIEFS) -> float | None:
        """The entropy that the pass adds up; None if Z = 0."""
        scratch, step, entry, entropy = scratch_for(plan, SLICE_WORK), 0, 0, 0.0
        while 0 <= step < (plan.preorder if goal == MARGINALS else plan.order).size:
            step, entry, more = pass_messages(
                plan, self._tables, scratch, _NO_LABELS, beliefs, goal, step, entry
            )
            entropy += more
        return entropy if step >= 0 else None

    def _label(self, plan: Plan, labels: Ints, uniforms: Floats) -> None:
        scratch, step = scratch_for(plan, SLICE_WORK, len(labels)), 0
        while step < plan.preorder.size:
            step = pass_labels(plan, self._tables, scratch, labels, uniforms, step)

    def _stages_downward(self) -> Iterator[Plan]:
        """The stages from the roots down, each with its messages in place until the next is asked for."""
        if self._shared_space is None:
            yield self.plan
            return
        with self._shared_space.lock:
            for stage in self._stages:
                self._pass(stage, self._goal)
                yield stage


@kernel(lean=True)
def _survey(
    cardinalities: Ints,
    sizes: Ints,
    fixed: Ints,
    factors: FactorArrays,
    shift: Floats,
    scale: Floats,
    offset: Ints,
    start: Ints,
) -> tuple[float, float]:
    """Set each factor's shift and scale, from the entries that agree with the evidence.

    Also sets where the first such entry lies in each table, and where each would start if none were shared.
    Returns the sum of the least energies, and the sum of the ranges of finite ones: -1 if a factor has none.
    """
    floor, span, low, high, seen, seen_size = 0.0, 0.0, 0.0, 0.0, -1, 0
    for factor in range(factors.weights.size):
        first, last = factors.scope_start[factor], factors.scope_start[factor + 1] - 1
        size, free_size = 1, 1
        for slot in range(last, first - 1, -1):
            variable = factors.scope_variables[slot]
            offset[factor] += size * fixed[variable]
            size, free_size = size * cardinalities[variable], free_size * sizes[variable]
        start[factor + 1] = start[factor] + size
        if seen == factors.table_start[factor] and seen_size == size == free_size:  # a shared table
            free_size = 0
        else:
            low, high, seen_size = np.inf, -np.inf, size if size == free_size else 0
            seen = factors.table_start[factor]
        for free_entry in range(free_size):
            entry = free_entry
            if free_size < size:
                entry, rest, stride = offset[factor], free_entry, 1
                for slot in range(last, first - 1, -1):
                    variable = factors.scope_variables[slot]
                    entry += rest % sizes[variable] * stride
                    rest, stride = rest // sizes[variable], stride * cardinalities[variable]
            value = factors.tables[factors.table_start[factor] + entry]
            if value < np.inf:
                low, high = value if value < low else low, value if value > high else high
        if low == np.inf:
            return floor, -1.0
        weight = scale[factor] = factors.weights[factor]
        shift[0, factor] = low if weight > 0 else high
        floor += weight * shift[0, factor]
        span += (high - low) * abs(weight)
    return floor, span
