"""Gibbs and Metropolis samplers that advance by a step or by sweeps."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ..arrays import Floats, Ints, frozen
from ..checks import Seed, check_count, check_temperature
from ..copying import KeepsReadOnly
from ..errors import Refusal
from ..frames import NamedRows
from ..model import Marginals, Model, Variables
from ..slices import LONGEST, slices
from ..solver import integer_seed
from . import gibbs_kernels, metropolis_kernels
from .block_plan import exact_blocks, stuck_blocks
from .blocks import Blocks, weigh
from .modes import MOST_STATES, Jumps, chain_marginals, far_starts, stuck_variables
from .walk import Start, Walk, seed_for

MAX_SAMPLE_BYTES = 2**31
_INTERLEAVED_FROM = 1024
_SMALL = 2**20  # steps in a sweep; with more, the search for modes would take seconds
_SETTLING, _SCOUTING = 16, 64  # sweeps of each chain that looks for modes
_NO_SAMPLES, _NO_COUNTS = np.empty((0, 0), np.int32), np.empty(0, np.int64)


@dataclass(frozen=True, eq=False, repr=False)
class Samples(NamedRows, KeepsReadOnly):
    """The recorded sweeps of one Markov chain.

    Attributes
    ----------
    method
        "Gibbs" or "Metropolis".
    sweeps
        How many were recorded.
    marginals
        The estimates: the share of those sweeps that each variable spent in each state.
    samples
        State indices of shape (sweeps, variables), or None if they were not kept.
    """

    method: str
    sweeps: int
    marginals: Marginals
    samples: Ints | None

    @property
    def variables(self) -> Variables:
        """The model's."""
        return self.marginals.variables

    def __repr__(self) -> str:
        return f"<{self._caption()}: {self.marginals!r}>"

    def _repr_html_(self) -> str:
        return self.marginals.as_html(self._caption())

    def _caption(self) -> str:
        return f"{self.method} estimate from {self.sweeps:,} sweeps"


class GibbsStep(NamedTuple):
    """One Gibbs update: the `variable` with that index went from state `previous` to `state`.

    `conditional` is the distribution that it was drawn from: given all the variables outside its block.
    """

    variable: int
    conditional: Floats
    previous: int
    state: int


class MetropolisStep(NamedTuple):
    """One Metropolis move, which proposed to take the `variable` with that index to state `proposal`.

    `acceptance` is min(1, exp(−energy_change / T)), or 1 for the draw of a block.
    """

    variable: int
    previous: int
    proposal: int
    energy_change: float
    acceptance: float
    accepted: bool


