"""A neural energy on a square, with quadrature as the referee."""

import numpy as np
import param

from mrf_core import Refusal
from mrf_core.arrays import Floats
from mrf_core.learning import EBM, POINT_PRESETS, preset_points

from ...experiment import action, parse_setting
from ...experiment.training import TrainingState, rate_setting
from ...experiment.wording import listed

REACH, CELLS = 2.5, 72  # the square is ±REACH, and has CELLS × CELLS cells for the picture and for Z
FLAT = -2 * np.log(2 * REACH)  # the log density of a level landscape
MOST_POINTS = 2000
_RATE, _PRESET_POINTS = 0.005, 400
_FULLEST_CELL = 0.15  # a peak that puts more probability in one cell needs a finer grid
_PEN_SPREAD, _PEN_POINTS = 0.09, 2


class EbmState(TrainingState[EBM]):
    title = "An energy-based model"
    summary = "A small network digs valleys under points that you choose or draw, without ever computing Z."
    handmade = "drawn"
    restarting = ("method", "langevin_steps", "persistent", "rate")
    steps_per_run, most_steps_per_advance, advances_per_score = 600, 6, 2

    points = param.Selector(objects=list(POINT_PRESETS))
    method = param.Selector(objects={"Chains (CD)": "cd", "Noise (NCE)": "nce"}, label="Negative samples")
    langevin_steps = param.Integer(default=8, bounds=(1, 16), label="Langevin steps")
    persistent = param.Boolean(default=True, label="Persistent chains")
    rate = rate_setting()

    drawn = np.empty((0, 2))

    @property
    def not_in_link(self) -> str:
        return listed("your drawing" if self.drawn.size else "", super().not_in_link)

    @param.depends("points", watch=True)
    def _drop_drawing(self) -> None:
        self.drawn = np.empty((0, 2))
        self.reset()

    def start(self) -> EBM:
        points = self.drawn if self.drawn.size else preset_points(self.points, _PRESET_POINTS, self.seed)
        return EBM(
            points.clip(-REACH, REACH),
            method=self.method,
            bounds=[[-REACH, REACH]] * 2,
            langevin_steps=self.langevin_steps,
            persistent=self.persistent,
            learning_rate=_RATE * self.rate,
            seed=self.seed,
        )

    def score(self) -> dict[str, float]:
        self.landscape = land = self.learner.landscape(CELLS)
        self.data_energy = float(self.learner.energy(self.learner.points).mean())
        if land.density.max() * (2 * REACH / CELLS) ** 2 > _FULLEST_CELL:
            land = self.learner.landscape(3 * CELLS)
        return {"log_likelihood": -self.data_energy - land.log_z, "log_z": land.log_z}

    @action
    def choose(self, name: str) -> None:
        if name == self.points:
            self._drop_drawing()
        else:
            self.change({"points": parse_setting(EbmState, "points", name)})

    @action
    def spray(self, points: list[tuple[float, float]], starts: bool) -> None:
        """The first stroke replaces the preset, and later ones add to it."""
        if not points:
            return
        path = _along(points)[0 if starts else 1 :].repeat(_PEN_POINTS, axis=0)
        if len(self.drawn) + len(path) > MOST_POINTS:
            raise Refusal(f"A drawing holds at most {MOST_POINTS:,} points. Pick a preset to start again.")
        scatter = np.random.default_rng([self.seed, len(self.drawn)]).normal(0, _PEN_SPREAD, path.shape)
        self.drawn = np.concatenate([self.drawn, (2 * path / CELLS - 1) * [REACH, -REACH] + scatter])
        self.reset()


def _along(points: list[tuple[float, float]]) -> Floats:
    """Places along a stroke, evenly spaced and at most a cell apart, however fast it was drawn."""
    corners = np.clip(points, 0, CELLS)
    travelled = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())
    stops = np.linspace(0, travelled[-1], 1 + int(np.ceil(travelled[-1])))
    return np.column_stack([np.interp(stops, travelled, axis) for axis in corners.T])
