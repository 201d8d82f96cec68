"""Parity checks, kept as their scopes alone, since a check on k variables has a table of 2ᵏ entries."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, frozen, starts
from ..checks import as_floats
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

    def after(self, earlier: "Parities | None") -> "Parities":
        """Those checks and then these, read-only."""
        if earlier is None:
            return Parities._make(map(frozen, self))
        later = self._replace(start=self.start[1:] + earlier.start[-1])
        return Parities._make(map(frozen, map(np.append, earlier, later)))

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
    """Checks that are arrays already, and then those added one at a time."""

    def __init__(self, packed: Parities | None = None) -> None:
        self._packed = packed
        self.variables: list[int] = []  # the scopes, end to end
        self.kinds: list[int] = []  # twice a check's length, plus 1 if it is odd

    def __bool__(self) -> bool:
        return self._packed is not None or bool(self.kinds)

    def arrays(self) -> Parities | None:
        if not self.kinds:
            return self._packed
        kinds, variables = np.array(self.kinds, np.int64), np.fromiter(self.variables, np.int32)
        return Parities(starts(kinds >> 1), variables, kinds & 1 == 1).after(self._packed)


def read_checks(matrix: Any, odd: Any, count: int) -> Parities:
    """The rows of a dense or SciPy sparse matrix, with a column for each of `count` variables."""
    sparse = hasattr(matrix, "tocsr")
    if not sparse and getattr(matrix, "dtype", np.dtype(object)).kind not in "biu":
        matrix = as_floats("matrix", matrix)
    if matrix.ndim != 2 or matrix.shape[1] != count:
        raise Refusal(f"matrix has shape {matrix.shape}, but needs a row for each check and {count} columns.")
    if sparse:
        if not (matrix := matrix.tocsr()).has_canonical_format:
            (matrix := matrix.copy()).sum_duplicates()
        entries = matrix.data[matrix.data != 0]
        start, variables = starts(matrix.data != 0)[matrix.indptr], matrix.indices[matrix.data != 0]
    else:
        rows, variables = np.divmod(np.flatnonzero(matrix := np.asarray(matrix)), max(count, 1))
        entries, start = matrix[rows, variables], starts(np.bincount(rows, minlength=len(matrix)))
    if (entries != 1).any():
        raise Refusal("matrix must hold only 0 and 1. A 1 puts its column's variable in its row's check.")
    odd, checks = as_floats("odd", odd), start.size - 1
    if odd.shape not in ((), (checks,)) or ((odd != 0) & (odd != 1)).any():
        raise Refusal(f"odd must be True or False, or a list of {checks} of them, one for each check.")
    return Parities(start, variables.astype(np.int32), np.full(checks, odd == 1))


def _table(length: int, odd: int) -> Floats:
    broken = np.array([odd], np.bool_)
    for _ in range(length):
        broken = np.concatenate([broken, ~broken])
    return np.where(broken, np.inf, 0.0)
