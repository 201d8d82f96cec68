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

_BY_POSITION = "To go by position, pass a plain array, such as .to_numpy()."
_FIRSTS = {"parent", "source", "from", "cause", "word", "token", "text", "form", "horizontal"}  # of a pair
_SECONDS = {"child", "target", "to", "effect", "tag", "pos", "upos", "label", "vertical"}


def labelled_items(value: Any) -> list[tuple[Any, Any]] | None:
    """Each label with its entry, or with its column if `value` is a table. None if it has no labels."""
    if hasattr(value, "items"):
        return list(value.items())
    if hasattr(value, "_fields"):
        return list(zip(value._fields, value, strict=True))
    if callable(getattr(value, "keys", None)):  # a row of sqlite3
        return [(label, value[label]) for label in value.keys()]  # noqa: SIM118
    labels = getattr(getattr(value, "dtype", None), "names", None) or getattr(value, "columns", None)
    return None if labels is None else [(label, value[label]) for label in labels]


def column_labels(data: Any) -> list[Any]:
    """Those of a table, or of the first of its rows that has any."""
    candidates = data if type(data) in (list, tuple) else [data]
    items = (labelled_items(each) for each in candidates if type(each) not in (list, tuple))
    return [label for label, _ in next(filter(None, items), ())]


def evidence_items(evidence: Any) -> list[tuple[Any, Any]]:
    """Each variable with its value, from anything labelled, or from a data frame of one row."""
    if (items := labelled_items(evidence)) is None:
        raise Refusal(f'Expected a dict of variables and values, such as {{"A": 1}}; got {evidence!r}.')
    if hasattr(evidence, "columns") and len(evidence) != 1:
        raise Refusal(f"Evidence is one row, but this data frame has {len(evidence):,}. Pass each in turn.")
    return [(name, *column) for name, column in items] if hasattr(evidence, "columns") else items


def indexed_states(assignment: Any, variables: Variables) -> dict[int, int]:
    """Named variables and states, as indices."""
    items = evidence_items(assignment)
    indices = variables.indices([name for name, _ in items])
    return {i: variables.state_index(i, state) for i, (_, state) in zip(indices, items, strict=True)}