class Sampler(Walk):
    """A Markov chain whose stationary distribution is P(x) ∝ exp(−E(x)/T), with running marginals.

    Where hard zeros may trap a chain that changes one variable at a time, each group of variables that they
    tie together is a block, which one step draws exactly, given the rest [1]_.

    Parameters
    ----------
    model
        Any model.
    temperature
        T, which can also be set later.
    seed
        A whole number or a NumPy Generator. The default is 0, but fresh draws if `start` is an assignment.
    start
        A dict of states, an array of state indices, or "random". The default is each variable's best unary
        state. A start that is impossible is moved to a possible assignment near it.
    burn_in
        If given, `sweep` records every sweep after this many. Otherwise only `tally` and `sample` record.
    single_site
        Change one variable at a time, as in the textbook, even if hard zeros may trap the chain.

    Raises
    ------
    Refusal
        If no possible start is found, or a block is too wide to draw.

    References
    ----------
    .. [1] Jensen, Kjærulff and Kong (1995), "Blocking Gibbs sampling in very large probabilistic expert
       systems", International Journal of Human-Computer Studies 42, 647.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2, "B": 2})
    >>> model.add_factor(["A", "B"], [[1, 0], [0, 9]])
    >>> GibbsSampler(model, burn_in=10).sweep(10_000).result().marginals["A"].round(1).tolist()
    [0.1, 0.9]
    >>> GibbsSampler(model, burn_in=10, single_site=True).sweep(10_000).result().marginals["A"].tolist()
    [1.0, 0.0]
    """

    method: ClassVar[str]
    _find_blocks = staticmethod(exact_blocks)
    _jumps: Jumps | None = None

    def __init__(
        self,
        model: Model,
        *,
        temperature: float = 1.0,
        seed: Seed | None = None,
        start: Start = None,
        burn_in: int | None = None,
        single_site: bool = False,
    ) -> None:
        self.temperature, seed = temperature, integer_seed(seed_for(start, seed))
        self._burn_in = None if burn_in is None else check_count("burn_in", burn_in)
        super().__init__(model, start, seed)
        self._random = np.random.SeedSequence(seed).spawn(1)[0].generate_state(1, np.uint64)
        self._unobserved = self._sites.free
        self._use_blocks(None if single_site else self._find_blocks(model))
        self.forget()

    @property
    def temperature(self) -> float:
        """T, which takes effect at the next update."""
        return self._temperature

    @temperature.setter
    def temperature(self, value: float) -> None:
        self._temperature = check_temperature(value)

    @property
    def blocks(self) -> list[list[int]]:
        """The indices of the variables that are drawn together. A step names the first of its block."""
        if self._blocks is None:
            return []
        start, buckets = self._blocks.buckets
        return [each[::-1].tolist() for each in np.split(self._blocks.variable[buckets], start[1:-1])]

    @property
    def marginals(self) -> Marginals:
        """The share of the recorded sweeps that each variable spent in each state."""
        if not self.recorded:
            raise Refusal("No sweep has been recorded yet. Call sample(n) or tally(n) first.")
        return Marginals(self.model.variables, self._counts / self.recorded)

    @property
    def done(self) -> bool:
        """Always False: every further sweep improves the estimate."""
        return False

    def sweep(self, n: int = 1) -> Self:
        """Advance by `n` sweeps, which are recorded only past a `burn_in` that was given."""
        n = check_count("n", n)
        unrecorded = n if self._burn_in is None else min(n, max(self._burn_in - self.sweeps, 0))
        self._advance(unrecorded, _NO_SAMPLES, _NO_COUNTS)
        return self.tally(n - unrecorded) if n > unrecorded else self

    def tally(self, n: int = 1) -> Self:
        """Advance by `n` sweeps, adding the state after each to `marginals`."""
        self._record(check_count("n", n), _NO_SAMPLES)
        return self

    def sample(self, n: int = 1) -> Ints:
        """Like `tally`, and returns those states, with shape (n, variables)."""
        check_sample_size(self.model, check_count("n", n))
        samples = np.empty((n, self._labels.size), np.int32)
        self._record(int(n), samples)
        return samples

    def seek_modes(self) -> bool:
        """Run short chains from far apart, and say whether they stay apart. If so, sweeps now cross over.

        It forgets what was recorded. It leaves alone a model of over 5,000 free states, or of huge tables.
        """
        states = self._sites.flat.cardinalities[self.model.known_states() < 0].sum()
        if not 0 < states <= MOST_STATES or self._work + self._block_work[1] > _SMALL:
            return False
        here, random, sweeps, runs = self._labels.copy(), self._random.copy(), self.sweeps, []
        self._jumps = None
        for start in [here, *far_starts(self.model, here, np.random.default_rng(random))]:
            self._labels[:] = start
            runs.append(self.sample(_SETTLING + _SCOUTING)[_SETTLING:])
        self._labels[:], self._random, self.sweeps = here, random, sweeps
        self.forget()
        variables, scouted = self.model.variables, np.array(runs)
        if not (stuck := stuck_variables(variables, chain_marginals(variables, scouted))).any():
            return False
        if blocks := stuck_blocks(self.model, stuck, self._blocks):
            self._use_blocks(blocks)
            if not blocks.varies.any() and (blocks.block_of[stuck] >= 0).all():
                return True  # the draws are independent, and need no jumps
        self._jumps = Jumps.of(self.model, stuck, scouted[:, -1])
        return True

    def forget(self) -> None:
        """Empty the running marginals, as after a change of temperature."""
        self.recorded = 0
        self._counts = _NO_COUNTS

    def result(self) -> Samples:
        """The estimate from the recorded sweeps. Until there is one, the present state is the only sample."""
        if self.recorded:
            return Samples(self.method, self.recorded, self.marginals, None)
        flat, labels = self._sites.flat, self.labels.reshape(1, -1)
        shares = np.zeros(flat.unary.size)
        shares[flat.state_start[:-1] + labels] = 1
        return Samples(self.method, 1, Marginals(self.model.variables, shares), labels)

    def _use_blocks(self, blocks: Blocks | None) -> None:
        self._blocks, self._settled_at, self._position = blocks, 0.0, 0
        self._sites = self._sites._replace(free=self._visits())
        self._block_work = (0, 0)  # at each new temperature, and in each sweep
        if blocks is not None:
            self._block_work = blocks.work(False), blocks.work(True)

    def _visits(self) -> Ints:
        """The free variables, with each block's root standing for all of it."""
        free, blocks = self._unobserved, self._blocks
        if blocks is None:
            return free
        roots = blocks.variable[blocks.buckets.items[blocks.buckets.start[1:] - 1]]
        return free[(blocks.block_of[free] < 0) | np.isin(free, roots)]

    def _record(self, sweeps: int, samples: Ints) -> None:
        if not self.recorded:
            self._counts = np.zeros(self._sites.flat.unary.size, np.int64)
        self._advance(sweeps, samples, self._counts)

    def _advance(self, sweeps: int, samples: Ints, counts: Ints) -> None:
        work = self._work + self._block_work[1]
        for done, batch in slices(sweeps, sweeps * work):
            self._settle_blocks()
            if work <= LONGEST:
                self._run(batch, samples[done : done + batch], counts)
            else:
                self._run_in_slices(work)
                if samples.size:
                    samples[done] = self._labels
                if counts.size:
                    counts[self._sites.flat.state_start[:-1] + self._labels] += 1
            self.sweeps += batch
            self.recorded += 0 if counts is _NO_COUNTS else batch

    def _settle_blocks(self) -> None:
        if self._blocks is not None and self._settled_at != self.temperature:
            self._settled_at = 0.0
            self._blocks.settle(self._sites, self.temperature, self._block_work[0])
            self._settled_at = self.temperature

    @abstractmethod
    def _run(self, sweeps: int, samples: Ints, counts: Ints) -> None: ...

    @abstractmethod
    def _run_in_slices(self, work: int) -> None:
        """One sweep, with the draws that `_run` would make."""


