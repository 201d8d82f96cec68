"""Belief propagation along the rows of a grid, for many pixels at once.

Arrays end in (state, column). Sum product holds probabilities, and max product energies. A table is its
highest energy, the cap, and a list of the entries below that, so Potts and truncated priors cost O(K).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._numba.compiling import inlined, kernel
from .._numba.lanes import LANES, Lanes, differ, load, splice, spread, store
from .._numba.memory import LINE, prefetch
from ..arrays import Floats, Ints
from .semiring import over, plus, times

RIGHT, LEFT, DOWN, UP = range(4)  # the way that a message travels
MARGIN = LINE  # columns before the first pixel


class Rows(NamedTuple):
    """Each row has C columns: a margin, the pixels, and at least one more, past a whole number of lanes."""

    width: int
    unary: Floats  # (H, K, C)
    messages: Floats  # (H + 2, 4, K, C), by receiver; the border takes those that leave the grid
    totals: Floats  # (H, 2, C), by sender: what the messages right and down were normalised by
    entry_start: Ints  # (2, ⌈K/2⌉ + 1): with and against the table, the entries of each two receiving states
    entries: Ints  # (entries, 3): a sending state, and the level of its term for each of the two
    values: Floats  # (levels,) when all edges weigh the same; the first adds nothing and the last is the cap
    edge_values: Floats  # otherwise (2, H + 1, levels, C), horizontal then vertical, by the later pixel
    dense: Floats  # (2, ⌈K/2⌉, K, 2): all the terms in place of a list, if it would leave few out
    gathered: Floats  # scratch (K · LANES,)
    sent: Floats  # scratch (K · LANES,)


@inlined
def _gather(maximum: bool, rows: Rows, row: int, way: int, x: int) -> Lanes:
    """Combine each unary term with its messages, but for the one from the receiver. Returns the total."""
    messages, total = rows.messages, spread(np.inf if maximum else 0.0)
    for state in range(rows.unary.shape[1]):
        along = times(maximum, load(rows.unary, (row, state, x)), load(messages, (row + 1, way, state, x)))
        across = times(
            maximum,
            load(messages, (row + 1, way ^ 2, state, x)),
            load(messages, (row + 1, way ^ 3, state, x)),
        )
        product = times(maximum, along, across)
        store(rows.gathered, (state * LANES,), product)
        total = plus(maximum, total, product)
    return total


@inlined
def _level(rows: Rows, row: int, way: int, x: int, level: int) -> Lanes:
    """One of the table's values, on the edges that the messages cross."""
    if rows.edge_values.size:
        return load(rows.edge_values, (way >> 1, row + (way == DOWN), level, x + (way == RIGHT)))
    return spread(rows.values[level])