def in_order(value: Any, names: Sequence[Any], what: str) -> list[Any] | None:
    """The entries or columns of `value` in the order of `names`, or None if it has no labels.

    Labels match exactly, or else as text in any case. Labels 0, 1, 2, … are positions. So are those
    that have nothing to do with `names`, if these are only positions too; but rows always have an identity.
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
    unnamed = np.size(getattr(names, "shape", 0)) == 2 or list(names) == list(range(len(names)))
    unrelated = unnamed and distinct.isdisjoint(keys) and what != "row" and not isinstance(value, Mapping)
    if unrelated or labels == list(range(len(labels))):
        return [entry for _, entry in items]
    missing = next((name for name in names if _as_text(name) not in entries), None)
    missing = next((name for name in names if name not in labels), None) if missing is None else missing
    if missing is None:
        raise Refusal(f"More than one {what} has the same label, so they cannot be matched: {listed(names)}.")
    # A plain table of data holds indices, so answers coded from 1 would shift.
    other_way = "To go by position, relabel them with .set_axis()." if what == "column" else _BY_POSITION
    raise Refusal(
        f"There is no {what} {missing!r}: the labels are {listed(labels)}. Use {listed(names)}. {other_way}"
    )


def by_columns(matrix: Any, names: Sequence[Any]) -> Any:
    """A data frame or records, with the columns in the order of `names`. Anything else is unchanged."""
    if type(matrix) in (list, tuple) and column_labels(matrix):
        return [in_order(row, names, "entry") or row for row in matrix]
    if not hasattr(matrix, "columns") or len(matrix.columns) != len(names):
        return matrix
    return np.transpose(in_order(matrix, names, "column") or matrix)


def by_row_names(rows: Any, names: Sequence[Any]) -> Any:
    """A list of series that are named after `names`, in that order. Anything else is unchanged."""
    is_list = type(rows) in (list, tuple) and len(rows) == len(names)
    named = {row.name: row for row in rows if hasattr(row, "axes") and row.ndim == 1} if is_list else {}
    return [named[name] for name in names] if named and named.keys() == set(names) else rows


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
        if len(column) > len(rows) and rows == list(range(len(rows))):
            raise Refusal(
                f"A series of {len(column):,} entries goes with {len(rows):,} rows that are numbered from 0, "
                "as after reset_index(), so its labels may mean other rows. Take it from the same frame."
            )
        return in_order(column, rows, "row")
    return column


def along_edges(values: Any, edges: Any, ends: Ints) -> Any:
    """A series in the order of `edges`: by their index, or by their `ends` if it is labelled with pairs."""
    index = values.axes[0] if hasattr(values, "axes") else None
    if index is not None and index.nlevels == 2 and not index.equals(getattr(edges, "index", None)):
        return in_order(values, list(map(tuple, ends.tolist())), "edge")
    return along_rows(values, edges)


def check_positions(name: str, axes: Iterable[Any], ends: Any = (), plain: str = "it") -> None:
    """Refuse labels that are numbers, such as ids, if a position or the `ends` of edges could mean them."""
    for labels in axes:
        positions = {label: position for position, label in enumerate(labels) if isinstance(label, Hashable)}
        for used in range(len(labels)), np.unique(ends).tolist():
            if all(each in positions for each in used) and any(positions[each] != each for each in used):
                raise Refusal(
                    f"The numbers that label {name} could also be positions, in another order. To go by "
                    f"position, pass {plain} as a NumPy array. To go by label, use .sort_index(), and for "
                    "edges pd.Index(labels).get_indexer(np.ravel(edges)).reshape(-1, 2)."
                )


def check_pair(name: str, pair: Any) -> None:
    """Refuse a pair, or a table of pairs, whose labels say that it is the wrong way round."""
    labels = column_labels(pair[:1] if type(pair) in (list, tuple) else pair)
    if len(labels) == 2 and (_as_text(labels[0]) in _SECONDS or _as_text(labels[1]) in _FIRSTS):
        raise Refusal(f"The labels of {name} are {listed(labels)}, which is the wrong way round. Swap them.")


def as_labels(assignment: Any, variables: Variables, observed: Mapping[int, int]) -> Ints:
    """Every variable's state index. Names may leave out the `observed`."""
    items = labelled_items(assignment)
    if getattr(assignment, "ndim", 1) > 1:  # the labels of a grid's data frame are only its coordinates
        check_positions("the assignment", getattr(assignment, "axes", ()))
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
        if len(scope) == 1:
            return values
        if values and hasattr(values[0], "axes"):
            values = by_row_names(values, variables.states_at(scope[0]))
        return [_arranged(name, row, variables, scope[1:]) for row in values]
    if hasattr(values, "axes"):
        return _from_pandas(name, values, variables, scope)
    if not (items := labelled_items(values)):
        return values
    if all(isinstance(key, tuple) and len(key) == len(scope) > 1 for key, _ in items) and (
        variables.find_state(scope[0], items[0][0]) < 0
    ):
        return _placed(name, items, variables, scope)
    outer = [all(variables.find_state(index, key) >= 0 for key, _ in items) for index in scope[:2]]
    if outer == [False, True]:
        raise Refusal(f"{name} has its second variable's states as outer keys. Use .to_dict('index').")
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
            labels = list(variables.states_at(index))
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
                f"has: {listed(variables.states_at(index))}. {_BY_POSITION}"
            )
        if cell in entries:
            raise Refusal(f"{name} has two entries for {listed(labels)}.")
        entries[cell] = entry
    shape = variables.cardinalities[scope].tolist()
    if (cell := next((each for each in np.ndindex(*shape) if each not in entries), ())) != ():
        states = [variables.states_at(index)[state] for index, state in zip(scope, cell, strict=True)]
        raise Refusal(f"{name} has no entry for {listed(states)}. Give one, even where a count is 0.")
    table = as_floats(name, [entries[cell] for cell in np.ndindex(*shape)])
    return table.reshape(*shape, *table.shape[1:])
