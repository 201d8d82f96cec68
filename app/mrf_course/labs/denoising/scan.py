"""How well some solvers restore one picture at each of a range of β."""

from collections.abc import Callable, Iterable

from mrf_core.arrays import Floats

from ...experiment.runs import Run
from ...experiment.solvers import Problem

SCANNED = (0, 0.02, 0.05, 0.1, 0.15, 0.22, 0.3, 0.4, 0.55, 0.7, 0.9, 1.1, 1.5, 2, 2.5, 3)


class Scan:
    def __init__(self, solvers: Iterable[str]) -> None:
        self.scores: dict[str, dict[float, float]] = {name: {} for name in solvers}
        self._trial: Run | None = None

    def rest(self) -> None:
        self._trial = None

    def next_run(
        self, problem_at: Callable[[float], Problem], score: Callable[[Floats], float]
    ) -> Run | None:
        """Score the last run if it has finished, and give the one that needs work."""
        for beta in SCANNED:
            for name, scores in self.scores.items():
                if beta in scores:
                    continue
                trial = self._trial = self._trial or Run(name, problem_at(beta))
                if not trial.done:
                    return trial
                scores[beta], self._trial = score(trial.estimate.mean), None
        return None
