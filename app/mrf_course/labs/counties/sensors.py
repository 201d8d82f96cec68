"""A smooth field on a grid, and what a few exact readings say about the rest of it."""

from typing import NamedTuple

import numpy as np

import mrf_core as mrf
from mrf_core.arrays import Floats

SIDE = 24
REACH = 2.0  # the true field lies within this of 0
MOST_SENSORS = 200

_CELLS = np.arange(SIDE**2).reshape(SIDE, SIDE)
_EDGES = np.concatenate([np.c_[cells[:-1].ravel(), cells[1:].ravel()] for cells in (_CELLS, _CELLS.T)])
_SCATTERED = np.argsort(np.random.default_rng(0).random(SIDE**2)).tolist()


class Survey(NamedTuple):
    sensors: list[int]  # cells, counted along the rows
    truth: Floats
    mean: Floats
    deviation: Floats


def cells_in(text: str) -> set[int]:
    words = text.split()
    if not all(word.isdecimal() and len(word) < 9 and int(word) < SIDE**2 for word in words):
        raise mrf.Refusal(
            f"“{text[:40]}” is not a list of cells. Write numbers below {SIDE**2}, with spaces."
        )
    return set(map(int, words))


def sensors_of(scattered: int, toggled: str) -> list[int]:
    sensors = set(_SCATTERED[:scattered]) ^ cells_in(toggled)
    if not sensors:
        raise mrf.Refusal(
            "With no sensor the field has no distribution, since the prior fixes only differences "
            "between neighbours. Keep at least one."
        )
    if len(sensors) > MOST_SENSORS:
        raise mrf.Refusal(f"The grid takes at most {MOST_SENSORS} sensors. Remove one first.")
    return sorted(sensors)


def landscape(seed: int) -> Floats:
    """Three hills and three hollows. It is not drawn from the prior."""
    centres = np.random.default_rng(seed).uniform(0, SIDE, (6, 2, 1, 1))
    bumps = np.exp(-((np.indices((SIDE, SIDE)) - centres) ** 2).sum(axis=1) / (2 * (SIDE / 5) ** 2))
    height = bumps[:3].sum(axis=0) - bumps[3:].sum(axis=0)
    return REACH * (2 * (height - height.min()) / np.ptp(height) - 1)


def survey(sensors: list[int], seed: int) -> Survey:
    truth = landscape(seed)
    prior = mrf.GaussianField.on_graph(SIDE**2, _EDGES, 1.0, np.zeros(SIDE**2))
    exact = mrf.exact(prior.given({cell: truth.flat[cell] for cell in sensors}))
    return Survey(sensors, truth, exact.mean.reshape(SIDE, SIDE), np.sqrt(exact.variance).reshape(SIDE, SIDE))
