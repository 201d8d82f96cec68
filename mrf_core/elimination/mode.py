"""The least energy, proved: by elimination where that is quick, and otherwise by pruning and search."""

from contextlib import suppress
from itertools import count

import numpy as np

from ..arrays import Bools, Ints, extremes
from ..checks import check_positive
from ..errors import Refusal
from ..model import Labeling, Model
from ..model.model import check_model
from .branching import FINISHED, TOO_DEEP, branch
from .dual import BACKWARD, FORWARD, KEEP, ROUNDING, SPREAD
from .ordering import TooWide
from .relaxation import HUGE, Relaxation
from .tree import MAX_MEMORY, SLICE_WORK, Tree

# Effort is counted in table entries read, never in seconds, so that a model always gets the same answer.
QUICK_COST, QUICK_COST_PER_ENTRY = 2**17, 32  # an elimination within their sum is not worth avoiding
_FIRST_WORK = 2**22  # that any search may do
_WORK_PER_BYTE = 2  # of max_memory, after which a search is given up
_COST_PER_WORK = 4  # an elimination takes over once it costs less than this many times the search so far
_LONGEST_SWEEP = 2**28  # a longer one would keep Ctrl-C waiting
_PER_FACTOR, _PER_CALL = 30, 200_000  # work
_STALLED = 0.1  # the bound is left once a round closes less than this share of the gap


def most_probable(model: Model, max_memory: float = MAX_MEMORY) -> Labeling:
    """Find a MAP (maximum a posteriori) assignment, and prove that none is better.

    x* = argminₓ E(x), the mode at every temperature. It need not hold each variable's likeliest state.
    A narrow model is solved by min-sum variable elimination. In a wide one, a lower bound and dead-end
    elimination first rule out states; what is left is eliminated, or searched by branch and bound.

    Parameters
    ----------
    model
        Any `Model`, with its evidence.
    max_memory
        The most bytes that the tables may take. It also bounds the search: the default allows some seconds.

    Returns
    -------
    Labeling
        One assignment of the least energy, even if several tie.

    Raises
    ------
    TooWide
        If the search proves nothing, and elimination needs more than `max_memory`.
    Refusal
        If no assignment is possible.

    References
    ----------
    Dechter (1999), Artificial Intelligence 113, 41.
    Goldstein (1994), Biophysical Journal 66, 1335.
    Savchynskyy, Kappes, Swoboda and Schnörr (2013), Advances in Neural Information Processing Systems 26.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> model = mrf.Model({"A": 2, "B": 3})
    >>> model.add_factor(["A", "B"], [[7, 0, 0], [1, 4, 5]])
    >>> mrf.most_probable(model).assignment
    {'A': 0, 'B': 0}

    Thirty variables that are all joined are too wide to eliminate:

    >>> import numpy as np
    >>> rng, edges = np.random.default_rng(0), np.transpose(np.triu_indices(30, 1))
    >>> glass = mrf.pairwise(np.zeros((30, 2)), edges, np.eye(2), rng.normal(size=len(edges)))
    >>> mrf.most_probable(glass).energy <= mrf.anneal(glass, 100, seed=0).energy + 1e-9
    True
    """
    check_model(model)
    check_positive("max_memory", max_memory)
    with suppress(TooWide):
        return Labeling.of(model, _eliminate_quickly(model, max_memory))
    search = _Search(model, max_memory)
    with suppress(_SpentError):
        return Labeling.of(model, search.run())
    try:
        return Labeling.of(model, (search.tree or Tree(model, None, max_memory)).best())
    except TooWide as refusal:
        raise refusal.after_search() from None


def _entries(model: Model) -> float:
    """Of all factors, if none shared its table."""
    return float(model.factor_arrays.sizes(model.variables.cardinalities).sum())


def _eliminate_quickly(model: Model, max_memory: float) -> Ints:
    return Tree(model, None, max_memory, QUICK_COST + QUICK_COST_PER_ENTRY * _entries(model)).best()


class _SpentError(Exception):
    """The search has used up its effort or its memory, or elimination has overtaken it."""


