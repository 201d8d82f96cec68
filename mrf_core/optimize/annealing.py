"""Simulated annealing: Gibbs sweeps at a falling temperature, keeping the best state seen."""

import math
from operator import attrgetter
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._numba.compiling import kernel
from ..arrays import Floats, Ints, frozen
from ..checks import Seed, as_floats, check_count, check_temperature
from ..errors import Refusal
from ..model import Labeling, Model
from ..model.model import check_model
from ..sampling import GibbsSampler, GibbsStep
from ..sampling.block_plan import cooled_blocks
from ..sampling.walk import Start
from ..slices import LONGEST, slices
from ..solver import Solver
from .annealing_kernels import Fields, Record, cool
from .descent import icm

DEFAULT_SWEEPS = 300
_TABLES_INSPECTED = 200
_RUN_FROM = 8  # sweeps: fewer would not repay the setting up of a run in one kernel


def cooling(
    model: Model, sweeps: int = DEFAULT_SWEEPS, hot: float | None = None, cold: float | None = None
) -> Floats:
    """A geometric cooling schedule: Tₖ = hot · (cold / hot)^(k / (sweeps − 1)).

    Parameters
    ----------
    model
        The default ends scale with its energies, from melted to frozen.
    sweeps
        The number of temperatures.
    hot, cold
        The first and the last.

    Returns
    -------
    ndarray
        Shape (sweeps,).

    Examples
    --------
    >>> import mrf_core as mrf
    >>> cooling(mrf.Model({"A": 2}), 3, hot=4, cold=1).round(2).tolist()
    [4.0, 2.0, 1.0]
    """
    melted, frozen_at = _temperature_range(check_model(model))
    if cold is not None:
        cold = check_temperature(cold, "cold")
    hot = max(melted, cold or 0.0) if hot is None else check_temperature(hot, "hot")
    cold = cold or min(frozen_at, hot)
    if cold > hot:
        raise Refusal(f"cold is {cold:g}, above hot, which is {hot:g}. Annealing cools: swap them.")
    return np.geomspace(hot, cold, check_count("sweeps", sweeps, 1))


class _CoolingChain(GibbsSampler):
    _find_blocks = staticmethod(cooled_blocks)

    @property
    def can_run(self) -> bool:
        """Whether the energy can be followed by its changes, in calls of a kernel that are short enough."""
        return self._blocks is None and self._work <= LONGEST

    def run(self, sweeps: int, schedule: Floats, record: Record) -> None:
        """Follow the schedule from its start, and stay at its end."""
        fields = None if self._position else Fields.of(self._sites, schedule[:sweeps].min())
        for first, count in slices(sweeps, sweeps * (self._work + 64), LONGEST):
            temperatures = schedule.take(np.arange(first, first + count), mode="clip")
            cool(self._sites, fields, self._random, temperatures, self._position, record)
            self.sweeps += count


class Annealer(Solver):
    """Simulated annealing, a step at a time: one Gibbs sweep at each temperature of a schedule.

    Parameters
    ----------
    model, seed, start, single_site
        As in `anneal`.
    schedule
        Any list of temperatures; by default `cooling(model)`. Further sweeps stay at its last.

    Attributes
    ----------
    energy
        That of the present state.
    best
        The `Labeling` of least energy among the start and the state after each step or sweep.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> search = Annealer(mrf.grid([[[0, 3], [1, 0], [0, 3]]], [[0, 1], [1, 0]]), [2.0, 1.0, 0.5])
    >>> search.sweep().temperature, search.sweep(2).done
    (1.0, True)
    """

    def __init__(
        self,
        model: Model,
        schedule: ArrayLike | None = None,
        *,
        seed: Seed = 0,
        start: Start = None,
        single_site: bool = False,
    ) -> None:
        self.schedule = frozen(cooling(model) if schedule is None else as_floats("schedule", schedule))
        if self.schedule.ndim != 1 or not self.schedule.size:
            raise Refusal("schedule must be a list of temperatures, one for each sweep.")
        for extreme in (self.schedule.min(), self.schedule.max()):
            check_temperature(float(extreme), "A temperature of the schedule")
        self._chain = _CoolingChain(
            model, temperature=self.schedule[0], seed=seed, start=start, single_site=single_site
        )
        self.best = self._chain.labeling
        self.energy = self.best.energy
        self._updates = 0

    @property
    def sweeps(self) -> int:
        """The number of whole sweeps so far."""
        return self._updates // self._chain.sweep_length

    @property
    def done(self) -> bool:
        """Whether the schedule has been followed to its end."""
        return self.sweeps >= self.schedule.size

    @property
    def temperature(self) -> float:
        """The temperature of the next update."""
        return float(self.schedule[min(self.sweeps, self.schedule.size - 1)])

    @property
    def labels(self) -> Ints:
        """A snapshot of the present state indices."""
        return self._chain.labels

    def step(self) -> GibbsStep:
        """Redraw the next variable, or block."""
        step = self._chain.step()
        self._note(1)
        return step

    def sweep(self, n: int = 1) -> Self:
        """Make `n` sweeps, cooling after each."""
        chain = self._chain
        if check_count("n", n) < _RUN_FROM or not chain.can_run:
            for _ in range(n):
                chain.sweep()
                self._note(chain.sweep_length)
            return self
        record = Record(np.array([self.energy, self.best.energy]), self.best.labels.flatten())
        before = chain.sweeps
        try:
            chain.run(int(n), self.schedule[min(self.sweeps, self.schedule.size - 1) :], record)
        finally:  # after Ctrl-C too, the best state so far is kept
            self.best = min(self.best, chain.labeling_of(record.labels), key=attrgetter("energy"))
            self._note((chain.sweeps - before) * chain.sweep_length)
        return self

    def result(self) -> Labeling:
        """The best state seen, taken down to its local minimum by ICM."""
        return icm(self._chain.model, self.best.labels)

    def __repr__(self) -> str:
        return f"<Annealer: {self.sweeps:,} of {self.schedule.size:,} sweeps, best {self.best.energy:.6g}>"

    def _note(self, updates: int) -> None:
        self._updates += updates
        self._chain.temperature = self.temperature
        self.energy = self._chain.energy
        if self.energy < self.best.energy:
            self.best = Labeling(self.best.variables, self.labels, self.energy)


