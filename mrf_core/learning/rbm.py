"""The restricted Boltzmann machine: E(v, h) = −vᵀWh − bᵀv − cᵀh, with 0/1 units."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Floats
from ..checks import Seed, as_cells, check_count, check_positive
from ..errors import Refusal
from ..model import Model
from ..model.labelled import by_columns, column_labels, in_order
from ..special import expit, logsumexp, softmax
from ..streams import OwnStream
from .data import as_numbers
from .rbm_kernels import Counter, Singles, block_gibbs, contrastive_divergence
from .training import Parts, Trainer, part

MAX_ENUMERATED = 20  # units in the smaller layer, for an exact likelihood
MAX_EVALUATED = 14  # the same for `evaluate`, which must be quick
_STEP_WORK = 6_000_000  # connections visited in a step


class RBM(Trainer, OwnStream):
    """A restricted Boltzmann machine on 0/1 units, trained by contrastive divergence.

    E(v, h) = −vᵀWh − bᵀv − cᵀh. An update adds rate · (⟨vhᵀ⟩ on the data − ⟨vhᵀ⟩ on the chains) to W.

    Parameters
    ----------
    data
        Rows of 0 and 1, of shape (n, pixels).
    hidden
        The number of hidden units.
    k
        Gibbs sweeps of the chains in each update.
    persistent
        Whether the chains run on from one update to the next, rather than restart at the data.
    learning_rate, decay
        The rate at update t is learning_rate / (1 + decay·t). At a steady rate the weights outrun the chains.
    batch_size
        Rows, and chains, in each update.
    seed
        A whole number or a NumPy Generator.

    References
    ----------
    Hinton (2002), Neural Computation 14, 1771.

    Tieleman (2008), Training restricted Boltzmann machines using approximations to the likelihood gradient,
    ICML.

    Examples
    --------
    >>> from mrf_core import learning
    >>> rbm = learning.RBM(learning.bars_and_stripes(4))
    >>> round(rbm.log_likelihood(), 1)  # 16 fair coins
    -11.1
    >>> rbm.sweep(250).log_likelihood() > -7
    True
    """

    weights: Singles = part(0, "W, of shape (pixels, hidden).")
    visible_bias: Singles = part(1, "b, of shape (pixels,).")
    hidden_bias: Singles = part(2, "c, of shape (hidden,).")

    def __init__(
        self,
        data: ArrayLike,
        hidden: int = 12,
        *,
        k: int = 1,
        persistent: bool = False,
        learning_rate: float = 0.2,
        decay: float = 0.005,
        batch_size: int = 32,
        seed: Seed = 0,
    ) -> None:
        self.data = _as_bits(data, None).astype(np.uint8, order="C")
        self._columns = column_labels(data) or range(self.data.shape[1])
        pixels, hidden = self.data.shape[1], check_count("hidden", hidden, 1)
        super().__init__(np.zeros(pixels * hidden + pixels + hidden, np.float32), seed)
        self._parts = Parts(self.parameters, [(pixels, hidden), (pixels,), (hidden,)])
        self._k, self._persistent = check_count("k", k, 1), bool(persistent)
        self._rate = check_positive("learning_rate", learning_rate)
        self._decay = check_positive("decay", decay, or_zero=True)
        self._size = size = check_count("batch_size", batch_size, 1)
        self.updates = 0
        self.updates_per_step = min(50, max(1, _STEP_WORK // (size * self._k * pixels * hidden)))

        ink = np.count_nonzero(self.data) / self.data.size
        self.weights[:] = 0.01 * self._rng.standard_normal(self.weights.shape, np.float32)
        self._sparse = bool(hidden >= 64 and ink < 0.25)  # where skipping blank pixels beats BLAS
        self._visible = np.zeros((2 * size, pixels), np.float32)
        self._hidden = np.full((2 * size, hidden), 0.5, np.float32)
        self._counter = _counter(self._rng)
        self._queue = np.empty(0, np.int64)  # the rows still to come in this shuffled pass

    @property
    def negatives(self) -> NDArray[np.uint8]:
        """Where the chains of the last update ended: (batch, pixels)."""
        return self._visible[self._size :].astype(np.uint8)

    def hidden_probabilities(self, visible: ArrayLike) -> Floats:
        """P(hⱼ = 1 | v) = σ(c + Wᵀv)ⱼ for each row: (n, hidden)."""
        return expit(self._rows(visible) @ self.weights.astype(float) + self.hidden_bias)

    def visible_probabilities(self, hidden: ArrayLike) -> Floats:
        """P(vᵢ = 1 | h) = σ(b + Wh)ᵢ for each row: (n, pixels)."""
        units = range(self.hidden_bias.size)
        rows = as_numbers(hidden, len(units), "hidden unit", lambda h: (h >= 0) & (h <= 1), "0 to 1", units)
        return expit(rows @ self.weights.T.astype(float) + self.visible_bias)

    def reconstruct(self, visible: ArrayLike) -> Floats:
        """The pixel probabilities after one pass up and down."""
        return self.visible_probabilities(self.hidden_probabilities(visible))

    def reconstruction_error(self, visible: ArrayLike | None = None) -> float:
        """The mean squared error of `reconstruct`, per pixel."""
        rows = self._rows(visible)
        return float(np.mean((self.reconstruct(rows) - rows) ** 2))

    def gibbs(self, visible: ArrayLike, sweeps: int = 1, seed: Seed | None = None) -> NDArray[np.uint8]:
        """Advance chains by block Gibbs sweeps: all hidden units at once, and then all visible ones.

        Parameters
        ----------
        visible
            Rows of 0 and 1, one for each chain.
        sweeps
            How many.
        seed
            A whole number or a Generator. Without one, each call gives new draws.

        Returns
        -------
        numpy.ndarray
            The new rows.
        """
        rows = self._rows(visible)
        return self._sample(rows, np.zeros(rows.shape, bool), sweeps, self._generator(seed))

    def dream(self, count: int = 16, sweeps: int = 200, seed: Seed | None = None) -> NDArray[np.uint8]:
        """Sample from chains that start in noise.

        Parameters
        ----------
        count, sweeps
            How many chains, and how long each runs.
        seed
            A whole number or a Generator. Without one, each call gives new draws.

        Returns
        -------
        numpy.ndarray
            Rows of 0 and 1: (count, pixels).
        """
        shape, rng = (check_count("count", count, 1), self.visible_bias.size), self._generator(seed)
        return self._sample(self._noise(shape, rng), np.zeros(shape, bool), sweeps, rng)

    def complete(
        self, picture: ArrayLike, chains: int = 32, sweeps: int = 100, seed: Seed | None = None
    ) -> Floats:
        """Fill in a picture, by Gibbs sampling with its known pixels held.

        Parameters
        ----------
        picture
            Of any shape. NaN or a mask marks a pixel to fill in.
        chains, sweeps
            How many chains to average, and how long each runs.
        seed
            A whole number or a Generator. Without one, each call gives new draws.

        Returns
        -------
        numpy.ndarray
            Each pixel's chance of being on, in the picture's shape.
        """
        (row, shape), rng = self._partial_row(picture), self._generator(seed)
        known = np.repeat(~np.isnan(row), check_count("chains", chains, 1), axis=0)
        samples = self._sample(np.where(known, row, self._noise(known.shape, rng)), known, sweeps, rng)
        # Averaging the next sweep's probabilities is less noisy than averaging its draws.
        hidden = rng.random((chains, self.hidden_bias.size)) < self.hidden_probabilities(samples)
        return np.where(known[0], row[0], self.visible_probabilities(hidden).mean(axis=0)).reshape(shape)

    def complete_exactly(self, picture: ArrayLike) -> Floats:
        """What `complete` estimates, by enumerating the hidden layer."""
        rows, shape = self._partial_row(picture)
        row = rows[0].astype(float)
        unknown = np.isnan(row)
        weights, bias = self.weights[unknown].T.astype(float), self.visible_bias[unknown]
        pull = self.hidden_bias + row[~unknown] @ self.weights[~unknown]
        log_weights, means = [], []
        for block in _all_states(pull.size):
            logs = -_free_energy(block, weights, pull, bias)
            log_weights.append(logsumexp(logs))
            means.append(softmax(logs) @ expit(block @ weights + bias))
        row[unknown] = softmax(log_weights) @ np.array(means)
        return row.reshape(shape)

    def free_energy(self, visible: ArrayLike) -> Floats:
        """F(v) = −log Σₕ exp(−E(v, h)) for each row."""
        return _free_energy(self._rows(visible), self.weights, self.visible_bias, self.hidden_bias)

    def log_z(self) -> float:
        """The exact log partition function: the smaller layer is enumerated, and the other summed out."""
        layers = self.weights, self.visible_bias, self.hidden_bias
        if self.hidden_bias.size < self.visible_bias.size:
            layers = self.weights.T, self.hidden_bias, self.visible_bias
        energies = [_free_energy(block, *layers) for block in _all_states(layers[1].size)]
        return float(logsumexp(-np.concatenate(energies)))

    def log_likelihood(self, visible: ArrayLike | None = None) -> float:
        """The exact mean of log P(v) over the rows; by default, the training data."""
        return -float(self.free_energy(self._rows(visible)).mean()) - self.log_z()

    def evaluate(self) -> dict[str, float]:
        """The `reconstruction_error`, and the exact `log_likelihood` if a layer has at most 14 units."""
        scores = {"reconstruction_error": self.reconstruction_error()}
        if min(self.weights.shape) <= MAX_EVALUATED:
            scores["log_likelihood"] = self.log_likelihood()
        return scores

    def model(self) -> Model:
        """The same distribution, over variables "v0", "v1", … and "h0", "h1", …"""
        pixels, units = self.weights.shape
        names = [f"v{i}" for i in range(pixels)] + [f"h{j}" for j in range(units)]
        model = Model(dict.fromkeys(names, 2))
        for name, bias in zip(names, [*self.visible_bias, *self.hidden_bias], strict=True):
            model.add_energy([name], [0, -bias])
        for (i, j), weight in np.ndenumerate(self.weights):
            model.add_energy([names[i], names[pixels + j]], [[0.0, 0.0], [0.0, -float(weight)]])
        return model

    @property
    def _layers(self) -> tuple[Singles, Singles, Singles]:
        return self.weights, self.visible_bias, self.hidden_bias

    def _train(self) -> None:
        needed, count = self.updates_per_step * self._size, len(self.data)
        if (short := needed - self._queue.size) > 0:
            epochs = np.tile(np.arange(count), (-(-short // count), 1))
            self._queue = np.append(self._queue, self._rng.permuted(epochs, axis=1))
        batches, self._queue = self._queue[:needed].reshape(-1, self._size), self._queue[needed:]
        rate = self._rate / (1 + self._decay * self.updates)
        settings = self._k, self._persistent, rate, self._sparse, self._counter
        contrastive_divergence(self._layers, self.data, batches, self._visible, self._hidden, *settings)
        self.updates += len(batches)

    def _rows(self, visible: ArrayLike | None) -> NDArray[Any]:
        return self.data if visible is None else _as_bits(visible, self.visible_bias.size, self._columns)

    def _partial_row(self, picture: Any) -> tuple[NDArray[Any], tuple[int, ...]]:
        entries = in_order(picture, self._columns, "pixel") if getattr(picture, "ndim", 1) == 1 else None
        cells = as_cells(by_columns(picture, self._columns) if entries is None else entries)
        row = as_numbers(
            cells.reshape(1, -1),
            self.visible_bias.size,
            "pixel",
            lambda v: (v == 0) | (v == 1) | (np.isnan(v) & (cells.dtype.kind == "f")),
            "0, 1, or NaN for a pixel to fill in",
        )
        return row, cells.shape

    def _noise(self, shape: tuple[int, ...], rng: np.random.Generator) -> NDArray[Any]:
        """Independent pixels with the data's share of ink."""
        return rng.random(shape) < self.data.mean(axis=0)

    def _sample(
        self, start: NDArray[Any], known: NDArray[Any], sweeps: int, rng: np.random.Generator
    ) -> NDArray[np.uint8]:
        visible = start.astype(np.float32, order="C")
        block_gibbs(self._layers, visible, known, check_count("sweeps", sweeps), _counter(rng))
        return visible.astype(np.uint8)


