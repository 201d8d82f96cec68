"""Input that carries labels of its own: dicts, series, data frames, records and structured arrays.

Labels win over positions. pandas is recognised by its attributes, so it need not be installed.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..checks import as_cells, as_floats
from ..errors import Refusal
from .variables import Variables, listed


def labelled_items(value: Any) -> list[tuple[Any, Any]] | None:
    """Each label with its entry, or with its column if `value` is a table. None if it has no labels."""
    if hasattr(value, "items"):
        return list(value.items())
    if hasattr(value, "_fields"):
        return list(zip(value._fields, value, strict=True))
    if hasattr(value, "keys"):  # a row of sqlite3
        return [(label, value[label]) for label in value.keys()]  # noqa: SIM118
    labels = getattr(getattr(value, "dtype", None), "names", None) or getattr(value, "columns", None)
    return None if labels is None else [(label, value[label]) for label in labels]


def indexed_states(assignment: Any, variables: Variables) -> dict[int, int]:
    """Named variables and states, as indices."""
    if (items := labelled_items(assignment)) is None:
        raise Refusal(f'Expected a dict of variables and states, such as {{"A": 1}}; got {assignment!r}.')
    indices = variables.indices([name for name, _ in items])
    return {i: variables.state_index(i, state) for i, (_, state) in zip(indices, items, strict=True)}


def in_order(value: Any, names: Sequence[Any], what: str) -> list[Any] | None:
    """The entries or columns of `value` in the order of `names`, or None if it has no labels.

    Labels match exactly, or else as text in any case. They are in order already if they are 0, 1, 2, …
    or have nothing to do with `names`.
    """
    if (items := labelled_items(value)) is None:
        return None
    labels = [label for label, _ in items]
    if not names or labels == list(names):
        return [entry for _, entry in items]
    for key in (lambda label: label, _as_text):
        keys, wanted = list(map(key, labels)), list(map(key, names))
        entries = dict(zip(keys, (entry for _, entry in items), strict=True))
        if len(distinct := set(wanted)) == len(wanted) and distinct <= entries.keys():
            if sum(label in distinct for label in keys) > len(wanted):
                raise Refusal(f"More than one {what} has the same label: {listed(labels)}.")
            return [entries[name] for name in wanted]
    if labels == list(range(len(labels))) or (distinct.isdisjoint(keys) and not isinstance(value, Mapping)):
        return [entry for _, entry in items]
    missing = next((name for name in names if _as_text(name) not in entries), None)
    missing = next((name for name in names if name not in labels), None) if missing is None else missing
    if missing is None:
        raise Refusal(f"More than one {what} has the same label, so they cannot be matched: {listed(names)}.")
    raise Refusal(f"There is no {what} {missing!r}: the labels are {listed(labels)}. Use {listed(names)}.")


def by_columns(matrix: Any, names: Sequence[Any]) -> Any:
    """A data frame as an array, with its columns in the order of `names`. Anything else is unchanged."""
    if not hasattr(matrix, "columns") or len(matrix.columns) != len(names):
        return matrix
    return np.transpose(in_order(matrix, names, "column") or matrix)


def along_rows(column: Any, data: Any) -> Any:
    """A series in the order of the rows of `data`, where both have an index. Anything else is unchanged."""
    if isinstance(data, Mapping):  # of columns, whose rows are in the order of the first series
        data = next((each for each in data.values() if hasattr(each, "axes")), None)
    if hasattr(column, "axes") and hasattr(data, "axes") and not column.axes[0].equals(data.axes[0]):
        rows = list(data.axes[0])
        if len(distinct := set(rows)) < len(rows) and distinct <= set(column.axes[0]):  # as after a bootstrap
            raise Refusal(
                "More than one row has the same label, and a series that goes with the rows has another "
                "index. Take it from the same frame, or pass its .to_numpy() to go by position."
            )
        return in_order(column, rows, "row")
    return column


def check_unshuffled(name: str, values: Any) -> None:
    """Rows labelled 0 to n − 1 in another order may be meant by label or by position."""
    if not hasattr(values, "axes") or (index := values.axes[0]).is_monotonic_increasing:
        return
    if set(index) == set(range(len(index))):
        raise Refusal(
            f"The rows of {name} are numbered from 0, but out of order. "
            "Pass its .sort_index() to go by label, or its .to_numpy() to go by position."
        )


def check_not_names(ends: Ints, names: Iterable[Any], remedy: str) -> None:
    """Where variables are named by numbers, such as a data frame's ids, an edge could mean either."""
    positions = {name: position for position, name in enumerate(names) if isinstance(name, Hashable)}
    used = np.unique(ends).tolist()
    if all(end in positions for end in used) and any(positions[end] != end for end in used):
        raise Refusal(
            f"edges must hold positions, but its numbers are also names, in another order. {remedy}: "
            "pd.Index(names).get_indexer(np.ravel(edges)).reshape(-1, 2) turns names into positions."
        )


