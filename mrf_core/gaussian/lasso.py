"""The graphical lasso: a sparse precision, and so a graph, from data."""

from typing import Any

import numpy as np

from .._numba.compiling import helper, kernel
from ..arrays import Floats
from ..checks import as_floats, check_positive
from ..errors import Refusal
from ..frames import aligned, as_columns
from ..model.labelled import labelled_items
from ..slices import LONGEST, slices
from .field import GaussianField

MAX_COLUMNS = 5000
_TOLERANCE = 1e-7  # of a fitted correlation, as a share of the penalty
_MAX_SWEEPS = 1000
_MAX_PASSES = 16  # over one column's coefficients


def graphical_lasso(data: Any, alpha: float = 0.5) -> GaussianField:
    """Learn a sparse Gaussian field, by maximising log det Q − tr(SQ) − α Σ |Qᵢⱼ|, summed over i ≠ j.

    S is the correlation matrix, so the field is that of the standardised columns, and α has no units.

    Parameters
    ----------
    data
        Numbers, with a column for each variable: an array, a data frame or a dict of columns. Not their
        covariance matrix.
    alpha
        The penalty α. At 0, Q is S⁻¹; from the largest correlation up, no edge is left.

    Returns
    -------
    GaussianField
        With the columns' names, a dense `precision` and mean 0.

    References
    ----------
    Friedman, Hastie and Tibshirani (2008), "Sparse inverse covariance estimation with the graphical lasso",
    Biostatistics 9, 432.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> field = mrf.graphical_lasso(mrf.datasets.marks(), alpha=0.5)
    >>> field, field.precision[0].round(3).tolist()
    (<GaussianField: 5 variables, 6 edges, 0 observed>, [1.005, -0.049, -0.042, 0.0, 0.0])
    """
    alpha = check_positive("alpha", alpha, or_zero=True)
    names, table = _standardised(data)
    correlations = _correlations(table)
    precision = _penalised(correlations, alpha) if alpha else _inverse(correlations, *table.shape)
    field = GaussianField(precision, names=names)
    field._most_deviations = max(10, 2 * table.max(), -2 * table.min())
    return field


def _inverse(correlations: Floats, rows: int, count: int) -> Floats:
    if rows <= count or np.linalg.eigvalsh(correlations)[0] < 1e-12:
        cause = (
            f"{count} columns need more than {rows} rows"
            if rows <= count
            else "some columns determine another"
        )
        raise Refusal(f"With no penalty the correlations are singular, since {cause}. Pass an alpha above 0.")
    inverse = np.linalg.inv(correlations)
    return (inverse + inverse.T) / 2


def _standardised(data: Any) -> tuple[list[Any] | None, Floats]:
    names = None
    if type(data) in (list, tuple):  # of records, perhaps
        data = [dict(labelled_items(row) or ()) or row for row in data]
    if items := labelled_items(as_columns(data)):
        names = [name for name, _ in items]
        data = list(map(_numbers, names, aligned([column for _, column in items])))
    table = as_floats("data", data).T if names else as_floats("data", data)
    if table.ndim != 2 or len(table) < 2 or not 1 <= table.shape[1] <= MAX_COLUMNS:
        raise Refusal(
            f"data has shape {table.shape}, but needs 2 or more rows of 1 to {MAX_COLUMNS:,} columns."
        )
    is_constant = np.isclose(table.min(0), table.max(0), rtol=1e-14, atol=0)  # but for rounding
    for faulty, fault in [
        (~np.isfinite(table).all(0), "has a missing value, NaN or an infinite one. Drop or fill those rows"),
        (is_constant, "is constant, so it has no correlation. Leave it out"),
    ]:
        if faulty.any():
            raise Refusal(f"Column {(names or range(faulty.size))[faulty.argmax()]!r} {fault}.")
    if len(table) == table.shape[1] > 2 and np.allclose(table, table.T, atol=0):
        raise Refusal("data is symmetric, like a covariance matrix. Pass the rows that it was computed from.")
    table = np.subtract(table, table.mean(0), order="F")  # without BLAS, as in a browser, XᵀX is then quicker
    table /= abs(table).max(0)  # so that no square overflows
    return names, table / table.std(0)


