"""Finding assignments that satisfy parity checks, which are linear equations modulo 2."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from ..arrays import Floats, Ints, starts
from ..model import Marginals, Model
from ..model.possible import best_unary, find_possible, hard_table_sizes

# The most checks that are solved as equations, which takes cubic time: to see that Z > 0 before
# a run and after one, and to decode.
TESTED_CHECKS, RETESTED_CHECKS, REPAIRED_CHECKS = 256, 16384, 4096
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


def refuse_impossible(model: Model, most: int = TESTED_CHECKS) -> None:
    """Messages alone can miss that Z = 0. This shows it, if it takes solving at most so many checks."""
    rest, checks = model.without_parities(), model.parities
    labels = find_possible(rest, best_unary(rest))
    if checks is not None and labels is not None and (model.observed or checks.odd.size <= most):
        _satisfy(model, labels, np.zeros(labels.size), most)


def refuse_contradiction(model: Model, marginals: Marginals) -> None:
    """Test more checks after a run, unless the decoded word or that of zeros shows that there is no need."""
    if (checks := model.parities) is not None and TESTED_CHECKS < checks.odd.size <= RETESTED_CHECKS:
        rest, decoded = model.without_parities(), marginals.array.argmax(axis=-1).ravel().astype(np.int32)
        words = (each for each in (decoded, np.zeros_like(decoded)) if checks.satisfied(each).all())
        if all(rest.energy_of_labels(word) == np.inf for word in words):
            refuse_impossible(model, RETESTED_CHECKS)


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
