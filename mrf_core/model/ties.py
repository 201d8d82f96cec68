"""Ties: which of a model's factors `fit` treats as one table."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, frozen
from ..errors import Refusal


class Ties:
    """The members of each tie, by their places in `Model.factors`."""

    def __init__(self) -> None:
        self._named: dict[Hashable, tuple[int, tuple[int, ...]]] = {}  # a tie's number and its table's shape
        self._members: list[tuple[int | slice, int | Ints]] = []
        self._count = 0

    def join(self, tie: Any, factors: int | slice, shape: tuple[int, ...]) -> None:
        if not isinstance(tie, Hashable):
            raise Refusal(f'tie is {tie!r}, but it must be a name, such as "edge".')
        number, shared = self._named.setdefault(tie, (self._count, shape))
        if shared != shape:
            raise Refusal(f"The tables of tie {tie!r} have shape {shared}, but this one has shape {shape}.")
        self._members.append((factors, number))
        self._count = max(self._count, number + 1)

    def join_equal(self, unary: Floats) -> None:
        """Tie those of the first factors, one for each row of `unary`, whose rows are equal."""
        kind = np.zeros(len(unary), np.int64)
        for column in unary.T:  # far quicker than sorting whole rows
            if np.any(column != column[0]) and kind.max() < kind.size - 1:
                values = np.unique(column, return_inverse=True)[1]
                kind = np.unique(kind * kind.size + values, return_inverse=True)[1].astype(np.int64)
        self._members.append((slice(len(unary)), self._count + kind))
        self._count += int(kind.max()) + 1

    def numbers(self, factors: int) -> Ints:
        numbers = np.full(factors, -1, np.int64)
        for members, number in self._members:
            numbers[members] = number
        return frozen(numbers)

    def __copy__(self) -> "Ties":
        ties = Ties()
        ties._named, ties._members, ties._count = dict(self._named), list(self._members), self._count
        return ties
