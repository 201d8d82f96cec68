"""Measurements over a range of temperatures and sizes, made in slices."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from ..checks import Seed, check_choice, check_count, check_number
from ..diagnostics import Estimate
from ..errors import Refusal
from ..slices import map_on_threads
from ..solver import integer_seed
from . import crossing
from .ising import BOUNDARIES, METHODS, Ising, Trace, check_size
from .observables import Measurement, default_burn_in
from .theory.curves import check_temperatures

_SITES_PER_SLICE = 2**19  # a few milliseconds of a cluster method
_CROSSING_SWEEPS = 2000  # at least, however short the other runs are
_CROSSING_SHARE = 0.2  # of the progress bar


@dataclass
class _Job:
    """One lattice's run, made in slices."""

    size: int
    temperature: float
    make_lattice: Callable[[], Ising]
    burn_in: int
    sweeps: int
    parts: list[Trace] = field(default_factory=list)

    @cached_property
    def _lattice(self) -> Ising:
        return self.make_lattice()

    def advance(self) -> bool:
        """Make one slice, and say whether it was the last."""
        most = math.ceil(_SITES_PER_SLICE / max(self.size, 16) ** 2)
        left = self.burn_in + self.sweeps - most * len(self.parts)
        if left > 0:
            self.parts.append(self._lattice.trace(min(most, left)))
        return left <= most

    def trace(self) -> Trace:
        return Trace(*(np.concatenate(series)[self.burn_in :] for series in zip(*self.parts, strict=True)))


