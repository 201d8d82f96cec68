"""From an elimination order to a junction tree, in four steps. `Plan` says what buckets and inputs are."""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Ints
from .greedy import Order

_LEAST_SHARED = 16  # entries of a message; sharing a smaller one saves nothing


class Scopes(NamedTuple):
    """Input i is a table on variables[start[i]:start[i + 1]], fastest first."""

    start: Ints
    variables: Ints
    strides: Ints
    message_size: Ints  # the entries of each variable's message


class Places(NamedTuple):
    """Where each variable's message lies, among `entries` in all."""

    start: Ints
    sibling: Ints  # the variable whose message it is added to, or -1
    entries: int


class Buckets(NamedTuple):
    """Bucket v adds up inputs[start[v]:start[v + 1]]. One more, the last, takes the constants."""

    start: Ints
    inputs: Ints
    parent: Ints  # the bucket that each variable's message is for


class Stacks(NamedTuple):
    """Where each bucket's belief waits during the downward pass, among `entries` in all."""

    preorder: Ints  # the buckets, depth first from the roots
    start: Ints
    entries: int


def input_scopes(
    cardinalities: Ints, sizes: Ints, factor_start: Ints, factor_variables: Ints, order: Order, step_of: Ints
) -> Scopes:
    """The free variables of each factor, and then of each message."""
    count, factors = sizes.size, factor_start.size - 1
    slots = factor_variables.size + order.start[count]
    variables, strides = np.empty((2, slots), np.int64)
    scopes = Scopes(np.zeros(factors + count + 1, np.int64), variables, strides, np.empty(count, np.int64))
    _list_scopes(
        cardinalities, sizes, factor_start, factor_variables, order.start, order.separators, step_of, *scopes
    )
    return scopes


@kernel(lean=True)
def _list_scopes(
    cardinalities: Ints,
    sizes: Ints,
    factor_start: Ints,
    factor_variables: Ints,
    step_start: Ints,
    separators: Ints,
    step_of: Ints,
    start: Ints,
    variables: Ints,
    strides: Ints,
    message_size: Ints,
) -> None:
    count, factors, end = sizes.size, factor_start.size - 1, 0
    for factor in range(factors):
        stride = 1
        for slot in range(factor_start[factor + 1] - 1, factor_start[factor] - 1, -1):
            if sizes[factor_variables[slot]] > 1:
                variables[end], strides[end] = factor_variables[slot], stride
                end += 1
            stride *= cardinalities[factor_variables[slot]]
        start[factor + 1] = end
    for variable in range(count):  # a message's fastest axis is the one that is eliminated last
        first = end
        for position in range(step_start[step_of[variable]], step_start[step_of[variable] + 1]):
            other, slot = separators[position], end
            while slot > first and step_of[variables[slot - 1]] < step_of[other]:
                variables[slot] = variables[slot - 1]
                slot -= 1
            variables[slot] = other
            end += 1
        stride = 1
        for slot in range(first, end):
            strides[slot] = stride
            stride *= sizes[variables[slot]]
        start[factors + variable + 1], message_size[variable] = end, stride


def place_messages(scopes: Scopes, order: Ints) -> Places:
    """Messages on one scope share a place. A hash of the scope finds it; a collision only misses a saving."""
    count, sizes = order.size, scopes.message_size
    start, sibling = np.empty(count, np.int64), np.full(count + 1, -1, np.int64)
    scope_start, latest = scopes.start[-count - 1 :], np.full(4 * count + 1, -1, np.int64)
    return Places(start, sibling, _place(scope_start, scopes.variables, sizes, order, latest, start, sibling))


@kernel(lean=True)
def _place(
    scope_start: Ints, variables: Ints, sizes: Ints, order: Ints, latest: Ints, start: Ints, sibling: Ints
) -> int:
    entries = 0
    for variable in order:
        if sizes[variable] >= _LEAST_SHARED:
            first, end, key = scope_start[variable], scope_start[variable + 1], 0
            for slot in range(first, end):
                key = (key * 1_000_003 + variables[slot] + 1) % 2_147_483_647
            other, latest[key % latest.size] = latest[key % latest.size], variable
            same = other >= 0 and scope_start[other + 1] - scope_start[other] == end - first
            for axis in range(end - first):
                same = same and variables[first + axis] == variables[scope_start[other] + axis]
            if same:
                sibling[variable], start[variable] = other, start[other]
                continue
        start[variable] = entries
        entries += sizes[variable]
    return entries


def fill_buckets(scopes: Scopes, sibling: Ints, order: Ints, step_of: Ints) -> Buckets:
    """An input goes to the bucket of its first variable to be eliminated; of siblings, only the last does."""
    count, sources = order.size, scopes.start.size - 1
    is_input = np.ones(sources, np.int64)
    is_input[sibling[sibling >= 0] + (sources - count)] = 0
    start = np.zeros(count + 3, np.int64)  # shifted by one, so that filling leaves the true offsets
    inputs, home = np.empty((2, sources), np.int64)
    _sort_inputs(scopes.start, scopes.variables, is_input, order, step_of, start, inputs, home)
    return Buckets(start, inputs[: start[-1]], home[sources - count :])


@kernel(lean=True)
def _sort_inputs(
    scope_start: Ints,
    variables: Ints,
    is_input: Ints,
    order: Ints,
    step_of: Ints,
    start: Ints,
    inputs: Ints,
    home: Ints,
) -> None:
    count, sources = order.size, home.size
    for source in range(sources):
        step = count
        for slot in range(scope_start[source], scope_start[source + 1]):
            if step_of[variables[slot]] < step:
                step = step_of[variables[slot]]
        home[source] = order[step] if step < count else count
        start[home[source] + 2] += is_input[source]
    for bucket in range(count + 1):
        start[bucket + 2] += start[bucket + 1]
    for source in range(sources):
        if is_input[source]:
            inputs[start[home[source] + 1]] = source
            start[home[source] + 1] += 1


def stack_beliefs(buckets: Buckets, sibling: Ints, message_size: Ints, factors: int) -> Stacks:
    """A bucket reads its belief from the top of one stack while it pushes its children's onto the other."""
    waiting, side, preorder, start = np.zeros((4, sibling.size), np.int64)
    stacks = waiting, side, *np.zeros((2, 2), np.int64)
    entries = _stack(buckets.start, buckets.inputs, sibling, message_size, factors, *stacks, preorder, start)
    return Stacks(preorder[:-1], start, entries)


@kernel(lean=True)
def _stack(
    bucket_start: Ints,
    inputs: Ints,
    sibling: Ints,
    message_size: Ints,
    factors: int,
    waiting: Ints,
    side: Ints,
    top: Ints,
    peak: Ints,
    preorder: Ints,
    start: Ints,
) -> int:
    count = message_size.size
    waiting[0], pending = count, 1
    for step in range(-1, count):
        pending -= 1
        bucket = waiting[pending]
        if step >= 0:
            preorder[step] = bucket
        if sibling[bucket] < 0:
            top[side[bucket]] = start[bucket]
        else:
            waiting[pending] = sibling[bucket]
            side[sibling[bucket]], start[sibling[bucket]] = side[bucket], start[bucket]
            pending += 1
        other = 1 - side[bucket]
        for position in range(bucket_start[bucket], bucket_start[bucket + 1]):
            child = inputs[position] - factors
            if child >= 0:
                waiting[pending], side[child], start[child] = child, other, top[other]
                top[other] += message_size[child]
                pending += 1
        peak[other] = max(peak[other], top[other])
    for variable in range(count):
        start[variable] += side[variable] * peak[0]
    return peak[0] + peak[1]
