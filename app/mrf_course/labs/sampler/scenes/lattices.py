"""The scenes on the Ising lattice."""

from collections.abc import Sequence
from functools import partial

import htpy as h
import numpy as np
from numpy.typing import ArrayLike

from mrf_core.lattice import theory

from .... import ui
from ..lattices import BATCHES, SIDE, SIDES, STARTS, Chains, Slowing
from ..state import SamplerState
from .scene import SECOND, Scene, chart, lattice_card

_CRITICAL = {float(theory.critical_temperature()): "Tc"}
_TONES = {"metropolis": SECOND, "wolff": "estimate"}
_CHAIN_TONES = ("series-1", "series-2", "series-3", "series-6")  # none close to the green of the exact mean
_PLOTTED = 250  # points of a chain


def chains(state: SamplerState) -> Scene:
    run = partial(state.open, Chains)

    def verdict(name: str, label: str, r_hat: float) -> h.Node:
        passes = r_hat < 1.01
        words: h.Node = [ui.number(r_hat, 2), h.small["passes" if passes else "fails"]]
        return ui.readout(label, words, tone="" if passes else "bad", name=name)

    def readouts() -> h.Node:
        estimate = run().estimate
        mean = f"{ui.number(estimate.value, 4, signed=True)} ± {ui.number(estimate.error, 4)}"
        return ui.readouts(
            ui.readout("Sweeps", f"{run().sweeps:,}", name="sweeps"),
            ui.readout("Mean M, chain 1", mean, exact="0", name="mean"),
            verdict("r-hat-alone", "R-hat, halves of chain 1", run().r_hat_alone),
            verdict("r-hat", "R-hat, all four chains", run().r_hat),
        )

    def lattice(index: int) -> h.Node:
        def title() -> str:
            return f"{index + 1}. {STARTS[index]}: mean {ui.number(run().kept[index].mean(), 2, signed=True)}"

        return lattice_card(index + 1, title, lambda: run().lattices[index].spins)

    def trace(index: int) -> ui.Series:
        def thinned() -> Sequence[ArrayLike]:
            sweeps = np.arange(0, run().sweeps, run().sweeps // _PLOTTED)
            return sweeps + 1, run().magnetizations[index, sweeps]

        return ui.line(thinned, f"Chain {index + 1}", _CHAIN_TONES[index], dashed=index > 1)

    return Scene(
        readouts,
        lambda: [ui.slider(state, "chains_temperature", marks=_CRITICAL), ui.choice(state, "method")],
        hint=(
            f"Four chains on a {SIDE}×{SIDE} Ising torus with J = 1 and no field. Above each are its "
            "start and its mean M, without the first tenth of the sweeps. R-hat passes below 1.01."
        ),
        above=ui.row([lattice(index) for index in range(len(STARTS))], grow=5, wrap=True),
        charts=[
            chart(
                "left-plot",
                "Magnetisation",
                *map(trace, range(len(STARTS))),
                ui.level(lambda: 0, "Exact mean"),
                x_label="Sweeps",
                y_label="M",
                y_range=(-1.1, 1.1),
            )
        ],
    )


def slowing(state: SamplerState) -> Scene:
    run = partial(state.open, Slowing)

    def measured(method: str) -> h.Node:
        largest, name, tone = run().timings[method, SIDES[-1]], method.title(), _TONES[method]
        decimals = int(largest.time_error < 3)
        time = " ± ".join(
            ui.number(each, decimals) for each in (largest.estimate.autocorrelation_time, largest.time_error)
        )
        return [
            ui.readout(
                f"{name}: τ",
                [time, not largest.estimate.reliable and h.small["run too short"]],
                tone=tone,
                name=f"{method}-time",
            ),
            ui.readout(f"{name}: energy", ui.number(largest.energy), tone=tone, name=f"{method}-energy"),
        ]

    def smaller() -> h.Node:
        sides = SIDES[:-1]
        times = (
            ui.number(run().timings["metropolis", side].estimate.autocorrelation_time, 0) for side in sides
        )
        label = f"Metropolis: τ at sides {', '.join(map(str, sides))}"
        return ui.readout(label, ", ".join(times), tone=SECOND, name="metropolis-times")

    def times(method: str) -> list[ui.Series]:
        def read() -> Sequence[ArrayLike]:
            return SIDES, [run().timings[method, side].estimate.autocorrelation_time for side in SIDES]

        shape = "dot" if method == "wolff" else "box"
        return [
            ui.line(read, tone=_TONES[method]),
            ui.points(read, method.title(), _TONES[method], shape=shape),
        ]

    def curve(method: str) -> ui.Series:
        return ui.line(
            lambda: (range(run().curves[method].size), run().curves[method]), method.title(), _TONES[method]
        )

    def lattice(number: int, method: str) -> h.Node:
        def spins() -> np.ndarray:
            shown = run().shown[method]  # Wolff reverses the majority all the time, which would flash
            return -shown.spins if method == "wolff" and shown.magnetization < 0 else shown.spins

        return lattice_card(number, method.title(), spins)

    return Scene(
        lambda: ui.readouts(
            smaller(),
            *map(measured, BATCHES),
            ui.readout("Exact energy", ui.number(run().exact_energy), tone="exact", name="energy"),
            ui.readout("Progress", f"{run().progress:.0%}", name="progress"),
        ),
        lambda: [ui.slider(state, "slowing_temperature", marks=_CRITICAL)],
        hint=(
            "τ is the autocorrelation time of |M|, in sweeps. The pictures and readouts are for a "
            f"{SIDES[-1]}×{SIDES[-1]} Ising torus, with energy per spin. Wolff’s picture keeps its "
            "majority in one colour. Run to sharpen the measurements."
        ),
        above=ui.row([lattice(*each) for each in enumerate(BATCHES, 1)], grow=5, wrap=True),
        charts=[
            chart(
                "left-plot",
                "Autocorrelation of |M|",
                *map(curve, BATCHES),
                x_label="Sweeps apart",
                y_label="Correlation",
                y_range=(-0.2, 1.05),
            ),
            chart(
                "log-plot",
                "Autocorrelation time against size",
                *(series for method in BATCHES for series in times(method)),
                x_label=f"Side of the lattice: {', '.join(map(str, SIDES))}",
                y_label="τ, in sweeps",
                x_range=(7, 72),
                y_range=(0.5, 3000),
                log_x=True,
                log_y=True,
            ),
        ],
    )
