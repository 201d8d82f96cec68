from collections.abc import Callable
from functools import partial

import htpy as h
import numpy as np

from ... import ui
from . import pictures
from .patterns import BLOCK
from .state import EXPERIMENTS, IsingState

_SCALES = {"Spins": "estimate", "3 × 3 blocks": "series-1", "9 × 9 blocks": "series-2"}
_FIELDS = np.linspace(-1, 1, 41)
_TITLES = {
    "settled": ("The lattice", "drag on it to paint"),
    "quench": ("A quench", "random spins, suddenly at temperature T"),
    "wall": ("Two domain walls", "the left and right edges are joined"),
    "hysteresis": ("Hysteresis", "the field swings between +1 and −1"),
    "zoom": ("Zooming out", "each pixel is the majority of 3 × 3 in the panel before"),
}


def view(state: IsingState) -> h.Node:
    # Words that follow only the settings are not redrawn while the lattice runs.
    fixed = partial(ui.live, refresh=ui.Refresh.ON_CHANGE)
    return ui.dashboard(
        ui.row(
            ui.card(
                fixed(lambda: _title(state)),
                pictures.lattice(state, on_stroke="paint"),
                lambda: _caption(state),
                grow=4,
                name="lattice",
            ),
            ui.column(
                ui.card("", _order_plot(state), fixed(lambda: _order_keys(state)), name="order-plot"),
                ui.card("", _energy_plot(state), fixed(lambda: _energy_keys(state)), name="energy-plot"),
                grow=3,
            ),
        ),
        readouts=lambda: _readouts(state),
        controls=lambda: _controls(state),
    )


def hero(state: IsingState) -> h.Node:
    """The front page's lattice."""
    return h.div(".showpiece")[
        pictures.lattice(state),
        ui.control_form(lambda: [_temperature(state), ui.transport(state, step=None)]),
    ]


def _title(state: IsingState) -> h.Node:
    title, note = _TITLES[state.experiment]
    return h.span(class_=f"ising-{state.experiment}")[title, " ", h.small[note]]


def _caption(state: IsingState) -> h.Node:
    lattice = state.lattice
    if state.experiment == "zoom":
        width = len(state.scales[-1])
        return h.div(".ising-scales")[
            (
                h.span[
                    f"{width * BLOCK**level:,} spins wide: correlation {ui.number(trace.points()[1][-1], 2)}"
                ]
                for level, trace in enumerate(state.correlations)
            )
        ]
    if state.drawn_reversed:
        up, names = (1 + lattice.staggered_magnetization) / 2, ("One checkerboard", "The other")
    else:
        up, names = (1 + lattice.magnetization) / 2, ("Up", "Down")
    keys = [("box", "state-1", f"{names[0]} {up:.1%}"), ("box", "state-0", f"{names[1]} {1 - up:.1%}")]
    if pictures.marks_flips(state):
        keys.append(("box", "just-flipped", f"Just flipped: {np.count_nonzero(lattice.flipped):,}"))
    return ui.legend(*keys)


def _readouts(state: IsingState) -> h.Node:
    lattice, known = state.lattice, state.known
    critical, steps = (
        known.critical_temperature,
        ui.readout("Steps", ui.number(lattice.steps, 0), name="steps"),
    )

    def measured(name: str, label: str, value: float, exact: float | None = None, where: str = "") -> h.Node:
        truth = None if exact is None else ui.number(exact) + where
        return ui.readout(label, ui.number(value), exact=truth, tone="estimate", name=name)

    if state.experiment == "hysteresis":
        return ui.readouts(
            ui.readout("Field h", ui.number(lattice.field, 2, signed=True), name="applied-field"),
            steps,
            measured("magnetization", "M", lattice.magnetization),
            measured("energy", "Energy per spin", lattice.energy),
        )
    regime: h.Node = [known.regime, state.has_domain_walls and h.small["once its domain walls go"]]
    return ui.readouts(
        ui.readout(f"Regime, Tc = {critical:.3f}" if critical else "Regime", regime, name="regime"),
        steps,
        state.coupling < 0 and measured("magnetization", "|M|", abs(lattice.magnetization)),
        measured("order", _order_name(state), state.order, known.order, " if infinite"),
        measured("energy", "Energy per spin", lattice.energy, known.energy),
    )


def _order_name(state: IsingState) -> str:
    return "Staggered order" if state.coupling < 0 else "|M|"