class _Search:
    def __init__(self, model: Model, max_memory: float) -> None:
        self._model, self._max_memory = model, max_memory
        self._work, self._allowed = 0.0, float(_FIRST_WORK)
        self.tree: Tree | None = None

    def run(self) -> Ints:
        model, flat = self._model, self._model.flat
        sweep_work = _entries(model) + _PER_FACTOR * flat.weights.size
        needed = 8 * (int(flat.cardinalities[flat.scope_variables].sum()) + 8 * flat.scope_variables.size)
        if sweep_work > _LONGEST_SWEEP or needed > self._max_memory or not flat.weights.size:
            raise _SpentError
        energies = [each[each < np.inf] for each in (flat.unary, flat.tables, flat.weights)]
        unary, tables, weights = (max(map(abs, extremes(each))) if each.size else 0.0 for each in energies)
        most = unary * flat.cardinalities.size + tables * weights * flat.weights.size
        whole = all((each == np.rint(each)).all() for each in energies)
        with np.errstate(over="ignore"):
            labels = self._prune(model, HUGE, 0.99 if whole else 0.0)
        if labels is None and not most < HUGE / 4:
            raise _SpentError  # elimination can tell an overflow from a zero
        if labels is None or flat.constant == np.inf:
            raise model.impossible()
        return labels

    def _spend(self, work: float) -> None:
        """Each time that the work has trebled, see whether elimination would now be little more."""
        self._work += work
        if self._work > self._allowed:
            with suppress(TooWide):
                self.tree = Tree(self._model, None, self._max_memory, _COST_PER_WORK * self._work)
            if self.tree or self._work >= _WORK_PER_BYTE * self._max_memory:
                raise _SpentError
            self._allowed = min(3 * self._work, _WORK_PER_BYTE * self._max_memory)

    def _solve_parts(
        self, relaxation: Relaxation, variables: Bools, part: Ints, margin: float, labels: Ints
    ) -> bool:
        """Give some variables their best labels: at once if they are narrow, and otherwise part by part.

        False if nothing there can close the gap.
        """
        model, dual = relaxation.submodel(variables), relaxation.dual
        self._spend(
            _PER_CALL
            + 8 * (_entries(model) + _PER_FACTOR * model.factor_arrays.weights.size)
            + 4 * dual.floor.size
        )
        try:
            ranks: Ints | None = _eliminate_quickly(model, self._max_memory)
        except TooWide:
            if (parts := np.unique(part[variables])).size > 1:
                low = part < parts[parts.size // 2]
                halves = variables & low, variables & ~low
                return all(self._solve_parts(relaxation, half, part, margin, labels) for half in halves)
            rounding = ROUNDING * relaxation.bound * variables.mean()
            ranks = self._prune(model, relaxation.gap, max(margin, rounding))
        except Refusal:  # none is possible
            return False
        if ranks is not None:
            labels[variables] = dual.states[dual.state_start[:-1][variables] + ranks]
        return ranks is not None

    def _prune(self, model: Model, cutoff: float, margin: float) -> Ints | None:
        """The best assignment, to within `margin`; None if none is below the cutoff."""
        relaxation = Relaxation(model, cutoff, margin)
        before = relaxation.live_entries().sum()
        self._ascend(relaxation)
        if relaxation.gap > 0 and not self._solve_core(relaxation, before):
            self._branch(relaxation)
        return relaxation.best

    def _ascend(self, relaxation: Relaxation) -> None:
        """Raise the bound and rule out states, for as long as either goes well."""
        for turn in count():
            bound, live = relaxation.bound, relaxation.dual.live.sum()
            for way in (FORWARD, BACKWARD) * min(1 + turn, 8):
                if relaxation.gap <= 0:
                    return
                self._spend(work := relaxation.sweep(way))
            if relaxation.gap <= 0:
                return
            relaxation.guess()
            relaxation.end_dead_ends()
            self._spend(4 * work + _PER_CALL / 4)
            rise, gap = relaxation.bound - bound, min(relaxation.gap, relaxation.bound)
            if rise <= _STALLED * gap and relaxation.dual.live.sum() >= (1 - _STALLED) * live:
                return

    def _solve_core(self, relaxation: Relaxation, entries_before: int) -> bool:
        """Solve just the variables where the bound is loose, and add more until the rest agree with them.

        Every term outside this core is at least 0, so an assignment that is best within it, and makes all
        those 0, is best of all. False if the core is the whole model again, and hardly smaller.
        """
        dual, first = relaxation.dual, relaxation.dual.state_start[:-1]
        for _ in range(2):
            self._spend(relaxation.sweep(SPREAD) if relaxation.gap > 0 else 0)
        if relaxation.gap <= 0:
            return True
        labels, core, free = relaxation.guess(), np.zeros(first.size, bool), dual.settled == 0
        while relaxation.gap > 0:
            self._spend(_PER_CALL + 4 * _PER_FACTOR * dual.floor.size)
            by_variable, by_factor = relaxation.terms_at(labels)
            if by_variable[core].sum() + by_factor[relaxation.within(core)].sum() >= relaxation.gap:
                break
            noise = ROUNDING * relaxation.bound / (first.size + by_factor.size)
            added = by_variable > noise
            added[relaxation.variables_of(by_factor > noise)] = True
            added &= free & ~core
            if not added.any():
                break
            if everything := 2 * (core | added).sum() > free.sum():
                added = free & ~core
            core |= added
            self._spend(relaxation.sweep(KEEP, relaxation.everyone[added]))
            if relaxation.gap <= 0:
                break
            within = relaxation.within(core)
            part = relaxation.parts(within)
            changed = core & np.isin(part, part[added])
            if (
                everything
                and np.ptp(part[core]) == 0
                and 2 * relaxation.live_entries()[within].sum() > entries_before
            ):
                return False
            # Only over whole parts of the model are differences of energy still whole numbers.
            if not self._solve_parts(
                relaxation, changed, part, relaxation.margin if everything else 0, labels
            ):
                break
            relaxation.offer(labels)
        return True

    def _branch(self, relaxation: Relaxation) -> None:
        path = relaxation.path(self._max_memory)
        depth, bound, cutoff = 0, relaxation.bound, relaxation.cutoff
        while depth != FINISHED:
            work = int(min(SLICE_WORK, self._allowed - self._work + 1))
            depth, bound, cutoff, left = branch(
                relaxation.dual, path, depth, bound, cutoff, relaxation.margin, work
            )
            if depth == TOO_DEEP:
                raise _SpentError
            self._spend(0 if depth == FINISHED and left < 0 else work - left)
        if path.best[0] >= 0:
            relaxation.best = path.best