@inlined
def _fetch_share(rows: Rows, row: int, way: int, x: int, pair: int) -> None:
    """Ask for a little of the next row, so that memory works while the sums are made."""
    last = rows.unary.shape[1] - 1
    for line in range(LANES // LINE):
        column = x + line * LINE
        prefetch(rows.messages, (row + 1, way, 2 * pair, column))
        prefetch(rows.messages, (row + 1, way, min(2 * pair + 1, last), column))
        if way < 2:
            prefetch(rows.unary, (row, min(2 * pair + way, last), column))


@inlined
def _through_table(
    maximum: bool, rows: Rows, row: int, way: int, x: int, gathered: Lanes, ahead: int
) -> Lanes:
    """Make the messages from the gathered terms and their total. Returns the messages' own total."""
    start, entries, states = rows.entry_start[way & 1], rows.entries, rows.unary.shape[1]
    dense = rows.dense[way & 1]
    capped = times(maximum, _level(rows, row, way, x, rows.values.size - 1), gathered)
    total = spread(np.inf if maximum else 0.0)
    for pair in range(start.size - 1):  # two states share each load
        even = odd = capped
        _fetch_share(rows, ahead, way, x, pair)
        if rows.dense.size:
            for state in range(states):
                source = load(rows.gathered, (state * LANES,))
                even = plus(maximum, even, times(maximum, spread(dense[pair, state, 0]), source))
                odd = plus(maximum, odd, times(maximum, spread(dense[pair, state, 1]), source))
        for entry in range(start[pair], start[pair + 1]):
            source = load(rows.gathered, (entries[entry, 0] * LANES,))
            even = plus(maximum, even, times(maximum, _level(rows, row, way, x, entries[entry, 1]), source))
            odd = plus(maximum, odd, times(maximum, _level(rows, row, way, x, entries[entry, 2]), source))
        store(rows.sent, (2 * pair * LANES,), even)
        total = plus(maximum, total, even)
        if 2 * pair + 1 < states:
            store(rows.sent, ((2 * pair + 1) * LANES,), odd)
            total = plus(maximum, total, odd)
    return total


@inlined
def _deliver(
    maximum: bool,
    rows: Rows,
    row: int,
    way: int,
    x: int,
    total: Lanes,
    damping: float,
    tolerance: float,
    floor: float,
    moved: bool,
) -> bool:
    """Normalise and store the new messages, and say whether any has moved by more than the tolerance yet."""
    store(rows.totals, (row, way >> 1, x), total)
    inverse, pixels = over(maximum, spread(0.0 if maximum else 1.0), total), MARGIN + rows.width - x
    for state in range(rows.unary.shape[1]):
        receivers = row + 1 + (way == DOWN) - (way == UP), way, state, x + (way == RIGHT) - (way == LEFT)
        new = times(maximum, load(rows.sent, (state * LANES,)), inverse)
        if damping or not moved or pixels < LANES:
            old = load(rows.messages, receivers)
            new = splice(pixels, new, old)  # the lanes past the last pixel send nothing
            moved = moved or differ(new, old, spread(tolerance) * (new + spread(floor)))
            new = spread(damping) * old + spread(1 - damping) * new
        store(rows.messages, receivers, new)
    return moved


def _sweeper(maximum: bool) -> Callable[[Rows, int, int, bool, float, float, float], bool]:
    @kernel(_nrt=False)
    def sweep(
        rows: Rows, first: int, stop: int, upwards: bool, damping: float, tolerance: float, floor: float
    ) -> bool:
        """Send the messages of the sweep's rows from `first` to `stop`. True if any moved."""
        height, blocks, moved = len(rows.unary), (rows.width + LANES - 1) // LANES, np.bool_(False)
        for step in range(first, stop):
            row = height - 1 - step if upwards else step
            ahead = max(row - 1, 0) if upwards else min(row + 1, height - 1)
            for turn in range(4):
                way = turn ^ 1  # RIGHT and DOWN come second, so theirs are the totals that remain
                for block in range(blocks):  # against the way, so that no block reads what another just sent
                    x = MARGIN + LANES * (blocks - 1 - block if way == RIGHT else block)
                    gathered = _gather(maximum, rows, row, way, x)
                    total = _through_table(maximum, rows, row, way, x, gathered, ahead)
                    moved = _deliver(maximum, rows, row, way, x, total, damping, tolerance, floor, moved)
        return bool(moved)

    return sweep


sum_sweep, max_sweep = _sweeper(False), _sweeper(True)


@kernel(_nrt=False)
def decode(rows: Rows, table: Floats, horizontal: Floats, vertical: Floats, labels: Ints) -> None:
    """Fix the pixels in reading order, each given its fixed neighbours and the messages from the others."""
    (height, width), states = labels.shape, len(table)
    for y in range(height):
        incoming = rows.messages[y + 1]
        for x in range(width):
            lowest = np.inf
            for state in range(states):
                at = MARGIN + x
                energy = rows.unary[y, state, at] + incoming[LEFT, state, at] + incoming[UP, state, at]
                if x:
                    energy += horizontal[y, x - 1] * table[labels[y, x - 1], state]
                if y:
                    energy += vertical[y - 1, x] * table[labels[y - 1, x], state]
                if energy < lowest:
                    lowest, labels[y, x] = energy, state
