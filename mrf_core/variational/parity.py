"""Parity checks as factors without tables.

A bit, or the parity of several, is described by its gap: the energy of 1 less that of 0. Each check keeps a
binary tree of the gaps of its bits and their sums, so that a message costs O(log k) for a check of k bits.
"""

from typing import NamedTuple

import numpy as np

from .._numba.compiling import helper, inlined
from .._numba.elementary import EXP_UNDERFLOW, exp_minus, log_of
from ..arrays import Bools, Floats, Ints, frozen, starts
from ..model import Flat
from ..model.parities import Parities


class Checks(NamedTuple):
    """The factors of a `Flat` from `first` on are parity checks."""

    first: int
    odd: Bools
    softness: float  # the temperature, or 0 for max product
    ceiling: float  # no message on a tree reaches it; around loops they would double for ever


NO_CHECKS = Checks(np.iinfo(np.int32).max, frozen(np.empty(0, np.bool_)), 0.0, np.inf)


def with_checks(flat: Flat, checks: Parities | None, softness: float) -> tuple[Flat, Checks]:
    """Append the checks to the factors. Like any factor, one on fewer than two variables is folded in."""
    if checks is None:
        return flat, NO_CHECKS
    lengths, unary = np.diff(checks.start).astype(np.intp), flat.unary.copy()
    single, kept = lengths == 1, lengths > 1
    unary[flat.state_start[checks.variables[checks.start[:-1][single]]] + ~checks.odd[single]] = np.inf
    variables, count = checks.variables[kept.repeat(lengths)], np.count_nonzero(kept)
    joined = flat._replace(
        unary=frozen(unary),
        constant=np.inf if checks.odd[lengths == 0].any() else flat.constant,
        scope_start=frozen(np.append(flat.scope_start, flat.scope_start[-1] + starts(lengths[kept])[1:])),
        scope_variables=frozen(np.append(flat.scope_variables, variables)),
        scope_strides=frozen(np.append(flat.scope_strides, np.zeros_like(variables))),
        weights=frozen(np.append(flat.weights, np.ones(count))),
    )
    own, shared = (np.abs(each[each < np.inf]) for each in (unary, flat.tables))
    with np.errstate(over="ignore"):
        span = 2 * (own.sum() + np.abs(flat.weights).sum() * shared.max(initial=0))
    ceiling = float(span + EXP_UNDERFLOW + unary.size)  # the states' count is more than any entropy
    return joined, Checks(flat.weights.size, frozen(checks.odd[kept]), softness, ceiling)


@inlined
def _gap_of_sum(first: float, second: float, softness: float) -> float:
    """The gap of the sum, modulo 2, of two bits: the tanh rule, in a form that cannot overflow."""
    weaker, stronger = min(abs(first), abs(second)), max(abs(first), abs(second))
    if softness and weaker and stronger < np.inf:
        alike, unlike = exp_minus((stronger + weaker) / softness), exp_minus((stronger - weaker) / softness)
        weaker += softness * log_of((1 + alike) / (1 + unlike))
    return weaker if (first < 0) == (second < 0) else -weaker


@inlined
def _leaf(scope_start: Ints, checks: Checks, factor: int, slot: int) -> tuple[int, int]:
    """Where the check's tree begins, and the slot's node in it. Node i sums the nodes 2i and 2i + 1."""
    first, stop = scope_start[factor], scope_start[factor + 1]
    return 2 * (first - scope_start[checks.first]), (stop - first) + (slot - first)


@helper
def tell_check(scope_start: Ints, checks: Checks, trees: Floats, factor: int, slot: int, gap: float) -> None:
    tree, node = _leaf(scope_start, checks, factor, slot)
    while trees[tree + node] != gap:
        trees[tree + node] = gap
        if node < 4:  # no message needs the root
            break
        gap, node = _gap_of_sum(gap, trees[tree + (node ^ 1)], checks.softness), node >> 1


@helper
def ask_check(scope_start: Ints, checks: Checks, trees: Floats, factor: int, slot: int) -> float:
    """The gap of the message to a slot, whose bit must make up the parity of the others."""
    tree, node = _leaf(scope_start, checks, factor, slot)
    gap = -np.inf if checks.odd[factor - checks.first] else np.inf
    while node > 1:
        gap, node = _gap_of_sum(gap, trees[tree + (node ^ 1)], checks.softness), node >> 1
    return gap
