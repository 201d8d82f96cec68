"""One layout for seven experiments. They share four plots, since each plot adds to the time to open."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import htpy as h

from ... import ui
from ...ui.parts import current
from .scenes.annealing import annealing
from .scenes.errors import burn_in, correlation
from .scenes.lattices import chains, slowing
from .scenes.scene import Chart, Scene
from .scenes.updates import steps, together
from .state import SamplerState

_SCENES = {
    "steps": steps,
    "together": together,
    "burn-in": burn_in,
    "correlation": correlation,
    "chains": chains,
    "slowing": slowing,
    "annealing": annealing,
}
_NO_CHART = Chart("", (), "", "")


def view(state: SamplerState) -> h.Node:
    scenes = {mode: make(state) for mode, make in _SCENES.items()}

    def scene() -> Scene:
        return scenes[state.mode]

    def chart(place: str, name: str, **look: bool) -> h.Node:
        charts = {mode: getattr(each, place) or _NO_CHART for mode, each in scenes.items()}
        return _chart(state, charts, name, **look)

    return ui.dashboard(
        ui.row(*(_lattice(scene, index) for index in range(4)), grow=5, wrap=True),
        ui.row(*(_panel(scene, index) for index in range(2)), grow=4),
        ui.row(
            chart("histogram", "histogram", upright_ticks=True),
            chart("left", "left-plot"),
            chart("right", "right-plot"),
            chart("logarithmic", "log-plot", log_x=True, log_y=True),
            grow=5,
        ),
        readouts=lambda: scene().readouts(),
        controls=lambda: [
            ui.choice(state, "mode"),
            ui.transport(state),
            scene().controls(),
            ui.seed(state),
            ui.hint(current(scene().hint)),
        ],
    )


def _panel(scene: Callable[[], Scene], index: int) -> h.Node:
    return ui.card(
        lambda: scene().panels[index].title,
        ui.live(lambda: scene().panels[index].draw(), classes="sampling"),
        when=lambda: index < len(scene().panels),
        name=("left-panel", "right-panel")[index],
    )


def _lattice(scene: Callable[[], Scene], index: int) -> h.Node:
    def title() -> str:
        return current(scene().lattices[index].title)

    spins = ui.picture(
        lambda: scene().lattices[index].spins() > 0,
        lambda: f"The spins. {title()}",
        tones=("state-0", "state-1"),
    )
    return ui.card(title, spins, when=lambda: index < len(scene().lattices), name=f"lattice-{index + 1}")


def _chart(state: SamplerState, charts: Mapping[str, Chart], name: str, **look: bool) -> h.Node:
    def only_in(mode: str, series: ui.Series) -> ui.Series:
        return replace(series, read=lambda: series.read() if state.mode == mode else None)

    def following(field: str) -> Callable[[], Any]:
        return lambda: current(getattr(charts[state.mode], field))

    figure = ui.plot(
        *(only_in(mode, series) for mode, chart in charts.items() for series in chart.series),
        label=following("title"),
        x_label=following("x_label"),
        y_label=following("y_label"),
        x_range=following("x_range"),
        y_range=following("y_range"),
        x_ticks=following("x_ticks") if any(chart.x_ticks for chart in charts.values()) else None,
        **look,
    )
    return ui.card(following("title"), figure, when=lambda: charts[state.mode] is not _NO_CHART, name=name)
