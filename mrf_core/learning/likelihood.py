"""Scoring a model on data."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..checks import check_temperature
from ..elimination.tree import MAX_MEMORY, Tree
from ..errors import Refusal
from ..frames import as_columns
from ..model import Model
from ..model.labelled import column_labels
from ..model.model import check_model
from .data import MISSING, are_spins, as_states, cells_of, distinct_rows, hidden_indices
from .statistics import Expectation, ImpossibleRow

_MOST_CANCELLED = 1e13


def log_likelihood(
    model: Model,
    data: Any,
    *,
    hidden: Iterable[Hashable] = (),
    temperature: float = 1.0,
    max_memory: float = MAX_MEMORY,
) -> float:
    """The exact mean over the rows of log P(what the row shows), with its missing values summed out.

    Parameters
    ----------
    model
        Any `Model`. With evidence, the probabilities are conditional on it.
    data
        As for `fit`. If every column is named after a variable, those that have no column are summed out.
    hidden
        The names of variables to sum out, which need no columns.
    temperature, max_memory
        As for `exact`.

    Returns
    -------
    float
        In nats; −inf if a row is impossible.

    Raises
    ------
    TooWide
        If `exact` would.

    References
    ----------
    Koller and Friedman (2009), Probabilistic Graphical Models, section 20.3.3.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2, "B": ["no", "yes"]})
    >>> model.add_factor(["A", "B"], [[3, 1], [2, 2]])
    >>> round(mrf.log_likelihood(model, {"A": [0, 1], "B": ["yes", None]}), 4)  # (log 1/8 + log 1/2) / 2
    -1.3863
    """
    variables, labels = check_model(model).variables, column_labels(data := as_columns(data))
    unseen = {variables[index] for index in hidden_indices(variables, hidden)}
    are_positions = labels == list(range(len(variables) - len(unseen)))  # as `fit` reads them
    if labels and not are_positions and all(label in variables for label in labels):
        unseen |= set(variables) - set(labels)
    elif not labels and are_spins(table := cells_of(data)[0]):  # as `learn` reads them
        data = dict(enumerate(table.T))
    rows = as_states(data, variables, list(unseen))
    log_z = Tree(model, check_temperature(temperature), max_memory).log_z
    factors = model.factor_arrays
    try:
        distinct = observed_rows(model, rows, np.full(len(rows), 1 / len(rows)))
        expectation = Expectation(factors, variables, *distinct, max_memory)
        with np.errstate(over="ignore", invalid="ignore"):
            mean = expectation(factors.tables / temperature, moments=False)[0] - log_z
    except ImpossibleRow:
        return -np.inf
    if not abs(log_z) < _MOST_CANCELLED * (1 + abs(mean)):
        raise Refusal(
            f"log Z is {log_z:.3g}, so rounding hides the log-likelihood. Raise the temperature, or take "
            "any large constant out of the energies."
        )
    return mean


def observed_rows(model: Model, rows: Ints, shares: Floats) -> tuple[Ints, Floats, Ints]:
    """`distinct_rows`, once the model's evidence is checked and has filled its gaps in `rows`."""
    for column, state in model.observed.items():
        if (against := (rows[:, column] != state) & (rows[:, column] != MISSING) & (shares > 0)).any():
            raise ImpossibleRow(
                f"Row {against.argmax()}, column {column} contradicts the model's evidence on "
                f"{model.variables[column]!r}. Drop such rows, or fit the model without its evidence."
            )
        rows[:, column] = state
    return distinct_rows(rows, shares)
