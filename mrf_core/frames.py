"""Tables of data whose rows have labels: records, series, and dicts of rows."""

from itertools import chain
from typing import Any

from .model.labelled import in_order


def as_columns(data: Any) -> Any:
    """Records, or a dict of dicts as pandas makes, as a dict of lists, in which an absent key is None."""
    if type(data) in (list, tuple) and _are_dicts(data):
        return {label: [row.get(label) for row in data] for label in dict.fromkeys(chain.from_iterable(data))}
    if isinstance(data, dict) and _are_dicts(data.values()):
        rows = dict.fromkeys(chain.from_iterable(data.values()))
        return {label: list(map(column.get, rows)) for label, column in data.items()}
    return data


def along_rows(column: Any, data: Any) -> Any:
    """A series in the order of the rows of `data`, where both have an index. Anything else is unchanged."""
    if hasattr(column, "axes") and hasattr(data, "axes") and not column.axes[0].equals(data.axes[0]):
        return in_order(column, list(data.axes[0]), "row")
    return column


def aligned(columns: list[Any]) -> list[Any]:
    """Every series in the order of the first one's rows."""
    first = next((column for column in columns if hasattr(column, "axes")), None)
    return [along_rows(column, first) for column in columns]


def _are_dicts(values: Any) -> bool:
    return bool(values) and all(isinstance(each, dict) for each in values)
