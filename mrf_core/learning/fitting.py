"""Fitting a model's tables to data, by maximum likelihood or pseudo-likelihood."""

import copy
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, frozen
from ..checks import (
    Seed,
    as_floats,
    as_generator,
    check_choice,
    check_count,
    check_positive,
    check_temperature,
)
from ..elimination import TooWide, exact
from ..elimination.tree import MAX_MEMORY, Tree
from ..errors import Refusal
from ..model import Model
from ..model.labelled import along_rows
from ..model.model import check_model
from ..model.variables import listed
from .centring import Centring, recentred
from .data import MISSING, as_states, hidden_indices
from .likelihood import observed_rows
from .pseudo import DRAWN_CELLS, Completed, frequencies, is_dense, pinned, pseudo_loss
from .quasi_newton import QuasiNewton
from .sampled import matched
from .statistics import Expectation
from .tables import Tables
from .training import Trainer

_SELDOM = 0.2  # of the rows; a variable that fewer show is nearly hidden
_ROUGH = 1e-3  # the gap at which missing values are drawn again
_L2, _TOLERANCE = 1e-7, 1e-5  # the defaults, unless a table entry is rare
_SCARCITY = 100  # the prior precision of an energy, if there are as many of them as cells of data
_RARE = 1e-3  # of the rows
_PATIENCE = 200  # steps, after which rare entries no longer hold up a fit


def fit(
    model: Model,
    data: ArrayLike,
    *,
    hidden: Iterable[Hashable] = (),
    method: str = "auto",
    l1: float = 0.0,
    l2: float | None = None,
    weights: ArrayLike | None = None,
    temperature: float = 1.0,
    tolerance: float | None = None,
    max_memory: float = MAX_MEMORY,
    max_steps: int = 5000,
    restarts: int = 8,
    seed: Seed = 0,
) -> Model:
    """Fit a model's tables to data, by maximum likelihood or maximum pseudo-likelihood.

    With θ the tables' energies, it maximises the mean over the rows of log P(x; θ), or of
    Σᵢ log P(xᵢ | the rest; θ), less the penalties. On complete data both are concave, and at the
    likelihood's maximum the marginal on each scope is the data's.

    The likelihood sums out missing values and hidden variables exactly. The pseudo-likelihood draws missing
    values from the model as it goes (stochastic EM), and refuses hidden variables.

    Parameters
    ----------
    model
        Its scopes say what to fit, and its ties which factors share a table. Its hard zeros and evidence
        are kept, and its other values ignored. Parity checks are refused.
    data
        A row for each example. A plain (n, variables) table of numbers holds state indices. A data frame,
        a dict of columns or a list of records holds states, and is read by its labels. None, NaN,
        `pd.NA` and masked entries are missing.
    hidden
        The names of variables that are never seen, and need no columns.
    method
        "likelihood", "pseudo-likelihood", or "auto" for the first if `exact` fits in `max_memory`. Otherwise
        "auto" takes the second, and then, without ties or penalties, mends its marginals by sampling.
    l1
        The penalty on Σ|θ|, over factors of two or more variables. It removes edges: their tables are 0,
        and `graph_of` leaves them out.
    l2
        The penalty on Σθ²/2. The faint default, 1e-7, keeps states that never occur at a finite energy.
        Where "auto" mends by sampling, it is 100 × table entries / (rows² × variables), if that is more.
    weights
        One for each row; by default they are equal.
    temperature
        The temperature at which the result matches the data.
    tolerance
        The fit has converged when no entry of the gradient is larger: by default, than 1e-5. This default
        and that of `l2` shrink in proportion if a table entry occurs in under a thousandth of the rows.
        After 200 steps, 1e-5 is enough again.
    max_memory
        As for `exact`.
    max_steps
        A fit that has not converged by then is refused.
    restarts
        With hidden variables, or a seldom seen one with a state that no row shows, there are local maxima.
        The best fit from this many random starts is kept.
    seed
        For those starts, for that sampling, and for drawing missing values.

    Returns
    -------
    Model
        A new one, with a table for each of `model`'s factors.

    References
    ----------
    Besag (1975), The Statistician 24, 179.
    Dempster, Laird and Rubin (1977), Journal of the Royal Statistical Society B 39, 1.
    Younes (1989), Probability Theory and Related Fields 82, 625.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"coin": ["heads", "tails"]})
    >>> model.add_factor(["coin"], [1, 1])
    >>> fitted = mrf.fit(model, {"coin": ["tails", "heads", "tails", "tails"]})
    >>> mrf.exact(fitted).marginals["coin"].round(3).tolist()
    [0.25, 0.75]
    """
    fitter = Fitter(
        model,
        data,
        hidden=hidden,
        method=method,
        l1=l1,
        l2=l2,
        weights=weights,
        temperature=temperature,
        tolerance=tolerance,
        max_memory=max_memory,
        seed=seed,
    )
    max_steps, restarts = check_count("max_steps", max_steps, 1), check_count("restarts", restarts, 1)
    best = None
    for _ in fitter._starts(restarts, max_steps):
        limit = fitter.steps + max_steps
        while fitter.steps < limit and not fitter.converged:
            fitter.step()
        if fitter.converged and (best is None or fitter._optimiser.total < best[0]):
            best = fitter._optimiser.total, fitter.model()
    if best is None:
        raise Refusal(
            f"The fit has not converged after {max_steps:,} steps: its gradient is still {fitter.gap:.2g}. "
            "Raise max_steps or tolerance, or strengthen the l2 penalty."
        )
    fitted = best[1]
    if (model.ties >= 0).any():
        return fitted
    if method == "auto" and fitter.method == "pseudo-likelihood" and not (l1 or l2):
        fitted = matched(fitted, fitter._completed, fitter._rng, temperature)
    fitted = recentred(fitted, frequencies(model.variables, *fitter._data[:2], 1e-9))
    return fitter._tables.pruned(fitted) if l1 else fitted