class TemperatureScan:
    """Measure the Ising model over sizes and temperatures, and find Tc where Binder cumulants cross [1]_.

    Iterate over it, or call `advance` until it is `done`, or call `run`. Each run has its own lattice and
    seed, so no result depends on `threads` or on how the work is sliced.

    Parameters
    ----------
    sizes, temperatures
        There is one run for each pair.
    sweeps
        The length of each run, after its burn-in.
    coupling, field, method, boundary, seed
        As in `Ising`.
    threads
        The most runs that advance at once.

    Attributes
    ----------
    critical_temperature
        An `Estimate` once the scan is done, from a few further runs that are reweighted [2]_. It stays None
        with a field, with one size, or if the temperatures bracket no crossing.

    References
    ----------
    .. [1] Binder (1981), "Finite size scaling analysis of Ising model block distribution functions",
       Zeitschrift für Physik B 43, 119.
    .. [2] Ferrenberg and Swendsen (1988), "New Monte Carlo technique for studying phase transitions",
       Physical Review Letters 61, 2635.

    Examples
    --------
    >>> scan = TemperatureScan([8, 24], [1.9, 2.3, 2.7], sweeps=500).run()
    >>> len(scan.points), round(scan.critical_temperature.value, 1)
    (6, 2.3)
    """

    def __init__(
        self,
        sizes: Iterable[int],
        temperatures: ArrayLike,
        sweeps: int = 2000,
        *,
        coupling: float = 1.0,
        field: float = 0.0,
        method: str = "swendsen-wang",
        boundary: str = "periodic",
        seed: Seed = 0,
        threads: int = 2,
    ) -> None:
        if not isinstance(sizes, Iterable):
            raise Refusal(f"sizes is {sizes!r}, but it must be a list, such as [16, 32, 64].")
        self.sizes = tuple(sorted(set(map(check_size, sizes))))
        self.temperatures = tuple(np.unique(check_temperatures(temperatures)).tolist())
        if not self.sizes or not self.temperatures:
            raise Refusal("A scan needs at least one size and one temperature.")
        self._sweeps, self._threads = check_count("sweeps", sweeps, 2), check_count("threads", threads, 1)
        self._coupling, self._field = check_number("coupling", coupling), check_number("field", field)
        self._boundary, self._seed = check_choice("boundary", boundary, BOUNDARIES), integer_seed(seed)
        self._method = check_choice("method", method, METHODS)
        self.critical_temperature: Estimate | None = None  # stays None if the scan brackets no crossing
        self._arrived: list[Measurement] = []
        self._search: crossing.Search | None = None
        self._search_jobs: list[_Job] = []
        self._jobs = deque(self._job(size, each) for size in self.sizes for each in self.temperatures)
        self._done = False

    def __copy__(self) -> "TemperatureScan":
        """A shallow copy would share the runs."""
        return deepcopy(self)

    @property
    def points(self) -> list[Measurement]:
        """The measurements so far, by size and then by temperature."""
        return sorted(self._arrived, key=lambda point: (point.size, point.temperature))

    @property
    def done(self) -> bool:
        """Whether every run has finished."""
        return self._done

    @property
    def progress(self) -> float:
        """Roughly the share of the work that is done."""
        total = len(self.temperatures) * sum(size**2 for size in self.sizes)
        measured = sum(point.size**2 for point in self._arrived) / total
        return 1.0 if self._done else (1 - _CROSSING_SHARE) * measured

    def advance(self, seconds: float = 0.02) -> list[Measurement]:
        """Work for about this long, and for at least one slice. Returns the points that arrived."""
        deadline, known = time.perf_counter() + check_number("seconds", seconds), len(self._arrived)
        threads = max(1, min(self._threads, len(self._jobs)))
        map_on_threads(self._work, [deadline] * threads, threads)
        if not self._jobs and not self._done:
            self._continue_search()
        self._done = not self._jobs
        return self._arrived[known:]

    def __iter__(self) -> Iterator[Measurement]:
        while not self._done:
            yield from self.advance()

    def run(self) -> "TemperatureScan":
        """Finish the scan, and return it."""
        while not self._done:
            self.advance(0.25)
        return self

    def __repr__(self) -> str:
        planned = len(self.sizes) * len(self.temperatures)
        return f"<TemperatureScan: {len(self._arrived)} of {planned} points, Tc {self.critical_temperature}>"

    def _work(self, deadline: float) -> None:
        while True:
            try:
                job = self._jobs.popleft()
            except IndexError:
                return
            finished = False
            try:
                if job.advance():
                    if self._search is None:
                        self._arrived.append(Measurement.of(job.trace(), job.size, job.temperature))
                    finished = True
            finally:  # after Ctrl-C too, so that the scan can go on
                if not finished:
                    self._jobs.appendleft(job)
            if time.perf_counter() >= deadline:
                return

    def _job(self, size: int, temperature: float) -> _Job:
        method, sweeps, length = self._method, self._sweeps, 1
        if self._search is not None:
            method, sweeps, length = "wolff", max(sweeps, _CROSSING_SWEEPS), self._search.length
        key = [self._seed, size, int(np.float64(temperature).view(np.uint64)), length]
        seed = int(np.random.SeedSequence(key).generate_state(1, np.uint64)[0])
        settings = size, temperature, self._coupling, self._field, method, seed
        make_lattice = partial(Ising, *settings, boundary=self._boundary)
        return _Job(size, temperature, make_lattice, default_burn_in(sweeps), length * sweeps)

    def _continue_search(self) -> None:
        if self._search is None:
            self._search = self._start_search()
        else:
            self._search.update([job.trace() for job in self._search_jobs])
            self.critical_temperature, self._search_jobs = self._search.estimate, []
        if self._search is not None and not self._search.done:
            self._search_jobs = [self._job(size, self._search.temperature) for size in self._search.sizes]
            self._jobs.extend(self._search_jobs)

    def _start_search(self) -> crossing.Search | None:
        staggered = self._coupling < 0
        frustrated_if_odd = staggered and self._boundary == "periodic"
        sizes = [size for size in self.sizes if not (frustrated_if_odd and size % 2)]
        if self._field or len(sizes) < 2:
            return None
        # Curves of similar sizes cross at a shallow angle, and tiny lattices cross in the wrong place.
        pair = max((size for size in sizes if 3 * size <= sizes[-1]), default=sizes[0]), sizes[-1]
        small, large = (
            [
                point.staggered_binder if staggered else point.binder
                for point in self.points
                if point.size == size
            ]
            for size in pair
        )
        bounds = crossing.bracket(self.temperatures, small, large)
        return None if bounds is None else crossing.Search(pair, *bounds, staggered)
