"""Mean field on any model, one variable or one sweep at a time."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, frozen
from ..checks import as_floats, check_potentials
from ..errors import Refusal
from ..model import Marginals, Model
from ..model.labelled import as_table, by_row_names, column_labels, in_order
from ..model.possible import best_unary, possible_state
from . import kernels
from .iteration import Beliefs, MeanFieldIteration


class MeanFieldStep(NamedTuple):
    """One mean-field update: the `variable` with that index went from belief `previous` to `belief`."""

    variable: int
    previous: Floats
    belief: Floats


class MeanField(MeanFieldIteration):
    """Mean field on any model, a variable at a time. No update lowers the bound, `log_z`.

    Parameters
    ----------
    model, start, tolerance, temperature
        As in `mean_field`.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2, "B": 2})
    >>> model.add_factor(["A", "B"], [[1, 9], [1, 1]])
    >>> MeanField(model).step().belief.round(2).tolist()  # the rows' geometric means are 3 and 1
    [0.75, 0.25]
    """

    def _start_beliefs(self, model: Model, start: Beliefs) -> None:
        self._work = kernels.Workspace.of(model.flat, model.incidence)
        self._beliefs = starting_beliefs(model, model.flat.unary, self.temperature, start)
        if self._expected_energy() == np.inf:
            # Independent beliefs that allow a forbidden combination bound nothing; a single state does.
            labels = possible_state(model, best_unary(model))
            if start is not None:
                raise Refusal(
                    "The start beliefs give weight to a combination that a hard zero forbids. "
                    "Set its states' beliefs to 0, or leave start out."
                )
            self._beliefs[:] = 0
            self._beliefs[model.flat.state_start[:-1] + labels] = 1
        self.sweep_length, self._step_cost = len(model.variables), self._work.variable_cost()

    @property
    def marginals(self) -> Marginals:
        return Marginals(self.model.variables, self._beliefs.copy())

    @property
    def log_z(self) -> float:
        return entropy(self._beliefs) - self._expected_energy() / self.temperature

    def step(self) -> MeanFieldStep:
        """Update the next variable's belief."""
        if not self.sweep_length:
            raise Refusal("The model has no variable to update.")
        variable, start = self._position, self._work.flat.state_start
        belief = self._beliefs[start[variable] : start[variable + 1]]
        previous = frozen(belief.copy())
        self._advance_to(variable + 1)
        return MeanFieldStep(variable, previous, frozen(belief.copy()))

    def _expected_energy(self) -> float:
        flat, held = self._work.flat, self._beliefs > 0
        pieces = kernels.slices(flat.weights.size, self._work.entries.size)
        coupled = sum(kernels.expected_energy(self._work, self._beliefs, *piece) for piece in pieces)
        return flat.constant + float(np.vdot(self._beliefs[held], flat.unary[held])) + coupled

    def _update(self, first: int, stop: int) -> bool:
        change = kernels.update_beliefs(self._work, self._beliefs, first, stop, self.temperature)
        return change > self._tolerance


def entropy(beliefs: Floats) -> float:
    logs = np.log(beliefs, out=np.zeros_like(beliefs), where=beliefs > 0)
    return -float(np.vdot(beliefs, logs))


def starting_beliefs(model: Model, unary: Floats, temperature: float, start: Beliefs) -> Floats:
    """Each variable's unary distribution, end to end, but for those that `start` gives.

    `start` is a dict of weights for some variables, one list of weights for all, or an array like
    `marginals.array`. Evidence overrides it.
    """
    variables = model.variables
    first, counts = variables.state_start[:-1].astype(np.intp), variables.cardinalities
    lowest = np.minimum.reduceat(unary, first)
    if np.isinf(lowest).any():
        raise model.impossible()
    weights = np.repeat(lowest, counts)
    weights -= unary
    with np.errstate(over="ignore"):
        weights /= temperature
    np.exp(weights, out=weights)
    if start is not None:
        _overwrite(weights, model, start)
        check_potentials("start", weights)
        weights[np.isinf(unary)] = 0
        weights[[first[index] + state for index, state in model.observed.items()]] = 1
    totals = np.add.reduceat(weights, first)
    if not totals.all():
        raise Refusal(f"start gives no weight to any possible state of {variables[totals.argmin()]!r}.")
    weights /= np.repeat(totals, counts)
    return weights


def _overwrite(weights: Floats, model: Model, start: Any) -> None:
    variables = model.variables
    if isinstance(start, Marginals) and start.variables is variables:
        start = start.array
    elif isinstance(start, Marginals):  # another model may list its states in another order
        theirs, start = start.variables, dict(start)
        for index, name in enumerate(theirs):
            states, ours = theirs.states_at(index), variables.states(name)
            if states != ours and set(states) == set(ours):
                start[name] = dict(zip(states, start[name], strict=True))
    elif not isinstance(start, Mapping) and column_labels(start):
        is_one = np.isscalar(next(iter(getattr(start, "values", start))))  # belief, for all variables
        rows = [start] * len(variables) if is_one else getattr(start, "T", start)
        rows = in_order(rows, variables, "row") or by_row_names(rows, variables)
        if len(rows) != len(variables):
            raise Refusal(f"start needs {len(variables)} rows, one for each variable.")
        start = dict(zip(variables, rows, strict=True))
    if isinstance(start, Mapping):
        for name, values in start.items():
            index = variables.index(name)
            belief = as_table(f"start for variable {name!r}", values, variables, [index])
            weights[variables.state_start[index] : variables.state_start[index + 1]] = belief
        return
    array, most = as_floats("start", start), int(variables.cardinalities.max(initial=0))
    shape = (*variables.shape, most)
    if array.shape not in (shape, (most,)):
        raise Refusal(f"start has shape {array.shape}, but beliefs need shape {shape} or {(most,)}.")
    present = np.arange(most) < variables.cardinalities[:, None]
    weights[:] = np.broadcast_to(array, shape)[present.reshape(shape)]