def _correlations(table: Floats) -> Floats:
    """Only the upper triangle is multiplied out, in bands, since a browser's NumPy would do it all."""
    count = table.shape[1]
    products, band = np.zeros((count, count)), -(-count // 8)
    for first in range(0, count, band):
        products[first : first + band, first:] = table[:, first : first + band].T @ table[:, first:]
    upper = np.triu(products, 1) / len(table)
    return upper + upper.T + np.eye(count)


def _numbers(name: Any, column: Any) -> Floats:
    try:
        return as_floats("", column)
    except Refusal:
        raise Refusal(f"Column {name!r} holds text, dates or missing values, not just numbers.") from None


def _penalised(correlations: Floats, alpha: float) -> Floats:
    count = len(correlations)
    # The start is positive definite and within α of S, and every exact update keeps it so.
    share = alpha / max(abs(correlations - np.eye(count)).max(), alpha)
    covariance = (1 - share) * correlations + share * np.eye(count)
    coefficients, change = np.zeros((count, count)), alpha
    for _ in range(_MAX_SWEEPS):
        enough = min(change, alpha) / 100
        change = max(
            _regress(correlations, covariance, coefficients, first, first + size, alpha, enough)
            for first, size in slices(count, count**3, LONGEST)
        )
        if change <= _TOLERANCE * min(alpha, 1):
            diagonal = 1 / (1 - (coefficients * covariance).sum(1))
            precision = np.diag(diagonal) - coefficients * diagonal[:, None]
            return np.where(precision * precision.T > 0, (precision + precision.T) / 2, 0.0)
        if not change < 2:
            break
    raise Refusal(
        f"The lasso did not converge: some columns nearly determine others. Raise alpha from {alpha}."
    )


def _regress(
    correlations: Floats, covariance: Floats, betas: Floats, j: int, stop: int, alpha: float, enough: float
) -> float:
    """A lasso of each variable from j to `stop` on the rest. It gives the largest change in a covariance."""
    change, tries = 0.0, [0] * stop
    while tries[j] < _MAX_SWEEPS:
        j, change = _descend_each(correlations, covariance, betas, j, stop, alpha, enough, change)
        if j == stop:
            return change
        # Descent crawls among correlated columns. With the signs fixed, the optimum is a linear system's.
        beta, tries[j] = betas[j], tries[j] + 1
        while (active := beta.nonzero()[0]).size:
            now = beta[active]
            pull = correlations[j, active] - alpha * np.sign(now)
            best = np.linalg.solve(covariance[active][:, active], pull)
            if not (crosses := best * now < 0).any():
                beta[active] = best
                break
            share = np.divide(now, now - best, out=np.ones(active.size), where=crosses)
            beta[active] = np.where(share == share.min(), 0.0, now + share.min() * (best - now))
    return np.inf


@kernel
def _descend_each(
    correlations: Floats,
    covariance: Floats,
    betas: Floats,
    first: int,
    stop: int,
    alpha: float,
    enough: float,
    largest: float,
) -> tuple[int, float]:
    """Returns the variable for which descent was too slow, or else `stop`; and the largest change."""
    fitted = np.empty(len(covariance))
    for j in range(first, stop):
        change = _descend(correlations, covariance, betas[j], fitted, j, alpha, enough)
        if not change >= 0:
            return j, largest
        largest = max(largest, change)
    return stop, largest


@helper(fastmath={"contract"})
def _descend(
    correlations: Floats,
    covariance: Floats,
    beta: Floats,
    fitted: Floats,
    j: int,
    alpha: float,
    enough: float,
) -> float:
    """One lasso by a few passes of coordinate descent. Its change, or −1 if they are not enough."""
    count = len(covariance)
    fitted.fill(0.0)
    for k in range(count):
        weight = beta[k]
        if weight != 0:
            for i in range(count):
                fitted[i] += weight * covariance[k, i]
    for _ in range(_MAX_PASSES):
        largest = 0.0
        for k in range(count):
            target = correlations[j, k] - fitted[k] + beta[k]
            shrunk = target - min(max(target, -alpha), alpha)
            step = shrunk - beta[k]
            if k != j and step != 0:
                beta[k], largest = shrunk, max(largest, abs(step))
                for i in range(count):
                    fitted[i] += step * covariance[k, i]
        if largest <= enough:
            break
    else:
        return -1.0
    change, fitted[j] = 0.0, 1.0
    for i in range(count):
        change = max(change, abs(fitted[i] - covariance[j, i]))
        covariance[j, i] = covariance[i, j] = fitted[i]
    return change
