"""A neural energy on a rectangle of the plane: p(x) = exp(−E(x)) / Z."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, frozen
from ..checks import Seed, as_floats, check_choice, check_count, check_positive
from ..errors import Refusal
from ..model.labelled import column_labels, in_order
from ..special import expit, logsumexp
from ..streams import OwnStream
from .data import as_numbers
from .network import Network
from .training import Adam, Trainer

# The network sees the rectangle as the square ±1. Lengths below are in those units.
_WAVES = 16  # the network's inputs are the sines and cosines of fixed plane waves, so it learns detail fast
_FASTEST_WAVE = 8  # radians per unit
_BLUR = 0.015  # added to training points, so that no peak grows too narrow for the quadrature
_LOG_NOISE = np.log(1 / 4)  # the uniform density
_STEEPEST = 200.0  # between the energies of one batch


class Landscape(NamedTuple):
    """An energy at the centres of a grid of cells, from `EBM.landscape`.

    Attributes
    ----------
    x, y
        The centres' coordinates, rising.
    energy
        Of shape (y, x).
    log_z
        The log partition function, by the midpoint rule.
    """

    x: Floats
    y: Floats
    energy: Floats
    log_z: float

    @property
    def density(self) -> Floats:
        """exp(−energy) / Z."""
        return np.exp(-self.energy - self.log_z)


class EBM(Trainer, OwnStream):
    """An energy-based model of points in a rectangle: p(x) = exp(−E(x)) / Z, where E is a neural network.

    Training lowers E at the data and raises it at negative samples.

    Parameters
    ----------
    points
        Of shape (n, 2).
    method
        "cd" for contrastive divergence, whose negatives are the model's own; or "nce" for noise-contrastive
        estimation, whose negatives are uniform.
    bounds
        [[left, right], [bottom, top]]; by default the points' own, with a margin.
    hidden
        Units in each of the two hidden layers.
    langevin_steps, step_size
        The Metropolis-adjusted Langevin steps of a chain in each update, and their greatest size, on a
        rectangle of side 2.
    persistent
        Whether the chains run on from one update to the next, rather than restart at the data.
    learning_rate
        Adam's, at the start.
    batch_size
        Points, and negatives, in each step.
    seed
        A whole number or a NumPy Generator.

    References
    ----------
    Du and Mordatch (2019), Implicit generation and modeling with energy-based models, NeurIPS.

    Gutmann and Hyvärinen (2010), Noise-contrastive estimation, AISTATS.

    Examples
    --------
    >>> from mrf_core import learning
    >>> ebm = learning.EBM(learning.preset_points("ring"), method="nce").sweep(100)
    >>> on_ring, at_centre = ebm.energy([[1.5, 0], [0, 0]]).tolist()
    >>> on_ring < at_centre
    True
    """

    def __init__(
        self,
        points: ArrayLike,
        *,
        method: str = "cd",
        bounds: ArrayLike | None = None,
        hidden: int = 32,
        langevin_steps: int = 8,
        step_size: float = 0.04,
        persistent: bool = True,
        learning_rate: float = 0.005,
        batch_size: int = 128,
        seed: Seed = 0,
    ) -> None:
        self.points, self._columns = frozen(_as_points(points)), column_labels(points) or range(2)
        bounds = in_order(getattr(bounds, "T", bounds), self._columns, "coordinate") or bounds
        self.bounds = frozen(_as_bounds(bounds, self.points))
        self._centre, self._reach = self.bounds.mean(axis=1), np.diff(self.bounds)[:, 0] / 2
        self._data = self._inside(self.points)
        self.method = check_choice("method", method, ("cd", "nce"))
        self._langevin_steps = check_count("langevin_steps", langevin_steps, 1)
        self._step_size, self._persistent = check_positive("step_size", step_size), persistent
        widths = 2 * _WAVES, check_count("hidden", hidden, 1), hidden, 1
        super().__init__(np.zeros(Network.size(widths)), seed)
        self._network = Network(widths, self.parameters, self._rng)
        self._network.layers[-1][:-1] *= 0.1  # a nearly flat start
        turns = np.arange(_WAVES) + 0.5  # a sunflower spiral spreads the waves over lengths and directions
        waves = _FASTEST_WAVE * (turns / _WAVES) ** 0.7 * np.exp(2.39996j * turns)
        self._waves = np.stack([waves.real, waves.imag])
        self._optimiser = Adam(self.parameters.size, learning_rate)
        self._negatives = self._rng.uniform(-1, 1, (check_count("batch_size", batch_size, 1), 2))

    @property
    def negatives(self) -> Floats:
        """The points whose energy the last step raised: the chains' ends, or the noise."""
        return self._centre + self._reach * self._negatives

    def energy(self, points: ArrayLike) -> Floats:
        """E at each point within the bounds, shifted so that NCE, which learns Z too, aims at Z = 1."""
        return self._energy(self._inside(_as_points(points, self._columns))) + np.log(self._reach).sum()

    def landscape(self, resolution: int = 96) -> Landscape:
        """The energy on a grid, and log Z by the midpoint rule."""
        centres = (np.arange(check_count("resolution", resolution, 2)) + 0.5) * 2 / resolution - 1
        cells = np.stack(np.meshgrid(centres, centres), axis=2).reshape(-1, 2)
        energy = self._energy(cells).reshape(resolution, resolution)
        log_z = float(logsumexp(-energy) + 2 * np.log(2 / resolution))
        x, y = self._centre[:, None] + self._reach[:, None] * centres
        return Landscape(x, y, energy + np.log(self._reach).sum(), log_z)

    def log_likelihood(self, points: ArrayLike | None = None, resolution: int = 96) -> float:
        """The mean log density of the points; by default, the training points."""
        energy = self.energy(self.points if points is None else points)
        return -float(energy.mean()) - self.landscape(resolution).log_z

    def evaluate(self) -> dict[str, float]:
        """The training points' mean `log_likelihood`, and `log_z`, both by quadrature."""
        log_z = self.landscape().log_z
        return {"log_likelihood": -float(self.energy(self.points).mean()) - log_z, "log_z": log_z}

    def sample(self, count: int = 200, rounds: int = 30, seed: Seed | None = None) -> Floats:
        """Draw from the model, by the moves that the training chains make.

        Parameters
        ----------
        count, rounds
            How many chains, and how many rounds of a jump and Langevin steps each makes.
        seed
            A whole number or a Generator. Without one, each call gives new draws.

        Returns
        -------
        numpy.ndarray
            Of shape (count, 2).
        """
        rng = self._generator(seed)
        points = rng.uniform(-1, 1, (check_count("count", count, 1), 2))
        for _ in range(check_count("rounds", rounds)):
            points = self._langevin(self._jump(points, rng), rng)
        return self._centre + self._reach * points

    def _train(self) -> None:
        rng, shape = self._rng, self._negatives.shape
        batch = self._data[rng.integers(len(self._data), size=shape[0])] + _BLUR * rng.standard_normal(shape)
        batch = np.where(np.abs(batch) > 1, 2 * np.sign(batch) - batch, batch)
        if self.method == "nce":
            self._negatives = rng.uniform(-1, 1, shape)
        else:
            start = self._negatives if self._persistent else batch
            self._negatives = self._langevin(self._jump(start, rng), rng)
        _, gradient = self._loss(batch, self._negatives)
        self._optimiser.update(self.parameters, gradient)

    def _runaway(self) -> str | None:
        if np.ptp(self._energy(np.concatenate([self._negatives, self._data[:16]]))) > _STEEPEST:
            return f"the energies of data and negative samples are more than {_STEEPEST:g} apart"
        return super()._runaway()

    def _loss(self, batch: Floats, negatives: Floats) -> tuple[float, Floats]:
        """The loss and its gradient, with the negatives held fixed."""
        values = self._forward(np.concatenate([batch, negatives]))
        energy, signs = values[-1][:, 0], np.repeat([1.0, -1.0], len(batch))
        if self.method == "cd":
            losses, deltas = signs * energy, signs
        else:  # logistic regression of data against noise
            margins = signs * (energy + _LOG_NOISE)
            losses, deltas = np.logaddexp(0, margins), signs * expit(margins)
        gradient = np.zeros_like(self.parameters)
        self._network.backward(values, deltas[:, None] / len(batch), gradient)
        return float(losses.sum() / len(batch)), gradient

    def _forward(self, points: Floats) -> list[Floats]:
        phases = points @ self._waves
        return self._network.forward(np.concatenate([np.sin(phases), np.cos(phases)], axis=1))

    def _energy(self, points: Floats) -> Floats:
        blocks = range(0, len(points), 256)  # larger ones wake BLAS's threads, which stall on a busy machine
        return np.concatenate([self._forward(points[at : at + 256])[-1][:, 0] for at in blocks])

    def _energy_and_gradient(self, points: Floats) -> tuple[Floats, Floats]:
        values = self._forward(points)
        by_input = self._network.backward(values, np.ones_like(values[-1]))
        by_phase = by_input[:, :_WAVES] * values[0][:, _WAVES:] - by_input[:, _WAVES:] * values[0][:, :_WAVES]
        return values[-1][:, 0], by_phase @ self._waves.T

    def _langevin(self, points: Floats, rng: np.random.Generator) -> Floats:
        """x ← x − (ε²/2)∇E + ε·noise, with the Metropolis test that makes the chain exact at any ε."""
        # Some chains take shorter steps, or all would be stuck in a narrow valley.
        size = self._step_size * rng.choice([1, 1, 0.4, 0.15], (len(points), 1))
        energy, gradient = self._energy_and_gradient(points)
        for _ in range(self._langevin_steps):
            noise = rng.standard_normal(points.shape)
            moved = points + size * (noise - size / 2 * gradient)
            new_energy, new_gradient = self._energy_and_gradient(moved)
            noise_back = noise - size / 2 * (gradient + new_gradient)
            cost = new_energy - energy + (noise_back**2 - noise**2).sum(axis=1) / 2
            accept = (cost < rng.standard_exponential(len(points))) & (np.abs(moved) <= 1).all(axis=1)
            energy = np.where(accept, new_energy, energy)
            points, gradient = np.where(accept[:, None], (moved, new_gradient), (points, gradient))
        return points

    def _jump(self, points: Floats, rng: np.random.Generator) -> Floats:
        """A Metropolis move to anywhere. Langevin steps seldom cross ridges, and so misweigh valleys."""
        moved = rng.uniform(-1, 1, points.shape)
        accept = self._energy(moved) - self._energy(points) < rng.standard_exponential(len(points))
        return np.where(accept[:, None], moved, points)

    def _inside(self, points: Floats) -> Floats:
        """The points on the network's square."""
        low, high = self.bounds.T
        as_numbers(
            points, 2, "coordinate", lambda p: (p >= low) & (p <= high), f"a point in {self.bounds.tolist()}"
        )
        return (points - self._centre) / self._reach


def _as_points(points: ArrayLike, labels: Sequence[Any] = ()) -> Floats:
    return as_numbers(points, 2, "coordinate", np.isfinite, "a finite number", labels).astype(float)


def _as_bounds(bounds: ArrayLike | None, points: Floats) -> Floats:
    if bounds is None:
        low, high = points.min(axis=0), points.max(axis=0)
        margin = np.where(high > low, 0.15 * (high - low), np.maximum(1, 1e-6 * np.abs(low)))
        bounds = np.stack([low - margin, high + margin], axis=1)
    box = as_floats("bounds", bounds)
    if box.shape != (2, 2) or not (np.isfinite(np.diff(box)) & (np.diff(box) > 0)).all():
        raise Refusal(f"bounds is {box.tolist()}. Give [[left, right], [bottom, top]], finite and rising.")
    return box
