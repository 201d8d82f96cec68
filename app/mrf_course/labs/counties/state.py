from functools import cached_property
from typing import Any

import numpy as np
import param

from ...experiment import LabState, action, parse_setting, seed_setting
from . import rates
from .sensors import SIDE, Survey, cells_in, sensors_of, survey


class CountiesState(LabState):
    title = "Smoothing a map"
    summary = "Let counties borrow strength from their neighbours, and fill in a field between sensors."

    mode = param.Selector(objects={"Counties": "counties", "Sensors": "sensors"}, label="Scene")
    tau = param.Number(default=1.0, bounds=rates.TAUS, step=0.05, label="Smoothing τ")
    county = param.Selector(default="Anson", objects=sorted(rates.NAMES), label="County")
    hide = param.Boolean(default=False, label="Hide its data, and predict it")
    scattered = param.Integer(default=20, bounds=(0, 100), label="Scattered sensors")
    toggled = param.String(doc="Cells that gain or lose a sensor, counted along the rows, such as 0 25 300")
    seed = seed_setting()

    @param.depends("tau", "county", "hide", "scattered", "toggled", "seed", watch=True)
    def reset(self) -> None:
        self.sensors = sensors_of(self.scattered, self.toggled)
        self.rest()

    def step(self) -> None:
        self.running = False

    @property
    def index(self) -> int:
        return rates.NAMES.index(self.county)

    @cached_property
    def posterior(self) -> Any:
        return rates.posterior(self.tau, self.index if self.hide else None)

    @cached_property
    def survey(self) -> Survey:
        return survey(self.sensors, self.seed)

    @action
    def select(self, county: str) -> None:
        self.change({"county": parse_setting(CountiesState, "county", county)})

    @action
    def fit(self) -> None:
        self.change({"tau": rates.likeliest_tau()})

    @action
    def place(self, x: float, y: float) -> None:
        """Add a sensor there, or remove the one that is."""
        column, row = np.clip((x, y), 0, SIDE - 1).astype(int)
        self._toggle(int(row * SIDE + column))

    @action
    def add_sensor(self) -> None:
        self._toggle(int(self.survey.deviation.round(9).argmax()))

    def _toggle(self, cell: int) -> None:
        self.change({"toggled": " ".join(map(str, sorted(cells_in(self.toggled) ^ {cell})))})
