"""The passes over a junction tree: up for Z (sum-product) or the MAP energy (min-sum), and then down.

Messages are energies, so nothing underflows. No clique's table is ever built whole: a bucket works through
it in blocks that stay in the cache, with a row for each state of its variable.

A pass starts at a `step` of its order and an `entry` of that bucket's message. After a slice of work it
returns where it has got to, so that Python can hear Ctrl-C.
"""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import helper, kernel
from .._numba.elementary import EXP_UNDERFLOW, exp_minus, log_of
from .._numba.views import matrix
from ..arrays import Floats, Ints
from .plan import Plan

_kernel, _helper = kernel(fastmath={"contract"}, lean=True), helper(fastmath={"contract"}, lean=True)

_BLOCK = 1024  # entries
_MOST_BLOCK, _MOST_OFFSETS, _LEAST_COLUMNS = 64 * _BLOCK, 1024 * _BLOCK, 16
_PER_BLOCK = 64  # work, in entries read
_LARGEST = np.finfo(np.float64).max
MINIMA, SUMS, MARGINALS = 0, 1, 2  # what a pass computes
_INNER, _OUTER, _MIXED = 0, 1, 2  # an input varies only within a block, only between blocks, or both


class Tables(NamedTuple):
    """Input i is (values[start[i] + Σ stride · x] − shift[0, i]) · scale[i], whose least entry is 0.

    Usually scale includes 1/T. Where E/T is so large that adding an entropy to it would round the entropy
    away, `split` is not 0: messages then hold least energies, and the rest of each one, in units of T, lies
    `split` entries further on, with shift[1].
    """

    values: Floats
    start: Ints
    shift: Floats
    scale: Floats
    split: int
    temperature: float


class Beliefs(NamedTuple):
    """The marginal on input i is added up from values[start[i]] on, unless that is negative."""

    values: Floats
    start: Ints
    marginals: Floats  # of the variables
    state_start: Ints


class Scratch(NamedTuple):
    """Room for any one bucket, and how many entries a pass reads in one slice."""

    axis_of: Ints
    wholes: Ints
    reals: Floats
    slice_work: int


def scratch_for(plan: Plan, slice_work: int, rows: int = 0) -> Scratch:
    """For a pass over whole messages, or else over so many `rows` of labels."""
    states, inputs = plan.most_states, plan.most_inputs
    block = rows * states or max(_BLOCK, min(_LEAST_COLUMNS * states**2, _MOST_BLOCK), states)
    offsets = rows * inputs or max(min(block * inputs, _MOST_OFFSETS), inputs)
    wholes = np.empty(inputs * (plan.width + 1 + _STRIDES) + offsets + 1, np.int64)
    return Scratch(np.empty(plan.sizes.size, np.int64), wholes, np.empty(7 * block + 1), slice_work)


class _Bucket(NamedTuple):
    inputs: Ints  # a row for each, whose columns are named below
    offsets: Ints  # (inputs, columns): of each column of a block, in each input
    fixed: Floats  # (states, columns): the inner inputs, added up
    block: Floats
    rows: Floats  # (4, columns), named below


# The cursor is where the current block starts. The strides are those of the message's axes, fastest first,
# and last that of the bucket's variable.
_SOURCE, _KIND, _CURSOR, _STRIDES = 0, 1, 2, 3
_GROUND, _LOWEST, _TOTAL, _EXCESS = 0, 1, 2, 3


@helper(fastmath={"reassoc"}, lean=True)
def _row_sum(table: Floats, row: int) -> float:
    total = 0.0
    for column in range(table.shape[1]):
        total += table[row, column]
    return total


@_helper
def _clear(values: Floats, start: int, count: int) -> None:
    for entry in range(count):
        values[np.uint64(start + entry)] = 0


