"""Annealed importance sampling: an estimate of log Z, with its standard error."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..arrays import Floats, frozen, starts
from ..checks import Seed, as_generator, check_count, check_temperature
from ..copying import KeepsReadOnly
from ..errors import Refusal
from ..model import Model
from ..model.flat import total_energy
from ..model.model import check_model
from ..model.possible import best_unary, find_possible
from ..optimize import anneal
from ..solver import Solver
from ..variational import mean_field
from .population import Population, redraw
from .terms import Terms

CHAINS = 64
MAX_BYTES = 2**31
_WORK_PER_CALL, _BUDGET = 2**26, 1.8e10  # in table look-ups: between chances for Ctrl-C, and of a default run
_TRIAL_SWEEPS, _MOST_TRIALS, _MARKS = 64, 12, 24
_AIM, _COLLAPSE = 0.5, 1.3  # spreads of the log weights
_FEWEST, _DOUBTFUL = 16, 13  # effective chains. The second was set by measuring coverage


@dataclass(frozen=True, eq=False, repr=False)
class ImportanceEstimate(KeepsReadOnly):
    """The answer of `annealed_importance`.

    Attributes
    ----------
    log_z
        The log of the mean weight. If the weights have collapsed, it is probably too low.
    log_z_error
        Its standard error; inf if the weights have collapsed.
    log_weights
        One for each chain; −inf if it ended on a hard zero.
    effective_chains
        (Σ w)² / Σ w²: how many chains of equal weight would be as good.
    sweeps
        How many temperatures each chain passed through.
    """

    log_z: float
    log_z_error: float
    log_weights: Floats
    effective_chains: float
    sweeps: int

    @property
    def collapsed(self) -> bool:
        """Whether the mean rests on a few weights, or on states that no chain found, and so has no error."""
        return self.log_z_error == math.inf

    def __repr__(self) -> str:
        run = f"{self.log_weights.size:,} chains of {self.sweeps:,} sweeps"
        if self.collapsed:
            return (
                f"<Annealed importance sampling: the weights of {run} have collapsed. Their log Z, "
                f"{self.log_z:z.6g}, has no error bar and is probably too low. Use more sweeps, or "
                "bracket it with mean_field and tree_reweighted>"
            )
        return f"<Annealed importance sampling, {run}: log Z = {self.log_z:z.6g} ± {self.log_z_error:.2g}>"


class AnnealedImportance(Solver):
    """Annealed importance sampling, a temperature at a time. Shorter trial runs come first, to plan it.

    Parameters
    ----------
    model, sweeps, chains, seed, temperature
        As in `annealed_importance`.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> solver = AnnealedImportance(mrf.grid([[[0, 1], [0, 0]]], [[0, 1], [1, 0]]), sweeps=100)
    >>> solver.sweep(1000).done, round(solver.result().log_z, 1)
    (True, 0.6)
    """

    _stage: int
    _log_weights: Floats

    def __init__(
        self,
        model: Model,
        *,
        sweeps: int | None = None,
        chains: int = CHAINS,
        seed: Seed = 0,
        temperature: float = 1.0,
    ) -> None:
        self._temperature, chains = check_temperature(temperature), check_count("chains", chains, 2 * _FEWEST)
        self._asked = None if sweeps is None else check_count("sweeps", sweeps, 1)
        random = as_generator(seed).integers(2**64, size=1, dtype=np.uint64)
        self.model = check_model(model).given({})  # a copy, which factors added later do not reach
        terms = Terms.of(self.model)
        flat, states = terms.flat, terms.flat.cardinalities.astype(np.int64)
        if chains * (4 * states.size + 16 * int(states.max(initial=1))) + 64 * (self._asked or 0) > MAX_BYTES:
            raise Refusal(f"The run would need more than {MAX_BYTES >> 30} GB. Use fewer chains or sweeps.")
        self._possible = find_possible(self.model, best_unary(self.model))
        self._chains = Population.of(terms, chains, random)

        work = starts(chains * states * (np.diff(terms.incidence.start) + 4))
        self._slices = [*np.unique(work[:-1] // _WORK_PER_CALL, return_index=True)[1].tolist(), states.size]
        self._sweeps_left = int(_BUDGET / (int(work[-1]) + 50_000))  # Python's part of a sweep costs as much
        unary = flat.unary[flat.unary < np.inf]
        self._span = max(terms.span.max(initial=0.0), np.ptp(unary) if unary.size else 0.0)
        self._penalty = self._span + self._temperature * (3 + math.log1p(terms.hard.sum()))
        self._trials, self._last, self._done = 0, False, False
        self._start(self._first_schedule())

    @property
    def temperature(self) -> float:
        """The T at which the annealing ends."""
        return self._temperature

    @property
    def done(self) -> bool:
        """Whether the last run has reached that temperature."""
        return self._done

    @np.errstate(over="ignore", invalid="ignore")  # energies may be as large as a float allows
    def step(self) -> float:
        """Cool a little, reweight the chains and sweep each once. Returns the 1/T that was reached."""
        if self._done:
            return 1 / self._temperature
        stage = self._stage = self._stage + 1
        self._log_weights -= (self._betas[stage] - self._betas[stage - 1]) * self._chains.energy
        self._redraw()
        reached = float(self._betas[stage])
        if stage == self._betas.size - 1:
            self._plan()
        return reached

    @np.errstate(over="ignore")
    def result(self) -> ImportanceEstimate:
        """The estimate of the present run, with any cooling that remains made in one jump."""
        logs = self._final_log_weights()
        top = logs.max()
        if top == -np.inf:
            return ImportanceEstimate(-math.inf, math.inf, frozen(logs), 0.0, self._stage)
        weights = np.exp(logs - top)
        log_z, effective = float(top + np.log(weights.mean())), float(weights.sum() ** 2 / (weights**2).sum())
        error = math.inf
        if effective >= _FEWEST and _spread(logs) <= _COLLAPSE:
            jackknife = np.log(weights.sum() - weights).std() * math.sqrt(weights.size - 1)
            rounding = 1e-12 * (1 + abs(log_z))
            if log_z + 4 * jackknife + rounding >= self._floor:
                # Near a collapse, the runs that look even are those that missed the heaviest weights.
                error = float(max(jackknife * (1 + (_DOUBTFUL / effective) ** 2), rounding))
        return ImportanceEstimate(log_z, error, frozen(logs), effective, self._stage)

    @cached_property
    def _floor(self) -> float:
        """Mean field's lower bound, near a state of low energy.

        Past a first-order transition all the chains can miss the ordered phase, and agree on a wrong answer.
        """
        if self._possible is None or not self._possible.size:
            return -math.inf
        low = anneal(self.model, start=self._possible, single_site=True).labels
        start = np.equal.outer(low, np.arange(self.model.variables.cardinalities.max())).astype(np.float64)
        return mean_field(self.model, start, 20, temperature=self._temperature).log_z or 0.0

    def _first_schedule(self) -> Floats:
        """Even steps in 1/T until the largest term matters, and even ratios from there."""
        sweeps = min(_TRIAL_SWEEPS, self._asked or max(2, self._sweeps_left // 8))
        largest = self._span + self._penalty * self._chains.terms.hard.any()
        bend = math.asinh(min(max(float(largest) / self._temperature, 1.0), 1e300))
        return np.sinh(np.linspace(0, bend, sweeps + 1)) / math.sinh(bend) / self._temperature

    def _start(self, betas: Floats) -> None:
        """At 1/T = 0 a sweep draws every allowed state with the same chance, so Z is their count."""
        terms = self._chains.terms
        betas[-1] = 1 / self._temperature
        self._betas, self._stage = betas, 0
        self._marks = np.unique(np.linspace(0, betas.size - 1, _MARKS + 1).astype(np.intp))
        self._noted: list[tuple[Floats, float]] = []  # at each mark: the log weights, and the mean energy
        self._sweeps_left -= betas.size
        self._chains.ceiling[:] = terms.highest + self._penalty
        known = np.log(terms.options).sum() - terms.flat.constant / self._temperature
        self._log_weights = np.full(self._chains.energy.size, known)
        self._redraw()

    def _redraw(self) -> None:
        energy = self._chains.energy
        energy[:] = 0.0
        for begin, end in pairwise(self._slices):
            redraw(self._chains, begin, end, self._betas[self._stage], 0.5 if self._stage else 1.0)
        if self._stage == self._marks[len(self._noted)]:
            self._noted.append((self._log_weights.copy(), energy.mean()))

    def _final_log_weights(self) -> Floats:
        logs = self._log_weights - (self._betas[-1] - self._betas[self._stage]) * self._chains.energy
        if self._chains.terms.hard.any():
            for chain, labels in enumerate(self._chains.labels.T):
                if total_energy(self._chains.terms.flat, labels.astype(np.int32)) == np.inf:
                    logs[chain] = -np.inf
        return logs

    def _plan(self) -> None:
        """After a run: stop, or choose the next. A run is made again only if its weights collapse."""
        logs, sweeps, left = self._final_log_weights(), self._stage, self._sweeps_left
        self._trials += 1
        if self._last:
            self._done = self._asked is not None or left < 2 * sweeps or not self.result().collapsed
            if not self._done:
                self._start(self._even_schedule(min(8 * sweeps, left)))
            return
        may_try = self._trials < _MOST_TRIALS and (self._asked is not None or left > 4 * sweeps)
        if may_try and np.mean(logs == -np.inf) > 0.25 and self._trials <= _MOST_TRIALS // 2:
            self._penalty *= 2
            self._start(self._first_schedule())
            return
        needed = self._asked or max(4 * _TRIAL_SWEEPS, sweeps * min(_spread(logs) / _AIM, 1e3) ** 2)
        if self._asked is None:
            needed = max(2, min(needed, left))
        self._last = not may_try or needed <= 10 * sweeps
        self._start(self._even_schedule(int(needed if self._last else min(8 * sweeps, needed / 8))))

    def _even_schedule(self, sweeps: int) -> Floats:
        """Steps that each add the same to the variance of the log weights, going by the last run.

        Its lighter chains are left out: they were stuck, and more steps at that point would not free them.
        """
        logs, means = map(np.array, zip(*self._noted, strict=True))
        betas, heavy = self._betas[self._marks], logs[-1].argsort()[-max(_FEWEST, logs.shape[1] // 4) :]
        gradual = np.diff(logs[:, heavy], axis=0).std(axis=1) * np.sqrt(np.diff(self._marks))
        sudden = np.sqrt(np.diff(betas) * np.abs(np.diff(means)))  # a jump that all the chains made together
        lengths = np.fmin(np.maximum(gradual, sudden), 1e100)
        distance = np.append(0.0, np.cumsum(lengths + 0.1 * lengths.mean() + 1e-9))
        return np.interp(np.linspace(0, distance[-1], sweeps + 1), distance, betas)


def _spread(log_weights: Floats) -> float:
    """The standard deviation, judged from the upper half alone, since chains that are stuck weigh nothing."""
    alive = np.sort(log_weights[log_weights > -np.inf])
    if alive.size < _FEWEST:
        return math.inf
    return float(np.sqrt(np.mean(np.minimum(alive[alive.size // 2 :] - alive[alive.size // 2], 1e9) ** 2)))


def annealed_importance(
    model: Model, sweeps: int | None = None, chains: int = CHAINS, seed: Seed = 0, temperature: float = 1.0
) -> ImportanceEstimate:
    """Estimate log Z by annealed importance sampling [1]_.

    Each chain starts at β = 1/T = 0, where Z is the number of states. Before each sweep β rises by some
    Δβ, and the chain's weight is multiplied by exp(−Δβ E(x)). The mean weight is an unbiased estimate of Z,
    however fast the cooling. A hard zero is a finite penalty on the way, and a chain that ends on one has
    weight 0, so zeros cannot trap the chains.

    Parameters
    ----------
    model
        Any discrete model.
    sweeps
        How many temperatures. By default, enough to keep the weights even, within a few seconds' work.
    chains
        How many independent runs; 32 or more.
    seed
        A whole number or a NumPy Generator.
    temperature
        T, in P(x) ∝ exp(−E(x)/T).

    Returns
    -------
    ImportanceEstimate
        `log_z` and its standard error `log_z_error`, which is inf if the weights have `collapsed`.

    References
    ----------
    .. [1] Neal (2001), "Annealed importance sampling", Statistics and Computing 11, 125.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2, "B": 2})
    >>> model.add_factor(["A", "B"], [[1, 6], [2, 1]])
    >>> estimate = mrf.annealed_importance(model)  # Z = 10
    >>> round(estimate.log_z, 1), estimate.log_z_error < 0.01
    (2.3, True)
    """
    solver = AnnealedImportance(model, sweeps=sweeps, chains=chains, seed=seed, temperature=temperature)
    while not solver.done:
        solver.step()
    return solver.result()
