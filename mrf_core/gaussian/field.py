"""A Gaussian field: its precision, shift and evidence, checked."""

import copy
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints, frozen
from ..checks import as_floats, check_count, check_number
from ..copying import KeepsReadOnly
from ..elimination.tree import MAX_MEMORY
from ..errors import Refusal
from ..model import Variables
from ..model.bulk import checked_edges
from ..model.display import html_graph
from ..model.labelled import (
    along_edges,
    by_columns,
    by_row_names,
    check_positions,
    column_labels,
    evidence_items,
    in_order,
)
from .matrix import Matrix, product

_ASYMMETRY = 1e-8  # that rounding leaves in an inverse, as a share of the diagonal
_CHECKED_AT_ONCE = 2000  # variables; a larger field is checked by its solver


class GaussianField(KeepsReadOnly):
    """A Gaussian Markov random field: P(x) ∝ exp(−E(x)/T), with E(x) = xᵀQx/2 − hᵀx.

    Its mean is Q⁻¹h and its covariance T·Q⁻¹. Qᵢⱼ = 0 just when xᵢ and xⱼ are independent given the rest.
    `exact`, `gibbs`, `mean_field`, `belief_propagation` and `graphs` take it.

    Parameters
    ----------
    precision
        Q: a symmetric array, data frame or SciPy sparse matrix. It must be positive definite, but may be
        singular, as an intrinsic prior is, until evidence makes it proper.
    shift
        h; by default 0.
    names
        By default a data frame's columns, or else 0, 1, 2, ….

    Attributes
    ----------
    variables, shift
        The names in order, and h.

    References
    ----------
    Rue and Held (2005), Gaussian Markov Random Fields: Theory and Applications, chapter 2.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> field = mrf.GaussianField([[2, -1], [-1, 2]], names=["A", "B"])
    >>> result = mrf.exact(field.given({"A": 1.5}))
    >>> result.mean.round(3).tolist(), result.variance.round(3).tolist()
    ([1.5, 0.75], [0.0, 0.5])
    """

    _most_deviations = np.inf  # in a field of standardised columns, more must be a value in the data's units

    def __init__(
        self, precision: Any, shift: ArrayLike | None = None, names: Iterable[Hashable] | None = None
    ) -> None:
        if not isinstance(precision, Matrix | dict) and (labels := column_labels(precision)):
            names = list(labels if names is None else names)
            precision = _by_labels(precision, names)
        self.matrix = precision if isinstance(precision, Matrix) else self._read(precision)
        count = self.matrix.diagonal.size
        if names is not None:
            names = names.tolist() if isinstance(names, np.ndarray) else list(names)
            if (
                not all(isinstance(name, Hashable) for name in names)
                or not len(set(names)) == len(names) == count
            ):
                raise Refusal(f"names must be {count:,} distinct names, one for each row of the precision.")
        self.variables = Variables(np.ones(count, np.int32), names=names)
        self.shift = frozen(np.zeros(count) if shift is None else self.vector("shift", shift))
        self.observed: Mapping[int, float] = {}  # the evidence, by index
        self._check_semidefinite()

    @classmethod
    def on_graph(
        cls,
        count: int,
        edges: ArrayLike,
        weights: ArrayLike = 1.0,
        diagonal: ArrayLike = 0.0,
        shift: ArrayLike | None = None,
        names: Iterable[Hashable] | None = None,
    ) -> "GaussianField":
        """The field with E(x) = Σₑ wₑ(xᵢ − xⱼ)²/2 + Σᵢ dᵢxᵢ²/2 − hᵀx: Q is a graph's Laplacian plus diag(d).

        `edges` has shape (m, 2) and holds the positions 0 to `count` − 1, whatever the `names`. `weights` and
        `diagonal` are each one number, or one for each edge and each variable.
        """
        ends = checked_edges(edges, check_count("count", count, 1)).astype(np.int64)
        each = _finite("weights", along_edges(weights, edges, ends), len(ends)).repeat(2)
        names = names if names is None or isinstance(names, np.ndarray) else list(names)
        if names is not None and not isinstance(edges, np.ndarray):
            check_positions("the variables", [names], ends, "edges")
        labels, others = column_labels(diagonal), column_labels(shift)
        if names is None and labels != others and set(labels) == set(others) != set(range(count)):
            raise Refusal(
                "diagonal and shift have the same labels in different orders. "
                "Pass names, in the order that the edges number them."
            )
        diagonal = in_order(diagonal, range(count) if names is None else list(names), "entry") or diagonal
        totals = _finite("diagonal", diagonal, count) + np.bincount(ends.ravel().astype(np.intp), each, count)
        cells, cell = np.unique(ends.ravel() * count + ends[:, ::-1].ravel(), return_inverse=True)
        couplings = -np.bincount(cell, each).astype(float)
        rows, columns = np.divmod(cells[couplings != 0], count)
        return cls(Matrix.of(totals, rows, columns, couplings[couplings != 0]), shift, names)

    @cached_property
    def precision(self) -> Any:
        """Q, without the evidence: a SciPy sparse matrix if it was given as one, and otherwise an array."""
        check_dense_size(len(self.variables), MAX_MEMORY)
        return frozen(self.matrix.dense())

    @property
    def evidence(self) -> dict[Any, float]:
        """The observed variables and their values, by name."""
        return {self.variables[index]: value for index, value in self.observed.items()}

    @property
    def scopes(self) -> tuple[Ints, Ints]:
        """The edges, laid out as `Model.scopes` is."""
        ends = np.column_stack([self.matrix.rows(), self.matrix.neighbours])
        slots = ends[ends[:, 0] < ends[:, 1]].ravel()
        return np.arange(0, slots.size + 1, 2), slots

    def given(self, evidence: Mapping[Any, float]) -> "GaussianField":
        """A new field, conditioned on a value for each of some variables. Z integrates over the others."""
        field = copy.copy(self)
        field.observed = observed = dict(self.observed)
        for name, value in evidence_items(evidence):
            value = check_number(f"The value of variable {name!r}", value)
            if abs(value) > self._most_deviations:
                raise Refusal(
                    f"Variable {name!r} is given as {value:g}, but this field is of standardised columns. "
                    "Give it (x − mean) / sd."
                )
            if (earlier := observed.setdefault(self.variables.index(name), value)) != value:
                raise Refusal(f"Variable {name!r} is already observed as {earlier}.")
        return field

    def energy(self, x: Any) -> float:
        """E(x), for a value of every variable, whatever the evidence."""
        x = self.vector("x", x)
        return float(x @ (product(self.matrix, x) / 2 - self.shift))

    def vector(self, name: str, values: Any) -> Floats:
        """A checked copy of one number for each variable, read by its labels if it has any."""
        entries = in_order(values, self.variables, "entry")
        return _finite(name, values if entries is None else entries, len(self.variables))

    def __repr__(self) -> str:
        counts = len(self.variables), self.matrix.couplings.size // 2, len(self.observed)
        return "<GaussianField: {:,} variables, {:,} edges, {:,} observed>".format(*counts)

    def _repr_html_(self) -> str:
        return f"{html_graph(self.variables, *self.scopes, self.observed)}<p>{repr(self)[1:-1]}</p>"

    def _read(self, precision: Any) -> Matrix:
        sparse = hasattr(precision, "tocsr")
        precision = precision.tocsr(copy=True) if sparse else as_floats("precision", precision)
        if precision.ndim != 2 or not precision.shape[0] == precision.shape[1] > 0:
            raise Refusal(f"precision has shape {precision.shape}, but it must be square, and not empty.")
        if not np.isfinite(as_floats("precision", precision.data if sparse else precision)).all():
            raise Refusal("precision contains NaN or an infinite entry.")
        precision = precision.astype(float, copy=False)
        diagonal, mirrored = precision.diagonal().copy(), precision.T.tocsr() if sparse else precision.T
        rows, columns, gaps = _off_diagonal(precision - mirrored)
        if gaps.size:
            scale = np.sqrt(abs(diagonal))
            if (uneven := abs(gaps) > _ASYMMETRY * scale[rows] * scale[columns]).any():
                i, j = rows[uneven][0], columns[uneven][0]
                raise Refusal(
                    f"precision is not symmetric: entry ({i}, {j}) is {precision[i, j]:.10g}, "
                    f"but ({j}, {i}) is {precision[j, i]:.10g}."
                )
            precision = (precision + mirrored) / 2
        self.precision = precision if sparse else frozen(precision)
        return Matrix.of(diagonal, *_off_diagonal(precision))

    def _check_semidefinite(self) -> None:
        diagonal = self.matrix.diagonal
        if diagonal.min() < 0:
            name = self.variables[int(diagonal.argmin())]
            raise Refusal(
                f"precision is not positive definite: its diagonal is negative at variable {name!r}."
            )
        if diagonal.size <= _CHECKED_AT_ONCE and (self.matrix.pull() > 1).any():
            try:
                np.linalg.cholesky(self.matrix.dense() + np.diag(_ASYMMETRY * diagonal + 1e-300))
            except np.linalg.LinAlgError:
                raise Refusal(
                    "precision is not positive definite: along some direction the energy falls without end, "
                    "so Z is infinite. Raise the diagonal, or weaken the entries off it."
                ) from None


