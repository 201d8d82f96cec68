"""The Ising model on a square lattice, as a running simulation."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Bools, Floats, Ints, frozen
from ..checks import Seed, as_floats, check_choice, check_count, check_number, check_temperature
from ..errors import Refusal
from ..model import Model, grid
from ..slices import LONGEST, slices
from ..solver import Solver, integer_seed
from . import packed
from .packed import BLACK, BOND_SUM, PAIR_SUMS, SITES, SPIN_SUM, STAGGERED_SUM, Packed
from .theory import critical_temperature
from .updaters import NO_RECORD, UPDATERS, Parameters, Updater, Wolff

METHODS = tuple(UPDATERS)
BOUNDARIES = ("periodic", "free")
STARTS = ("auto", "ordered", "random")
MAX_SIZE = 4096


def check_size(size: Any) -> int:
    if check_count("size", size, 2) > MAX_SIZE:
        raise Refusal(f"size is {size}, but a lattice can be at most {MAX_SIZE} spins wide.")
    return int(size)


def _checked(name: str, check: Callable[[str, Any], Any]) -> Any:
    """An attribute that is checked whenever it is set."""
    private = f"_{name}"
    return property(attrgetter(private), lambda self, value: setattr(self, private, check(name, value)))


class Trace(NamedTuple):
    """A lattice's observables per spin, with one entry for each sweep.

    `correlation` has shape (sweeps, max_distance + 1): the mean of sᵢsⱼ over the pairs 0, 1, … rows apart.
    """

    energy: Floats
    magnetization: Floats
    staggered_magnetization: Floats
    correlation: Floats  # (sweeps, max_distance + 1): the mean of s·s over pairs 0, 1, … rows apart


class Ising(Solver):
    """A simulation of the Ising model, E = −J Σ sᵢsⱼ − h Σ sᵢ, on a square lattice of spins ±1.

    It uses multi-spin coding: a spin is one bit, and 64 are updated at once. The first four parameters after
    `size` can be set at any time. One thread at a time may advance it.

    Parameters
    ----------
    size
        The side, from 2 to 4096.
    temperature, coupling, field
        T, J and h.
    method
        "metropolis" [1]_, "gibbs", "wolff" [2]_ or "swendsen-wang" [3]_.
    seed
        A whole number or a NumPy Generator.
    boundary
        "periodic" or "free".
    start
        "ordered", "random" or "auto"; see `reset`.

    Attributes
    ----------
    sweeps, steps, flips
        The work since the last `reset`.

    References
    ----------
    .. [1] Metropolis, Rosenbluth, Rosenbluth, Teller and Teller (1953), Journal of Chemical Physics 21, 1087.
    .. [2] Wolff (1989), "Collective Monte Carlo updating for spin systems", Physical Review Letters 62, 361.
    .. [3] Swendsen and Wang (1987), "Nonuniversal critical dynamics in Monte Carlo simulations", Physical
       Review Letters 58, 86.

    Examples
    --------
    >>> round(Ising(256, temperature=2.0).sweep(100).magnetization, 1)  # Yang's exact value is 0.911
    0.9
    """

    temperature: float = _checked("temperature", lambda name, value: check_temperature(value, name))
    coupling: float = _checked("coupling", check_number)
    field: float = _checked("field", check_number)
    method: str = _checked("method", partial(check_choice, choices=METHODS))

    def __init__(
        self,
        size: int,
        temperature: float = 1.0,
        coupling: float = 1.0,
        field: float = 0.0,
        method: str = "metropolis",
        seed: Seed = 0,
        *,
        boundary: str = "periodic",
        start: str = "auto",
    ) -> None:
        periodic = check_choice("boundary", boundary, BOUNDARIES) == "periodic"
        rng = np.random.SFC64(integer_seed(seed)).random_raw(4)
        self._lattice = Packed.empty(check_size(size), periodic, rng)
        self._updaters: dict[str, Updater] = {}
        self._sums: list[int] | None = None
        self._setting: tuple[str, Parameters] | None = None  # of the latest update, if the spins are its own
        self.temperature, self.coupling, self.field, self.method = temperature, coupling, field, method
        self.reset(start)

    @property
    def size(self) -> int:
        """The number of spins along a side."""
        return self._lattice.size

    @property
    def boundary(self) -> str:
        """Whether the lattice is a torus, "periodic", or has edges, "free"."""
        return "periodic" if self._lattice.periodic else "free"

    @property
    def spins(self) -> NDArray[np.int8]:
        """A read-only snapshot. To change spins, edit a copy and assign it."""
        return frozen(self._lattice.unpack(self._lattice.bits).view(np.int8) * np.int8(2) - np.int8(1))

    @spins.setter
    def spins(self, values: ArrayLike) -> None:
        is_integers = type(values) is np.ndarray and values.dtype.kind == "i"
        spins = np.asarray(values) if is_integers else as_floats("spins", values)
        if spins.shape != (self.size, self.size):
            raise Refusal(f"spins has shape {spins.shape}, but the lattice is {(self.size, self.size)}.")
        if not (np.abs(spins) == 1).all():
            raise Refusal("Every spin must be +1 or -1. For an array of 0 and 1, assign 2 * array - 1.")
        self._load(packed.pack(spins > 0))

    @property
    def energy(self) -> float:
        """The energy per spin, with the field's term."""
        sums = self._current_sums()
        return self._energy(sums[BOND_SUM], sums[SPIN_SUM])

    @property
    def magnetization(self) -> float:
        """The mean spin."""
        return self._current_sums()[SPIN_SUM] / self.size**2

    @property
    def staggered_magnetization(self) -> float:
        """The mean of (−1)^(row + column) · s: the order parameter for J < 0."""
        return self._current_sums()[STAGGERED_SUM] / self.size**2

    @property
    def flipped(self) -> Bools:
        """The spins that the latest step or sweep changed: after a Wolff step, its cluster."""
        return self._lattice.unpack(self._lattice.bits ^ self._lattice.before)

    def packed_spins(self) -> bytes:
        """The bytes of `np.packbits(spins > 0)`."""
        return packed.picture(self._lattice, self._lattice.bits)

    def packed_flipped(self) -> bytes:
        """The bytes of `np.packbits(flipped)`."""
        return packed.picture(self._lattice, self._lattice.bits ^ self._lattice.before)

    def reset(self, start: str = "auto") -> None:
        """Start again, with the counters at 0; the random stream runs on.

        "auto" is ordered up to just above Tc and random beyond, since below Tc a random start
        leaves domain walls that can outlast any run.
        """
        if check_choice("start", start, STARTS) == "auto":
            start = "ordered" if self.temperature <= 1.05 * critical_temperature(self.coupling) else "random"
        sites, rng = self._lattice.masks[SITES], self._lattice.rng
        if start == "random":
            generator = np.random.SFC64(rng)
            rng[:] = generator.random_raw(4)
            self._load(generator.random_raw(sites.size) & sites)
        else:
            up = self._lattice.masks[BLACK] if abs(self.field) < -4 * self.coupling else sites
            self._load(up if self.field >= 0 else up ^ sites)
        self.sweeps = self.steps = self.flips = 0

    def step(self) -> int:
        """Update one random spin, flip one Wolff cluster, or make one Swendsen-Wang update.

        Returns the number of spins flipped.
        """
        flips = self._updater().step(self._parameters())
        self.steps, self.flips, self._sums = self.steps + 1, self.flips + flips, None
        return flips

    def sweep(self, n: int = 1) -> Self:
        """Update about every spin once, `n` times over."""
        self._advance(check_count("n", n), NO_RECORD)
        return self

    @property
    def done(self) -> bool:
        """Always False: a simulation has no end."""
        return False

    def result(self) -> NDArray[np.int8]:
        """The present `spins`."""
        return self.spins

    def trace(self, sweeps: int, max_distance: int = 0) -> Trace:
        """Sweep, and keep the observables after each sweep."""
        if check_count("max_distance", max_distance) >= self.size:
            raise Refusal(f"max_distance is {max_distance}, but it must be below the size, {self.size}.")
        record = np.empty((check_count("sweeps", sweeps), PAIR_SUMS + max_distance), np.int64)
        self._advance(len(record), record)
        size, distances = self.size, np.arange(1, max_distance + 1)
        pairs = size * (size if self._lattice.periodic else size - distances)
        return Trace(
            frozen(self._energy(record[:, BOND_SUM], record[:, SPIN_SUM])),
            frozen(record[:, SPIN_SUM] / size**2),
            frozen(record[:, STAGGERED_SUM] / size**2),
            frozen(np.column_stack([np.ones(len(record)), record[:, PAIR_SUMS:] / pairs])),
        )

    def to_model(self) -> Model:
        """The same energy as a general model, which has no temperature: pass that to its solver.

        Variables are (row, column); state 0 is down and 1 is up.
        """
        size, signs = self.size, np.array([-1.0, 1.0])
        bond = -self.coupling * np.outer(signs, signs)
        model = grid(np.broadcast_to(-self.field * signs, (size, size, 2)), bond)
        for line in range(size if self._lattice.periodic else 0):
            model.add_energy([(line, size - 1), (line, 0)], bond)
            model.add_energy([(size - 1, line), (0, line)], bond)
        return model

    def __repr__(self) -> str:
        return (
            f"<Ising: {self.size}×{self.size} {self.boundary}, T={self.temperature:g}, J={self.coupling:g}, "
            f"h={self.field:g}, {self.sweeps:,} {self.method} sweeps>"
        )

    def _parameters(self) -> Parameters:
        return Parameters(self.temperature, self.coupling, self.field)

    def _updater(self) -> Updater:
        method = self.method
        if method not in self._updaters:
            self._updaters[method] = UPDATERS[method](self._lattice)
        updater, setting = self._updaters[method], (method, self._parameters())
        if setting != self._setting and isinstance(updater, Wolff):
            updater.restart()
        self._setting = setting
        return updater

    def _advance(self, sweeps: int, record: Ints) -> None:
        work = max(self.size, 32) ** 2 * (2 + record.shape[1] // 64)
        for done, count in slices(sweeps, sweeps * work, LONGEST):
            self._sums = None  # here in case of Ctrl-C, and again in case another thread has looked meanwhile
            steps, flips = self._updater().sweep(self._parameters(), count, record[done : done + count])
            self._sums = None
            self.sweeps, self.steps, self.flips = self.sweeps + count, self.steps + steps, self.flips + flips

    def _load(self, words: NDArray[np.uint64]) -> None:
        self._lattice.bits[:] = self._lattice.before[:] = words
        self._sums = self._setting = None

    def _current_sums(self) -> list[int]:
        sums = self._sums
        if sums is None:
            record = np.empty((1, PAIR_SUMS), np.int64)
            packed.tally(self._lattice, record, 0)
            sums = self._sums = record[0].tolist()
        return sums

    def _energy(self, bond_sum: Any, spin_sum: Any) -> Any:
        sites = self.size**2
        return 0.0 - self.coupling * (bond_sum / sites) - self.field * (spin_sum / sites)
