"""The settings of the sampler's seven experiments, and the one that is open."""

from typing import TypeVar, cast

import param

from ...experiment import seed_setting
from ...experiment.examples import EXAMPLES
from ...experiment.finite import FiniteRun
from ...experiment.presets import example_setting
from .annealing import COLD, Annealing
from .burn_in import BurnIn
from .correlation import Correlation
from .experiment import Experiment, Target
from .lattices import Chains, Slowing
from .steps import Steps
from .together import Together

_Kind = TypeVar("_Kind", bound=Experiment)


def _temperature(default: float, low: float, high: float = 5.0, label: str = "Temperature T") -> param.Number:
    return param.Number(default=default, bounds=(low, high), step=0.01, label=label)


def _odds(default: int) -> param.Integer:
    doc = "The edge's table is [[w, 1], [1, w]]."
    return param.Integer(default=default, bounds=(1, 200), label="Odds of agreeing, w", doc=doc)


class SamplerState(FiniteRun):
    title = "Samplers at work"
    summary = "Step through Gibbs and Metropolis, catch a chain that has not mixed, and cool one to its mode."
    when_over = "This run is over. Press Reset to start again, or change the seed for another."

    mode = param.Selector(
        objects={
            "Single steps": "steps",
            "Both at once": "together",
            "Burn-in": "burn-in",
            "Autocorrelation": "correlation",
            "Several chains": "chains",
            "Critical slowing": "slowing",
            "Annealing": "annealing",
        },
        label="Show",
    )
    model = example_setting("people", "students", "cycle", "moussouris", "one-of-three")
    temperature = _temperature(1.0, 0.2)
    speed = param.Selector(objects={"Slow": "slow", "Fast": "fast"}, label="Speed")
    together_odds = _odds(9)
    correlation_odds = _odds(99)
    chains_temperature = _temperature(1.5, 1.0)
    method = param.Selector(objects={"Gibbs": "gibbs", "Wolff": "wolff"}, label="Method")
    slowing_temperature = _temperature(2.27, 1.5, 3.5)
    hot = _temperature(3.0, COLD, label="First temperature")
    sweeps = param.Integer(default=200, bounds=(2, 1000), label="Sweeps of cooling")
    seed = seed_setting()

    @param.depends(
        *("mode", "model", "temperature", "together_odds", "correlation_odds", "chains_temperature"),
        *("method", "slowing_temperature", "hot", "sweeps", "seed"),
        watch=True,
    )
    def reset(self) -> None:
        self.experiment, self.has_run = self._open(), False

    def open(self, _kind: type[_Kind]) -> _Kind:
        """The experiment, for a caller that knows its kind from the mode."""
        return cast(_Kind, self.experiment)

    @property
    def done(self) -> bool:
        return self.experiment.done

    @property
    def pace(self) -> float:
        return 0.9 if self._slow else self.experiment.pace

    @property
    def _slow(self) -> bool:
        return self.mode == "steps" and self.speed == "slow"

    def update(self, whole_frame: bool) -> None:
        (self.experiment.advance if whole_frame and not self._slow else self.experiment.step)()

    def _open(self) -> Experiment:
        match self.mode:
            case "together":
                return Together(self.together_odds, self.seed)
            case "correlation":
                return Correlation(self.correlation_odds, self.seed)
            case "chains":
                return Chains(self.chains_temperature, self.method, self.seed)
            case "slowing":
                return Slowing(self.slowing_temperature, self.seed)
            case "annealing":
                return Annealing(self.hot, self.sweeps, self.seed)
        kind = Steps if self.mode == "steps" else BurnIn
        return kind(Target(EXAMPLES[self.model], self.temperature), self.temperature, self.seed)