@_helper
def _open(plan: Plan, tables: Tables, scratch: Scratch, variable: int, labels: Ints) -> _Bucket:
    """A bucket at its first block, whose columns are the rows of `labels` if that has any."""
    axis_of, wholes, reals, _ = scratch
    sizes, scope_start, scope_variables = plan.sizes, plan.scope_start, plan.scope_variables
    first_input, message = plan.bucket_start[variable], tables.start.size - sizes.size + variable
    count, first = plan.bucket_start[variable + 1] - first_input, scope_start[message]
    states = sizes[variable]
    axes = scope_start[message + 1] - first
    inner, columns = 0, 1
    axis_of[variable] = axes
    for axis in range(axes):
        axis_of[scope_variables[first + axis]] = axis
        wider = columns * sizes[scope_variables[first + axis]]
        most = _MOST_BLOCK if columns < _LEAST_COLUMNS else _BLOCK
        if inner == axis and wider * states <= most and wider * count <= _MOST_OFFSETS:
            inner, columns = inner + 1, wider
    if labels.shape[0]:
        inner, columns = axes, labels.shape[0]

    inputs = matrix(wholes, 0, count, _STRIDES + axes + 1)
    offsets = matrix(wholes, inputs.size, count, columns)
    fixed = matrix(reals, 0, states, columns)
    block, rows = matrix(reals, fixed.size, states, columns), matrix(reals, 2 * fixed.size, 4, columns)
    _clear(wholes, np.int64(0), inputs.size + offsets.size)
    _clear(reals, np.int64(0), fixed.size)
    for row in range(count):
        source, within, between = plan.inputs[first_input + row], False, False
        for slot in range(scope_start[source], scope_start[source + 1]):
            axis = axis_of[scope_variables[slot]]
            inputs[row, _STRIDES + axis] = plan.scope_strides[slot]
            within, between = within | (axis < inner), between | ((inner <= axis) & (axis < axes))
        inputs[row, _SOURCE] = source
        inputs[row, _KIND] = _OUTER if not within else _MIXED if between else _INNER
        if not within:
            continue
        filled = 1
        for axis in range(inner):
            other, stride = scope_variables[first + axis], inputs[row, _STRIDES + axis]
            if not labels.shape[0]:
                for column in range(filled * (sizes[other] - 1)):
                    offsets[row, np.uint64(filled + column)] = offsets[row, column] + stride
                filled *= sizes[other]
            elif stride:
                for column in range(columns):
                    offsets[row, column] += stride * labels[column, other]
        if not between:
            start, shift, scale = tables.start[source], tables.shift[0, source], tables.scale[source]
            _gather(tables.values, start, inputs[row, -1], offsets, row, shift, scale, fixed)
    return _Bucket(inputs, offsets, fixed, block, rows)


@_helper
def _seek(scope_strides: Ints, first: int, inputs: Ints, entry: int) -> None:
    """Move to the block that starts at `entry` of the message, whose strides start at `first`."""
    for row in range(inputs.shape[0]):
        inputs[row, _CURSOR] = 0
    axis = inputs.shape[1] - _STRIDES - 2
    while entry:
        if entry >= scope_strides[first + axis]:
            state = entry // scope_strides[first + axis]
            entry -= state * scope_strides[first + axis]
            for row in range(inputs.shape[0]):
                inputs[row, _CURSOR] += state * inputs[row, _STRIDES + axis]
        axis -= 1


@_helper
def _gather(
    values: Floats,
    start: int,
    stride: int,
    offsets: Ints,
    row: int,
    shift: float,
    scale: float,
    block: Floats,
) -> None:
    for state in range(block.shape[0]):
        for column in range(block.shape[1]):
            entry = np.uint64(start + state * stride + offsets[row, column])
            block[state, column] += (values[entry] - shift) * scale


@_helper
def _scatter(block: Floats, kind: int, inputs: Ints, offsets: Ints, beliefs: Floats, start: Ints) -> None:
    """Add the block to the belief of each input of one kind."""
    for row in range(inputs.shape[0]):
        if inputs[row, _KIND] == kind and start[inputs[row, _SOURCE]] >= 0:
            for state in range(block.shape[0]):
                first = start[inputs[row, _SOURCE]] + inputs[row, _CURSOR] + state * inputs[row, -1]
                for column in range(block.shape[1]):
                    beliefs[np.uint64(first + offsets[row, column])] += block[state, column]


