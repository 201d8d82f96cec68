"""Gibbs sampling of a Gaussian field."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Floats, frozen
from ..checks import Seed, as_generator, check_count, check_temperature
from ..elimination.tree import MAX_MEMORY
from ..errors import Refusal
from ..frames import NamedRows
from ..model import Variables
from ..sampling.walk import seed_for
from ..solver import Solver
from .conditional import Conditional
from .exact import solve
from .field import GaussianField
from .matrix import Matrix
from .moments import Moments

_TERMS_PER_CALL = 2**20


@dataclass(frozen=True, eq=False, repr=False)
class GaussianSamples(NamedRows, Moments):
    """The `mean` and `variance` of `sweeps` recorded sweeps, and the `samples` themselves if kept."""

    variables: Variables
    mean: Floats
    variance: Floats
    sweeps: int
    samples: Floats | None

    def _caption(self) -> str:
        return f"Gibbs estimate from {self.sweeps:,} sweeps"


class GaussianStep(NamedTuple):
    """The `variable` with that index went from `previous` to `value`, drawn with `mean` and `variance`."""

    variable: int
    mean: float
    variance: float
    previous: float
    value: float


class GaussianGibbs(Solver):
    """Redraw each unobserved variable in turn from N((hᵢ − Σⱼ Qᵢⱼxⱼ) / Qᵢᵢ, T / Qᵢᵢ), over its neighbours j.

    Parameters
    ----------
    field, temperature, seed
        As for `gibbs`.
    start
        A value for each variable, "random", or "mean" for the exact mean. By default each starts at hᵢ / Qᵢᵢ.
    burn_in
        `sweep` records every sweep after this many.

    References
    ----------
    Goodman and Sokal (1989), "Multigrid Monte Carlo method", Physical Review D 40, 2035, section 8.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> chain = GaussianGibbs(mrf.GaussianField([[2, -1], [-1, 2]], [3, 0]), start=[0, 1])
    >>> variable, mean, variance = chain.step()[:3]
    >>> (variable, round(mean, 9), variance), chain.sweep(20_000).result().mean.round(1).tolist()
    ((0, 2.0, 0.5), [2.0, 1.0])
    """

    def __init__(
        self,
        field: GaussianField,
        *,
        temperature: float = 1.0,
        seed: Seed | None = None,
        start: Any = None,
        burn_in: int = 0,
    ) -> None:
        self._free, self._random = Conditional(field), as_generator(seed_for(start, seed))
        self._variances = check_temperature(temperature) / self._free.matrix.diagonal
        self._burn_in = check_count("burn_in", burn_in)
        if isinstance(start, str) and start == "random":
            self._x = self._random.normal(starting_values(self._free, None), 3 * np.sqrt(self._variances))
        elif isinstance(start, str) and start == "mean":
            self._x = solve(self._free, MAX_MEMORY)
        else:
            self._x = starting_values(self._free, start)
        self.sweeps = self.recorded = self._position = 0
        self._mean, self._squares = np.zeros((2, self._x.size))

    @property
    def state(self) -> Floats:
        """The present value of every variable."""
        return self._free.with_evidence(self._x)

    @property
    def done(self) -> bool:
        """Always False: every further sweep improves the estimate."""
        return False

    def step(self) -> GaussianStep:
        """Redraw the next variable."""
        if not self._x.size:
            raise Refusal("Every variable is observed, so there is none to update.")
        i = self._position
        previous, noise = self._x.item(i), self._random.normal(0, self._variances[i] ** 0.5)
        redraw(self._free.matrix, self._free.shift, self._x, np.array([[noise]]), i)
        self._position = (i + 1) % self._x.size
        if not self._position:
            self._record(self._x[None])
        value = self._x.item(i)
        return GaussianStep(int(self._free.free[i]), value - noise, self._variances.item(i), previous, value)

    def sweep(self, n: int = 1) -> Self:
        """Advance by `n` sweeps, the first completing any that steps began."""
        self._advance(check_count("n", n), None)
        return self

    def run(self, sweeps: int, keep_samples: bool) -> GaussianSamples:
        """Finish the burn-in, and record `sweeps` more."""
        shape = check_count("sweeps", sweeps, 1), len(self._free.field.variables)
        if keep_samples and 8 * shape[0] * shape[1] > MAX_MEMORY:
            raise Refusal(
                f"The samples of {sweeps:,} sweeps would not fit in memory. Pass keep_samples=False."
            )
        self._advance(max(self._burn_in - self.sweeps, 0), None)
        self._advance(sweeps, samples := np.empty(shape) if keep_samples else None)
        return replace(self.result(), samples=None if samples is None else frozen(samples))

    def result(self) -> GaussianSamples:
        """The estimate from the recorded sweeps. Until there is one, the present state is the only sample."""
        free, count = self._free, max(self.recorded, 1)
        mean = frozen(free.with_evidence(self._mean if self.recorded else self._x))
        return GaussianSamples(
            free.field.variables, mean, free.with_zeros(self._squares / count), count, None
        )

    def _advance(self, sweeps: int, samples: Floats | None) -> None:
        free, done = self._free, 0
        most = 1 + _TERMS_PER_CALL // (1 + self._x.size + free.matrix.couplings.size // 8)
        while done < sweeps:
            first, self._position = self._position, 0
            deviations = np.sqrt(self._variances[first:])
            draws = self._random.standard_normal((1 if first else min(most, sweeps - done), deviations.size))
            draws *= deviations
            redraw(free.matrix, free.shift, self._x, draws, first)
            self._record(states := self._x[None] if first else draws)
            if samples is not None:
                samples[done : done + len(states)] = free.with_evidence(states)
            done += len(states)

    def _record(self, states: Floats) -> None:
        """Pool the moments as Chan, Golub and LeVeque do, so that a large mean cannot swamp the variance."""
        kept = states[max(self._burn_in - self.sweeps, 0) :]
        self.sweeps += len(states)
        if count := len(kept):
            mean, share = kept.mean(0), count / (self.recorded + count)
            self._squares += ((kept - mean) ** 2).sum(0) + (mean - self._mean) ** 2 * self.recorded * share
            self._mean += (mean - self._mean) * share
            self.recorded += count


def starting_values(free: Conditional, start: Any) -> Floats:
    if start is None:
        return free.shift / free.matrix.diagonal
    named = {**free.field.evidence, **start} if isinstance(start, dict) else start
    return free.field.vector("start", named)[free.free]


@kernel
def redraw(matrix: Matrix, shift: Floats, x: Floats, noise: Floats, first: int) -> None:
    """Set each variable from `first` on to its conditional mean plus noise, which the new value replaces."""
    for sweep in range(noise.shape[0]):
        for i in range(first, first + noise.shape[1]):
            total = shift[i]
            for k in range(np.uint64(matrix.start[i]), np.uint64(matrix.start[i + 1])):
                total -= matrix.couplings[k] * x[np.uint32(matrix.neighbours[k])]
            x[i] = noise[sweep, i - first] = total / matrix.diagonal[i] + noise[sweep, i - first]