def as_labels(assignment: Any, variables: Variables, observed: Mapping[int, int]) -> Ints:
    """Every variable's state index. Names may leave out the `observed`."""
    items = labelled_items(assignment)
    if getattr(assignment, "ndim", 1) > 1:  # the labels of a grid's data frame are only its coordinates
        items = None
    if items is not None and (
        isinstance(assignment, Mapping) or (observed and all(name in variables for name, _ in items))
    ):
        states = {**observed, **indexed_states(assignment, variables)}
        missing = next((index for index in range(len(variables)) if index not in states), None)
        if missing is not None:
            raise Refusal(f"The assignment gives no state for variable {variables[missing]!r}.")
        return np.array([states[index] for index in range(len(variables))], dtype=np.int32)
    entries = None if items is None else in_order(assignment, variables, "entry")
    cells = as_cells(assignment) if entries is None else np.fromiter(entries, object)
    if cells.shape not in (variables.shape, (len(variables),)):
        raise Refusal(
            f"Expected a dict, or whole-number state indices of shape {variables.shape}; "
            f"got {cells.dtype} of shape {cells.shape}."
        )
    return variables.state_indices(cells.reshape(1, cells.size), by_name=False, name_rows=False)[0]


def as_table(name: str, values: Any, variables: Variables, scope: list[int]) -> Floats:
    """A private array with an axis for each variable of `scope`, and its entries in the states' order."""
    table = as_floats(name, _arranged(name, values, variables, scope))
    if table.shape != (shape := tuple(map(variables.cardinalities.item, scope))):
        raise Refusal(f"{name} has shape {table.shape}, but its variables need shape {shape}.")
    return table


def _as_text(label: Any) -> str:
    return str(label).strip().casefold()


def _arranged(name: str, values: Any, variables: Variables, scope: list[int]) -> Any:
    if not scope or type(values) is np.ndarray:
        return values
    if type(values) in (list, tuple):
        return values if len(scope) == 1 else [_arranged(name, row, variables, scope[1:]) for row in values]
    if hasattr(values, "axes"):
        return _from_pandas(name, values, variables, scope)
    if not (items := labelled_items(values)):
        return values
    if all(isinstance(key, tuple) and len(key) == len(scope) > 1 for key, _ in items) and (
        variables.find_state(scope[0], items[0][0]) < 0
    ):
        return _placed(name, items, variables, scope)
    rows = [((key,), _arranged(name, row, variables, scope[1:])) for key, row in items]
    return _placed(name, rows, variables, scope[:1])


def _from_pandas(name: str, values: Any, variables: Variables, scope: list[int]) -> Floats:
    """Each level of the index and the columns is a variable: the one that it is named after, if any."""
    titles = [title for axis in values.axes for title in axis.names]
    if len(titles) != len(scope):
        raise Refusal(f"{name} has {len(titles)} levels of labels, but needs one for each of its variables.")
    unclaimed, named = list(scope), {}
    for key in (str, _as_text):
        for level, title in enumerate(titles):
            owners = [index for index in unclaimed if key(variables[index]) == key(title)]
            if owners and title is not None and level not in named:
                named[level] = owners[0]
                unclaimed.remove(owners[0])
    order = [named[level] if level in named else unclaimed.pop(0) for level in range(len(scope))]
    others = {
        _as_text(title) for level, title in enumerate(titles) if title is not None and level not in named
    }
    if order != scope and others and not others.isdisjoint(map(_as_text, variables)):
        # As when the table of January and February is used again for February and March.
        raise Refusal(
            f"{name} was made for {listed(titles)}, so its names and its order disagree about the axes. "
            "Name them after these variables with .rename_axis(), or pass .to_numpy() to go by position."
        )

    keys: list[list[tuple[Any, ...]]] = []
    for axis, index in zip(values.axes, (order[0], order[-1]), strict=False):
        labels = list(axis)
        is_default = hasattr(axis, "step") and labels == list(range(variables.cardinalities[index]))
        if is_default and any(variables.find_state(index, label) < 0 for label in labels):
            labels = list(variables.states(index))
        keys.append(labels if hasattr(axis, "levels") else [(label,) for label in labels])
    cells = zip((sum(key, ()) for key in product(*keys)), np.asarray(values).flat, strict=True)
    return _placed(name, list(cells), variables, order).transpose([order.index(index) for index in scope])


def _placed(name: str, items: list[tuple[Any, Any]], variables: Variables, scope: list[int]) -> Floats:
    """The entries of (states, entry) pairs, of which each combination of states must have just one."""
    entries = {}
    for labels, entry in items:
        cell = tuple(map(variables.find_state, scope, labels))
        if -1 in cell:
            index, label = scope[cell.index(-1)], labels[cell.index(-1)]
            raise Refusal(
                f"{name} has the label {label!r}, which is no state of variable {variables[index]!r}. It "
                f"has: {listed(variables.states(index))}. To go by position, pass a plain array."
            )
        if cell in entries:
            raise Refusal(f"{name} has two entries for {listed(labels)}.")
        entries[cell] = entry
    shape = variables.cardinalities[scope].tolist()
    if (cell := next((each for each in np.ndindex(*shape) if each not in entries), ())) != ():
        states = [variables.states(index)[state] for index, state in zip(scope, cell, strict=True)]
        raise Refusal(f"{name} has no entry for {listed(states)}. Give one, even where a count is 0.")
    table = as_floats(name, [entries[cell] for cell in np.ndindex(*shape)])
    return table.reshape(*shape, *table.shape[1:])