@_helper
def _subtract_lowest(block: Floats, rows: Floats, into: int) -> None:
    for column in range(block.shape[1]):
        rows[into, column] = block[0, column]
    for state in range(1, block.shape[0]):
        for column in range(block.shape[1]):
            rows[into, column] = min(rows[into, column], block[state, column])
    for state in range(block.shape[0]):
        for column in range(block.shape[1]):
            block[state, column] -= min(rows[into, column], _LARGEST)  # never inf − inf


@_helper
def _fill(tables: Tables, bucket: _Bucket, factors: int, weigh: bool) -> int:
    """Set the block to each entry's energy above its column's lowest, or with `weigh` to exp(−that).

    Returns the work done.
    """
    values, start, shift, scale, split, temperature = tables
    inputs, offsets, fixed, block, rows = bucket
    states, columns = block.shape
    for state in range(states):
        level = 0.0
        for row in range(inputs.shape[0]):
            if inputs[row, _KIND] == _OUTER:
                source = inputs[row, _SOURCE]
                value = values[start[source] + inputs[row, _CURSOR] + state * inputs[row, -1]]
                level += (value - shift[0, source]) * scale[source]
        for column in range(columns):
            block[state, column] = fixed[state, column] + level
    for row in range(inputs.shape[0]):
        if inputs[row, _KIND] == _MIXED:
            source = inputs[row, _SOURCE]
            first = start[source] + inputs[row, _CURSOR]
            _gather(values, first, inputs[row, -1], offsets, row, shift[0, source], scale[source], block)
    if split:
        _subtract_lowest(block, rows, np.int64(_GROUND))
        for state in range(states):
            for column in range(columns):
                block[state, column] /= temperature
        for row in range(inputs.shape[0]):
            source = inputs[row, _SOURCE]
            if source >= factors:
                first = start[source] + split + inputs[row, _CURSOR]
                _gather(values, first, inputs[row, -1], offsets, row, shift[1, source], 1.0, block)
    _subtract_lowest(block, rows, np.int64(_LOWEST))
    if weigh:
        for column in range(columns):
            rows[_TOTAL, column] = rows[_EXCESS, column] = 0.0
        for state in range(states):
            for column in range(columns):
                energy = min(block[state, column], EXP_UNDERFLOW)
                block[state, column] = weight = exp_minus(energy)
                rows[_TOTAL, column] += weight
                rows[_EXCESS, column] += weight * energy
        for column in range(columns):
            rows[_TOTAL, column] = max(rows[_TOTAL, column], 1.0)  # 0 in an impossible column
    return (block.size + _PER_BLOCK) * (inputs.shape[0] + 4)


@_helper
def _send(tables: Tables, rows: Floats, message: int, sibling: int, entry: int, summing: bool) -> None:
    """Store a block's part of its message, −log Σ exp(−energy) or else the least, and keep up its shifts."""
    values, start, shift, _, split, _ = tables
    first, soft = start[message] + entry, 1 if split else 0
    if summing:
        for column in range(rows.shape[1]):
            rows[_LOWEST, column] -= log_of(rows[_TOTAL, column])
    for part in range(soft + 1):
        row, place = _LOWEST if part == soft else _GROUND, first + part * split
        least = shift[part, message] if entry else np.inf
        if sibling >= 0:
            earlier = shift[part, sibling]
            for column in range(rows.shape[1]):
                rows[row, column] += values[np.uint64(place + column)] - earlier
        for column in range(rows.shape[1]):
            values[np.uint64(place + column)] = rows[row, column]
            least = min(least, rows[row, column])
        shift[part, message] = least


@_helper
def _share(bucket: _Bucket, beliefs: Beliefs, first: int, first_state: int, inner: Floats) -> float:
    """Weigh a block by its separator's belief, which starts at `first`, and add it to the marginals.

    Returns its part of the variable's entropy given the separator.
    """
    inputs, offsets, _, block, rows = bucket
    values, start, marginals, _ = beliefs
    for column in range(block.shape[1]):
        belief, total = values[np.uint64(first + column)], rows[_TOTAL, column]
        rows[_TOTAL, column] = share = belief / total
        rows[_EXCESS, column] = belief * log_of(total) + share * rows[_EXCESS, column]
    for state in range(block.shape[0]):
        for column in range(block.shape[1]):
            block[state, column] *= rows[_TOTAL, column]
            inner[state, column] += block[state, column]
        mass = _row_sum(block, state)
        marginals[first_state + state] += mass
        for row in range(inputs.shape[0]):
            place = start[inputs[row, _SOURCE]]
            if inputs[row, _KIND] == _OUTER and place >= 0:
                values[place + inputs[row, _CURSOR] + state * inputs[row, -1]] += mass
    _scatter(block, np.int64(_MIXED), inputs, offsets, values, start)
    return _row_sum(rows, np.int64(_EXCESS))