def _controls(state: IsingState) -> h.Node:
    sweeps = state.sweeps_per_frame
    return [
        ui.transport(state),
        _presets(state),  # above every control that comes and goes, or a pressed button would lose its focus
        _temperature(state),
        ui.slider(state, "coupling"),
        state.experiment != "hysteresis" and ui.slider(state, "field"),
        ui.choice(state, "method"),
        ui.choice(state, "size"),
        ui.choice(state, "speed"),
        sweeps < state.speed and ui.hint(f"This size allows {sweeps or 'under 1'} a frame."),
        ui.seed(state),
        state.experiment != "zoom"
        and [
            h.div(".ising-brush")[ui.choice(state, "brush")],
            state.coupling < 0 and ui.toggle(state, "unstagger"),
        ],
    ]


def _presets(state: IsingState) -> h.Node:
    present = None if state.experiment == "settled" and not state.is_settled else state.experiment
    return h.div(".buttons.ising-presets", role="group", aria_label="Experiments")[
        (
            h.button(ui.on("begin", name), type="button", aria_pressed=str(name == present).lower())[label]
            for label, name in EXPERIMENTS.items()
        )
    ]


def _temperature(state: IsingState) -> h.Node:
    critical = state.known.critical_temperature
    return ui.slider(state, "temperature", marks={critical: "Tc"} if critical else {})


def _order_plot(state: IsingState) -> h.Node:
    """Order against time; in the zoom, each scale's correlation; in hysteresis, M against h."""

    def by_experiment(order: object, loop: object, zoom: object) -> Callable:
        return lambda: {"hysteresis": loop, "zoom": zoom}.get(state.experiment, order)

    def trace(level: int) -> tuple | None:
        if state.experiment == "zoom":
            return state.correlations[level].points()
        return None if level else (state.loop if state.experiment == "hysteresis" else state.orders).points()

    return ui.plot(
        *(ui.line(partial(trace, level), tone=tone) for level, tone in enumerate(_SCALES.values())),
        ui.line(lambda: _exact_order(state), tone="exact", dashed=True),
        label=by_experiment("Order against time", "M against the field", "Correlation at three scales"),
        x_label=by_experiment("Sweeps", "Field h", "Sweeps"),
        y_label=lambda: by_experiment(_order_name(state), "M", "Correlation")(),
        x_range=lambda: (-1.05, 1.05) if state.experiment == "hysteresis" else _time_range(state),
        y_range=by_experiment((-0.03, 1.03), (-1.08, 1.08), (-0.03, 1.03)),
    )


def _exact_order(state: IsingState) -> tuple | None:
    known = state.known
    if state.experiment == "hysteresis":
        if not state.coupling:
            return _FIELDS, np.tanh(_FIELDS / state.temperature)
        return ((0, 0), (-known.order, known.order)) if state.coupling > 0 and known.order else None
    level = known.correlation if state.experiment == "zoom" else known.order
    return None if level is None else (_time_range(state), (level, level))


def _order_keys(state: IsingState) -> h.Node:
    solved = _exact_order(state) is not None
    if state.experiment == "zoom":
        exact = [("dashed", "exact", "Exact, spins")] if solved else []
        return ui.legend(*(("line", tone, label) for label, tone in _SCALES.items()), *exact)
    jumps = state.experiment == "hysteresis" and state.coupling
    return _keys(solved, "Exact jump, infinite lattice" if jumps else "Exact mean, infinite lattice")


def _energy_plot(state: IsingState) -> h.Node:
    return ui.plot(
        ui.line(lambda: state.energies.points()),
        ui.level(lambda: _exact_energy(state)),
        label="Energy against time",
        x_label="Sweeps",
        y_label="Energy per spin",
        x_range=lambda: _time_range(state),
    )


def _time_range(state: IsingState) -> tuple[float, float]:
    sweeps, _ = state.energies.points()
    return sweeps[0], sweeps[-1] if sweeps[-1] > sweeps[0] else sweeps[0] + 10


def _exact_energy(state: IsingState) -> float | None:
    return None if state.experiment == "hysteresis" else state.known.energy


def _energy_keys(state: IsingState) -> h.Node:
    return _keys(_exact_energy(state) is not None, "Exact mean, this torus")


def _keys(solved: bool, exact: str) -> h.Node:
    if solved:
        return ui.legend(("line", "estimate", "This run"), ("dashed", "exact", exact))
    return ui.legend(("line", "estimate", "This run; there is no exact value here"))
