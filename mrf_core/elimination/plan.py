"""Everything about an elimination that depends on a model's structure alone, and so can be reused."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Ints, frozen
from ..checks import check_positive
from ..model import Model
from .buckets import fill_buckets, input_scopes, place_messages, stack_beliefs
from .graph import graph_of_scopes
from .ordering import TooWide, find_order

_LARGEST_REMEMBERED = 200_000  # slots and variables


class Plan(NamedTuple):
    """A junction tree with one bucket for each variable.

    A bucket adds up its inputs and sums its variable out, which leaves a message for a later bucket. With F
    factors, input i < F is factor i and input F + v is the message of variable v. Fixed variables, which
    have one possible state, are in no scope, and their buckets are empty.

    Messages on the same scope share one place and one belief: each is added to its earlier sibling's, and
    only the last is an input. A dense layer thus takes one message's memory, however many variables it has.
    """

    sizes: Ints  # int32: states of each variable; 1 if it is fixed
    order: Ints
    preorder: Ints  # the buckets again, depth first from the roots
    bucket_start: Ints  # bucket v adds up inputs[bucket_start[v]:bucket_start[v + 1]]
    inputs: Ints
    scope_start: Ints  # of each input, in the next two
    scope_variables: Ints
    scope_strides: Ints
    parent: Ints  # the bucket that each message is for
    sibling: Ints  # the variable whose message each one is added to, or -1
    message_size: Ints
    message_start: Ints
    belief_start: Ints  # where the marginal on each message's scope waits during the downward pass
    message_entries: int
    belief_entries: int
    width: int
    most_states: int
    most_inputs: int  # of any bucket


def plan_for(
    model: Model, fixed: Bools, max_memory: float, thorough: bool = False, most_cost: float = np.inf
) -> Plan:
    """Recent structures are remembered, as a slider or a fit changes only the tables."""
    check_positive("max_memory", max_memory)
    cardinalities, factors = model.variables.cardinalities, model.factor_arrays
    sizes = np.where(fixed, np.int32(1), cardinalities)
    structure = cardinalities, sizes, factors.scope_variables, factors.scope_start
    small = sizes.size + factors.scope_variables.size <= _LARGEST_REMEMBERED
    make = _plan if small else _plan.__wrapped__
    return make(tuple(array.tobytes() for array in structure), max_memory, thorough, most_cost)


def forget_plans() -> None:
    """Make the next call plan afresh, as a benchmark must."""
    _plan.cache_clear()


@lru_cache(maxsize=16)
def _plan(structure: tuple[bytes, ...], max_memory: float, thorough: bool, most_cost: float) -> Plan:
    cardinalities, sizes, variables = (np.frombuffer(raw, np.int32) for raw in structure[:3])
    scope_start = np.frombuffer(structure[3], np.int64)
    order = find_order(graph_of_scopes(sizes, scope_start, variables), max_memory, thorough, most_cost)
    # Messages that cannot all be kept may yet be shared or computed twice, so the limit also bounds the time.
    if min(8 * order.entries, order.cost) > max_memory:
        raise TooWide(order.width, 8 * order.entries, max_memory)
    step_of = np.argsort(order.vertices).astype(np.int64)
    scopes = input_scopes(cardinalities, sizes, scope_start, variables, order, step_of)
    places = place_messages(scopes, order.vertices)
    buckets = fill_buckets(scopes, places.sibling, order.vertices, step_of)
    stacks = stack_beliefs(buckets, places.sibling, scopes.message_size, scope_start.size - 1)
    return Plan(
        sizes=sizes,
        order=frozen(order.vertices),
        preorder=frozen(stacks.preorder),
        bucket_start=frozen(buckets.start),
        inputs=frozen(buckets.inputs),
        scope_start=frozen(scopes.start),
        scope_variables=frozen(scopes.variables),
        scope_strides=frozen(scopes.strides),
        parent=frozen(buckets.parent),
        sibling=frozen(places.sibling),
        message_size=frozen(scopes.message_size),
        message_start=frozen(places.start),
        belief_start=frozen(stacks.start),
        message_entries=places.entries,
        belief_entries=stacks.entries,
        width=order.width,
        most_states=int(sizes.max(initial=1)),
        most_inputs=int((buckets.start[1:-2] - buckets.start[:-3]).max(initial=1)),
    )