@_kernel
def pass_messages(
    plan: Plan,
    tables: Tables,
    scratch: Scratch,
    no_labels: Ints,
    beliefs: Beliefs,
    goal: int,
    step: int,
    entry: int,
) -> tuple[int, int, float]:
    """Go up `plan.order` for the messages, or down `plan.preorder` for the marginals and the entropy.

    A step of -1 says that Z = 0.
    """
    values, start, marginals, state_start = beliefs
    factors, entropy, work = tables.start.size - plan.sizes.size, 0.0, scratch.slice_work
    down = goal == MARGINALS
    order = plan.preorder if down else plan.order
    while step < order.size and work > 0:
        variable = order[step]
        bucket, message = _open(plan, tables, scratch, variable, no_labels), factors + variable
        inputs, offsets, _, block, rows = bucket
        (states, columns), size = block.shape, plan.message_size[variable]
        inner = matrix(scratch.reals, 2 * block.size + rows.size, states, columns)
        if down:
            _clear(scratch.reals, 2 * block.size + rows.size, inner.size)
            for row in range(0 if entry else inputs.shape[0]):
                source = inputs[row, _SOURCE]
                if source >= factors:
                    _clear(values, start[source], plan.message_size[source - factors])
            if size == 1:  # a root
                values[start[message]] = 1.0
        sibling = factors + plan.sibling[variable] if plan.sibling[variable] >= 0 else -1
        while entry < size and work > 0:
            _seek(plan.scope_strides, plan.scope_start[message], inputs, entry)
            work -= _fill(tables, bucket, factors, goal != MINIMA)
            if down:
                entropy += _share(bucket, beliefs, start[message] + entry, state_start[variable], inner)
            else:
                _send(tables, rows, message, sibling, entry, goal == SUMS)
            entry += columns
        if down:
            _scatter(inner, np.int64(_INNER), inputs, offsets, values, start)
        if entry == size:
            step, entry, mass = step + 1, 0, 0.0
            if tables.shift[0, message] == np.inf or tables.shift[1, message] == np.inf:
                return -1, 0, 0.0
            for state in range(states if down else 0):
                mass += marginals[state_start[variable] + state]
            for state in range(states if down else 0):  # rounding must not leave a probability above 1
                marginals[state_start[variable] + state] /= mass
    return step, entry, entropy


@_kernel
def pass_labels(
    plan: Plan, tables: Tables, scratch: Scratch, labels: Ints, uniforms: Floats, step: int
) -> int:
    """From the roots down, draw each free variable in each row of `labels` from P(x | its separator).

    Without `uniforms`, give it its best state.
    """
    factors, work, drawing = tables.start.size - plan.sizes.size, scratch.slice_work, uniforms.size > 0
    while step < plan.preorder.size and work > 0:
        variable, step = plan.preorder[step], step + 1
        if plan.sizes[variable] == 1:
            continue
        bucket = _open(plan, tables, scratch, variable, labels)
        work -= _fill(tables, bucket, factors, drawing)
        block, rows = bucket.block, bucket.rows
        for row in range(labels.shape[0]):
            left = uniforms[row, variable] * rows[_TOTAL, row] if drawing else 0.0
            for state in range(plan.sizes[variable]):
                if not drawing:
                    if block[state, row] == 0:
                        labels[row, variable] = state
                        break
                elif block[state, row] > 0:  # so that rounding never leaves an impossible state
                    labels[row, variable] = state
                    left -= block[state, row]
                    if left < 0:
                        break
    return step
