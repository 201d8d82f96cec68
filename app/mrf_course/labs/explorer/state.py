"""Five binary nodes: few enough to list all 32 states, and to watch a sampler find their weights."""

import math
from itertools import combinations

import numpy as np
import param

import mrf_core as mrf
from mrf_core.optimize.descent import ICM, DescentStep
from mrf_core.sampling import GibbsSampler, GibbsStep, MetropolisSampler, MetropolisStep

from ...experiment import LabState, action, seed_setting
from ...experiment.wording import listed

NODES = tuple("ABCDE")
# The graph is given by its maximal cliques, so that the course's first lab need not wait for NetworkX.
CLIQUES = ("ABC", "BD", "CE", "DE")
EDGES = tuple(a + b for clique in CLIQUES for a, b in combinations(clique, 2))
STATES = [f"{index:05b}" for index in range(32)]
COUPLING, FIELD = 0.5, 0.3

_PLACE_VALUES = 2 ** np.arange(5)[::-1]
_STEPS_AND_PACE = {"slow": (1, 0.7), "medium": (2, 0.12), "fast": (150, 0.12)}


def five_nodes() -> mrf.Model:
    spins = np.array([-1.0, 1.0])
    model = mrf.Model(dict.fromkeys(NODES, 2))
    for node in NODES:
        model.add_energy([node], -FIELD * spins)
    for edge in EDGES:
        model.add_energy(list(edge), -COUPLING * np.outer(spins, spins))
    return model


MODEL = five_nodes()


class ExplorerState(LabState):
    title = "A five-node Markov random field"
    summary = "Toggle nodes, read off energy and probability, and step Gibbs, Metropolis or ICM."

    method = param.Selector(objects={"Gibbs": "gibbs", "Metropolis": "metropolis", "ICM": "icm"})
    temperature = param.Number(default=1.0, bounds=(0.1, 5.0), step=0.05, label="Temperature T")
    speed = param.Selector(objects={"Slow": "slow", "Medium": "medium", "Fast": "fast"}, label="Speed")
    start = param.Selector(default="10101", objects=STATES, doc="The values of A to E that it opens on.")
    clique = param.Selector(objects=["none", *CLIQUES], label="Highlight a maximal clique")
    seed = seed_setting()

    @param.depends("start", "seed", watch=True)
    def reset(self) -> None:
        self._toggled = self._stepped = False
        self._begin([int(bit) for bit in self.start])

    @param.depends("method", watch=True)
    def _change_method(self) -> None:
        """The nodes keep their values."""
        self._begin(self.sampler.labels.tolist())

    def _begin(self, start: list[int]) -> None:
        self.sampler: GibbsSampler | MetropolisSampler | ICM
        if self.method == "icm":
            self.sampler = ICM(MODEL, start=start)
        else:
            kind = GibbsSampler if self.method == "gibbs" else MetropolisSampler
            self.sampler = kind(MODEL, seed=self.seed, start=start)
        self._set_temperature()

    @param.depends("temperature", watch=True)
    def _set_temperature(self) -> None:
        if not isinstance(self.sampler, ICM):
            self.sampler.temperature = self.temperature
        truth = mrf.exact(MODEL, temperature=self.temperature)
        self.z, self.exact_joint = math.exp(truth.log_z), truth.joint(NODES).ravel()
        self.visits = np.zeros(32, np.int64)  # visits at another temperature sample another distribution
        self.last_step: GibbsStep | MetropolisStep | DescentStep | None = None

    @action
    def toggle(self, node: str) -> None:
        labels = self.sampler.labels.copy()
        labels[MODEL.variables.index(node)] ^= 1
        self.sampler.labels = labels
        self.last_step, self._toggled = None, True

    @property
    def not_in_link(self) -> str:
        return listed(self._toggled and "the toggled nodes", self._stepped and "the run so far")

    @property
    def pace(self) -> float:
        return _STEPS_AND_PACE[self.speed][1]

    def step(self) -> None:
        self.last_step, self._stepped = self.sampler.step(), True
        self.visits[self.index] += 1

    def advance(self) -> None:
        for _ in range(_STEPS_AND_PACE[self.speed][0]):
            self.step()
            if self.stuck:
                self.running = False
                break

    @property
    def stuck(self) -> bool:
        return isinstance(self.sampler, ICM) and self.sampler.converged

    @property
    def values(self) -> dict[str, int]:
        return dict(zip(NODES, self.sampler.labels.tolist(), strict=True))

    @property
    def index(self) -> int:
        """The current state's place among the 32."""
        return int(self.sampler.labels @ _PLACE_VALUES)

    @property
    def energy(self) -> float:
        return MODEL.energy(self.sampler.labels)

    @property
    def weight(self) -> float:
        return math.exp(-self.energy / self.temperature)

    @property
    def histogram(self) -> np.ndarray | None:
        return self.visits / self.visits.sum() if self.visits.any() else None

    @property
    def updated(self) -> str | None:
        return None if self.last_step is None else NODES[self.last_step.variable]

    @property
    def blanket(self) -> list[str]:
        return sorted(a if b == self.updated else b for a, b in map(tuple, EDGES) if self.updated in (a, b))
