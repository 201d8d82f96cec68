"""The likeliest β of a picture's patches, by a transfer matrix and SciPy."""

import numpy as np
from scipy.optimize import minimize

import mrf_core as mrf
from mrf_core import imaging
from mrf_course.labs.denoising.patterns import pattern

ROWS = (np.arange(256)[:, None] >> np.arange(8)) & 1
TEMPERATURE = 1 / np.log(4)  # of 20% flips


def _beta(name):
    truth = imaging.to_levels(pattern(name))
    starts = range(0, 121, 3)
    codes = np.array([truth[y : y + 8, x : x + 8] @ 2 ** np.arange(8) for y in starts for x in starts])
    ones, across = ROWS.sum(axis=1), np.abs(np.diff(ROWS)).sum(axis=1)
    down = (ROWS[:, None] != ROWS).sum(axis=2)

    def loss(values):
        """A free table is J, with a field on each end of an edge."""
        coupling, field, first, second = values
        own = coupling * across + field * ones + first * (ones - ROWS[:, -1]) + second * (ones - ROWS[:, 0])
        step = coupling * down + first * ones[:, None] + second * ones
        weights, transfer = np.exp(-own), np.exp(-step - own)
        for _ in range(7):
            weights = weights @ transfer
        energy = own[codes].sum() + step[codes[:, :-1], codes[:, 1:]].sum()
        return energy / len(codes) + np.log(weights.sum())

    return minimize(loss, [1, 0, 0, 0], method="SLSQP", bounds=[(-2, 2)] * 4, tol=1e-10).x[0] * TEMPERATURE


def learned_beta():
    truth, beta = imaging.to_levels(pattern("shapes")) * 1.0, _beta("shapes")
    restored = mrf.graph_cut(imaging.denoising_model(imaging.flip_noise(truth, 0.2), round(beta, 2))).labels
    return {
        "shapes": beta,
        "shapes_psnr": imaging.psnr(truth, restored),
        "checkerboard": _beta("checkerboard"),
    }
