"""Data frames and their kin: reading rows by their labels, and giving samples their names."""

from importlib import import_module
from itertools import chain
from typing import Any

from .errors import Refusal
from .model.labelled import along_rows


class NamedRows:
    """A result whose `samples` have a column for each of its `variables`."""

    def to_dict(self: Any) -> dict[Any, list[Any]]:
        """A column of named states for each variable, as `fit`, `learn` and any data frame take them."""
        if self.samples is None:
            raise Refusal("The samples were not kept. Sample again with keep_samples=True.")
        return self.variables.columns(self.samples)

    def to_frame(self) -> Any:
        """The same as a pandas data frame, with a row for each sweep. Only this needs pandas."""
        return import_module("pandas").DataFrame(self.to_dict())


def as_columns(data: Any) -> Any:
    """Records, or a dict of dicts as pandas makes, as a dict of lists, in which an absent key is None."""
    if type(data) in (list, tuple) and _are_dicts(data):
        return {label: [row.get(label) for row in data] for label in dict.fromkeys(chain.from_iterable(data))}
    if isinstance(data, dict) and _are_dicts(data.values()):
        rows = dict.fromkeys(chain.from_iterable(data.values()))
        return {label: list(map(column.get, rows)) for label, column in data.items()}
    return data


def aligned(columns: list[Any]) -> list[Any]:
    """Every series in the order of the first one's rows."""
    first = next((column for column in columns if hasattr(column, "axes")), None)
    return [along_rows(column, first) for column in columns]


def _are_dicts(values: Any) -> bool:
    return bool(values) and all(isinstance(each, dict) for each in values)
