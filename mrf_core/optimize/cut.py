"""The exact minimum of a binary submodular pairwise model, by one minimum cut."""

import numpy as np

from .._numba.compiling import kernel
from ..arrays import Floats, Ints
from ..model import Labeling, Model
from ..solver import Solver
from .networks import Choices
from .pairs import OTHER_SOLVERS, Unfit


class GraphCut(Solver):
    """`graph_cut` in the shape of a solver, whose one step is the whole cut.

    Parameters
    ----------
    model
        As in `graph_cut`.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> search = GraphCut(mrf.grid([[[0, 3], [1, 0], [0, 3]]], [[0, 1], [1, 0]]))
    >>> search.done, search.sweep().done, search.result().energy
    (False, True, 1.0)
    """

    def __init__(self, model: Model) -> None:
        self.model = model.given({})  # a copy, so that adding a factor later cannot disturb the search
        self._choices, self._low, self._high = _network(self.model)
        self._offered = True
        self._minimum: Labeling | None = None

    @property
    def done(self) -> bool:
        """Whether the cut has been made."""
        return self._minimum is not None

    def step(self) -> Labeling:
        """Make the cut, if that has not been done, and return the minimum."""
        if self._minimum is None:
            if not self._offered:  # Ctrl-C stopped an earlier cut
                self._choices.offer(self._low, self._high)
            self._offered = False
            if (switching := self._choices.cut()) is None:
                raise self.model.impossible()
            minimum = Labeling.of(self.model, self._low + (self._high - self._low) * switching)
            if minimum.energy == np.inf:
                raise self.model.impossible()
            self._minimum = minimum
        return self._minimum

    def result(self) -> Labeling:
        """The minimum. No answer comes before it, so this makes the cut if need be."""
        return self.step()


def graph_cut(model: Model) -> Labeling:
    """Find the exact MAP assignment of a binary submodular model by a minimum s-t cut [1]_ [2]_.

    Parameters
    ----------
    model
        Once its evidence is taken in, each variable may have two possible states at most, each factor two
        variables, and each pair's energies must be submodular: E(0,0) + E(1,1) ≤ E(0,1) + E(1,0).

    Returns
    -------
    Labeling
        The assignment of least energy. Of several such, the one with the most variables in their first state.

    References
    ----------
    .. [1] Greig, Porteous and Seheult (1989), "Exact maximum a posteriori estimation for binary images",
       Journal of the Royal Statistical Society B 51, 271.
    .. [2] Kolmogorov and Zabih (2004), "What energy functions can be minimized via graph cuts?", IEEE
       Transactions on Pattern Analysis and Machine Intelligence 26, 147.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> mrf.graph_cut(mrf.grid([[[0, 3], [1, 0], [0, 3]]], [[0, 1], [1, 0]])).labels.tolist()
    [[0, 0, 0]]
    """
    return GraphCut(model).result()


def can_cut(model: Model) -> bool:
    """Whether `graph_cut` takes a model.

    Parameters
    ----------
    model
        Any model. The test is one pass over its edges.

    Returns
    -------
    bool

    Examples
    --------
    >>> import mrf_core as mrf
    >>> can_cut(mrf.grid([[[0, 0], [0, 0]]], [[1, 0], [0, 1]]))  # these neighbours prefer to differ
    False
    """
    try:
        _network(model)
    except Unfit:
        return False
    return True


def _network(model: Model) -> tuple[Choices, Ints, Ints]:
    choices = Choices.of(model, "graph_cut")
    low, high = np.zeros((2, len(model.variables)), np.int32)
    crowded = _two_states(model.variables.state_start, choices.unary, low, high)
    if crowded >= 0:
        raise Unfit(
            f"graph_cut needs binary variables, but {model.variables[crowded]!r} has "
            f"{model.variables.cardinalities[crowded]} states. "
            "Use expansion if the pairwise energies are a metric, and most_probable or anneal if not."
        )
    if (ends := choices.offer(low, high)) is not None:
        first, second = (model.variables[end] for end in ends)
        raise Unfit(
            f"The energies on {first!r} and {second!r} are not submodular: a cut needs "
            f"E(0,0) + E(1,1) ≤ E(0,1) + E(1,0), so that the pair prefers to agree. {OTHER_SOLVERS}"
        )
    return choices, low, high


@kernel
def _two_states(state_start: Ints, unary: Floats, low: Ints, high: Ints) -> int:
    """Find each variable's first and last possible state. Returns a variable that has three, or -1."""
    for node in range(low.size):
        first, possible = state_start[node], 0
        for state in range(state_start[node + 1] - first):
            if unary[first + state] < np.inf:
                if possible == 0:
                    low[node] = state
                high[node], possible = state, possible + 1
        if possible > 2:
            return node
    return -1
