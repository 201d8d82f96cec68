"""Checks on tables of training data. Each error names the row and the column, counted from 0."""

from collections.abc import Callable, Hashable, Iterable, Sequence, Sized
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints
from ..checks import as_array, as_cells
from ..errors import Refusal
from ..frames import aligned, as_columns
from ..model import Variables
from ..model.labelled import by_columns, column_labels, in_order, labelled_items
from ..model.variables import is_missing, listed

MISSING = -1  # in a table of state indices


def as_states(data: Any, variables: Variables, hidden: Iterable[Hashable] = ()) -> Ints:
    """State indices (n, variables). A plain table of numbers holds indices; any other names its states.

    The `hidden` variables need no columns, and are `MISSING` whatever the data hold.
    """
    if len(variables.shape) == 2 and labelled_items(data) is None:  # a grid takes pictures, or just one
        pictures = as_cells(data)
        if pictures.ndim <= 3 and pictures.shape[-2:] == variables.shape:
            data = (data if isinstance(data, np.ndarray) else pictures).reshape(-1, len(variables))
    unseen = np.zeros(len(variables), bool)
    unseen[hidden_indices(variables, hidden)] = True
    names: Any = variables
    if unseen.any():
        names = [name for name, is_unseen in zip(variables, unseen, strict=True) if not is_unseen]
        labels = column_labels(data)
        if len(labels) == len(names) and set(labels) != set(names) and all(x in variables for x in labels):
            raise Refusal(
                f"The columns are {listed(labels)}, but the variables that are not hidden are "
                f"{listed(names)}. Label the columns with those, or pass a plain array to go by position."
            )
    if (present := {label for label, _ in labelled_items(data) or ()}) and present < set(names):
        absent = next(name for name in names if name not in present)
        raise Refusal(f"There is no column {absent!r}. Add it or, if it is never seen, list it in hidden.")
    table, by_name = cells_of(as_columns(data), names)
    if table.shape[1:] != unseen.shape:
        table = checked_shape(table, len(names), "variable")[:, np.maximum(np.cumsum(~unseen) - 1, 0)]
    missing = missing_cells(checked_shape(table, len(variables), "variable"))
    if by_name and variables.has_state_names:
        for column in np.flatnonzero(missing.any(axis=0) & ~unseen).tolist():
            if marks := list(filter(is_missing, variables.states_at(column))):
                is_state = np.array([cell is None for cell in table[:, column]])
                if variables.find_state(column, None) < 0 or not is_state.any():  # pandas makes None NaN
                    raise Refusal(
                        f"Variable {variables[column]!r} has a state named {marks[0]!r}, which cannot be "
                        'told from the gaps in its column. Name it, say, "no answer", or leave it out.'
                    )
                missing[:, column] &= ~is_state
    missing |= unseen
    if missing.any():  # any state stands in, so that the other cells are read and refused as ever
        firsts = (variables.states_at(column)[0] for column in range(len(variables)))
        table = np.where(missing, np.fromiter(firsts, object) if by_name else 0, table)
    rows = variables.state_indices(table, by_name)
    rows[missing] = MISSING
    return rows


def hidden_indices(variables: Variables, hidden: Iterable[Hashable]) -> list[int]:
    if isinstance(hidden, str) or not isinstance(hidden, Iterable):
        raise Refusal(f"hidden is {hidden!r}, but it must be a list of names, such as [{hidden!r}].")
    indices = {variables.index(name): name for name in hidden}
    if any(type(name) is bool and type(variables[index]) is not bool for index, name in indices.items()):
        raise Refusal("hidden holds True or False, like a mask, but it must list the variables' names.")
    return sorted(indices)


def cells_of(data: Any, names: Sequence[Any] = ()) -> tuple[NDArray[Any], bool]:
    """An array of `data`, and whether it names states. A gap never changes how the other cells are read."""
    table, labelled = _cells(data, names)
    if labelled or table.ndim != 2:
        return table, labelled
    if table.dtype.kind == "f" and type(data) in (list, tuple) and (gaps := np.isnan(table)).any():
        table = np.asarray(data, object)  # NaN has turned True into 1.0
        table[gaps] = None
    if table.dtype != object:
        return table, np.dtype(bool) in (table.dtype, getattr(data, "dtype", table.dtype))
    missing = missing_cells(table)
    kinds = set(map(type, table[~missing]))
    if missing.any() and all(issubclass(kind, Real) and kind is not bool for kind in kinds):
        return np.where(missing, np.nan, table).astype(float), False
    return table, True


def are_spins(table: NDArray[Any]) -> bool:
    """Whether a plain table holds −1 and +1, which cannot be indices."""
    return table.dtype.kind in "if" and bool(
        (table < 0).any() and (np.isnan(table) | (abs(table) == 1)).all()
    )


