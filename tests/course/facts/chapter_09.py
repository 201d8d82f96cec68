"""By dense linear algebra, without the engine."""

from functools import cache

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from mrf_core import datasets

inv = np.linalg.inv


def _chain(size, diagonal):
    return diagonal * np.eye(size) - np.eye(size, k=1) - np.eye(size, k=-1)


def _pair(correlation):
    return inv([[1, -correlation], [-correlation, 1]])


def chain_field():
    sigma = inv(_chain(4, 2))
    return {
        "ends": sigma[0, 3],
        "mean": 5 * sigma[0, 1],
        "variance": sigma[0, 0],
        "given": sigma[0, 0] - sigma[0, 1] ** 2 / sigma[1, 1],
    }


def pair_field():
    return {"variance": _pair(0.8)[0, 0], "tight": _pair(0.95)[0, 0], "stretched": _pair(0.99)[0, 0]}


def thin_pair():
    return {"mean": _pair(0.99)[0] @ [0.4, 0.4], "quick": -1 / np.log(0.8**2), "slow": -1 / np.log(0.99**2)}


def loop_field():
    loop = _chain(4, 2.5) - np.eye(4, k=3) - np.eye(4, k=-3)
    return {
        "exact": inv(loop)[0, 0],
        "propagation": inv(_chain(61, 2.5))[30, 30],
        "rivals": inv(np.eye(4) + 1)[0, 0],
    }


def partial_correlation_by_hand():
    sigma = inv([[4, -3], [-3, 9]])
    return sigma[0, 1] / np.sqrt(sigma[0, 0] * sigma[1, 1])


def gaussian_pair_variance():
    return inv(_chain(2, 2))[0, 0]


def county_by_hand():
    return minimize_scalar(lambda x: 2 * (x - 5) ** 2 + 2 * sum((x - each) ** 2 for each in (2, 3, 4))).x


def marks_data():
    marks = np.array(list(datasets.marks().values()))
    others = np.c_[np.ones(88), marks[1:4].T]
    residuals = marks[[0, 4]].T - others @ np.linalg.lstsq(others, marks[[0, 4]].T)[0]
    pairs = np.corrcoef(marks)[np.triu_indices(5, 1)]
    return {"least": pairs.min(), "most": pairs.max(), "partial": np.corrcoef(residuals.T)[0, 1]}


def _lasso(columns, alpha):
    """By its dual: the covariance of greatest determinant within alpha of the data. Edges are at a bound."""
    names, data = list(columns), np.corrcoef(list(columns.values()))
    upper = np.triu_indices(len(names), 1)

    def objective(moves):
        change = np.zeros_like(data)
        change[upper] = moves
        sigma = data + change + change.T
        return -np.linalg.slogdet(sigma)[1], -2 * inv(sigma)[upper]

    found = minimize(
        objective, -alpha * data[upper], jac=True, bounds=[(-alpha, alpha)] * len(upper[0]), tol=1e-13
    )
    return [{names[i], names[j]} for i, j, move in zip(*upper, found.x, strict=True) if abs(move) >= alpha]


def lasso_edges():
    cells = _lasso({name: np.log(levels) for name, levels in datasets.sachs().items()}, 0.2)
    accepted = sum(set(link) in cells for link in datasets.sachs_links())
    return {"marks": len(_lasso(datasets.marks(), 0.5)), "cells": len(cells), "accepted": accepted}


@cache
def _counties():
    data = datasets.counties()
    borders = np.zeros((100, 100))
    borders[tuple(data["edges"].T)] = 1
    borders += borders.T
    y, later = (
        1000**0.5 * (np.sqrt(data[s] / data[n]) + np.sqrt((data[s] + 1) / data[n]))
        for s, n in (("sid74", "bir74"), ("sid79", "bir79"))
    )
    at = {name.lower(): index for index, name in enumerate(data["name"])}
    return at, np.diag(borders.sum(axis=1)) - borders, data["bir74"] / 1000, y, later


def _posterior(tau, hidden=None):
    _, laplacian, w, y, _ = _counties()
    w = w * (np.arange(100) != hidden)
    sigma = inv(tau * laplacian + np.diag(w))
    return sigma @ (w * y), sigma.diagonal()


def county_counts():
    (at, _, w, _, _), deaths = _counties(), datasets.counties()["sid74"]
    return {
        "deaths": deaths.sum(),
        "births": 1000 * w.sum(),
        "anson": (deaths / w)[at["anson"]],
        "zeros": (deaths == 0).sum(),
        "none": np.exp(-w[at["tyrrell"]] * deaths.sum() / w.sum()),
        **{name: w[at[name]] ** -0.5 for name in ("tyrrell", "mecklenburg")},
    }


def county_scores():
    at, _, _, y, _ = _counties()
    return dict(zip(at, y, strict=True))


def county_means():
    at, (mean, variance) = _counties()[0], _posterior(1)
    assert variance.argmax() == at["currituck"]
    return dict(zip(at, mean, strict=True)) | {
        "sure": variance[at["mecklenburg"]] ** 0.5,
        "unsure": variance.max() ** 0.5,
    }


def likeliest_tau():
    """From the density of the 99 differences between each score and the last, which are free of the level."""
    _, laplacian, w, y, _ = _counties()
    contrasts = np.eye(100)[:-1] - np.eye(100)[-1]

    def surprise(tau):
        sigma = inv(tau * laplacian[:-1, :-1]) + (contrasts / w) @ contrasts.T
        return np.linalg.slogdet(sigma)[1] + contrasts @ y @ np.linalg.solve(sigma, contrasts @ y)

    return minimize_scalar(surprise, bounds=(0.1, 10)).x


def next_period():
    _, _, w, y, later = _counties()
    forecasts = {"raw": y, "smoothed": _posterior(likeliest_tau())[0], "flat": np.average(y, weights=w)}
    noise = np.mean(1000 / datasets.counties()["bir79"])
    assert noise > np.mean((forecasts["smoothed"] - later) ** 2) / 2
    return {name: np.sqrt(np.mean((each - later) ** 2)) for name, each in forecasts.items()}


def hidden_county():
    at, _, w, _, _ = _counties()
    facts = {}
    for name in ("ashe", "anson"):
        mean, variance = _posterior(1, at[name])
        facts |= {name: mean[at[name]], f"{name}-error": np.sqrt(variance + 1 / w)[at[name]]}
    return facts
