"""Learning a model's graph from data: a Chow-Liu tree, or a sparse graph with a cross-validated penalty."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from ..arrays import Floats, Ints
from ..checks import Seed, as_generator, check_choice, check_positive
from ..errors import Refusal
from ..model import Model, Variables
from ..special import logsumexp
from .chow_liu import chow_liu
from .columns import as_variables
from .data import MISSING
from .lasso import GroupLasso
from .masked import strongest_pairs
from .pseudo import Completed

_FOLDS = 5
_ENOUGH_CELLS = 50_000  # held out; further folds would not change the choice
_MOST_ROWS = 10_000  # that cross-validation uses
_NOISE_LEVELS = 6 * 0.7 ** np.arange(16)  # penalties, in units of a chance correlation, 1/√rows
_DRAWS = 12  # of a held-out row's missing values


def learn(data: Any, structure: str = "sparse", penalty: float | None = None, seed: Seed = 0) -> Model:
    """Learn a pairwise model from a table of categories: its variables, states, edges and tables.

    Parameters
    ----------
    data
        A data frame, a dict of columns, a list of records or an array. None, NaN and `pd.NA` are missing.
        It may have 1,000 columns, 32 states in a column, 5,000 states in all and 20 million cells.
    structure
        "sparse" maximises the pseudo-likelihood under an adaptive group lasso, and draws missing values
        from the model as it goes. "tree" gives the spanning tree of greatest mutual information.
    penalty
        For "sparse": about the least correlation, beyond what the other edges explain, that earns an edge
        between binary columns. Scales of k points need k − 1 times as much, and above 1 there are no edges.
        By default it is cross-validated, as by `learning.PenaltyPath`.
    seed
        For the folds, the draws of missing values, and the sampling that mends a wide model's marginals.

    Returns
    -------
    Model
        With the data's names and states, a table for each variable, and one for each edge kept.

    References
    ----------
    Chow and Liu (1968), IEEE Transactions on Information Theory 14, 462.
    Höfling and Tibshirani (2009), Journal of Machine Learning Research 10, 883.
    Zou and Li (2008), Annals of Statistics 36, 1509.

    Examples
    --------
    >>> import mrf_core as mrf
    >>> data = {"rain": ["no", "yes"] * 20, "grass": ["dry", "wet"] * 20, "coin": [0, 0, 1, 1] * 10}
    >>> list(mrf.graphs.graph_of(mrf.learn(data)).edges)
    [('rain', 'grass')]
    """
    if check_choice("structure", structure, ("sparse", "tree")) == "tree":
        if penalty is not None:
            raise Refusal('A tree has no penalty. Leave it out, or use structure="sparse".')
        return chow_liu(*as_variables(data), as_generator(seed))
    path = PenaltyPath(data, seed)
    return path.model(path.run().best if penalty is None else penalty)


class PenaltyPath:
    """The sparse models of `learn` at any penalty, and its cross-validation, one penalty a step.

    Each step fits the folds at a lower penalty, starting from their last fits, and scores their held-out
    rows. It is done once the score has passed its peak.

    Parameters
    ----------
    data, seed
        As for `learn`.

    Attributes
    ----------
    variables
        The data's columns and their states.
    penalties
        Those tried so far, from 1 down.

    Examples
    --------
    >>> from mrf_core import learning
    >>> path = learning.PenaltyPath({"rain": ["no", "yes"] * 20, "grass": ["dry", "wet"] * 20}).run()
    >>> path.penalties[:3], len(path.model(path.best).factors)
    ([1.0, 0.66, 0.46], 3)
    """

    def __init__(self, data: Any, seed: Seed = 0) -> None:
        self.variables, self._rows = as_variables(data)
        self._seed = int(as_generator(seed).integers(2**31 - 1))
        levels = _NOISE_LEVELS / np.sqrt(len(self._rows))
        self._candidates = [1.0, *(float(f"{level:.2g}") for level in levels if level < 0.9)]
        self.penalties: list[float] = []
        self._scores: list[Floats] = []
        self._folds: list[_Fold] = []

    def model(self, penalty: float) -> Model:
        """The fit to all rows: just what `learn` gives for this penalty and seed."""
        lasso = GroupLasso(self.variables, self._rows, np.random.default_rng(self._seed), tolerance=0.05)
        lasso.fit(check_positive("penalty", penalty, True), error=0.01, first_guess=self._tree)
        return lasso.finished(penalty, self._strongest)

    def step(self) -> None:
        """Score the next penalty. It does nothing once `done`."""
        if self.done:
            return
        if not self._folds:
            rng = np.random.default_rng(self._seed)
            rows = self._rows[rng.permutation(len(self._rows))[:_MOST_ROWS]]
            folds = min(_FOLDS, len(rows), -(-_ENOUGH_CELLS * _FOLDS // rows.size))
            fold_of = np.arange(len(rows)) % _FOLDS
            self._folds = [_Fold(self.variables, rows, fold_of == fold, rng) for fold in range(folds)]
        penalty = self._candidates[len(self.penalties)]
        self._scores.append(np.concatenate([fold.scores(penalty, len(self._rows)) for fold in self._folds]))
        self.penalties.append(penalty)
        if self.done:
            self._folds = []

    def run(self) -> Self:
        """Step until `done`, and return the path."""
        while not self.done:
            self.step()
        return self

    @property
    def scores(self) -> Floats:
        """For each of `penalties`, the mean over held-out rows of Σᵢ log P(xᵢ | the rest that was seen)."""
        return np.array([scores.mean() for scores in self._scores])

    @property
    def done(self) -> bool:
        """Whether no lower penalty is worth trying."""
        tried = len(self.penalties)
        if tried in (0, len(self._candidates)):
            return tried > 0
        peak = int(self.scores.argmax())
        # Tables of many states stay out until the penalty is near the level of chance.
        near_chance = self.penalties[-1] ** 2 * len(self._rows) < 1.3
        return (
            near_chance and peak < tried - 1 and self._shortfall(tried - 1) > (1 if peak == tried - 2 else 0)
        )

    @property
    def best(self) -> float:
        """The largest penalty so far whose score is within a standard error of the best score."""
        return next((each for index, each in enumerate(self.penalties) if self._shortfall(index) <= 1), 1.0)

    @cached_property
    def _strongest(self) -> list[tuple[int, int]]:
        sample = np.random.default_rng(self._seed).permutation(len(self._rows))[:_MOST_ROWS]
        return strongest_pairs(self.variables, self._rows[sample])

    @cached_property
    def _tree(self) -> Model | None:
        """To fill the gaps at first. Drawn independently, they would earn false edges that EM then keeps."""
        has_gaps = (self._rows == MISSING).any()
        return chow_liu(self.variables, self._rows, np.random.default_rng(self._seed)) if has_gaps else None

    def _shortfall(self, index: int) -> float:
        """From the best score, in standard errors of the difference."""
        behind = self._scores[int(self.scores.argmax())] - self._scores[index]
        return float(behind.mean() / (behind.std() / np.sqrt(behind.size) + 1e-6))


class _Fold:
    def __init__(self, variables: Variables, rows: Ints, held_out: Any, rng: np.random.Generator) -> None:
        self._lasso = GroupLasso(variables, rows[~held_out], rng, tolerance=0.1)
        self._trained_on, count = int((~held_out).sum()), int(held_out.sum())
        self._held_out = Completed(rows[held_out], np.full(count, 1 / count), count * _DRAWS)
        self._seed = int(rng.integers(2**31 - 1))

    def scores(self, penalty: float, all_rows: int) -> Floats:
        """Of each held-out row, at the penalty that is as far above chance here as `penalty` on all rows."""
        self._lasso.fit(penalty * np.sqrt(all_rows / self._trained_on), error=0.2)
        model, data = self._lasso.model(), self._held_out
        data.draw(model, 3, np.random.default_rng(self._seed))  # the same luck at every penalty
        surprises = data.regressions(model.variables).surprises(model.factor_arrays)
        surprises[~data.seen] = 0
        # The draws have seen xᵢ, and would give it away. But their mean 1/P is 1/P(xᵢ | the rest seen).
        draws = surprises[data.whole :].reshape(-1, _DRAWS, surprises.shape[1])
        gappy = logsumexp(draws, axis=1) - np.log(_DRAWS)
        return -np.concatenate([surprises[: data.whole], gappy]).sum(axis=1)
