"""A table that comes without a model: its columns become variables, and their values become states."""

from collections import Counter
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np

from ..arrays import Ints
from ..errors import Refusal
from ..frames import as_columns
from ..model import Variables
from ..model.labelled import column_labels, labelled_items
from ..model.variables import listed
from .data import MISSING, are_spins, cells_of, checked_shape, missing_cells

MAX_COLUMNS = 1000
MAX_STATES = 32  # in one column
MAX_TOTAL_STATES = 5000
MAX_CELLS = 20_000_000
_FEW = 10  # distinct values, too few to call a column an id or a measurement


class UnusableColumns(Refusal):
    """Columns that cannot be variables."""

    faults: str  # the message without its advice to drop them


def as_variables(data: Any) -> tuple[Variables, Ints]:
    """A variable for each column, and the table as state indices. It refuses what is not categorical."""
    labels = column_labels(data := as_columns(data))
    table, by_name = cells_of(data)
    count, width = checked_shape(table, None, "variable").shape
    if width > MAX_COLUMNS or table.size > MAX_CELLS:
        raise Refusal(
            f"The table has {count:,} rows of {width:,} columns, and the limits are {MAX_COLUMNS:,} columns "
            f"and {MAX_CELLS:,} cells. Choose some of the columns, or a sample of the rows."
        )
    if twice := [label for label, uses in Counter(labels).items() if uses > 1]:
        raise Refusal(f"More than one column is named {listed(twice)}. Give each a name of its own.")
    names, given = labels or range(width), dict(labelled_items(data) or ())
    rows, declared = np.full(table.shape, MISSING, np.int32), {}
    faults: dict[str, list[Any]] = {}
    by_name = by_name or are_spins(table)
    for index, name in enumerate(names):
        seen = ~missing_cells(table[:, index])
        cells = table[seen, index].tolist()
        try:
            states = _sorted_states(cells)
        except TypeError:
            raise Refusal(f"Column {name!r} holds lists or the like. Give one value in each cell.") from None
        if fault := _fault(states, len(cells), count, by_name):
            faults.setdefault(fault, []).append(name)
            continue
        # A category that no row has is still a state, which later data may hold.
        categories = getattr(getattr(given.get(name), "dtype", None), "categories", None)
        if isinstance(categories, Collection) and len(categories) <= MAX_STATES:
            states = list(map(_plain, categories))
        if not by_name:
            states = list(range(states[-1] + 1))
        declared[name] = len(states) if _are_indices(states) else states
        rows[seen, index] = list(map({state: code for code, state in enumerate(states)}.__getitem__, cells))
    if faults:
        found = " ".join(
            f"{'Column' if len(each) == 1 else 'Each of the columns'} {listed(each)} {fault}"
            for fault, each in faults.items()
        )
        refusal = UnusableColumns(f"{found} If a column cannot be mended, drop it.")
        refusal.faults = found
        raise refusal
    variables = Variables.declare(declared)
    variables.takes_positions = False
    if (total := variables.state_start[-1]) > MAX_TOTAL_STATES:
        raise Refusal(
            f"The columns have {total:,} states in all, and the limit is {MAX_TOTAL_STATES:,}. "
            "Choose some of the columns, or merge rare values."
        )
    return variables, rows


def _plain(cell: Any) -> Any:
    """One NaN makes a whole column floats, so 1.0 is read as 1."""
    cell = cell.item() if isinstance(cell, np.number | np.bool_ | np.str_) else cell
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _sorted_states(cells: list[Any]) -> list[Any]:
    """Numbers first."""
    states = map(_plain, set(cells))
    return sorted(states, key=lambda state: (0, state) if isinstance(state, Real) else (1, str(state)))


def _are_indices(states: list[Any]) -> bool:
    return all(type(state) is int and state == index for index, state in enumerate(states))


def _fault(states: list[Any], cells: int, rows: int, by_name: bool) -> str | None:
    """Why a column with these distinct values cannot be a variable, and what to do."""
    if len(states) == 1 and cells < rows:  # a tick box, or a pivot table of purchases
        return "has one value, and gaps. If a gap means no, fill the gaps with a value that says so."
    if len(states) < 2:
        return f"is {'constant' if states else 'empty'}, so it tells nothing about the others."
    if {str(state) for state in states if not isinstance(state, str)}.intersection(states):
        return "holds the same answer both as text and not, like '1' and 1: give it one type."
    numbers = all(isinstance(state, Real) for state in states)
    fractions = numbers and any(isinstance(state, float) for state in states)
    if len(states) > _FEW and len(states) > 0.9 * cells and not fractions:
        return "looks like an id, with a different value in nearly every row."
    if (fractions and len(states) > _FEW) or (numbers and len(states) > MAX_STATES):
        return "looks continuous: cut it into a few ranges."
    if len(states) > MAX_STATES:
        return f"has more than {MAX_STATES} different values: merge the rare ones."
    if not by_name and (fractions or not 0 <= states[0] < states[-1] < MAX_STATES):
        return (
            f"does not hold state indices from 0 to {MAX_STATES - 1}, as a plain table of numbers must: "
            "pass a dict of columns or a data frame."
        )
    return None
