"""Finding assignments that satisfy parity checks, which are linear equations modulo 2."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from ..arrays import Floats, Ints, starts
from ..model import Model
from ..sampling.possible import best_unary, find_possible, hard_table_sizes

# The most checks that are solved as equations, which takes cubic time: to see that Z > 0, and to decode.
TESTED_CHECKS, REPAIRED_CHECKS = 256, 4096
_SEARCHED_BITS, _SEARCHED_LENGTH = 64, 12


class Equations:
    """Parity checks after Gaussian elimination. Each is left with a last bit, its pivot, that it decides."""

    def __init__(self, scopes: Iterable[list[int]], odd: Iterable[bool]) -> None:
        self._rows: dict[int, int] = {}  # by length; bit 0 of a row is its right side, and bit i + 1 is xᵢ
        for scope, side in zip(scopes, odd, strict=True):
            row = side + sum(2 << bit for bit in scope)
            while (length := row.bit_length()) in self._rows:
                row ^= self._rows[length]
            if row:
                self._rows[length] = row
        self.solvable = 1 not in self._rows
        self.pivots = [length - 2 for length in sorted(self._rows)]

    def complete(self, bits: Ints) -> Ints:
        """The solution that agrees with `bits` everywhere but at the pivots."""
        word = 2 * int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little") + 1
        solution = bits.copy()
        for pivot in self.pivots:
            if (self._rows[pivot + 2] & word).bit_count() % 2:
                word ^= 2 << pivot
                solution[pivot] ^= 1
        return solution


def refuse_impossible(model: Model) -> None:
    """Messages alone can miss that Z = 0. This shows it where that is cheap."""
    rest, checks = model.without_parities(), model.parities
    labels = find_possible(rest, best_unary(rest))
    if checks is not None and labels is not None and (model.observed or checks.odd.size <= TESTED_CHECKS):
        _satisfy(model, labels, np.zeros(labels.size), TESTED_CHECKS)


def repaired(model: Model, labels: Ints, confidence: Floats) -> Ints:
    """On a loop, decoding can run into a hard zero. Returns a possible assignment nearby, if one is found."""
    found = find_possible(model.without_parities(), labels)
    labels = labels if found is None else found
    return labels if model.parities is None else _satisfy(model, labels, confidence, REPAIRED_CHECKS)


def _satisfy(model: Model, labels: Ints, confidence: Floats, most: int) -> Ints:
    """Solve the checks for the bits to flip, which are among the least confident."""
    checks, flat = model.parities, model.without_parities().flat
    assert checks is not None
    broken = ~checks.satisfied(labels)
    if not broken.any():
        return labels
    lengths = np.diff(checks.start)
    if labels.size <= _SEARCHED_BITS and lengths.max() <= _SEARCHED_LENGTH and hard_table_sizes(flat).any():
        found = find_possible(model, labels)  # the other zeros are no equations
        return labels if found is None else found
    free = flat.unary[flat.state_start[checks.variables] + 1 - labels[checks.variables]] < np.inf
    start, variables = starts(free)[checks.start], checks.variables[free]
    if broken[start[:-1] == start[1:]].any():
        raise model.impossible()
    if lengths.size > most:
        return labels

    order = np.argsort(-confidence, kind="stable")
    places = np.argsort(order)[variables].tolist()
    scopes = (places[first:stop] for first, stop in pairwise(start.tolist()))
    equations = Equations(scopes, broken.tolist())
    if not equations.solvable:
        raise model.impossible()
    labels = labels.copy()
    labels[order] ^= equations.complete(np.zeros(labels.size, np.uint8))
    return labels