def check_dense_size(count: int, max_memory: float) -> None:
    if 8 * count**2 > max_memory:
        raise Refusal(f"A dense matrix of {count:,} variables would take more memory than is allowed.")


def _off_diagonal(matrix: Any) -> tuple[Ints, Ints, Floats]:
    if hasattr(matrix, "tocsr"):
        matrix.sum_duplicates()
        entries = matrix.tocoo(copy=False)
        rows, columns, values = entries.row, entries.col, entries.data
    else:
        rows, columns = matrix.nonzero()
        values = matrix[rows, columns]
    kept = (rows != columns) & (values != 0)
    return rows[kept], columns[kept], values[kept]


def _by_labels(frame: Any, names: list[Any]) -> Any:
    """The rows and columns of a data frame or a list of series, both in the order of `names`."""
    if not hasattr(frame, "columns"):
        return by_columns(by_row_names(frame, names), names)
    if list(getattr(frame, "index", ())) == list(range(frame.shape[1])) and 0 not in frame.columns:
        frame = frame.set_axis(frame.columns)  # unlabelled rows are in the order of its own columns
    columns = in_order(frame, names, "column") or []
    return [in_order(column, names, "row") or column for column in columns]


def _finite(name: str, values: Any, count: int) -> Floats:
    array = as_floats(name, values)
    if array.shape not in ((), (count,)):
        raise Refusal(f"{name} has shape {array.shape}, but it must be ({count},).")
    if not np.isfinite(array).all():
        raise Refusal(f"{name} contains NaN or an infinite entry.")
    return np.broadcast_to(array, count).copy()
