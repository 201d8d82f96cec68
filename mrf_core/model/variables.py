"""The names of a model's variables and states, and their indices."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Sized
from datetime import date, time, timedelta
from functools import cached_property
from itertools import product
from numbers import Number, Real
from typing import Any

import numpy as np

from ..arrays import Ints, frozen, starts
from ..copying import KeepsReadOnly
from ..errors import Refusal

MAX_STATES = 2**24  # per variable
_FALSE_AND_TRUE = [
    ("false", "true"),
    ("f", "t"),
    ("no", "yes"),
    ("n", "y"),
    ("off", "on"),
    ("absent", "present"),
    ("negative", "positive"),
]
_TRUTHS = {word: bool(truth) for pair in _FALSE_AND_TRUE for truth, word in enumerate(pair)}
_YEAR = "january february march april may june july august september october november december"
_MONTHS = {name for month in _YEAR.split() for name in (month, month[:3])} - {"may"}  # May is also a word
_END = r"(-?(?:\d+(?:\.\d+)?(?:e[-+]\d+)?|inf))"
_BELOW = "<=|≤|up to|at most|(<|under|below|less than|fewer than)"  # the group leaves its end out
_BAND = re.compile(rf"(?:([\[(]?){_END} ?(?:[-–,]|to) ?|(?:{_BELOW}) ?){_END}([\])]?)")  # 1-2, (0, 5], <5


class Variables(KeepsReadOnly, Sequence[Any]):
    """A model's variables: a sequence of their names, which also knows their states.

    Parameters
    ----------
    cardinalities
        Each variable's count of states.
    names
        By default 0, 1, 2, …, or (row, column) if `shape` is a grid's.
    state_names
        For the index of each variable whose states have names, those names.
    shape
        Of an array with one entry for each variable.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> variables = mrf.Model({"A": 2, "B": ["no", "yes"]}).variables
    >>> variables.index("B"), variables.states("B"), variables.state_index(1, "yes")
    (1, ('no', 'yes'), 1)
    """

    takes_positions = True
    """False if the states were found in data, in an order that nobody chose."""

    def __init__(
        self,
        cardinalities: Ints,
        *,
        names: Iterable[Hashable] | None = None,
        state_names: Mapping[int, tuple[Hashable, ...]] | None = None,
        shape: tuple[int, ...] | None = None,
    ) -> None:
        self.cardinalities = frozen(np.array(cardinalities, dtype=np.int32))
        self.shape = shape or (len(cardinalities),)  # of an array with one entry per variable
        self._names = None if names is None else tuple(names)
        self._indices = {name: index for index, name in enumerate(self._names or ())}
        self._state_names = dict(state_names or {})

    @classmethod
    def declare(cls, variables: Mapping[Any, int | Iterable[Hashable]]) -> "Variables":
        """The variables of a dict of names and states, as `Model` takes it."""
        if not isinstance(variables, Mapping):
            raise Refusal('A model takes a dict of names and states, such as {"A": 2, "B": ["no", "yes"]}.')
        counts, state_names = [], {}
        for index, (name, states) in enumerate(variables.items()):
            if isinstance(states, int | np.integer) and not isinstance(states, bool):
                count = int(states)
            else:
                state_names[index] = _state_names(name, states)
                count = len(state_names[index])
            if not 1 <= count <= MAX_STATES:
                raise Refusal(f"Variable {name!r} has {count} states; it needs from 1 to {MAX_STATES:,}.")
            counts.append(count)
        return cls(np.array(counts), names=variables, state_names=state_names)

    @cached_property
    def state_start(self) -> Ints:
        """Variable i owns [state_start[i], state_start[i + 1]) of an array with one entry per state."""
        return frozen(starts(self.cardinalities))

    @cached_property
    def common_cardinality(self) -> int | None:
        """The count of states, if every variable has the same."""
        counts = self.cardinalities
        return int(counts[0]) if counts.size and counts.min() == counts.max() else None

    @cached_property
    def plain_bits(self) -> frozenset[int]:
        """The variables of two unnamed states that are named by their own index."""
        bits = np.flatnonzero(self.cardinalities == 2).tolist() if len(self.shape) == 1 else []
        bits = [index for index in bits if index not in self._state_names]
        return frozenset(bits if self._names is None else (i for i in bits if self._indices.get(i) == i))

    @cached_property
    def _state_indices(self) -> dict[int, dict[Hashable, int]]:
        return {i: {name: k for k, name in enumerate(names)} for i, names in self._state_names.items()}

    def __len__(self) -> int:
        return len(self.cardinalities)

    def __getitem__(self, index: Any) -> Any:
        if self._names is not None:
            return self._names[index]
        position = range(len(self))[index]
        if isinstance(position, range):
            return tuple(self[each] for each in position)
        return divmod(position, self.shape[1]) if len(self.shape) == 2 else position

    def __iter__(self) -> Iterator[Any]:
        if self._names is not None:
            return iter(self._names)
        return product(*map(range, self.shape)) if len(self.shape) == 2 else iter(range(len(self)))

    def __contains__(self, name: object) -> bool:
        return self._find(name) is not None

    def __repr__(self) -> str:
        return f"[{listed(self)}]"

    def index(self, name: Any) -> int:  # type: ignore[override]
        """The position of the variable `name`."""
        index = self._find(name)
        if index is None:
            raise Refusal(f"Unknown variable {name!r}. The model has: {listed(self)}.")
        return index

    def indices(self, scope: Iterable[Hashable]) -> list[int]:
        """Look up distinct variables, in an order that will be the order of a table's axes."""
        if type(scope) not in (list, tuple):
            if isinstance(scope, str | set | frozenset) or not isinstance(scope, Iterable):
                raise Refusal(
                    f"The scope {scope!r} must be a list of variable names, in the table's axis order."
                )
            scope = scope.tolist() if isinstance(scope, np.ndarray) else list(scope)
        try:
            if self._names is None and len(self.shape) == 1:
                count = self.shape[0]
                indices = [i if type(i) is int and 0 <= i < count else self.index(i) for i in scope]
            else:
                indices = [self._indices[name] for name in scope]
        except (KeyError, TypeError):
            indices = [self.index(name) for name in scope]
        if len(set(indices)) < len(indices):
            raise Refusal(f"The scope {list(scope)!r} names a variable twice.")
        return indices

    def states(self, name: Any) -> Sequence[Any]:
        """The states of the variable `name`: their names, or 0, 1, 2, …"""
        return self.states_at(self.index(name))

    def states_at(self, index: int) -> Sequence[Any]:
        """The states of the variable at position `index`."""
        return self._state_names.get(index) or range(self.cardinalities[index])

    @property
    def has_state_names(self) -> bool:
        """Whether any variable's states have names."""
        return bool(self._state_names)

    def find_state(self, index: int, value: Any) -> int:
        """The one rule from a value to a state of variable `index`. It gives -1 for a value that is none.

        A value that equals a state's name is that state, and 1, 1.0 and True are equal. Otherwise a whole
        number is a position, unless some name is a number or a time, or another state's name spells the
        value, is numbered with it or is a band that holds it. True and False claim a meaning, so the name at
        their position must spell them. 1 and 0 often stand for them, so they are no positions where "yes"
        comes before "no". Unless it `takes_positions`, the name at any position must spell the value.
        """
        names = self._state_indices.get(index, {})
        try:
            if value in names:
                return names[value]
        except TypeError:  # unhashable
            return -1
        is_number = isinstance(value, int | Real | np.bool_)
        if not (is_number and 0 <= value < self.cardinalities.item(index) and value == int(value)):
            return -1
        state = self.states_at(index)[int(value)]
        is_spelt = not names or _spells(state, value)
        if isinstance(value, bool | np.bool_) and not is_spelt:
            return -1
        if not (self.takes_positions or is_spelt or (value < 2 and _spells(state, bool(value)))):
            return -1
        if value < 2 and len(names) > 1 and all(map(_spells, names, (True, False))):
            return -1
        for name, position in names.items():
            if isinstance(name, Number | np.bool_) or _is_time(name):
                return -1
            if position != value and (_spells(name, value) or (not is_spelt and _holds(name, value))):
                return -1
        return int(value)

    def state_index(self, index: int, value: Any) -> int:
        """`find_state`, which refuses a value that is no state."""
        if (state := self.find_state(index, value)) < 0:
            raise Refusal(f"Unknown {self._describe(index, value, True)}")
        return state

    def state_indices(self, table: np.ndarray, by_name: bool, *, name_rows: bool = True) -> Ints:
        """The int32 states of a (rows, variables) table. Plain numbers are indices, unless `by_name`."""
        by_name, indices = by_name or table.dtype.kind in "bO", table
        if by_name:
            indices = np.empty(table.shape) if table.dtype == object else table.astype(float)
            for column in range(len(self)) if table.dtype == object else self._state_names:
                indices[:, column] = self._find_states(column, table[:, column].tolist())
        known = (indices >= 0) & (indices < self.cardinalities)
        if indices.dtype.kind == "f":
            known &= indices == np.floor(indices)
        if not known.all():
            row, column = np.argwhere(~known)[0].tolist()
            lead = f"Row {row}, column {column}: unknown" if name_rows else "Unknown"
            raise Refusal(f"{lead} {self._describe(column, table.item(row, column), by_name)}")
        return indices.astype(np.int32, order="C")

    def assignment(self, labels: Ints) -> dict[Any, Any]:
        """Name every variable and state of an array of state indices."""
        states: list[Any] = labels.ravel().tolist()
        for index, names in self._state_names.items():
            states[index] = names[states[index]]
        return dict(zip(self, states, strict=True))

    def columns(self, rows: Ints) -> dict[Any, list[Any]]:
        """Name every variable and state of many assignments, one in each row."""
        if not isinstance(rows, np.ndarray) or rows.size != len(rows) * len(self):
            raise Refusal(f"Expected a NumPy array of state indices, of shape (n, {len(self)}).")
        columns: list[list[Any]] = rows.reshape(len(rows), len(self)).T.tolist()
        for index, names in self._state_names.items():
            columns[index] = [names[state] for state in columns[index]]
        return dict(zip(self, columns, strict=True))

    def _find_states(self, index: int, values: list[Any]) -> list[int]:
        try:
            found = {value: self.find_state(index, value) for value in set(values)}
        except TypeError:  # unhashable
            return [self.find_state(index, value) for value in values]
        return [found[value] for value in values]

    def _describe(self, index: int, value: Any, by_name: bool) -> str:
        states, lead = self.states_at(index), "It has:"
        if not by_name and index in self._state_names:
            lead = f"A plain array of numbers holds indices, from 0 to {len(states) - 1}, which stand for"
        hint = " If it was not observed, leave it out, as row.dropna() does." if is_missing(value) else ""
        if by_name and not hint and str(value) in states:
            hint = " These are text: read the column as text, or convert it with .astype(str)."
        return f"state {value!r} of variable {self[index]!r}. {lead} {listed(states)}.{hint}"

    def _find(self, name: Any) -> int | None:
        if self._names is not None:
            try:
                return self._indices.get(name)
            except TypeError:  # unhashable
                return None
        position = name if len(self.shape) == 2 else (name,)
        if not isinstance(position, tuple) or len(position) != len(self.shape):
            return None
        index = 0
        for coordinate, extent in zip(position, self.shape, strict=True):
            if not isinstance(coordinate, int | np.integer) or not 0 <= coordinate < extent:
                return None
            index = index * extent + int(coordinate)
        return index


