import math
from collections.abc import Callable, Iterator
from functools import partial

import htpy as h
import numpy as np

from mrf_core.diagnostics import Estimate
from mrf_core.lattice import theory

from ... import ui
from . import curves
from .state import PROBES, PhasesState

_LOOKS = (("series-1", "dot"), ("series-2", "box"), ("estimate", "triangle"))  # from the smallest size

_RANGES = {
    "abs_magnetization": (-0.03, 1.03),
    "energy": (-2.06, 0.06),
    "specific_heat": (-0.08, 3.0),
    "susceptibility": (0.0, None),
    "binder": (-0.1, 0.7),
}
_OFF_THE_PLOT = 100  # stands for the infinite specific heat at Tc
_MEAN_FIELD_TC = theory.mean_field_critical_temperature()


def view(state: PhasesState) -> h.Node:
    return ui.dashboard(
        ui.row(
            ui.card(lambda: _title(state), _main_plot(state), grow=3, name="curves"),
            ui.column(
                ui.card("The Binder crossing", _crossing_plot(state), note="close to Tc", name="close-up"),
                ui.card(lambda: _table_title(state), lambda: _table(state), grow=0, name="table"),
                grow=2,
            ),
        ),
        readouts=lambda: _readouts(state),
        controls=lambda: [
            ui.transport(state, run="Scan", step=None),
            ui.choice(state, "quantity"),
            ui.choice(state, "probe"),
            _comparable(state) and [ui.toggle(state, "chain"), ui.toggle(state, "mean_field")],
            ui.choice(state, "sizes"),
            ui.choice(state, "sweeps"),
            ui.seed(state),
            ui.buttons(ui.button("Download CSV", "download")),
            ui.hint(
                "Each lattice is an L × L torus with J\N{NBSP}=\N{NBSP}1 and no field, sampled by "
                "Swendsen–Wang. A bar or a ± is one standard error. Small lattices cross a little "
                "away from Tc, and the ± does not count that."
            ),
        ],
    )


def _comparable(state: PhasesState) -> bool:
    return state.quantity in curves.chain()


def _readouts(state: PhasesState) -> h.Node:
    scan, found = state.scan, state.scan.critical_temperature
    arrived, planned = len(scan.points), len(scan.sizes) * len(scan.temperatures)
    stage = f"{arrived} of {planned} points" if arrived or state.running else "Press Scan to measure"
    if arrived == planned and not scan.done:
        stage = "Locating the crossing"
    missing = "No clear crossing" if scan.done else "—"
    return h.div(".phases-strip")[
        ui.readouts(
            ui.readout(
                "Tc from the crossing",
                _with_error(found) if found else missing,
                exact=ui.number(curves.TC),
                name="crossing",
            ),
            ui.readout(
                "Off by",
                f"{ui.number(100 * (found.value / curves.TC - 1), 2)}%" if found else "—",
                name="miss",
            ),
            _comparable(state)
            and [
                state.mean_field
                and ui.readout(
                    "Mean field's Tc", ui.number(_MEAN_FIELD_TC), tone="series-3", name="mean-field-tc"
                ),
                state.chain and ui.readout("The chain's Tc", "None", tone="series-6", name="chain-tc"),
            ],
        ),
        ui.named("progress", ui.progress(stage, scan.progress)),
    ]


def _with_error(estimate: Estimate) -> str:
    decimals = max(0, math.ceil(math.log10(3 / max(estimate.error, 1e-5))))
    return f"{ui.number(estimate.value, decimals)} ± {ui.number(estimate.error, decimals)}"


def _title(state: PhasesState) -> h.Node:
    solved = state.quantity in curves.infinite() or curves.ENUMERATED in state.scan.sizes
    note = "points are measured; solid lines are exact" if solved else "no exact curve at these sizes"
    return [state.label_of("quantity"), " ", h.small[note]]


def _curve(source: curves.Curves, quantity: str, shown: bool = True) -> tuple | None:
    return (curves.DRAWN, source[quantity].clip(max=_OFF_THE_PLOT)) if shown and quantity in source else None


