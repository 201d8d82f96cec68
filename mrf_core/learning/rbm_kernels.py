"""Block Gibbs sampling and contrastive divergence for an RBM, in single precision."""

import numpy as np
from numpy.typing import NDArray

from .._numba import splitmix
from .._numba.compiling import helper, kernel
from .._numba.elementary import exp_minus
from ..arrays import Bools, Ints

Singles = NDArray[np.float32]
Layers = tuple[Singles, Singles, Singles]  # weights (visible, hidden), visible bias, hidden bias
Counter = NDArray[np.uint64]  # one word: the state of a SplitMix64 generator

_ONE = np.float32(1)
_SATURATED = np.float32(20)  # larger inputs could leave subnormal numbers, which are slow

_kernel = kernel(fastmath={"contract"})
_helper = helper(fastmath={"contract"}, _nrt=True)


@_kernel
def _activate(inputs: Singles, bias: Singles) -> None:
    """The logistic function of inputs + bias, in place."""
    for row in range(inputs.shape[0]):
        for unit in range(bias.size):
            inputs[row, unit] += bias[unit]
    flat = inputs.reshape(-1)
    for index in range(flat.size):
        odds = np.float32(exp_minus(min(abs(flat[index]), _SATURATED)))  # of the less likely state
        flat[index] = (_ONE if flat[index] >= 0 else odds) / (_ONE + odds)


@_helper
def _toss(probabilities: Singles, counter: Counter) -> None:
    """Replace each probability by a draw of 0 or 1."""
    flat, state = probabilities.reshape(-1), counter[0]
    for index in range(flat.size):
        state += splitmix.STEP
        uniform = np.float32(np.int32(splitmix.mixed(state) >> np.uint64(40))) * np.float32(2.0**-24)
        flat[index] = _ONE if uniform < flat[index] else np.float32(0)
    counter[0] = state


@_helper
def _list_lit(visible: Singles, lit: Ints, counts: Ints) -> None:
    """List the columns of each row's ones."""
    for row in range(visible.shape[0]):
        count = np.uint64(0)
        for unit in range(visible.shape[1]):
            lit[row, count] = unit
            count += np.uint64(visible[row, unit] != 0)
        counts[row] = count


@_helper
def _add_listed(totals: Singles, table: Singles, lists: Ints, counts: Ints) -> None:
    """Add to each row of `totals` the rows of `table` that its list names: a sparse matrix product."""
    width = totals.shape[1]
    for row in range(totals.shape[0]):
        total, listed, whole = totals[row], lists[row], counts[row] // 4 * 4
        for at in range(0, whole, 4):  # four at once, to store a quarter as often
            a, b = table[listed[at]], table[listed[at + 1]]
            c, d = table[listed[at + 2]], table[listed[at + 3]]
            for column in range(width):
                total[column] += (a[column] + b[column]) + (c[column] + d[column])
        for at in range(whole, counts[row]):
            a = table[listed[at]]
            for column in range(width):
                total[column] += a[column]


@_helper
def _up(layers: Layers, visible: Singles, hidden: Singles, lit: Ints, counts: Ints) -> None:
    """P(h = 1 | v). Given room in `lit`, it lists the pixels that are on and skips the rest."""
    weights, _, hidden_bias = layers
    if lit.size:
        _list_lit(visible, lit, counts)
        hidden.fill(0)
        _add_listed(hidden, weights, lit, counts)
    else:
        np.dot(visible, weights, hidden)
    _activate(hidden, hidden_bias)


@_helper
def _down(layers: Layers, hidden: Singles, visible: Singles, counter: Counter) -> None:
    """Draw h from its probabilities, and then v given h."""
    weights, visible_bias, _ = layers
    _toss(hidden, counter)
    np.dot(hidden, weights.T, visible)
    _activate(visible, visible_bias)
    _toss(visible, counter)


@_helper
def _copy(source: Singles, target: Singles) -> None:
    flat_source, flat_target = source.reshape(-1), target.reshape(-1)
    for index in range(flat_source.size):
        flat_target[index] = flat_source[index]


@_kernel
def block_gibbs(layers: Layers, visible: Singles, known: Bools, sweeps: int, counter: Counter) -> None:
    """Advance each row of `visible`, holding its `known` pixels."""
    start, hidden = visible.copy(), np.empty((len(visible), layers[2].size), np.float32)
    lit, counts = np.empty((0, 0), np.uint32), np.empty(0, np.int64)
    for _ in range(sweeps):
        _up(layers, visible, hidden, lit, counts)
        _down(layers, hidden, visible, counter)
        for row in range(len(visible)):
            for unit in range(visible.shape[1]):
                if known[row, unit]:
                    visible[row, unit] = start[row, unit]


@_kernel
def contrastive_divergence(
    layers: Layers,
    data: NDArray[np.uint8],
    batches: Ints,
    visible: Singles,
    hidden: Singles,
    k: int,
    persistent: bool,
    rate: float,
    sparse: bool,
    counter: Counter,
) -> None:
    """One update for each row of `batches`.

    The first half of `visible` takes the batch, and the second holds the chains. `hidden` has their
    hidden probabilities likewise, and those of the chains carry over between calls.
    """
    weights, visible_bias, hidden_bias = layers
    size, (pixels, units) = batches.shape[1], weights.shape
    signed = np.empty_like(hidden)
    change = np.empty((0 if sparse else pixels, units), np.float32)
    lit, counts = np.empty((2 * size, pixels if sparse else 0), np.uint32), np.empty(2 * size, np.int64)
    rows, row_counts = np.empty((pixels if sparse else 0, 2 * size), np.uint32), np.empty(pixels, np.int64)
    for batch in range(len(batches)):
        for row in range(size):
            example = data[batches[batch, row]]
            for pixel in range(pixels):
                visible[row, pixel] = example[pixel]
        _up(layers, visible[:size], hidden[:size], lit[:size], counts[:size])
        if not persistent:
            _copy(hidden[:size], hidden[size:])
        for _ in range(k):
            _down(layers, hidden[size:], visible[size:], counter)
            _up(layers, visible[size:], hidden[size:], lit[size:], counts[size:])

        for row in range(2 * size):  # data minus chains
            scale = np.float32(rate / size if row < size else -rate / size)
            for pixel in range(pixels):
                visible_bias[pixel] += scale * visible[row, pixel]
            for unit in range(units):
                signed[row, unit] = scale * hidden[row, unit]
                hidden_bias[unit] += signed[row, unit]
        if sparse:
            row_counts.fill(0)
            for row in range(2 * size):
                for at in range(counts[row]):
                    on = lit[row, at]
                    rows[on, row_counts[on]] = row
                    row_counts[on] += 1
            _add_listed(weights, signed, rows, row_counts)
        else:
            np.dot(visible.T, signed, change)
            for pixel in range(pixels):
                for unit in range(units):
                    weights[pixel, unit] += change[pixel, unit]