def anneal(
    model: Model,
    sweeps: int = DEFAULT_SWEEPS,
    seed: Seed = 0,
    hot: float | None = None,
    cold: float | None = None,
    start: Start = None,
    single_site: bool = False,
) -> Labeling:
    """Approximate the MAP assignment by simulated annealing [1]_.

    It makes Gibbs sweeps of P(x) ∝ exp(−E(x)/T) while T falls geometrically. Variables that hard zeros tie
    together are drawn together, unless single changes provably reach every state.

    Parameters
    ----------
    model
        Any model.
    sweeps
        The number of temperatures, each of which gets one sweep.
    seed
        A whole number or a NumPy Generator.
    hot, cold
        The first and the last temperature. By default they scale with the model's energies.
    start
        A dict of states, an array of state indices, or "random"; by default the best unary states.
    single_site
        Change one variable at a time even if hard zeros may trap the search.

    Returns
    -------
    Labeling
        The best state seen, taken down to a local minimum by ICM. Its energy is not always the least.

    Raises
    ------
    Refusal
        If no possible start is found, or the tied variables are too wide to draw together.

    References
    ----------
    .. [1] Kirkpatrick, Gelatt and Vecchi (1983), "Optimization by simulated annealing", Science 220, 671.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2, "B": 2})
    >>> model.add_factor(["A", "B"], [[1, 0], [0, 9]])
    >>> mrf.anneal(model).assignment
    {'A': 1, 'B': 1}
    """
    schedule = cooling(model, sweeps, hot, cold)
    return Annealer(model, schedule, seed=seed, start=start, single_site=single_site).sweep(sweeps).result()


def _temperature_range(model: Model) -> tuple[float, float]:
    flat, rng = model.flat, np.random.default_rng(0)

    def some(count: int) -> Ints:
        return rng.choice(count, min(count, _TABLES_INSPECTED), replace=False)

    count = flat.cardinalities.size
    factors, variables = some(flat.weights.size), some(count)
    slots = flat.scope_start[factors]
    sizes = flat.scope_strides[slots] * flat.cardinalities[flat.scope_variables[slots]]
    coupled = _gaps(flat.tables, flat.table_start[factors], sizes, flat.weights[factors])
    unary = _gaps(
        flat.unary, flat.state_start[variables], flat.cardinalities[variables], np.ones(variables.size)
    )
    kinds = [gaps for gaps in (coupled, unary) if gaps.size]
    if not kinds:  # every possible state has the same energy
        return 1.0, 1.0
    # Couplings make the barriers, and those of one variable add up like a random walk.
    degree = max(1.0, flat.scope_variables.size / count)
    hot = 0.6 * math.sqrt(degree) * float(np.quantile(kinds[0][:, 1], 0.75))
    return hot, min(float(np.median(gaps[:, 0])) for gaps in kinds) / 12


def _gaps(values: Floats, firsts: Ints, sizes: Ints, weights: Floats) -> Floats:
    """For each table that is not flat, the least and the greatest finite rise above its minimum."""
    gaps = np.empty((sizes.size, 2))
    for first, count in slices(sizes.size, sizes.sum(dtype=np.int64)):
        _fill_gaps(values, *(each[first : first + count] for each in (firsts, sizes, weights, gaps)))
    return gaps[gaps[:, 1] > 0]


@kernel
def _fill_gaps(values: Floats, firsts: Ints, sizes: Ints, weights: Floats, gaps: Floats) -> None:
    for table in range(sizes.size):
        lowest, second, highest = np.inf, np.inf, -np.inf
        for entry in range(firsts[table], firsts[table] + sizes[table]):
            energy = weights[table] * values[entry]
            if energy < np.inf and energy != lowest:
                lowest, second = min(lowest, energy), min(second, max(lowest, energy))
                highest = max(highest, energy)
        gaps[table, 0], gaps[table, 1] = second - lowest, highest - lowest