def _state_names(variable: Hashable, states: Any) -> tuple[Hashable, ...]:
    if isinstance(states, str | bytes | set | frozenset) or not isinstance(states, Iterable):
        raise Refusal(f"Variable {variable!r} has states {states!r}. Give their count, or a list of names.")
    names = tuple(states)
    if not all(isinstance(name, Hashable) for name in names) or len(set(names)) < len(names):
        raise Refusal(f"The states of variable {variable!r} need distinct, hashable names.")
    return names


def _spells(name: Any, value: Any) -> bool:
    """Whether the text `name` reads as `value`, as "1" does as 1, and "yes" as True."""
    if not isinstance(name, str):
        return False
    try:
        return bool(float(name) == value)
    except ValueError:
        return isinstance(value, bool | np.bool_) and _TRUTHS.get(name.strip().lower()) is bool(value)


def _is_time(name: Any) -> bool:
    """Whether `name` is a date, period, duration or month, by which 1 means January or one day."""
    if isinstance(name, str):
        return name.casefold() in _MONTHS
    return isinstance(name, date | time | timedelta | np.datetime64) or hasattr(name, "to_timestamp")


def _holds(name: Any, value: Any) -> bool:
    """Whether `name` is numbered `value`, or is a band with it inside, as text or as a pandas interval."""
    if isinstance(name, tuple) or not (band := _BAND.search(str(name).lower())):
        return isinstance(name, str) and list(map(int, re.findall(r"\d+", name))) == [value]  # 2nd, stage 2
    opening, start, strict, end, closing = band.groups()
    low, high = float(start or "-inf"), float(end)
    left_out = (value == low and opening == "(") or (value == high and (closing == ")" or strict))
    return bool(low <= value <= high and not left_out)


def is_missing(cell: Any) -> bool:
    return cell is None or (not isinstance(cell, Sized) and str(cell != cell) != "False")


def listed(items: Sequence[Any], most: int = 8) -> str:
    shown = ", ".join(repr(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown}, … ({len(items):,} in all)"