def missing_cells(table: NDArray[Any]) -> Bools:
    """Where a table holds None, NaN, or pandas' NA or NaT."""
    if table.dtype != object:
        return np.isnan(table)
    cells = table.ravel().tolist()
    try:
        is_gap: Callable[[Any], bool] = set(filter(is_missing, set(cells))).__contains__
    except TypeError:  # unhashable
        is_gap = is_missing
    return np.fromiter(map(is_gap, cells), bool, table.size).reshape(table.shape)


def distinct_rows(rows: Ints, shares: Floats) -> tuple[Ints, Floats, Ints]:
    """The distinct rows that have any weight, their total weights, and where each first occurs."""
    kept = np.flatnonzero(shares)
    if not rows.size:
        return rows[kept], shares[kept], kept
    keys = np.ascontiguousarray(rows[kept]).view(f"V{rows[0].nbytes}").ravel()  # far faster than axis=0
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return rows[kept[first]], np.bincount(group, shares[kept]).astype(float), kept[first]


def as_numbers(
    data: Any,
    columns: int | None,
    column_is: str,
    valid: Callable[[Floats], Bools],
    expected: str,
    labels: Sequence[Any] = (),
) -> NDArray[Any]:
    """A table of `valid` numbers, with columns in the order of `labels`. It may share `data`'s memory."""
    numbers = table = checked_shape(_cells(data, labels)[0], columns, column_is)
    if table.dtype == object:
        numbers = np.vectorize(lambda x: x if isinstance(x, Real | np.bool_) else np.nan, [float])(table)
    accepted = valid(numbers)
    if not accepted.all():
        row, column = np.argwhere(~accepted)[0]
        raise Refusal(f"Row {row}, column {column} is {table.item(row, column)!r}; expected {expected}.")
    return numbers


def _cells(data: Any, names: Sequence[Any]) -> tuple[NDArray[Any], bool]:
    """An array of `data`, and whether it had labels, which put its columns in the order of `names`."""
    if isinstance(data, str | PathLike):
        raise Refusal(f"Expected a table, but got {data!r:.60}. Read a file with mrf.read_csv first.")
    if type(data) in (list, tuple) and (labels := column_labels(data)):  # records
        rows = by_columns(data, names or labels)
        return as_cells([np.fromiter(row if np.iterable(row) else [row], object) for row in rows]), True
    columns = in_order(data, names, "column")
    if not columns or not all(
        isinstance(column, Sized) and not isinstance(column, str) for column in columns
    ):
        return as_cells(data), False
    arrays = list(map(_column, aligned(columns)))
    if len(lengths := sorted({len(array) for array in arrays})) > 1:
        raise Refusal(f"The columns differ in length, from {lengths[0]:,} to {lengths[-1]:,}.")
    is_mixed = len({array.dtype == bool for array in arrays}) > 1
    return np.stack(arrays, axis=1, dtype=object if is_mixed else None), True


def _column(values: Any) -> NDArray[Any]:
    """Numbers, or the objects themselves: NumPy would turn a timestamp into a number, and split a tuple."""
    array = as_cells(values)
    # Beside a gap or a column of floats, a long code such as a hash would be rounded.
    is_long = array.dtype.kind in "iuf" and (abs(array) >= 2**53).any()
    if array.ndim == 1 and not is_long and (array.dtype != object or hasattr(values, "axes")):
        return array
    return np.fromiter(as_array(values) if isinstance(values, np.ndarray) else values, object)


def checked_shape(table: NDArray[Any], columns: int | None, column_is: str) -> NDArray[Any]:
    if table.ndim == 1 and table.dtype == object:
        widths = [len(row) if isinstance(row, Sized) and not isinstance(row, str) else 1 for row in table]
        for row, width in enumerate(widths if set(widths) != {1} else ()):
            if width != (needed := columns or widths[0]):
                raise _wrong_width(row, width, needed, column_is)
    if table.ndim != 2 or not len(table) or (columns is None and not table.size):
        raise Refusal(
            f"The data have shape {table.shape}, but need one row for each example (at least one) "
            f"and one column for each {column_is}: shape (n, {columns or column_is + 's'})."
            + (" Put a single row in a list." if table.ndim < 2 and table.size else "")
        )
    if columns is not None and table.shape[1] != columns:
        raise _wrong_width(0, table.shape[1], columns, column_is)
    return table


def _wrong_width(row: int, width: int, needed: int, column_is: str) -> Refusal:
    fault = f"column {width} is missing" if width < needed else f"column {needed} is one too many"
    return Refusal(
        f"Row {row} has the wrong shape: {fault}. It has {width} columns, "
        f"and needs {needed}, one for each {column_is}."
    )
