"""Belief propagation and mean field in one call, by the fastest implementation that suits the model."""

from typing import Any

from ..checks import check_count, check_temperature
from ..dispatch import extensible
from ..model import Model
from ..model.model import check_model
from .block_propagation import BlockPropagation, survey
from .grid_meanfield import GridMeanField
from .grid_propagation import GridPropagation, suits_rows
from .iteration import TOLERANCE, Approximation, Beliefs, MeanFieldIteration, Propagation
from .meanfield import MeanField
from .propagation import BeliefPropagation

PICTURE_PIXELS = 1024
MAX_ITERATIONS = 200


def start_propagation(
    model: Model,
    *,
    mode: str = "sum",
    damping: float | None = None,
    tolerance: float = TOLERANCE,
    temperature: float = 1.0,
    schedule: str = "sequential",
) -> Propagation:
    """Make the solver that `belief_propagation` would use.

    Parameters
    ----------
    model, mode, damping, tolerance, temperature, schedule
        As in `belief_propagation`.

    Returns
    -------
    Propagation
        A `BeliefPropagation`, or a faster form: for a picture one whose step is a whole row, and for many
        pairs and parity checks one whose step is a block of factors.

    Examples
    --------
    >>> import numpy as np
    >>> import mrf_core as mrf
    >>> solver = start_propagation(mrf.grid(np.zeros((32, 32, 2)), 1 - np.eye(2)))
    >>> solver.step(), solver.step(), solver.sweep(5).done
    (0, 1, True)
    """
    options: dict[str, Any] = {"mode": mode, "damping": damping, "tolerance": tolerance, "schedule": schedule}
    maximum, temperature = mode == "max", check_temperature(temperature)
    if _is_picture(model) and schedule == "sequential" and suits_rows(model, maximum, temperature):
        return GridPropagation(model, temperature=temperature, **options)
    if found := survey(model, maximum, temperature):
        return BlockPropagation(model, found, temperature=temperature, **options)
    return BeliefPropagation(model, temperature=temperature, **options)


def start_mean_field(
    model: Model, *, start: Beliefs = None, tolerance: float = TOLERANCE, temperature: float = 1.0
) -> MeanFieldIteration:
    """Make the solver that `mean_field` would use.

    Parameters
    ----------
    model, start, tolerance, temperature
        As in `mean_field`.

    Returns
    -------
    MeanFieldIteration
        A `MeanField`, or for a picture a faster form, whose step is every other pixel of a row.

    Examples
    --------
    >>> import numpy as np
    >>> import mrf_core as mrf
    >>> solver = start_mean_field(mrf.grid(np.zeros((32, 32, 2)), 1 - np.eye(2)))
    >>> solver.sweep().marginals[0, 0].tolist()
    [0.5, 0.5]
    """
    kind = GridMeanField if _is_picture(model) else MeanField
    return kind(model, start=start, tolerance=tolerance, temperature=temperature)


@extensible
def belief_propagation(
    model: Model,
    mode: str = "sum",
    damping: float | None = None,
    max_iterations: int = MAX_ITERATIONS,
    tolerance: float = TOLERANCE,
    temperature: float = 1.0,
    schedule: str = "sequential",
) -> Approximation:
    """Estimate the marginals, or the MAP assignment, by belief propagation [1]_.

    A factor f sends its variable i the message m(xᵢ) = Σ f(x) Π n(xⱼ), summed over its other variables j,
    where n(xⱼ) is the product of the messages that j has from its other factors. That is exact on a tree. On
    a graph with loops it is loopy belief propagation, whose fixed points are the stationary points of the
    Bethe free energy [2]_: an approximation, even when it converges.

    Parameters
    ----------
    model
        Any model, or a `GaussianField`, for which the result is a `GaussianApproximation`.
    mode
        "sum" for marginals, or "max" for max product, which takes a maximum in place of each sum.
    damping
        The share of the old message that an update keeps: by default 0, or 0.5 for max product on loops.
    max_iterations
        Stop after this many sweeps, converged or not.
    tolerance
        It has converged once no message has a relative change above this in a sweep.
    temperature
        T, in P(x) ∝ exp(−E(x)/T).
    schedule
        "sequential" uses each message as soon as it is made. "parallel", or flooding, makes all of a sweep's
        from the last sweep's; it usually needs more sweeps.

    Returns
    -------
    Approximation
        `marginals`, `factor_marginals` and Bethe's `log_z`. For max product it is a `Decoded`, with
        max-marginals, `labels`, `assignment` and `energy`.

    References
    ----------
    .. [1] Kschischang, Frey and Loeliger (2001), "Factor graphs and the sum-product algorithm", IEEE
       Transactions on Information Theory 47, 498.
    .. [2] Yedidia, Freeman and Weiss (2005), "Constructing free-energy approximations and generalized belief
       propagation algorithms", IEEE Transactions on Information Theory 51, 2282.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2, "B": 2})
    >>> model.add_factor(["A", "B"], [[1, 6], [2, 1]])
    >>> mrf.belief_propagation(model).marginals["A"].round(3).tolist()
    [0.7, 0.3]
    >>> mrf.belief_propagation(model, mode="max").assignment
    {'A': 0, 'B': 1}
    """
    solver = start_propagation(
        model, mode=mode, damping=damping, tolerance=tolerance, temperature=temperature, schedule=schedule
    )
    return solver.sweep(check_count("max_iterations", max_iterations, 1)).result()


@extensible
def mean_field(
    model: Model,
    start: Beliefs = None,
    max_iterations: int = MAX_ITERATIONS,
    tolerance: float = TOLERANCE,
    temperature: float = 1.0,
) -> Approximation:
    """Fit independent beliefs to a model, by naive mean field [1]_.

    Each variable in turn takes qᵢ(xᵢ) ∝ exp(−⟨E | xᵢ⟩ / T), where the mean is over the others' beliefs. That
    is coordinate ascent on H(q) − ⟨E⟩ / T, a lower bound on the log of the partition function.

    Parameters
    ----------
    model
        Any model, or a `GaussianField`, for which the result is a `GaussianApproximation`.
    start
        A dict of weights for some variables, one list for all, or an array like `marginals.array`. The
        default is each variable's unary distribution, or one possible state if that would meet a hard zero.
    max_iterations
        Stop after this many sweeps, converged or not.
    tolerance
        It has converged once no belief changes by more than this in a sweep.
    temperature
        T.

    Returns
    -------
    Approximation
        `marginals` are the beliefs, and `log_z` is the bound.

    References
    ----------
    .. [1] Wainwright and Jordan (2008), "Graphical models, exponential families, and variational inference",
       Foundations and Trends in Machine Learning 1, section 5.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2, "B": 2})
    >>> model.add_factor(["A", "B"], [[1, 6], [2, 1]])
    >>> mrf.mean_field(model).marginals["A"].round(3).tolist()  # the truth is 0.7
    [0.774, 0.226]
    """
    solver = start_mean_field(model, start=start, tolerance=tolerance, temperature=temperature)
    return solver.sweep(check_count("max_iterations", max_iterations, 1)).result()


def _is_picture(model: Model) -> bool:
    """A plain grid, without a hard zero between pixels, whose rows are worth working on at once."""
    terms = check_model(model).grid_terms
    if terms is None or len(model.variables) < PICTURE_PIXELS:
        return False
    return min(terms.unary.shape[:2]) >= 8 and bool(terms.pairwise.max() < float("inf"))