def _all_states(units: int) -> Iterator[NDArray[Any]]:
    """A layer's 0/1 states, in blocks too small to wake BLAS's threads."""
    if units > MAX_ENUMERATED:
        raise Refusal(f"An exact answer sums 2^{units} terms. Use at most {MAX_ENUMERATED} hidden units.")
    for block in np.arange(2**units).reshape(-1, min(2**units, 128), 1):
        yield block >> np.arange(units) & 1


def _free_energy(
    rows: NDArray[Any], weights: NDArray[Any], own_bias: NDArray[Any], other_bias: Singles
) -> Floats:
    rows = rows.astype(float)
    inputs = rows @ weights.astype(float) + other_bias
    softplus = np.maximum(inputs, 0) + np.log1p(np.exp(-np.abs(inputs)))  # several times np.logaddexp's speed
    return -(rows @ own_bias) - softplus.sum(axis=1)


def _as_bits(data: ArrayLike, pixels: int | None, labels: Sequence[Any] = ()) -> NDArray[Any]:
    expected = "0 or 1 (threshold grey values)"
    return as_numbers(data, pixels, "pixel", lambda v: (v == 0) | (v == 1), expected, labels)


def _counter(rng: np.random.Generator) -> Counter:
    return rng.integers(2**64, size=1, dtype=np.uint64)
