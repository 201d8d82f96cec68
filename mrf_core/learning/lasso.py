"""All pairs of variables fitted at once, under a group lasso that removes whole edges."""

from collections import deque
from contextlib import suppress

import numpy as np

from ..arrays import Floats, Ints, frozen, spans
from ..elimination import TooWide, exact
from ..errors import Refusal
from ..model import FactorArrays, Model, Variables
from .centring import Centring, recentred
from .data import MISSING, distinct_rows
from .masked import QUICK_MEMORY, with_masked_edges
from .pseudo import Completed, count_draws, frequencies
from .quasi_newton import QuasiNewton
from .runs import row_marginals
from .sampled import MOST_ENTRIES, matched, sample_from_data
from .tables import with_tables

_MOST_STEPS, _MOST_CALIBRATIONS = 1000, 200
_MOST_COPIES = 4  # of a row with gaps
_RELIEF = 0.4  # the strength, in penalties, at which an edge's second penalty is half of its first
_CHAINS, _TIPPED = 256, 0.15  # the second in standard deviations
_OVERSTATED = 1.15  # times the dependence in the data
_PILOT = 0.25  # the tolerance of the first fit, which only sets the second's penalties


class GroupLasso:
    """Minimises −pseudo-likelihood + penalty · Σ unit · ‖table‖ over the edges, from its last solution.

    The unit makes the penalty a correlation: an edge between binary variables stays out while the
    correlation left for it to explain is below the penalty. `tolerance` is in units of a chance correlation.
    """

    def __init__(self, variables: Variables, rows: Ints, rng: np.random.Generator, tolerance: float) -> None:
        count, states = len(variables), variables.cardinalities.astype(np.intp)
        self._variables, self._tolerance, self._rows = variables, tolerance, len(rows)
        self._ridge, self._chance = 1 / len(rows), len(rows) ** -0.5
        distinct, shares, _ = distinct_rows(rows, np.full(len(rows), 1 / len(rows)))
        self._data = Completed(distinct, shares, count_draws(rows, _MOST_COPIES))
        self._rng = rng
        self._regressions = self._data.regressions(variables)

        first, second = np.triu_indices(count, 1)
        scopes = np.append(np.arange(count), np.column_stack([first, second]))
        self._sizes = np.append(states, states[first] * states[second])
        arities = np.repeat([1, 2], [count, first.size])
        self._factors = FactorArrays.pack(arities, scopes, self._sizes, np.empty(0)).frozen()
        self._starts = self._factors.table_start.astype(np.intp)

        means = frequencies(variables, distinct, shares, 1 / len(rows))
        self._centring = Centring(variables, means, self._starts[:count], least_norm=False)
        variance = 1 - np.add.reduceat(means**2, self._starts[:count])
        steepest = np.minimum(variance, np.maximum.reduceat(means, self._starts[:count]))
        shown = (shares @ (distinct != MISSING)).clip(1 / len(rows))
        self._shown = np.append(shown, shown[first] * shown[second])
        self._noise = np.sqrt(self._shown * np.append(variance, 4 * variance[first] * variance[second]))
        self._unit = self._noise * (arities - 1)
        self._stiffness = np.append(steepest, 2 * steepest[first] * steepest[second]) + self._ridge
        self._curvature = self._stiffness.repeat(self._sizes)
        self._curvature[: means.size] = means + self._ridge
        self._independent = -np.log(means)
        self._plain = self._point = np.pad(self._independent, (0, self._curvature.size - means.size))

    def fit(self, penalty: float, error: float, first_guess: Model | None = None) -> None:
        """The lasso shrinks true edges, and false ones make up for it. So a second fit spares the strong."""
        for done in range(max(1, self._data.rounds(error))):
            if self._data.fraction:
                self._data.draw(self.model() if done or first_guess is None else first_guess, 3, self._rng)
                self._regressions = self._data.regressions(self._variables)
            self._plain = self._descend(self._plain, penalty * self._unit, _PILOT)
            strengths = self._norms(self._plain) * self._stiffness * self._shown / self._noise
            relief = 1 + strengths / (_RELIEF * penalty) if penalty else 1
            start = self._point if self._point[self._independent.size :].any() else self._plain
            self._point = self._descend(start, penalty * self._unit / relief, self._tolerance)

    def model(self) -> Model:
        """With a table for each variable, and one for each edge that is kept."""
        factors, kept = self._factors_at(self._point), (self._norms(self._point) > 0) | (self._unit == 0)
        arities = np.diff(factors.scope_start).astype(np.intp)
        tables = factors.tables[spans(factors.table_start[kept], self._sizes[kept])]
        scopes = factors.scope_variables[kept.repeat(arities)]
        return Model.from_arrays(
            self._variables, FactorArrays.pack(arities[kept], scopes, self._sizes[kept], tables)
        )

    def finished(self, penalty: float, pairs: list[tuple[int, int]]) -> Model:
        """`model`, with what likelihood can mend: the marginals, and any of `pairs` that were masked."""
        model = self._calibrated(self.model())
        whole = with_masked_edges(model, pairs, self._data, self._rows, penalty, self._rng)
        if whole is not model:
            # New edges among rare states can tip a model into a mode that sampling does not mend.
            with suppress(Refusal):
                whole = self._calibrated(whole)
                is_huge = whole.factor_arrays.tables.size > MOST_ENTRIES
                model = whole if is_huge or self._drift(whole) < self._drift(model) + _TIPPED else model
        return recentred(model, np.exp(-self._independent))

    def _drift(self, model: Model) -> float:
        """How far chains that start at the data's rows move any state's frequency, in standard deviations."""
        rows = sample_from_data(model, self._data, _CHAINS, np.random.default_rng(0))
        sampled = frequencies(self._variables, rows, np.ones(len(rows)), 0)
        target = np.exp(-self._independent)
        return float((abs(sampled - target) / np.sqrt(target * (1 - target) + 1 / _CHAINS)).max())

    def _calibrated(self, model: Model) -> Model:
        """`model`, with each variable's own table refitted by likelihood; `matched`, if `exact` is slow."""
        data, factors, count = self._data, model.factor_arrays, self._independent.size
        if factors.tables.size == count:
            return model
        try:
            model = self._refitted(model, frequencies(self._variables, data.rows, data.shares, self._ridge))
        except TooWide:
            return matched(model, data, self._rng)
        # The penalty can only weaken the pairs. If they are too strong, a mode far from any row holds them.
        seen = row_marginals(model, data.rows, data.shares)
        apart = with_tables(model, np.pad(self._independent, (0, seen.size - count)))
        ours, chance = (exact(each, 1, QUICK_MEMORY).factor_marginals for each in (model, apart))
        dependence = (seen - chance) / chance
        if (ours - chance) @ dependence > _OVERSTATED * (seen - chance) @ dependence:
            return self._refitted(apart, (seen + self._ridge * chance) / (1 + self._ridge))
        return model

    def _refitted(self, model: Model, target: Floats) -> Model:
        """By likelihood, in as many of the first table entries as `target` has marginals for."""
        tables, count = model.factor_arrays.tables, target.size

        def shifted(shift: Floats) -> Model:
            return with_tables(model, tables + np.pad(shift, (0, tables.size - count)))

        def loss(shift: Floats) -> tuple[float, Floats, Floats]:
            answer = exact(shifted(shift), 1, QUICK_MEMORY)
            marginals = answer.factor_marginals if count == tables.size else answer.marginals.flat
            return answer.log_z + float(target @ shift), target - marginals, target

        descent = QuasiNewton(loss, shift := np.zeros(count), np.zeros(count))
        for _ in range(_MOST_CALIBRATIONS):
            if (abs(descent.gradient) <= self._tolerance * self._chance * np.sqrt(target)).all():
                break
            descent.step()
        return shifted(shift)

    def _descend(self, point: Floats, thresholds: Floats, tolerance: float) -> Floats:
        """Proximal gradient steps of Barzilai and Borwein's length (Wright, Nowak and Figueiredo, 2009)."""
        loss, gradient = self._loss(point)
        recent, rate = deque([loss + thresholds @ self._norms(point)], maxlen=8), 1.0
        for _ in range(_MOST_STEPS):
            trial = point - gradient * (rate / self._curvature)
            norms = self._norms(trial)
            shrunk = np.maximum(norms - thresholds * (rate / self._stiffness), 0)
            trial *= (shrunk / np.maximum(norms, 1e-300)).repeat(self._sizes)
            move = trial - point
            force = move * self._curvature
            if (self._norms(force) / self._noise).max() <= rate * tolerance * self._chance:
                return trial
            (loss, slope), length = self._loss(trial), move @ force
            if (total := loss + thresholds @ shrunk) > max(recent) - 1e-4 * length / rate:
                rate /= 3
                continue
            recent.append(total)
            rate = min(length / max(move @ slope - move @ gradient, 1e-300), 100.0)
            point, gradient = trial, slope
        return point

    def _loss(self, point: Floats) -> tuple[float, Floats]:
        """A faint ridge, worth about one row, pulls towards independence."""
        factors = self._factors_at(point)
        loss, gradient = self._regressions(factors)
        away = point.copy()
        away[: self._independent.size] -= self._independent
        gradient = self._centring.gradient(factors, gradient)
        gradient += self._ridge * away
        return loss + self._ridge / 2 * float(away @ away), gradient

    def _factors_at(self, point: Floats) -> FactorArrays:
        return self._factors._replace(tables=frozen(self._centring.energies(self._factors, point)))

    def _norms(self, values: Floats) -> Floats:
        return np.sqrt(np.add.reduceat(values * values, self._starts))
