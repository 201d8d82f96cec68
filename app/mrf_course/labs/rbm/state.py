"""A restricted Boltzmann machine on small pictures: its filters, its dreams, and its exact likelihood."""

import math
from functools import cache

import numpy as np
import param

from mrf_core import datasets
from mrf_core.arrays import frozen
from mrf_core.learning import RBM, bars_and_stripes
from mrf_core.learning.rbm import MAX_EVALUATED

from ...experiment import action
from ...experiment.pictures import stroke_mask
from ...experiment.training import TrainingState, rate_setting
from ...experiment.wording import listed

SHOWN, DREAM_SWEEPS = 16, 200
_RATE, _DECAY = 0.2, 0.002
_FIRST_PUZZLE = 17  # upright stripes, or a 3
_INKS = {"ink": 1.0, "blank": 0.0, "unknown": np.nan}


@cache
def pictures_of(name: str) -> list[np.ndarray]:
    """Those to train on, and those to test on. There are no bars and stripes to spare."""
    parts = [bars_and_stripes(4)] * 2 if name == "bars" else datasets.split(datasets.digits())
    return [frozen(part) for part in parts]


@cache
def independent_pixels() -> float:
    """The log-likelihood of a held-out digit, if each pixel is a coin with its add-one count's bias."""
    training, held_out = pictures_of("digits")
    on = (training.sum(axis=0) + 1) / (len(training) + 2)
    return float(np.log(np.where(held_out, on, 1 - on)).sum(axis=1).mean())


class RbmState(TrainingState[RBM]):
    title = "A restricted Boltzmann machine"
    summary = "Train hidden units on small pictures, then let the machine dream and finish your drawing."
    restarting = ("pictures", "hidden", "chains", "k", "rate", "steady")
    steps_per_run, most_steps_per_advance, advances_per_score = 400, 4, 2

    pictures = param.Selector(
        objects={"Handwritten digits": "digits", "Bars and stripes": "bars"}, label="Pictures"
    )
    hidden = param.Selector(default=12, objects=[4, 8, 12, 36], label="Hidden units")
    chains = param.Selector(
        objects={"Persistent": "persistent", "From the data": "data"}, label="Training chains"
    )
    k = param.Selector(objects=[1, 3, 10], label="Gibbs sweeps per update, k")
    rate = rate_setting()
    steady = param.Boolean(label="Never lower the rate")
    pen = param.Selector(objects={name.capitalize(): name for name in _INKS}, label="Pen")

    drawing = np.empty((0, 0))
    dreams: np.ndarray
    _has_drawn = False
    _puzzles = _dreamt = 0

    def start(self) -> RBM:
        self.data, self.held_out = pictures_of(self.pictures)
        self.side = round(self.data.shape[1] ** 0.5)
        if len(self.drawing) != self.side:  # otherwise the reader's drawing stays, to try on the new machine
            self._hide_half()
        return RBM(
            self.data,
            self.hidden,
            k=self.k,
            persistent=self.chains == "persistent",
            learning_rate=_RATE * self.rate,
            decay=0 if self.steady else _DECAY,
            seed=self.seed,
        )

    def score(self) -> dict[str, float]:
        self._dream()
        self._complete()
        scores = {"reconstruction_error": self.learner.reconstruction_error(self.held_out)}
        if self.hidden <= MAX_EVALUATED:
            scores["log_likelihood"] = self.learner.log_likelihood(self.held_out)
        return scores

    @property
    def not_in_link(self) -> str:
        return listed(
            self._has_drawn and "your drawing",
            self._puzzles > 0 and "the picture to complete",
            self._dreamt > 0 and "these dreams",
            super().not_in_link,
        )

    @property
    def best_possible(self) -> float:
        """The log-likelihood of a model that shares all its probability among the bars and stripes."""
        return -math.log(len(self.data))

    @property
    def true_dreams(self) -> int:
        """How many dreams are pictures of the data."""
        return int((self.dreams[:, None] == self.data).all(axis=2).any(axis=1).sum())

    @property
    def completion_error(self) -> float | None:
        """The sampled completion's worst pixel, against enumeration, which is too slow while training."""
        if self.running or "log_likelihood" not in self.scores:
            return None
        return float(np.abs(self.completed - self.learner.complete_exactly(self.drawing)).max())

    @action
    def dream_again(self) -> None:
        self._dreamt += 1
        self._dream()

    @action
    def sweep_dreams(self) -> None:
        self._dreamt += 1
        self.dreams = self.learner.gibbs(self.dreams, 1, self.seed + self._dreamt)

    @action
    def next_picture(self) -> None:
        self._puzzles += 1
        self._hide_half()
        self._complete()

    @action
    def wipe(self) -> None:
        self.drawing[:], self._has_drawn = np.nan, True
        self._complete()

    @action
    def paint(self, points: list[tuple[float, float]], starts: bool) -> None:
        self.drawing[stroke_mask(self.drawing.shape, points, 1)] = _INKS[self.pen]
        self._has_drawn = True
        self._complete()

    def _hide_half(self) -> None:
        picture = self.held_out[(_FIRST_PUZZLE + 7 * self._puzzles) % len(self.held_out)]
        self.drawing, self._has_drawn = picture.reshape(self.side, -1).astype(float), False
        self.drawing[self.side // 2 :] = np.nan

    def _dream(self) -> None:
        self.dreams = self.learner.dream(SHOWN, DREAM_SWEEPS, self.seed + self._dreamt)

    def _complete(self) -> None:
        self.completed = self.learner.complete(self.drawing, seed=self.seed)
