"""Tree-reweighted message passing: an upper bound on log Z, or a lower bound on the least energy."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from ..arrays import Ints, starts
from ..checks import check_choice, check_count
from ..model import Labeling, Marginals, Model
from ..model.model import check_model
from ..model.possible import best_unary, find_possible
from ..optimize import icm
from ..variational import Approximation
from ..variational.iteration import Converging
from .passes import Messages, visit
from .terms import Terms

_WORK_PER_CALL = 2**24  # table entries; Python hears Ctrl-C only between calls of a kernel
_PATIENCE = 16  # sweeps, over which the gap is seen to be closing


@dataclass(frozen=True, eq=False, repr=False)
class UpperBound(Approximation):
    """The answer of `tree_reweighted`: `log_z` is at least the true log Z, converged or not."""

    def _figure(self) -> str:
        return f"log Z ≤ {self.log_z:z.6g}"


@dataclass(frozen=True, eq=False, repr=False)
class BoundedLabeling(Labeling):
    """An assignment, and how far it can be from the best: lower_bound ≤ the least energy ≤ energy.

    Attributes
    ----------
    lower_bound
        No assignment has less energy.
    converged, iterations
        Whether the gap has closed or stopped closing, and how many sweeps were made.
    """

    lower_bound: float
    converged: bool
    iterations: int

    @property
    def gap(self) -> float:
        """`energy` − `lower_bound`. It is inf if no possible assignment was found."""
        return self.energy - self.lower_bound

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}; the least energy is at least {self.lower_bound:z.6g}>"


class TreeReweighted(Converging):
    """Tree-reweighted message passing, a variable at a time. It has a bound from the start.

    Parameters
    ----------
    model, mode, tolerance, temperature
        As in `tree_reweighted`.

    Attributes
    ----------
    iterations
        The whole sweeps so far. Each visits every variable twice, outward from a root and back.
    converged
        As `done`.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> odd_loop = mrf.pairwise([[0, 0]] * 3, [(0, 1), (1, 2), (2, 0)], [[1, 0], [0, 1]])
    >>> found = TreeReweighted(odd_loop, mode="max").sweep(5).result()
    >>> found.lower_bound, found.energy
    (0.0, 1.0)
    """

    def __init__(
        self, model: Model, *, mode: str = "sum", tolerance: float = 1e-9, temperature: float = 1.0
    ) -> None:
        self._summing = check_choice("mode", mode, ["sum", "max"]) == "sum"
        super().__init__(temperature, tolerance)
        self.model = check_model(model).given({})  # a copy, which factors added later do not reach
        terms = Terms.of(self.model)
        self._messages = Messages.of(terms, self._summing)
        self._work = starts(terms.work()[self._messages.order])  # before each visit of an outward pass
        self._inward, self._position, self._sum, self._change = True, 0, 0.0, 0.0  # of the pass under way
        self._bound = self._latest = -np.inf  # on −T log Z or the least energy: the best, and the last
        self._damping, self._searching = 0.0, True
        self._gaps: deque[tuple[float, float]] = deque(maxlen=_PATIENCE + 1)
        self._visit_until(len(model.variables))
        if not self._summing:
            self._best = Labeling.of(self.model, best_unary(self.model))

    @property
    def bound(self) -> float:
        """The best so far: on log Z from above, or on the least energy from below."""
        return -self._bound / self._temperature if self._summing else self._bound

    def step(self, n: int = 1) -> int | None:
        """Visit the next `n` variables, or those left in this pass. Returns the index of the first."""
        order, position = self._messages.order, self._position
        visited = int(order[-1 - position if self._inward else position]) if order.size else None
        self._advance(min(position + check_count("n", n, 1), order.size))
        return visited

    def result(self) -> UpperBound | BoundedLabeling:
        """The best bound so far, with the present beliefs or the best assignment so far."""
        variables, progress = self.model.variables, (self.converged, self.iterations)
        if not self._summing:
            labels, energy = self._best.labels, self._best.energy
            proved = self._bound >= energy - 1e-12 * abs(energy)  # the two are sums in different orders
            return BoundedLabeling(variables, labels, energy, energy if proved else self._bound, *progress)
        with np.errstate(over="ignore"):
            weights = np.exp(-self._messages.beliefs / self._temperature)
        totals = np.add.reduceat(weights, variables.state_start[:-1].astype(np.intp))
        marginals = Marginals(variables, weights / totals.repeat(variables.cardinalities))
        return UpperBound("reweighted trees", marginals, self.bound, *progress)

    def _finish_sweep(self) -> None:
        earlier = self.iterations
        while self.iterations == earlier:
            self._advance(self._messages.order.size)

    def _advance(self, stop: int) -> None:
        earlier = self._latest
        if self._visit_until(stop) and not self._inward:
            self.iterations += 1
            self.converged = self._beliefs_settled(earlier) if self._summing else self._gap_settled()

    def _visit_until(self, stop: int) -> bool:
        """Carry the pass on to that position, and say whether it has ended."""
        messages, work, count = self._messages, self._work, self._messages.order.size
        if not self._inward and not self._position:
            messages.labels[:], self._change = -1, 0.0
        while (begin := self._position) < stop:
            if self._inward:
                end = count - work.searchsorted(work[count - begin] - _WORK_PER_CALL)
            else:
                end = work.searchsorted(work[begin] + _WORK_PER_CALL)
            end = min(max(int(end), begin + 1), stop)
            heat = self._temperature * self._summing
            part, change = visit(messages, begin, end, self._inward, heat, self._damping)
            if part == np.inf:
                raise self.model.impossible()
            self._position, self._sum, self._change = end, self._sum + part, max(self._change, change)
        if stop < count:
            return False
        if self._inward:
            self._latest = self._sum + messages.terms.flat.constant
            self._bound = max(self._bound, self._latest)
        self._inward, self._position, self._sum = not self._inward, 0, 0.0
        return True

    def _beliefs_settled(self, earlier: float) -> bool:
        if self._latest < earlier - 1e-12 * abs(earlier):  # the outward messages overshot
            self._damping = min(0.9, self._damping + 0.25 * (1 - self._damping))
        return self._change <= self._tolerance

    def _gap_settled(self) -> bool:
        self._consider(self._messages.labels, polish=self.iterations in (1, 2, 4) or self.iterations % 8 == 0)
        energy, bound = self._best.energy, self._bound
        self._gaps.append((energy, bound))
        if energy == np.inf:
            return False
        then_energy, then_bound = self._gaps[0]
        worthwhile = 0.25 if self._work[-1] > _WORK_PER_CALL else 0.01  # a small model can afford to wait
        stalled = energy - bound > (1 - worthwhile) * (then_energy - then_bound)
        closed = energy - bound <= self._tolerance * abs(energy)
        return closed or (stalled and len(self._gaps) > _PATIENCE)

    def _consider(self, labels: Ints, polish: bool) -> None:
        """Keep the assignment if it is the best so far, after repairing it and letting ICM improve it."""
        found = Labeling.of(self.model, labels)
        if polish and found.energy > self._bound and (found.energy < np.inf or self._searching):
            possible = find_possible(self.model, labels)
            if possible is None:
                self._searching = False
            else:
                found = icm(self.model, possible)
        if found.energy <= self._best.energy:
            self._best = found


def tree_reweighted(
    model: Model,
    mode: str = "sum",
    max_iterations: int = 200,
    tolerance: float = 1e-9,
    temperature: float = 1.0,
) -> UpperBound | BoundedLabeling:
    """Bound log Z from above [1]_, or find an assignment and bound the least energy from below [2]_.

    Write the energy as an average of energies on trees. Since log Z is convex, the average of the trees'
    log Z is at least the model's, and the average of their minima is at most its minimum. Messages move
    energy between the trees to tighten that. Each sweep evaluates the bound afresh [3]_, so it holds however
    early the run stops. On a tree it is exact.

    Parameters
    ----------
    model
        Any discrete model.
    mode
        "sum" for log Z and marginals, or "max" for the least energy.
    max_iterations
        Stop after this many sweeps, converged or not.
    tolerance
        It has converged once no belief has a relative change above this in a sweep. For "max", once the gap
        is within this share of the energy, or 16 sweeps have closed little of it.
    temperature
        T, in P(x) ∝ exp(−E(x)/T). The least energy does not depend on it.

    Returns
    -------
    UpperBound or BoundedLabeling
        `log_z` and approximate `marginals`; or for "max", `labels`, `assignment`, `energy`, `lower_bound` and
        `gap`. A gap of 0 proves that the assignment is a mode.

    References
    ----------
    .. [1] Wainwright, Jaakkola and Willsky (2005), "A new class of upper bounds on the log partition
       function", IEEE Transactions on Information Theory 51, 2313.
    .. [2] Kolmogorov (2006), "Convergent tree-reweighted message passing for energy minimization", IEEE
       Transactions on Pattern Analysis and Machine Intelligence 28, 1568.
    .. [3] Liu and Ihler (2011), "Bounding the partition function using Hölder's inequality", International
       Conference on Machine Learning.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> loop = mrf.pairwise([[0, 1], [0, 0], [0, 0]], [(0, 1), (1, 2), (2, 0)], [[0, 1], [1, 0]])
    >>> [round(solve(loop).log_z, 2) for solve in (mrf.mean_field, mrf.exact, mrf.tree_reweighted)]
    [0.39, 0.65, 0.75]
    >>> best = mrf.tree_reweighted(loop, mode="max")
    >>> best.labels.tolist(), best.gap
    ([0, 0, 0], 0.0)
    """
    most = check_count("max_iterations", max_iterations, 1)
    return TreeReweighted(model, mode=mode, tolerance=tolerance, temperature=temperature).sweep(most).result()
