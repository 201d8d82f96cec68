"""The mean of a large Gaussian field against SciPy, and the graphical lasso against scikit-learn."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from sklearn.covariance import graphical_lasso
from sklearn.datasets import make_sparse_spd_matrix

import mrf_core as mrf

from ..race import Race

SIDE = 512


def races() -> Iterator[Race]:
    rng = np.random.default_rng(0)
    sensors = np.zeros(SIDE**2)
    sensors[rng.choice(sensors.size, 50, replace=False)] = 10
    for name, diagonal in {"Laplacian + I": np.ones(SIDE**2), "50 sensors": sensors}.items():
        yield _mean(name, diagonal, diagonal * rng.normal(size=diagonal.size))
    covariance = np.linalg.inv(make_sparse_spd_matrix(200, alpha=0.98, random_state=0))
    data = rng.multivariate_normal(np.zeros(200), covariance, 1000)
    for alpha in (0.05, 0.2):
        yield _lasso(data, alpha)


def _mean(name: str, diagonal: Any, shift: Any) -> Race:
    differences = sparse.diags_array([1.0, -1.0], offsets=[0, 1], shape=(SIDE - 1, SIDE))
    chain = differences.T @ differences
    precision = (sparse.kronsum(chain, chain) + sparse.diags_array(diagonal)).tocsc()
    return Race(
        f"Gaussian mean to a residual of 1e-10, {SIDE}², {name}",
        "SciPy spsolve",
        lambda: mrf.exact(mrf.GaussianField(precision, shift)).mean,
        lambda: spsolve(precision, shift),
        lambda *means: all(
            np.linalg.norm(precision @ mean - shift) < 1e-10 * np.linalg.norm(shift) for mean in means
        ),
    )


def _lasso(data: Any, alpha: float) -> Race:
    def objective(precision: Any) -> float:
        penalty = alpha * (abs(precision).sum() - precision.trace())
        return float(np.linalg.slogdet(precision)[1] - (np.corrcoef(data.T) * precision).sum() - penalty)

    return Race(
        f"Graphical lasso, 200 variables, α = {alpha}",
        "scikit-learn",
        lambda: mrf.graphical_lasso(data, alpha).precision,
        lambda: graphical_lasso(np.corrcoef(data.T), alpha, enet_tol=1e-7)[
            1
        ],  # by default it never converges
        lambda ours, theirs: objective(ours) >= objective(theirs) - 1e-8,
    )
