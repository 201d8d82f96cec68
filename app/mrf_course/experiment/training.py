"""The state that every lab with a model in training shares: runs, pacing, scores and divergence."""

from collections import defaultdict
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import param

from mrf_core.arrays import Floats
from mrf_core.learning import Diverged

from .state import LabState, seed_setting
from .trace import Trace


class Learner(Protocol):
    steps: int

    def step(self) -> None: ...


_Learner = TypeVar("_Learner", bound=Learner)


def rate_setting() -> param.Selector:
    """A multiple of the learning rate that suits the lab. The largest is there to be too large."""
    multiples = {"×0.1": 0.1, "×1": 1, "×10": 10, "×1000": 1000}
    return param.Selector(default=1, objects=multiples, label="Learning rate")


class TrainingState(LabState, Generic[_Learner]):
    """Train spends one run's budget of steps and stops; pressing it again carries on from there.

    A lab gives `start` and `score`.
    """

    restarting: ClassVar[tuple[str, ...]]  # the settings, besides the seed, that change what is trained
    steps_per_run: ClassVar[int]
    most_steps_per_advance: ClassVar[int] = 1
    advances_per_score: ClassVar[int] = 1  # scoring can cost more than training
    pace: Any = 0.08

    seed = seed_setting()

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.param.watch(lambda *_events: self.reset(), ["seed", *self.restarting])

    def start(self) -> _Learner:
        """An untrained model for the present settings."""
        raise NotImplementedError

    def score(self) -> dict[str, float]:
        """Look at the model: refresh what the lab shows of it, and give the numbers to plot."""
        raise NotImplementedError

    @property
    def not_in_link(self) -> str:
        return "the training so far" if self.learner.steps or self.diverged else ""

    @property
    def converged(self) -> bool:
        return False

    @property
    def can_train(self) -> bool:
        return not (self.diverged or self.converged)

    def reset(self) -> None:
        self.learner = self.start()
        self.goal = self.steps_per_run
        self.diverged = False
        self._curves: dict[str, Trace] = defaultdict(lambda: Trace(150, whole=True))
        self._advances, self._scored_at = 0, -1
        self._record()

    def curve(self, name: str) -> tuple[Floats, Floats] | None:
        """A score against the step, if this model has that score."""
        return self._curves[name].points() if name in self._curves else None

    def step(self) -> None:
        self._train(1)
        self._record()

    def advance(self) -> None:
        # Most of the learning is in the first steps, so those go slowly enough to watch.
        self._train(min(1 + self.learner.steps // 4, self.most_steps_per_advance))
        self._advances += 1
        if self._advances % self.advances_per_score == 0 or not self.running:
            self._record()

    def _train(self, count: int) -> None:
        if self.learner.steps == self.goal:
            self.goal += self.steps_per_run
        try:
            for _ in range(min(count, self.goal - self.learner.steps)):
                if self.can_train:
                    self.learner.step()
        except Diverged as error:
            self.diverged, self.notice = True, str(error)
        if self.learner.steps == self.goal or not self.can_train:
            self.running = False

    @param.depends("running", watch=True)
    def _record_on_pause(self) -> None:
        if not self.running:
            self._record()

    def _record(self) -> None:
        if self._scored_at != self.learner.steps:
            self._scored_at, self.scores = self.learner.steps, self.score()
            for name, value in self.scores.items():
                self._curves[name].add(self.learner.steps, value)
