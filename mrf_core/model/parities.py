"""Parity checks, kept as their scopes alone, since a check on k variables has a table of 2ᵏ entries."""

from array import array
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, frozen, starts
from ..errors import Refusal
from .flat import FactorArrays

MAX_TABLED = 24  # variables in one check


class Parities(NamedTuple):
    """Check c allows only the states of `variables[start[c] : start[c + 1]]` whose sum is `odd[c]` mod 2."""

    start: Ints  # int64 (checks + 1,)
    variables: Ints  # int32
    odd: Bools

    def satisfied(self, labels: Ints) -> Bools:
        """Whether each check holds."""
        return np.diff(starts(labels[self.variables])[self.start]) % 2 == self.odd

    def tabled(self) -> FactorArrays:
        """The checks as ordinary factors. Those that are alike share a table."""
        lengths = np.diff(self.start)
        if (longest := lengths.max()) > MAX_TABLED:
            raise Refusal(
                f"This call needs the table of each parity check, which is built for at most {MAX_TABLED} "
                f"variables, and one check has {longest:,}. belief_propagation takes checks of any length."
            )
        kinds, kind = np.unique(2 * lengths + self.odd, return_inverse=True)
        tables = [_table(*divmod(each, 2)) for each in kinds.tolist()]
        table_start = starts(2 ** (kinds // 2))[kind]
        return FactorArrays(
            self.start, self.variables, table_start, np.ones(kind.size), np.concatenate(tables)
        )


class ParityBuffer:
    """Checks added one at a time."""

    def __init__(self) -> None:
        self._start, self._variables, self._odd = array("q", [0]), array("i"), array("b")

    def __len__(self) -> int:
        return len(self._odd)

    def append(self, scope: list[int], odd: bool) -> None:
        self._variables.fromlist(scope)
        self._start.append(len(self._variables))
        self._odd.append(odd)

    def arrays(self) -> Parities:
        arrays = np.array(self._start), np.array(self._variables), np.array(self._odd, np.bool_)
        return Parities(*map(frozen, arrays))


def _table(length: int, odd: int) -> Floats:
    broken = np.array([odd], np.bool_)
    for _ in range(length):
        broken = np.concatenate([broken, ~broken])
    return np.where(broken, np.inf, 0.0)
