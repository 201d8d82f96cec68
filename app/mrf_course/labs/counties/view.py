from collections.abc import Callable

import htpy as h
import numpy as np

import mrf_core as mrf
from mrf_core.arrays import Floats

from ... import ui
from . import rates
from .maps import Scale, county_map
from .rates import BIRTHS, DEATHS, LATER_SCORES, RATES, SCORES, WEIGHTS, as_rate
from .sensors import REACH, SIDE
from .state import CountiesState

_LOW_TO_HIGH = "state-0", "middling", "high"
_RATE = Scale(_LOW_TO_HIGH, {1: "≤0.25", 2: "1", 3: "2.25", 4: "4", 5: "≥6.25"})  # even in the score
_HEIGHT = Scale(_LOW_TO_HIGH, {at: ui.number(at, 0) for at in (-REACH, 0, REACH)})
_DOUBT = Scale(("sunken", "estimate"), {0: "0", 0.6: "0.6", 1.2: "≥1.2"})


def view(state: CountiesState) -> h.Node:
    def counties() -> bool:
        return state.mode == "counties"

    return ui.dashboard(
        ui.only(
            counties,
            _maps(state),
            ui.card("", ui.hint(mrf.datasets.credit("counties")), grow=0, name="credit"),
        ),
        ui.only(lambda: not counties(), _grids(state)),
        readouts=lambda: ui.readouts(_county_readouts(state) if counties() else _sensor_readouts(state)),
        controls=lambda: [
            ui.choice(state, "mode"),
            _county_controls(state) if counties() else _sensor_controls(state),
        ],
    )


def _maps(state: CountiesState) -> h.Node:
    def card(title: str, name: str, read: Callable[[], tuple[Floats, Floats]], scale: Scale) -> h.Node:
        def draw() -> h.Node:
            return county_map(*read(), scale, title, state.index, state.hide and name == "raw")

        return ui.card(title, draw, name=name)

    def mean() -> Floats:
        return state.posterior.mean

    def deviation() -> tuple[Floats, Floats]:
        return (np.sqrt(state.posterior.variance),) * 2

    funnel = ui.plot(
        ui.points(lambda: (BIRTHS, RATES), "Raw", "series-2"),
        ui.points(lambda: (BIRTHS, as_rate(mean())), "Smoothed", shape="triangle"),
        label="Each county's rate against its births. The raw rates spread most where births are few.",
        x_label="Births",
        y_label="Deaths per 1,000",
        log_x=True,
    )
    likelihood = ui.plot(
        ui.line(rates.likelihood_curve, tone="exact"),
        ui.marker(lambda: state.tau),
        label=lambda: f"The marginal likelihood of all 100 counties peaks at τ = {rates.likeliest_tau()}.",
        x_label="τ",
        y_label="ln p(y | τ), from its peak",
        log_x=True,
    )
    return ui.row(
        ui.column(
            card("Raw rate per 1,000 births", "raw", lambda: (RATES, 2 * np.sqrt(RATES)), _RATE),
            card("Smoothed rate", "smoothed", lambda: (as_rate(mean()), mean()), _RATE),
            grow=3,
        ),
        ui.column(
            ui.card("", funnel, name="funnel"),
            ui.card("", likelihood, name="likelihood"),
            card("Standard deviation of the score", "doubt", deviation, _DOUBT),
            grow=2,
        ),
    )


def _typical(errors: Floats) -> str:
    return ui.number(np.sqrt(np.mean(errors**2)))


def _county_readouts(state: CountiesState) -> h.Node:
    i, posterior = state.index, state.posterior
    # A prediction of the score must allow for its noise too.
    deviation = np.sqrt(posterior.variance[i] + state.hide / WEIGHTS[i])
    later = [_typical(posterior.mean - LATER_SCORES), h.small[f"raw {_typical(SCORES - LATER_SCORES)}"]]
    return [
        ui.readout(
            f"{state.county}, per 1,000",
            [ui.number(RATES[i], 2), h.small[f"{DEATHS[i]} in {BIRTHS[i]:,}"]],
            name="rate",
        ),
        ui.readout(
            f"{state.county}’s score y", f"{ui.number(SCORES[i], 2)} ± {WEIGHTS[i] ** -0.5:.2f}", name="score"
        ),
        ui.readout(
            "Predicted score" if state.hide else "Smoothed score",
            f"{ui.number(posterior.mean[i], 2)} ± {ui.number(deviation, 2)}",
            tone="estimate",
            name="estimate",
        ),
        ui.readout("Error on the next period", later, name="later"),
    ]


def _county_controls(state: CountiesState) -> h.Node:
    return [
        ui.slider(state, "tau", marks={rates.likeliest_tau(): "likeliest"}),
        ui.buttons(ui.button("Choose the likeliest τ", "fit")),
        ui.choice(state, "county"),
        ui.toggle(state, "hide"),
        ui.hint(
            "Sudden infant deaths in North Carolina, 1974–78. Click a county. "
            "A score is about twice the square root of the rate, and ± is one standard deviation."
        ),
    ]


def _grids(state: CountiesState) -> h.Node:
    def dots() -> h.Node:
        cells = (divmod(cell, SIDE) for cell in state.sensors)
        return (h.circle(".sensor", cx=str(x + 0.5), cy=str(y + 0.5), r="0.22") for y, x in cells)

    def card(title: str, name: str, read: Callable[[], Floats], scale: Scale) -> h.Node:
        picture = ui.picture(
            lambda: scale.shares(read()),
            f"{title}. The readouts give its error and its uncertainty.",
            tones=scale.tones,
            on_press="place",
            overlay=dots,
        )
        return ui.card(title, picture, scale.key(), name=name)

    return ui.row(
        card("Filled in", "filled", lambda: state.survey.mean, _HEIGHT),
        ui.column(
            card("The true field", "truth", lambda: state.survey.truth, _HEIGHT),
            card("Standard deviation", "spread", lambda: state.survey.deviation, _DOUBT),
            grow=0.6,
        ),
        wrap=True,
    )


def _sensor_readouts(state: CountiesState) -> h.Node:
    survey = state.survey
    return [
        ui.readout("Sensors", len(survey.sensors), name="count"),
        ui.readout("Typical error", _typical(survey.mean - survey.truth), name="error"),
        ui.readout("Largest deviation", ui.number(survey.deviation.max()), tone="estimate", name="largest"),
    ]


def _sensor_controls(state: CountiesState) -> h.Node:
    return [
        ui.slider(state, "scattered"),
        ui.buttons(ui.button("Add one where least sure", "add_sensor", repeats=True)),
        ui.seed(state),
        ui.hint(
            "Click a picture to add or remove a sensor. The seed changes the true field, not the sensors."
        ),
    ]