class GibbsSampler(Sampler):
    """Gibbs sampling: redraw each unobserved variable in turn from P(xᵢ | the rest) ∝ exp(−E(x)/T) [1]_.

    The parameters are those of `Sampler`.

    References
    ----------
    .. [1] Geman and Geman (1984), "Stochastic relaxation, Gibbs distributions, and the Bayesian restoration
       of images", IEEE Transactions on Pattern Analysis and Machine Intelligence 6, 721.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2, "B": 2})
    >>> model.add_factor(["A", "B"], [[1, 6], [3, 1]])
    >>> GibbsSampler(model, start={"A": 0, "B": 0}).step().conditional.round(2).tolist()
    [0.25, 0.75]
    """

    method = "Gibbs"

    def step(self) -> GibbsStep:
        """Redraw the next variable, or block."""
        self._settle_blocks()
        position, variable, energies = self._next_site()
        sites, blocks, previous = self._sites, self._blocks, int(self._labels[variable])
        gibbs_kernels.updates(sites, blocks, self._random, self.temperature, position, 1)
        with np.errstate(over="ignore"):
            weights = np.exp((energies.min() - energies) / self.temperature)
        if blocks is not None and (block := blocks.block_of[variable]) >= 0:
            weigh(sites, blocks, blocks.buckets.items[blocks.buckets.start[block + 1] - 1], self.temperature)
            states = blocks.live.items[blocks.live.start[variable] : blocks.live.start[variable + 1]]
            weights[states] = sites.weights[: states.size]
        return GibbsStep(variable, frozen(weights / weights.sum()), previous, int(self._labels[variable]))

    @cached_property
    def _flips(self) -> gibbs_kernels.Flips | None:
        return gibbs_kernels.Flips.of(self._sites)

    def _visits(self) -> Ints:
        free = super()._visits()
        if free.size < _INTERLEAVED_FROM:
            return free
        return np.concatenate([free[::2], free[1::2]])  # so that no update waits for the one before it

    def _run(self, sweeps: int, samples: Ints, counts: Ints) -> None:
        chain: tuple[Any, ...] = self._random, self.temperature
        if self._blocks or self._jumps or self._position or self._flips is None:
            moves = self._sites, self._blocks, self._jumps
            gibbs_kernels.sweeps(*moves, *chain, self._position, sweeps, samples, counts)
        else:
            gibbs_kernels.binary_sweeps(self._sites, self._flips, *chain, sweeps, samples, counts)

    def _run_in_slices(self, work: int) -> None:
        chain: tuple[Any, ...] = self._sites, self._blocks, self._random, self.temperature
        for first, count in slices(self.sweep_length, work):
            gibbs_kernels.updates(*chain, (self._position + first) % self.sweep_length, count)