class Fitter(Trainer):
    """`fit`, one quasi-Newton iteration a step. It learns an energy θ for each table entry, starting from 0.

    The gradient of the negative log-likelihood is `data_moments` − `model_moments`, summed over tied
    factors. With hidden variables it makes one start, at random.

    Parameters
    ----------
    model, data, hidden, method, l1, l2, weights, temperature, tolerance, max_memory, seed
        As for `fit`.

    Attributes
    ----------
    method
        "likelihood" or "pseudo-likelihood", whichever is in use.

    References
    ----------
    Andrew and Gao (2007), Scalable training of L1-regularized log-linear models, ICML.

    Examples
    --------
    >>> from mrf_core import learning
    >>> pair = learning.SpinGraph([0, 0], [(0, 1)], [0]).model()
    >>> fitter = learning.Fitter(pair, [[0, 0], [0, 1], [1, 0], [1, 1]], weights=[4, 1, 1, 4]).sweep(100)
    >>> fitter.converged, fitter.strengths().round(2).tolist()  # J = log(4) / 2
    (True, [0.0, 0.0, 0.69])
    """

    largest_parameter = np.finfo(float).max  # the line search accepts only steps that lower the loss

    def __init__(
        self,
        model: Model,
        data: ArrayLike,
        *,
        hidden: Iterable[Hashable] = (),
        method: str = "auto",
        l1: float = 0.0,
        l2: float | None = None,
        weights: ArrayLike | None = None,
        temperature: float = 1.0,
        tolerance: float | None = None,
        max_memory: float = MAX_MEMORY,
        seed: Seed = 0,
    ) -> None:
        check_choice("method", method, ("auto", "likelihood", "pseudo-likelihood"))
        self._tables = tables = Tables(copy.copy(check_model(model)))
        self._variables = variables = model.variables
        self._temperature, self._max_memory = check_temperature(temperature), max_memory
        self._enough = _TOLERANCE if tolerance is None else check_positive("tolerance", tolerance)
        self._tolerance, self._l2 = self._enough, _L2 if l2 is None else check_positive("l2", l2, True)
        self._penalty = np.where(tables.arities > 1, check_positive("l1", l1, True), 0.0)
        super().__init__(np.zeros(tables.arities.size), as_generator(seed))

        self._hidden = [variables[index] for index in hidden_indices(variables, hidden)]
        rows = as_states(data, variables, self._hidden)
        self._data = observed_rows(model, rows, _as_shares(along_rows(weights, data), len(rows)))
        unseen = (self._data[0] == MISSING).all(axis=0)
        latent = tables.latent(unseen)
        unseen[hidden_indices(variables, self._hidden)] = False
        if empty := [variables[index] for index in np.unique(tables.latent(unseen)).tolist()]:
            raise Refusal(  # its tables would be whatever the random start made them
                f"No row has a value for {listed(empty)}. Check the data, or list it in hidden."
            )
        self._has_hidden, self._rounds = bool(latent.size), 0
        self._centring: Centring | None = None

        self.method = "pseudo-likelihood"
        if method != "pseudo-likelihood":
            try:
                Tree(tables.model(self.parameters), 1, max_memory)
                self.method = "likelihood"
            except TooWide:
                if method == "likelihood":
                    raise
        if self.method == "likelihood":
            self._expectation = Expectation(tables.blank, variables, *self._data, max_memory)
        elif self._has_hidden:
            raise Refusal(
                f"Variable {variables[int(latent[0])]!r} is hidden, and pseudo-likelihood cannot "
                "fit a hidden variable. The likelihood can, in a model narrow enough for exact inference."
            )
        else:
            self._prepare_pseudo_likelihood(len(rows))
            stands_in = method == "auto" and (model.ties < 0).all()
            if stands_in and l2 is None and not l1:
                # With few rows for its entries, it would fit them by deep modes that are far from any row.
                self._l2 = max(_L2, _SCARCITY * self.parameters.size / rows.size / len(rows))
            may_be_blind = stands_in and np.isinf(tables.blank.tables).any()
            if may_be_blind and (blind := pinned(tables.model(self.parameters), self._completed)).size:
                raise Refusal(
                    f"The model is too wide for the likelihood, and in every row its hard zeros fix variable "
                    f"{variables[int(blind[0])]!r} given the rest, so pseudo-likelihood cannot fit it. "
                    "Merge the variables that determine each other, or raise max_memory."
                )
        self._are_defaults: tuple[bool, ...] = tolerance is None, l2 is None
        self._start(at_random=self._has_hidden)

    @cached_property
    def gap(self) -> float:
        """The largest entry of the gradient. With likelihood and no l1, about max |data − model moment|."""
        return float((np.abs(self._optimiser.subgradient) / self._tables.uses).max(initial=0))

    @property
    def converged(self) -> bool:
        """Whether `gap` is within the tolerance, or rounding hides any further gain."""
        tolerance = self._tolerance if self.steps < _PATIENCE else self._enough
        return not self._rounds and (self.gap <= tolerance or self._optimiser.stalled)

    @property
    def data_moments(self) -> Floats:
        """The data's marginal on each factor's scope, end to end. The model's guesses fill any gaps."""
        apart = self._tables.untied(self.parameters)
        return frozen(Expectation(apart, self._variables, *self._data, self._max_memory)(apart.tables)[1])

    @property
    def model_moments(self) -> Floats:
        """The exact marginal on each scope, laid out like `data_moments`. It can raise `TooWide`."""
        return exact(self._tables.model(self.parameters), 1, self._max_memory).factor_marginals

    def by_factor(self, entries: ArrayLike) -> list[Floats]:
        """Cut an array such as `data_moments` into one table for each of the model's factors."""
        factors = self._tables.blank
        scopes = np.split(factors.scope_variables, factors.scope_start[1:])
        parts = np.split(np.asarray(entries), np.cumsum(self._tables.sizes))
        shapes = (self._variables.cardinalities[scope] for scope in scopes[:-1])
        return [part.reshape(shape) for part, shape in zip(parts[:-1], shapes, strict=True)]

    def strengths(self) -> Floats:
        """For each factor, the largest energy that smaller factors cannot express: |J| for two spins."""
        strengths = []
        for table in self.by_factor(self._temperature * self._tables.spread(self.parameters)):
            for axis in range(table.ndim):
                table = table - table.mean(axis=axis, keepdims=True)
            strengths.append(np.abs(table).max())
        return np.array(strengths)

    def model(self) -> Model:
        """The model with the tables learned so far."""
        model = self._tables.model(self._temperature * self.parameters)
        return self._tables.pruned(model) if self._penalty.any() else model

    def log_likelihood(self, data: ArrayLike | None = None) -> float:
        """The exact mean of log P(row); by default, over the training data. It can raise `TooWide`."""
        model, rows = self._tables.model(self.parameters), self._data
        if data is not None:
            states = as_states(data, self._variables, self._hidden)
            rows = observed_rows(model, states, _as_shares(None, len(states)))
        log_z, factors = Tree(model, 1, self._max_memory).log_z, model.factor_arrays
        return (
            Expectation(factors, self._variables, *rows, self._max_memory)(factors.tables, False)[0] - log_z
        )

    def evaluate(self) -> dict[str, float]:
        """The score that the method maximises, per row and without the penalties; and `gap`."""
        name = "log_likelihood" if self.method == "likelihood" else "log_pseudo_likelihood"
        return {name: self._ridge(self.parameters) - self._optimiser.loss, "gap": self.gap}

    def step(self) -> None:
        """Does nothing once the fit has converged."""
        if not self.converged:
            super().step()

    def _starts(self, restarts: int, max_steps: int) -> Iterator[None]:
        """Move to each start in turn, the present one first."""
        yield
        for _ in range(restarts - 1 if self._has_hidden else 0):
            self._start(at_random=True)
            yield
        rows, shares, firsts = self._data
        share_shown = shares @ (rows != MISSING)
        seldom = np.flatnonzero((share_shown > 0) & (share_shown < _SELDOM))
        if self.method != "likelihood" or not seldom.size:
            return
        # Half the weight goes to the few rows that tell which state of a nearly hidden variable is which.
        shares = shares * (1 + ((rows[:, seldom] != MISSING) / share_shown[seldom]).mean(axis=1)) / 2
        stressed = Expectation(self._tables.blank, self._variables, rows, shares, firsts, self._max_memory)
        ordinary, counts = self._expectation, self._variables.cardinalities
        all_labelled = all(np.isin(range(counts[column]), rows[:, column]).all() for column in seldom)
        for start in range(1 if all_labelled else restarts):
            self._expectation = stressed
            self._start(at_random=self._has_hidden or start > 0)
            limit = self.steps + max_steps
            while self.steps < limit and not self.converged and self.gap > _ROUGH:
                self.step()
            self._expectation = ordinary
            self._descend_from(self.parameters.copy())
            yield

    def _start(self, at_random: bool) -> None:
        # At 0, states that no row shows are alike, and no gradient would ever tell them apart.
        size = self.parameters.size
        self._descend_from(self._rng.normal(0, 1, size) if at_random else np.zeros(size))

    def _descend_from(self, point: Floats) -> None:
        loss = self._likelihood_loss if self.method == "likelihood" else self._pseudo_loss
        self._point, self._optimiser = point, QuasiNewton(loss, point, self._penalty)
        self._moved()

    def _train(self) -> None:
        if self._rounds and (self.gap <= _ROUGH or self._optimiser.stalled):
            self._rounds -= 1
            self._draw(self.parameters)
            self._descend_from(self._point)
        else:
            self._optimiser.step()
            self._moved()

    def _moved(self) -> None:
        self.parameters[:] = self._energies(self._point)
        self.__dict__.pop("gap", None)

    def _energies(self, point: Floats) -> Floats:
        return self._centring.energies(self._tables.blank, point) if self._centring else point

    def _prepare_pseudo_likelihood(self, count: int) -> None:
        tables, (rows, shares, _) = self._tables, self._data
        self._completed = Completed(rows, shares, max(count, DRAWN_CELLS // max(1, rows.shape[1])))
        self._rounds = self._completed.rounds(error=1e-4)
        self._penalty *= tables.arities  # an entry pays once for each conditional that it is in
        if is_dense(tables.model(self.parameters), len(rows)) and (own := tables.own_tables()) is not None:
            means = frequencies(self._variables, rows, shares, 1e-9)
            self._centring = Centring(self._variables, means, own, least_norm=not self._penalty.any())
        self._draw(self.parameters)

    def _draw(self, energies: Floats) -> None:
        model, data = self._tables.model(energies), self._completed
        if data.fraction:
            data.draw(model, 10, self._rng)
        self._conditionals, counts = pseudo_loss(model, data, self._data[2])
        self._seen = self._tables.arities * counts

    def _likelihood_loss(self, energies: Floats) -> tuple[float, Floats, Floats]:
        model = self._tables.model(energies)
        answer = exact(model, 1, self._max_memory)
        score, seen = self._expectation(model.factor_arrays.tables)
        gradient = seen - self._tables.gather(answer.factor_marginals)
        return self._penalised(energies, answer.log_z - score, gradient, seen)

    def _pseudo_loss(self, point: Floats) -> tuple[float, Floats, Floats]:
        factors = self._tables.factors(energies := self._energies(point))
        loss, gradient, curvature = self._penalised(energies, *self._conditionals(factors), self._seen)
        if self._centring is None:
            return loss, gradient, curvature
        # Centred entries move together, so their own frequencies overstate how much they differ.
        return loss, self._centring.gradient(factors, gradient), np.sqrt(curvature, out=curvature)

    def _penalised(
        self, energies: Floats, loss: float, gradient: Floats, seen: Floats
    ) -> tuple[float, Floats, Floats]:
        """Dividing by an entry's frequency, as proportional fitting does, lets rare entries keep pace."""
        if self._are_defaults:  # they would swamp a rare entry, and with it P(y | a rare x)
            scale = max(float(seen[seen > 1e-12].min(initial=_RARE)) / _RARE, 1e-6)
            self._tolerance *= scale if self._are_defaults[0] else 1
            self._l2 *= scale if self._are_defaults[1] else 1
            self._are_defaults = ()  # the first frequencies decide, or the loss would keep changing
        curvature = np.abs(seen - gradient)  # the expected weight; tied factors' weights may be negative
        np.maximum(curvature, seen, out=curvature)
        curvature *= self._tables.leverage
        curvature += self._l2 + self._tolerance
        gradient += self._l2 * energies
        return loss + self._ridge(energies), gradient, curvature

    def _ridge(self, energies: Floats) -> float:
        return self._l2 / 2 * float(energies @ energies)


def _as_shares(weights: ArrayLike | None, count: int) -> Floats:
    if isinstance(weights, str):
        raise Refusal(f"weights takes a column itself, not its name: pass data[{weights!r}].")
    shares = np.ones(count) if weights is None else as_floats("weights", weights)
    if shares.shape != (count,) or not (shares.min() >= 0 and 0 < shares.sum() < np.inf):
        raise Refusal(f"weights must be {count} finite numbers, one for each row, 0 or more and not all 0.")
    return shares / shares.sum()