def _each_size(state: PhasesState, quantity: Callable[[], str], *, joined: bool) -> Iterator[ui.Series]:
    """Points with their exact curve, and a key for each size; or with `joined`, dashes between them."""

    def measured(rank: int, columns: int) -> tuple:
        points = state.points(state.scan.sizes[rank])
        estimates = [getattr(point, quantity()) for point in points]
        temperatures = [point.temperature for point in points]
        table = temperatures, [each.value for each in estimates], [each.error for each in estimates]
        return table[:columns]

    def exact(rank: int) -> tuple | None:
        return _curve(curves.torus(state.scan.sizes[rank]), quantity())

    def key(rank: int) -> str:
        return f"L = {state.scan.sizes[rank]}"

    for rank, (tone, shape) in enumerate(_LOOKS):
        if joined:
            yield ui.line(partial(measured, rank, 2), tone=tone, dashed=True)
        else:
            yield ui.line(partial(exact, rank), tone=tone)
        label = "" if joined else partial(key, rank)
        yield ui.points(partial(measured, rank, 3), label, tone, errors=True, shape=shape)


def _main_plot(state: PhasesState) -> h.Node:
    return ui.plot(
        ui.line(lambda: _curve(curves.infinite(), state.quantity), "Infinite lattice", "exact"),
        ui.line(lambda: _curve(curves.chain(), state.quantity, state.chain), "Infinite chain", "series-6"),
        ui.line(
            lambda: _curve(curves.mean_field(), state.quantity, state.mean_field),
            "Mean field",
            "series-3",
            dashed=True,
        ),
        *_each_size(state, lambda: state.quantity, joined=False),
        label=lambda: f"{state.label_of('quantity')} against temperature. The table gives its values.",
        x_label="Temperature T",
        y_label=lambda: state.label_of("quantity"),
        x_range=(0.95, 4.55),
        y_range=lambda: _RANGES[state.quantity],
        x_ticks={float(at): f"{at:g}" for at in np.arange(1, 5, 0.5)} | {curves.TC: "Tc"},
    )


def _crossing_plot(state: PhasesState) -> h.Node:
    def found() -> float | None:
        return None if state.scan.critical_temperature is None else state.scan.critical_temperature.value

    return ui.plot(
        ui.line(lambda: _curve(curves.infinite(), "binder"), "Infinite lattice", "exact"),
        ui.marker(found, "Crossing", "ink"),
        *_each_size(state, lambda: "binder", joined=True),
        label="The Binder cumulants of the three sizes, which cross at Tc",
        x_label="Temperature T",
        y_label="Binder cumulant",
        x_range=(2.19, 2.36),
        y_range=(0.45, 0.68),
        x_ticks={at: f"{at:.2f}" for at in (2.21, 2.24, 2.27, 2.3, 2.33)},
    )


def _table_title(state: PhasesState) -> str:
    return f"{state.label_of('quantity')} at {'Tc' if state.probe == 'tc' else f'T = {state.probe}'}"


def _table(state: PhasesState) -> h.Node:
    temperature, quantity = PROBES[state.probe], state.quantity

    def computed(source: curves.Curves) -> h.Node:
        return h.span(".exact")[ui.number(curves.value_at(source, quantity, temperature))]

    def measured(size: int) -> str:
        here = (point for point in state.points(size) if point.temperature == temperature)
        return next((_with_error(getattr(point, quantity)) for point in here), "—")

    rows = [(f"L = {size}", measured(size), computed(curves.torus(size))) for size in state.scan.sizes]
    rows.append(("Infinite lattice", "", computed(curves.infinite())))
    if _comparable(state) and state.chain:
        rows.append(("Infinite chain", "", computed(curves.chain())))
    if _comparable(state) and state.mean_field:
        rows.append(
            ("Mean field", ui.number(curves.value_at(curves.mean_field(), quantity, temperature)), "")
        )
    return ui.data_table(("", "Estimate", "Exact"), rows, label=_table_title(state))