class MetropolisSampler(Sampler):
    """The Metropolis algorithm: propose another state for a random unobserved variable [1]_.

    The move is accepted with probability min(1, exp(−ΔE/T)). A sweep is one proposal per unobserved variable
    and, half of the time, one more. The parameters are those of `Sampler`.

    Attributes
    ----------
    proposed, accepted
        The counts of moves so far.

    References
    ----------
    .. [1] Metropolis, Rosenbluth, Rosenbluth, Teller and Teller (1953), "Equation of state calculations by
       fast computing machines", Journal of Chemical Physics 21, 1087.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2})
    >>> model.add_factor(["A"], [4, 1])
    >>> round(MetropolisSampler(model).step().acceptance, 2)
    0.25
    """

    method = "Metropolis"
    proposed = 0
    accepted = 0

    def step(self) -> MetropolisStep:
        """Propose one move, and accept or reject it."""
        self._check_steppable()
        self._settle_blocks()
        before = 0.0 if self._blocks is None else self.energy
        variable, previous, proposal, change, accepted = metropolis_kernels.updates(
            self._sites, self._blocks, self._random, self.temperature, 1
        )
        self.proposed += 1
        self.accepted += accepted
        acceptance = math.exp(-max(change, 0.0) / self.temperature)
        if self._blocks is not None and self._blocks.block_of[variable] >= 0:
            change = self.energy - before
        return MetropolisStep(variable, previous, proposal, change, acceptance, bool(accepted))

    def _run(self, sweeps: int, samples: Ints, counts: Ints) -> None:
        self._sweeps(sweeps, samples, counts, self._sites.free.size)

    def _run_in_slices(self, work: int) -> None:
        chain: tuple[Any, ...] = self._sites, self._blocks, self._random, self.temperature
        self._sweeps(1, _NO_SAMPLES, _NO_COUNTS, 0)  # the extra move, if there is one
        for _, count in slices(self.sweep_length, work):
            self.accepted += metropolis_kernels.updates(*chain, count)[4]
            self.proposed += count

    def _sweeps(self, sweeps: int, samples: Ints, counts: Ints, length: int) -> None:
        chain: tuple[Any, ...] = self._sites, self._blocks, self._jumps, self._random, self.temperature
        proposed, accepted = metropolis_kernels.sweeps(*chain, sweeps, samples, counts, length)
        self.proposed += proposed
        self.accepted += accepted


def check_sample_size(model: Model, sweeps: int) -> None:
    size = 4 * sweeps * len(model.variables)
    if size > MAX_SAMPLE_BYTES:
        raise Refusal(
            f"{sweeps:,} samples of {len(model.variables):,} variables need {size / 2**30:,.1f} GB, over the "
            f"limit of {MAX_SAMPLE_BYTES / 2**30:g} GB. Pass keep_samples=False, or ask for fewer sweeps."
        )
