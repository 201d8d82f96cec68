"""Pairwise models built from arrays: on a four-neighbour grid of pixels, or on any graph."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints, extremes, frozen
from ..checks import as_array, as_floats, check_energies
from ..errors import Refusal
from .flat import FactorArrays, PairTerms
from .grid_terms import GridTerms
from .labelled import along_edges, as_table, by_columns, check_pair, check_positions, column_labels
from .model import Model
from .variables import Variables, listed


def grid(
    unary: ArrayLike, pairwise: ArrayLike, weights: Sequence[ArrayLike] | None = None, tie: Hashable = None
) -> Model:
    """Build a pairwise model on a four-neighbour grid of pixels, with free edges.

    E(x) = Σᵢ unary[i, xᵢ] + Σᵢⱼ wᵢⱼ · pairwise[xᵢ, xⱼ], over neighbours with i left of or above j.

    Parameters
    ----------
    unary
        Energies of shape (H, W, K); lower is likelier.
    pairwise
        Energies of shape (K, K), shared by all edges.
    weights
        A pair: horizontal (H, W − 1) and vertical (H − 1, W). By default all are 1; 0 removes an edge.
    tie
        A name. `fit` then treats the edges as one table, which the weights multiply, and pixels whose unary
        terms are equal as one table too.

    Returns
    -------
    Model
        Its variables are named (row, column).

    References
    ----------
    Geman and Geman (1984), IEEE Transactions on Pattern Analysis and Machine Intelligence 6, 721.

    Examples
    --------
    >>> import numpy as np
    >>> import mrf_core as mrf
    >>> potts = mrf.grid(np.zeros((2, 3, 2)), [[0, 1], [1, 0]])
    >>> potts.energy([[0, 0, 1], [0, 0, 1]])
    2.0
    """
    pixel_terms = as_floats("unary", unary)
    if pixel_terms.ndim != 3 or not pixel_terms.size:
        raise Refusal(f"unary has shape {pixel_terms.shape}, but it must be (H, W, K), each 1 or more.")
    height, width, states = pixel_terms.shape
    table = as_table("pairwise", pairwise, Variables(np.full(2, states)), [0, 1])
    check_energies("unary", pixel_terms)
    check_energies("pairwise", table)

    shapes = (height, width - 1), (height - 1, width)
    if weights is None:
        horizontal, vertical = map(np.ones, shapes)
    elif not isinstance(weights, Sequence) or len(weights) != 2:
        raise Refusal(f"weights must be a pair: horizontal {shapes[0]} and vertical {shapes[1]}.")
    else:
        check_pair("weights", weights)
        check_positions("weights", [axis for each in weights for axis in getattr(each, "axes", ())])
        horizontal = _checked_weights("horizontal weight", weights[0], shapes[0], table)
        vertical = _checked_weights("vertical weight", weights[1], shapes[1], table)

    variables = Variables(np.full(height * width, states, np.int32), shape=(height, width))
    terms = GridTerms(*map(frozen, (pixel_terms, table, horizontal, vertical)))
    return Model.from_arrays(variables, terms, tie)


def pairwise(
    unary: ArrayLike,
    edges: ArrayLike,
    tables: Any,
    weights: ArrayLike | None = None,
    tie: Hashable = None,
) -> Model:
    """Build a pairwise model on any graph, from arrays.

    E(x) = Σᵢ unary[i, xᵢ] + Σₑ wₑ · tablesₑ[xᵢ, xⱼ], where edge e is (i, j).

    Parameters
    ----------
    unary
        Energies of shape (n, K); lower is likelier.
    edges
        Whole numbers of shape (m, 2). An edge that is listed twice counts twice.
    tables
        Energies of shape (K, K), shared by all edges, or (m, K, K). Rows are an edge's first variable.
        Labels are states, or the columns of `unary`.
    weights
        Shape (m,). By default all are 1; 0 removes an edge.
    tie
        As for `grid`.

    Returns
    -------
    Model
        Its variables are named 0, 1, …, n − 1.

    References
    ----------
    Koller and Friedman (2009), Probabilistic Graphical Models, box 4.A.

    Examples
    --------
    >>> import numpy as np
    >>> import mrf_core as mrf
    >>> triangle = mrf.pairwise(np.zeros((3, 2)), [(0, 1), (1, 2), (2, 0)], [[0, 1], [1, 0]])
    >>> triangle.energy([0, 0, 1])
    2.0
    """
    ids, columns = getattr(unary, "axes", [])[:1], column_labels(unary)
    if set(columns) == set(range(len(columns))):
        columns.sort()
    positions = {str(state): state for state in range(len(columns))}
    if any(positions.get(str(label).removesuffix(".0"), at) != at for at, label in enumerate(columns)):
        raise Refusal(
            f"The columns of unary are {listed(columns)}, but the states are 0 to {len(columns) - 1}, so "
            "evidence and answers would be misread. Number the columns from 0, or name them with words."
        )
    unary = as_floats("unary", by_columns(unary, columns))
    if unary.ndim != 2 or not unary.size:
        raise Refusal(f"unary has shape {unary.shape}, but it must be (n, K), each 1 or more.")
    count, states = unary.shape
    ends, pair = checked_edges(edges, count), dict.fromkeys((0, 1), columns or states)
    check_pair("edges", edges)
    check_positions("unary", ids, ends)
    if column_labels(tables):  # a table's are states, which `unary` may name
        read = partial(as_table, "tables", variables=Variables.declare(pair), scope=[0, 1])
        is_several = type(tables) in (list, tuple) and np.ndim(tables[0]) == 2
        tables = list(map(read, tables)) if is_several else read(tables)
    tables, weights = as_floats("tables", tables), along_edges(weights, edges, ends)
    shared, each = (states, states), (len(ends), states, states)
    if tables.shape not in (shared, each) and (tables.size or ends.size):
        raise Refusal(f"tables has shape {tables.shape}, but it must be {shared} or {each}.")
    check_energies("unary", unary)
    check_energies("tables", tables)

    table_start = np.zeros(len(ends), np.int64)
    if tables.shape == each:
        table_start = np.arange(0, tables.size, states * states, dtype=np.int64)
    if weights is None:
        weights = np.ones(len(ends))
    elif not (weights := _checked_weights("weight", weights, each[:1], tables)).all():
        kept = weights != 0  # 0 × inf has no value
        ends, table_start, weights = ends[kept], table_start[kept], weights[kept]
    scope_start = np.arange(0, ends.size + 1, 2, dtype=np.int64)
    pairs = FactorArrays(scope_start, ends.ravel(), table_start, weights, tables.ravel()).frozen()
    return Model.from_arrays(
        Variables(np.full(count, states, np.int32)), PairTerms(frozen(unary), pairs), tie
    )


def checked_edges(edges: Any, count: int) -> Ints:
    try:
        ends = as_array(edges if hasattr(edges, "shape") else list(edges))  # also NetworkX's `edges`
    except (TypeError, ValueError) as error:
        raise Refusal("edges must be pairs of variables, of shape (m, 2).") from error
    if not ends.size:
        return np.empty((0, 2), np.int32)
    if ends.ndim != 2 or ends.shape[1] != 2:
        raise Refusal(f"edges has shape {ends.shape}, but it must be (m, 2).")
    if ends.dtype == object:  # as pandas' nullable integers are
        ends = as_floats("edges", ends)
    if ends.dtype.kind not in "iu" and not (ends.dtype.kind == "f" and (ends == np.floor(ends)).all()):
        raise Refusal(f"edges must hold whole numbers, the variables 0 to {count - 1}.")
    if not 0 <= (lowest := ends.min()) <= (highest := ends.max()) < count:
        stray = lowest if lowest < 0 else highest
        raise Refusal(
            f"edges names variable {stray}, but the variables are 0 to {count - 1}. To turn ids into "
            "positions, use pd.Index(ids).get_indexer(np.ravel(edges)).reshape(-1, 2)."
        )
    if (loops := ends[:, 0] == ends[:, 1]).any():
        raise Refusal(f"Edge {loops.argmax()} joins a variable to itself. That is a unary term.")
    return ends.astype(np.int32, order="C")


def _checked_weights(name: str, values: ArrayLike, shape: tuple[int, ...], tables: Floats) -> Floats:
    """`tables` is the one table that the weights multiply, or one for each."""
    weights = as_floats(f"The {name}s", values)
    if weights.size == 0 and 0 in shape:  # a single row or column has no such edges
        return np.empty(shape)
    if weights.shape != shape:
        raise Refusal(f"The {name}s have shape {weights.shape}, but the edges need {shape}.")
    lowest, highest = extremes(weights)
    if not -np.inf < lowest <= highest < np.inf:
        raise Refusal(f"The {name}s contain NaN or an infinite entry; they must be finite.")
    least, greatest = extremes(tables)
    if greatest == np.inf:
        hard = tables == np.inf
        if lowest < 0 and ((weights < 0) & hard.any(axis=(-2, -1))).any():
            raise Refusal(f"A negative {name} would turn the +inf in its table into -inf.")
        least, greatest = extremes(np.where(hard, 0.0, tables))
    if max(-lowest, highest) * max(-least, greatest) == np.inf:
        raise Refusal(f"A {name} times an entry of the table is too large for a float.")
    return weights
